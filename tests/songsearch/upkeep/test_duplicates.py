import json
import shutil
from pathlib import Path

import pytest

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
