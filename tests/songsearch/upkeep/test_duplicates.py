import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from songsearch import Library
from tests.music import audio_file, band, performed, random_piece
from tests.songs import cut, song


@pytest.fixture
def copies(library, folder):
    audio_file(folder / "a.wav", song(0))
    audio_file(folder / "b small.mp3", song(0), "libmp3lame")
    audio_file(folder / "c edit.flac", cut(0, 7.31, 14), "flac")
    audio_file(folder / "cover.wav", band(performed(random_piece(0, 30), speed=1.04), 5))
    audio_file(folder / "other.wav", song(1))
    shutil.copy(folder / "a.wav", folder / "d copy.wav")
    shutil.copy(folder / "Ode to Joy.mid", folder / "joy.mid")
    library.add(folder, fingerprints_only=True, jobs=1)
    return library


def kinds(groups):
    return [{Path(file.path).name: file.kind for file in files} for files in groups]


def test_copies_encodings_and_edits_but_no_covers(copies, folder, run, location):
    groups = copies.duplicates()
    assert kinds(groups) == [
        {"Ode to Joy.mid": "fullest", "joy.mid": "copy"},
        {
            "a.wav": "fullest",
            "d copy.wav": "copy",
            "b small.mp3": "encoding",
            "c edit.flac": "edit",
        },
    ]
    assert groups[1][0].bitrate == 256
    assert groups[1][-1].duration == pytest.approx(14, abs=0.1)
    assert [track.title for track in copies.tracks("bitrate<100")] == ["b small"]
    line = json.loads(run("duplicates", "--where", "type=score", "--json", "--db", location)[1])
    assert len(line["files"]) == 2

    for name in ("joy.mid", "a.wav", "d copy.wav"):
        (folder / name).unlink()
    assert kinds(copies.duplicates()) == [{"b small.mp3": "fullest", "c edit.flac": "edit"}]


def test_mixes_that_share_a_song_are_no_duplicates():
    shared = cut(0, 0, 12)
    sounds = {"song": shared, "mix": np.append(shared, cut(1, 0, 15))}
    sounds["other mix"] = np.append(shared, cut(2, 0, 12))
    with Library() as library:
        files = [audio_file(f"{name}.wav", sound) for name, sound in sounds.items()]
        library.add(files, fingerprints_only=True, jobs=1)
        assert kinds(library.duplicates()) == [{"other mix.wav": "fullest", "song.wav": "edit"}]


def test_books_that_share_a_tune_are_no_copies(library):
    for name, other in (("a.abc", "cBAG"), ("b.abc", "GEGc")):
        Path(name).write_text(f"X:1\nT:Both\nK:C\nCDEF|\n\nX:2\nT:Own\nK:C\n{other}|\n")
    library.add(["a.abc", "b.abc"])
    assert kinds(library.duplicates()) == [{"a.abc": "tune", "b.abc": "tune"}]


def test_a_changed_file_and_a_second_name_are_no_copies(tunes, folder, caplog):
    shutil.copy(folder / "Ode to Joy.mid", folder / "copy.mid")
    os.link(folder / "Greensleeves.mid", folder / "link.mid")
    tunes.add(folder)
    os.utime(folder / "copy.mid", (1, 1))
    assert kinds(tunes.duplicates()) == [{"Ode to Joy.mid": "fullest", "copy.mid": "copy"}]
    shutil.copy(folder / "Amazing Grace.mid", folder / "copy.mid")
    assert tunes.duplicates() == []
    assert "copy.mid has changed" in caplog.text


def test_a_hidden_encoding_is_not_listed(copies, location):
    with Library(location, only="type=audio NOT small") as shown:
        [files] = kinds(shown.duplicates())
    assert files.keys() == {"a.wav", "d copy.wav", "c edit.flac"}
