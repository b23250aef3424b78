"""`db copy`."""

import shutil
import uuid

import pytest

from songsearch import Library, SongsearchError
from tests.released.samples import FIRST_RELEASE, everything


def test_a_copy_there_and_back_is_the_same(mongo_server, run, tmp_path):
    shutil.copy(FIRST_RELEASE, "first.db")
    middle = f"{mongo_server}/c{uuid.uuid4().hex}"
    status, out, _ = run("db", "copy", "first.db", middle)
    assert status == 0
    assert out == "Copied 5 tracks and 2 log records.\n"
    for _ in range(2):
        assert run("--db", middle, "db", "copy", "last.db")[0] == 0
    assert everything("first.db") == everything(middle) == everything("last.db")


def test_a_copy_never_overwrites(tunes, folder, run, tmp_path):
    tunes.copy_to("backup.db")
    with Library("backup.db") as backup:
        backup.edit(folder / "Ode to Joy.mid", {"note": "only here"})
    before = everything("backup.db")
    for target, cause in (("backup.db", "copy into a new"), ("catalogue.db", "onto itself")):
        with pytest.raises(SongsearchError, match=cause):
            tunes.copy_to(target)
    assert everything("backup.db") == before
    assert "no database" in run("db", "copy", "mistyped.db", "new.db")[2]
    assert not (tmp_path / "mistyped.db").exists()


def test_a_repeated_copy_brings_later_feedback(tunes):
    found = tunes.search(notes="E E F G G F E D")
    for _ in range(2):
        tunes.copy_to("backup.db")
        assert everything("backup.db") == everything(tunes.name)
        tunes.feedback(found.query_id, None)
