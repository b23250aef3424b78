"""Missing files, and keeping up with folders."""

import json
import shutil
import sys
import threading
from functools import partial

import pytest

from songsearch import SongsearchError
from songsearch.ingest import watching
from songsearch.ingest.add import AddOptions, add
from songsearch.progress import no_progress
from tests.music import TUNES, melody, midi_file

NEW_TUNE = melody([60, 67, 62, 69, 64, 71])


def test_a_file_that_was_moved_away_is_marked_everywhere(library, location, folder, run):
    (album := folder / "album").mkdir()
    shutil.move(folder / "Ode to Joy.mid", album)
    assert library.add(folder).missing == []
    assert library.page(0, 9, "missing:yes")[1] == 0
    shutil.move(album, "elsewhere")

    assert [track.title for track in library.add(folder).missing] == ["Ode to Joy"]
    assert f"1 track missing from {album}" in run("add", folder, "--db", location)[1]
    assert library.page(0, 9, "missing:yes")[1] == 1
    assert library.page(0, 9, "missing:no")[1] == len(TUNES) - 1
    assert library.search(text="ode to joy").results[0].missing
    assert "(missing)" in run("search", "--text", "ode to joy", "--db", location)[1]
    assert str(album / "Ode to Joy.mid") in run("db", "check", "--db", location)[1]
    assert json.loads(run("list", "--where", "missing:*", "--json", "--db", location)[1])["missing"]

    library.add("elsewhere")
    assert library.check().missing == []


@pytest.fixture
def watcher(tunes, folder):
    workers = tunes._workers(1, None, None)
    watcher = watching.Watcher(
        [folder], partial(add, workers, tunes._index, [folder], AddOptions(), no_progress)
    )
    assert watcher.look().unchanged == len(TUNES)
    assert watcher.look() is None
    return watcher


def test_a_file_is_added_once_it_stops_growing(watcher, folder, tmp_path):
    data = midi_file(tmp_path / "new.mid", NEW_TUNE).read_bytes()
    for size in (30, 60, len(data)):
        (folder / "new.mid").write_bytes(data[:size])
        (folder / "other.mid.part").write_bytes(data[:60])
        assert watcher.look() is None
    report = watcher.look()
    assert report.added == 1
    assert report.errors == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who is writing")
def test_a_stalled_writer_is_waited_for(watcher, folder, tmp_path):
    data = midi_file(tmp_path / "new.mid", NEW_TUNE).read_bytes()
    with open(folder / "new.mid", "wb", buffering=0) as file:
        file.write(data[:60])
        assert [watcher.look(), watcher.look()] == [None, None]
        file.write(data[60:])
    watcher.look()
    assert watcher.look().added == 1


def test_moves_are_followed_and_nothing_is_removed(watcher, tunes, folder):
    (folder / "hymns").mkdir()
    shutil.move(folder / "Ode to Joy.mid", folder / "hymns")
    (folder / "Greensleeves.mid").unlink()
    assert watcher.look() is None
    report = watcher.look()
    assert report.moved == 1
    assert [track.title for track in report.missing] == ["Greensleeves"]
    assert len(tunes) == len(TUNES)


def test_a_bad_file_is_told_once_and_late_lyrics_are_read(watcher, tunes, folder):
    (folder / "bad.mid").write_text("no music")
    watcher.look()
    assert len(watcher.look().errors) == 1
    (folder / "Ode to Joy.txt").write_text("a purple kettle")
    watcher.look()
    assert watcher.look().errors == []
    assert tunes.search(text="purple kettle").matched


def test_another_bad_file_of_the_same_name_is_told_too(watcher, folder):
    for text in ("no music", "still no music"):
        (folder / "bad.mid").write_text(text)
        watcher.look()
        assert len(watcher.look().errors) == 1


def test_a_watch_runs_until_it_is_stopped(library, folder, monkeypatch):
    monkeypatch.setattr(watching, "SETTLE_SECONDS", 0.01)
    reports = library.watch(folder, stop=(stop := threading.Event()), jobs=1)
    timeout = threading.Timer(120, stop.set)
    timeout.daemon = True
    timeout.start()
    assert next(reports).added == len(TUNES)
    midi_file(folder / "new.mid", NEW_TUNE)
    assert next(reports).added == 1
    timeout.cancel()
    stop.set()
    assert list(reports) == []
    with pytest.raises(SongsearchError, match="no such folder"):
        library.watch("nowhere")
