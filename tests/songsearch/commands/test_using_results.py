"""Playlists, spreadsheets, playing a result, and editing many tracks."""

import csv
import io
import json
import os
import sys
import wave
from types import SimpleNamespace

import pytest

from tests.music import TUNES, melody, midi_file

AWKWARD = '=HYPERLINK("x"),\r\n/etc/passwd\x1b'


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_csv_keeps_text_as_text(tunes, folder, run):
    tunes.edit(folder / "Ode to Joy.mid", {"title": AWKWARD, "shelf": " @B12", "artist": "Zoë"})
    [listed] = rows(run("list", "--format", "csv", "--where", "shelf:*")[1])
    assert listed["title"] == '\'=HYPERLINK("x"),\n/etc/passwd '
    assert listed["shelf"] == "'@B12"
    found = rows(run("search", "--text", "zoe", "--format", "csv")[1])[0]
    assert found["title"] == listed["title"]
    assert found["rank"] == "1"


def test_a_playlist_has_two_lines_for_each_file_that_is_there(tunes, folder, run):
    tunes.edit(folder / "Ode to Joy.mid", {"title": AWKWARD, "artist": "Zoë"})
    for step, name in enumerate(("two\nlines.mid", os.fsdecode(b"caf\xe9.mid"))):
        tunes.add(midi_file(folder / name, melody([60, 62, 64 + step])))
    (folder / "Greensleeves.mid").unlink()
    _, out, err = run("list", "--format", "m3u")
    head, *lines = out.splitlines()
    assert head == "#EXTM3U"
    assert [line[:8] for line in lines[::2]] == ["#EXTINF:"] * (len(TUNES) + 1)
    assert lines[-3] == f"file://{folder}/two%0Alines.mid"
    assert lines[-1] == f"file://{folder}/caf%E9.mid"
    assert "left out 1 track" in err
    found = run("search", "--text", "zoe", "--format", "m3u")[1].splitlines()
    assert found[2:] == [str(folder / "Ode to Joy.mid")]


def test_play_starts_at_the_place(tunes, folder, run, monkeypatch):
    played = []
    device = SimpleNamespace(play=lambda samples, rate, blocking: played.append(samples.tobytes()))
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    (folder / "Ode to Joy.lrc").write_text("[00:04]Purple kettle")
    tunes.add(folder)
    assert run("search", "--text", "purple kettle", "--play")[0] == 0
    with wave.open(io.BytesIO(tunes.excerpt(folder / "Ode to Joy.mid", 4))) as excerpt:
        assert played == [excerpt.readframes(excerpt.getnframes())]
    assert run("search", "--text", "xylophone", "--play")[0] == 1
    assert len(played) == 1


def test_edit_where(library, location, folder, run):
    library.add(folder)
    edit = ("edit", "--db", location, "--where", "title:grace OR title:joy", "genre=hymn")
    assert "Would change 2 tracks" in run(*edit, "--pretend")[2]
    assert list(library.tracks("genre:hymn")) == []
    first = json.loads(run(*edit, "--json")[1].splitlines()[0])
    assert first["before"] == {"genre": None}
    assert first["after"] == {"genre": "hymn"}
    assert len(list(library.tracks("genre:hymn"))) == 2
    assert "Changed 0 tracks" in run(*edit)[2]
    assert len(library.edit_all({"shelf": "A"}, where="NOT shelf:*")) == len(TUNES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--where", "NOT gnere:x", "year=1"], "no track has a field named gnere"),
        (["--where", "title:*", "id=1"], "not a field that can be edited"),
        (["--where", "title:*"], "give a field to set"),
        (["--where", "title:*", "--ranges", ""], "--ranges goes with neither"),
        (["--where", "", "year=1"], "cannot read the condition"),
        (["year=1"], "name the track"),
    ],
)
def test_a_mistake_edits_nothing(tunes, run, arguments, message):
    before = list(tunes.tracks())
    status, _, err = run("edit", *arguments)
    assert status == 2
    assert len(err.splitlines()) == 1
    assert message in err
    assert list(tunes.tracks()) == before
