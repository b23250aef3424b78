"""What earlier versions stored opens whole, and answers with its audio offline."""

import shutil
from pathlib import Path

import pytest

from songsearch import Library
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.models.manifests import manifest
from songsearch.display.synthesis import hum
from tests.music import TUNES, audio_file, band, midi_file, performed, random_piece, song_form
from tests.released.samples import FIRST_RELEASE, SAMPLES, everything

# Of each sample's five tracks. It rises when a network, a reader or a kind of feature is new.
OUTDATED = 4  # all but the one with fingerprints only
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


def restored(sample, location):
    with Library(shutil.copy(sample, "sample.db")) as library:
        library.copy_to(location)
    return Library(location)


def assert_answers(library):
    clip = band(random_piece(1, 20), 1)[12 * SAMPLE_RATE :][: 6 * SAMPLE_RATE]
    best = library.search(audio_file("clip.wav", clip), log=False).results[0]
    assert best.title == "tape"
    assert best.range.title == "Close"
    assert best.start == pytest.approx(12, abs=0.05)
    sung = audio_file("hum.wav", hum(performed(TUNES["Amazing Grace"].notes[:16], -9)))
    cover = midi_file("cover.mid", performed(song_form("BA"), 2, 1.1))
    for query, title in ((sung, "grace"), (cover, "song")):
        best = library.search(query, log=False).results[0]
        assert best.title == title
        assert best.section


@each_sample
def test_it_opens_whole_and_answers(sample, location):
    with restored(sample, location) as library:
        report = library.check()
        assert report.problems == []
        assert report.tracks == 5
        assert report.offline == 5
        assert report.outdated == OUTDATED
        assert len(list(library.log())) == 2
        assert library.log_summary()["feedback"]["first"] == 1
        [tape] = library.tracks("shelf=B12")
        assert tape.title == "tape"
        assert [part.title for part in tape.ranges] == ["Opening", "Close"]
        assert_answers(library)
        assert library._index.outdated() == OUTDATED
        assert library.search(text="opening", log=False).results[0].title == "tape"
        assert everything(location) == everything("sample.db")

        assert library.reindex().changed == 0
        assert len(list(library.tracks("tempo>0 AND key:*"))) == 4  # one has fingerprints only
    reindexed = everything(location)
    original = everything("sample.db")
    for track, before in zip(reindexed.tracks, original.tracks, strict=True):
        # They have gained their tempo and key, and nothing else.
        del track["measured"]
        track["revision"] = before["revision"]
    assert reindexed == original


@each_sample
def test_reading_changes_no_byte(sample):
    with Library(shutil.copy(sample, "sample.db")) as library:
        library.check()
        library.copy_to("backup.db")
        assert len(library.notes(next(library.tracks("shelf=B12")).id).notes)
        assert library.search(notes="E E F G G F E D", log=False).results[0].title == "joy"
    assert Path("sample.db").read_bytes() == sample.read_bytes()


def test_its_features_still_answer_after_a_new_network(location, monkeypatch):
    monkeypatch.setitem(manifest("pitched"), "sha256", "of other weights")
    with restored(FIRST_RELEASE, location) as library:
        assert library.reindex().changed == 0
        assert library._index.outdated({track.id for track in library.tracks("type=audio")}) == 1
        assert_answers(library)
