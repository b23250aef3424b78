"""Adding with fingerprints only, and the duplicates that they show."""

import numpy as np

from songsearch import Library
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import hum
from tests.music import (
    audio_file,
    random_piece,
)
from tests.songs import cut, song
from tests.songsearch.ingest.recordings import add, sound


def test_fingerprints_only_are_filled_in_later(recordings, tmp_path):
    asked = audio_file("hum.wav", hum(random_piece(5, 6)[:8]))
    recordings.edit(tmp_path / "0.wav", {"location": "B12"})
    before = recordings.track(tmp_path / "0.wav")
    assert before.strings == []
    assert recordings.search(asked).uncovered == 4
    assert recordings.add(tmp_path / "0.wav", fingerprints_only=True).unchanged == 1
    assert recordings.add(tmp_path / "0.wav").changed == 1
    after = recordings.track(before.id)
    assert after.strings
    assert after.sections
    assert after.metadata == before.metadata
    assert recordings.add(tmp_path / "0.wav", fingerprints_only=True).unchanged == 1
    (tmp_path / "1.wav").unlink()
    report = recordings.reindex(jobs=1)
    assert report.changed == 2
    assert report.unchanged == 1
    assert recordings.search(asked).uncovered == 1


def test_another_encoding_is_pointed_out_but_an_excerpt_is_not(recordings, tmp_path):
    files = [
        audio_file(tmp_path / "2.mp3", song(2), "mp3"),
        audio_file(tmp_path / "part.wav", cut(3, 0, 15)),
    ]
    [duplicate] = recordings.add(files, fingerprints_only=True, jobs=1).duplicates
    assert duplicate.path == str(files[0])
    assert duplicate.same_as_path == str(tmp_path / "2.wav")


def test_a_shared_opening_and_ending_make_no_duplicate():
    opening, ending = sound(0)[: 7 * SAMPLE_RATE], sound(1)[: 7 * SAMPLE_RATE]
    files = [
        audio_file(f"{seed}.wav", np.concatenate([opening, sound(seed)[: 7 * SAMPLE_RATE], ending]))
        for seed in (2, 3)
    ]
    with Library() as library:
        report = add(library, files)
    assert report.added == 2
    assert report.duplicates == []
