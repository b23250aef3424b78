"""`db reindex`."""

import io
import uuid
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest

from songsearch import Library
from songsearch._db import mongo
from songsearch._transcribe.features import landmarks
from songsearch._transcribe.models import runtime
from songsearch._transcribe.models.manifests import manifest
from songsearch.catalogue.documents import new_stamp
from songsearch.display.synthesis import hum
from songsearch.features import kinds
from songsearch.features.packing import unpack_music
from songsearch.upkeep import reindex
from tests.music import (
    TUNES,
    audio_file,
    band,
    drum_loop,
    midi_file,
    performed,
    random_piece,
    song_form,
)
from tests.released.samples import everything


def test_reindex_sweeps_what_a_killed_writer_left(mongo_server, monkeypatch):
    with Library(f"{mongo_server}/s{uuid.uuid4().hex}") as library:
        library.add(midi_file("a.mid", song_form("A")))
        library._store._put_features(7, b"of a track that never came")
        assert library._store.sweep() == 0
        monkeypatch.setattr(mongo, "ABANDONED_AFTER", timedelta(seconds=-5))
        library.reindex()
        assert list(library._store.features([7])) == []
        assert library.check().problems == []


def test_reindex_does_not_bring_back_a_removed_track(tunes, monkeypatch):
    analyse, count = reindex.analyse, len(tunes)

    def removing_first(path, *arguments):
        if path.stem == "Ode to Joy":
            tunes.remove(path)
        return analyse(path, *arguments)

    monkeypatch.setattr(reindex, "analyse", removing_first)
    assert tunes.reindex(everything=True, jobs=1).changed == count - 1
    assert len(tunes) == count - 1


@pytest.fixture
def mixed(library, tmp_path):
    """A band with drums, with an edit and a range; one voice; and a score."""
    drums, _ = drum_loop(4)
    tape = audio_file(
        tmp_path / "tape.wav", band(random_piece(1, 10))[: len(drums)] / 2 + drums / 2
    )
    voice = audio_file(tmp_path / "voice.wav", hum(performed(TUNES["Ode to Joy"].notes[:8], -9)))
    library.add([tape, voice, midi_file(tmp_path / "score.mid", song_form("A"))], jobs=1)
    Path("parts.csv").write_text("start,title\n0,Opening\n4,Close\n")
    library.edit(tape, {"shelf": "B12"}, ranges="parts.csv")
    return library


@pytest.fixture
def computed(monkeypatch):
    """The networks that run, and "landmarks" if any are picked."""
    names, session, tap = set(), runtime._session, landmarks.LandmarkListener.tap

    def noted_session(name, frames):
        names.add(name)
        return session(name, frames)

    def noted_tap(listener, blocks):
        names.add("landmarks")
        return tap(listener, blocks)

    monkeypatch.setattr(runtime, "_session", noted_session)
    monkeypatch.setattr(landmarks.LandmarkListener, "tap", noted_tap)
    return names


def by_title(location):
    stored = everything(location)
    return {t["metadata"]["title"]: (t, stored.features[t["stamp"]]) for t in stored.tracks}


def assert_same_features(packed, expected):
    with np.load(io.BytesIO(packed)) as ours, np.load(io.BytesIO(expected)) as theirs:
        assert ours.files == theirs.files
        for name in ours.files:
            np.testing.assert_array_equal(ours[name], theirs[name])


@pytest.mark.parametrize(
    ("maker", "offline", "outdated", "runs"),
    [
        ("pitched", "voice", {"tape", "voice"}, {"pitched", "lead"}),
        ("lead", "voice", {"tape", "voice"}, {"pitched", "lead"}),
        ("rhythm", None, {"tape", "voice"}, {"pitched", "lead", "rhythm", "segmenter"}),
        ("segmenter", None, {"voice"}, {"pitched", "lead", "rhythm", "segmenter"}),
        ("landmarks", None, {"tape", "voice"}, {"landmarks"}),
    ],
)
def test_only_what_is_outdated_is_computed(
    mixed, location, computed, monkeypatch, run, maker, offline, outdated, runs
):
    before = by_title(location)
    assert unpack_music(before["tape"][1]).notes["is_drum"].any()
    if maker == "landmarks":
        monkeypatch.setattr(landmarks, "SETTINGS", ("others",))
    else:
        monkeypatch.setitem(manifest(maker), "sha256", "of other weights")
    assert f"{len(outdated)} with older features" in run("db", "check", "--db", location)[1]
    if offline:
        Path(f"{offline}.wav").unlink()

    computed.clear()
    with Library(location) as upgraded:
        report = upgraded.reindex(jobs=1)
        left = outdated & {offline}
        assert computed == runs
        assert report.changed == len(outdated - left)
        assert {change.title for change in report.changes} == outdated - left
        assert report.unchanged == len(left)
        assert upgraded.check().outdated == len(left)
        assert upgraded._index.outdated() == len(left)

    after = by_title(location)
    restamped = {title for title in before if after[title][0]["stamp"] != before[title][0]["stamp"]}
    assert restamped == outdated - left
    for title, (track, packed) in before.items():  # the weights were in truth the same
        assert_same_features(after[title][1], packed)
        for field in track.keys() - {"stamp", "revision", "analysis"}:
            assert after[title][0][field] == track[field]


def test_fingerprints_are_kept_when_the_rest_is_added(computed):
    tape = audio_file("tape.wav", band(random_piece(1, 5)))
    with Library("quick.db") as quick, Library("whole.db") as whole:
        whole.add(tape)
        quick.add(tape, fingerprints_only=True)
        assert quick.check().outdated == 0
        computed.clear()
        assert quick.reindex().changed == 1
        assert computed == {"pitched", "lead", "rhythm"}
        assert_same_features(by_title("quick.db")["tape"][1], by_title("whole.db")["tape"][1])

        computed.clear()
        assert quick.reindex(everything=True).changed == 1
        assert computed == {"pitched", "lead", "rhythm", "landmarks"}


def test_a_damaged_recording_is_analysed_whole(computed):
    with Library("a.db") as library:
        library.add(audio_file("tape.wav", band(random_piece(1, 5))))
        track, packed = by_title("a.db")["tape"]
        library._store.update_track(track | {"stamp": new_stamp()}, packed[:-50])
        assert library.reindex().changed == 1
    assert_same_features(by_title("a.db")["tape"][1], packed)


def test_new_score_readers_outdate_scores(tunes, tmp_path, monkeypatch):
    (tmp_path / "readers.json").write_text('{"probes": "others"}')
    monkeypatch.setattr(kinds, "SCORE_READERS", tmp_path / "readers.json")
    with Library() as upgraded:
        assert upgraded.check().outdated == len(tunes)
        assert upgraded.reindex(jobs=1).changed == len(tunes)
        assert upgraded.check().outdated == 0


def test_what_is_written_meanwhile_stays(tunes, folder, monkeypatch):
    analyse = reindex.analyse
    edited, replaced = (tunes.track(folder / f"{n}.mid") for n in ("Ode to Joy", "Greensleeves"))

    def interrupted(path, piece):
        analysis = analyse(path, piece)
        if path.stem == edited.title:
            tunes.edit(edited.id, {"shelf": "B12"})
        if path.stem == replaced.title:
            tunes.add(midi_file(path, performed(TUNES["Greensleeves"].notes, speed=2)))
        return analysis

    monkeypatch.setattr(reindex, "analyse", interrupted)
    assert tunes.reindex(everything=True, jobs=1).changed == len(tunes) - 1
    assert tunes.track(edited.id).metadata["shelf"] == "B12"
    assert tunes.track(replaced.id).duration == pytest.approx(replaced.duration / 2, abs=1)
