"""Caches for a user who has no home."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs
import pytest

from songsearch.private_folders import private_folder
from tests.conftest import CLI
from tests.released.samples import FIRST_RELEASE
from tests.users import STRANGER, needs_root, open_folder, run_unprivileged

NO_HOME = dict.fromkeys(
    ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "SONGSEARCH_CACHE")
)
KERNEL = """
import numpy as np
from songsearch._symbolic_search.cover.qmax import _fill
_fill(np.ones((1, 1), "f"), np.ones((3, 3), "f"))
print(len(_fill.stats.cache_hits))
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Where the folder would be, once the user's cache and $SONGSEARCH_CACHE are ruled out."""
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: Path("~/.cache", name))
    monkeypatch.delenv("SONGSEARCH_CACHE")
    monkeypatch.setattr(tempfile, "tempdir", str(open_folder(tmp_path / "tmp")))
    return tmp_path / "tmp" / f"songsearch-cache{os.geteuid()}" / "kernels"


def test_the_temporary_folder_is_the_last_resort(temporary):
    assert private_folder("kernels") == temporary
    assert temporary.stat().st_mode & 0o077 == 0
    assert os.listdir() == ["tmp"]


@pytest.mark.parametrize("flaw", ["writable", "link", pytest.param("foreign", marks=needs_root)])
def test_a_planted_folder_is_not_used(temporary, tmp_path, flaw):
    temporary.parent.mkdir()
    if flaw == "link":
        temporary.symlink_to(tmp_path)
    elif flaw == "writable":
        open_folder(temporary)
    else:
        os.chown(temporary.parent, STRANGER, STRANGER)
    assert private_folder("kernels") is None


@needs_root
def test_kernels_are_cached_with_a_root_owned_install_and_no_home(tmp_path):
    variables = NO_HOME | {"TMPDIR": open_folder(tmp_path / "tmp")}
    for hits in (0, 1):
        done = run_unprivileged(sys.executable, "-c", KERNEL, **variables)
        assert done.stderr == ""
        assert done.stdout == f"{hits}\n"


@needs_root
@pytest.mark.parametrize("home", [None, "/"])
def test_commands_without_a_home(tmp_path, folder, home):
    temporary = open_folder(tmp_path / "tmp")
    variables = NO_HOME | {"HOME": home, "TMPDIR": temporary}
    add = *CLI, "add", folder / "Greensleeves.mid"
    refused = run_unprivileged(*add, **variables, SONGSEARCH_DB=None)
    assert refused.returncode == 2
    assert len(refused.stderr.splitlines()) == 1
    db = shutil.copy(FIRST_RELEASE, tmp_path / "named.db")
    assert run_unprivileged(*CLI, "db", "check", **variables, SONGSEARCH_DB=db).returncode == 0
    assert {path.name for path in temporary.glob("*/*")} >= {"index", "matplotlib"}
