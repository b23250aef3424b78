import os
import re
import sys
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks.mongod import free_port, mongod
from songsearch import Library
from songsearch.commands import main
from tests.music import TUNES, midi_file

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

CLI = [sys.executable, str(Path(__file__).parents[1] / "cli.py")]
# Reasons for a skip that mean that something is not installed. The last is `importorskip`'s.
NOT_INSTALLED = re.compile("chrom(e|ium)|tensorflow|could not import", re.IGNORECASE)


def fail_if_not_installed(report):
    """CI installs all that the tests need, so there such a skip is a failure."""
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        _path, _line, reason = report.longrepr
        if NOT_INSTALLED.search(reason):
            report.outcome = "failed"
            report.longrepr = f"CI must run this test. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_not_installed((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_not_installed((yield))


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("SONGSEARCH_DB", str(tmp_path / "catalogue.db"))
    monkeypatch.setenv("SONGSEARCH_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def mongo_server(tmp_path_factory):
    port = free_port()
    with mongod(tmp_path_factory.mktemp("mongod"), port, "--setParameter", "enableTestCommands=1"):
        yield f"mongodb://127.0.0.1:{port}"


@pytest.fixture(params=["sqlite", "mongodb"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "both.db")
    return f"{request.getfixturevalue('mongo_server')}/t{uuid.uuid4().hex}"


@pytest.fixture
def library(location):
    with Library(location) as opened:
        yield opened


@pytest.fixture
def folder(tmp_path):
    """A MIDI file of each demo tune, named by its title."""
    music = tmp_path / "music"
    music.mkdir()
    for title, tune in TUNES.items():
        midi_file(music / f"{title}.mid", tune.notes)
    return music


@pytest.fixture
def tunes(folder):
    """The default catalogue, holding `folder`."""
    with Library() as opened:
        opened.add(folder)
        yield opened


@pytest.fixture
def run(capsys, monkeypatch):
    """The command, in this process: its status, stdout and stderr."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["songsearch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return command
