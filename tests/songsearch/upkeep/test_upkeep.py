"""`db check`, `db copy` and `db reindex`; and what was stored by earlier releases."""

import io
import shutil
import uuid
import zipfile
from contextlib import closing
from datetime import timedelta
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch import Library, SongsearchError
from songsearch._db import mongo, open_store
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.catalogue.documents import new_stamp
from songsearch.display.synthesis import hum
from songsearch.features.extraction import UNPACK_ERRORS, unpack
from songsearch.ingest import file as ingest
from tests.music import TUNES, audio_file, band, midi_file, performed, random_piece, song_form

RELEASED = sorted(Path(__file__).parents[2].glob("released/*.db"))


def everything(location):
    with closing(open_store(str(location))) as store:
        tracks = sorted((store.track(i) for i in store.stamps().values()), key=lambda t: t["id"])
        sightings = sorted(store.sightings(), key=lambda sighting: sighting["path"])
        return tracks, dict(store.features(store.stamps())), sightings, list(store.queries())


@pytest.mark.parametrize("stored", RELEASED, ids=lambda path: path.stem)
def test_a_released_database_opens_whole_and_answers(stored, location, tmp_path):
    with Library(shutil.copy(stored, tmp_path)) as library:
        library.copy_to(location)
    with Library(location) as library:
        assert (library.check().problems, len(library), len(list(library.log()))) == ([], 5, 2)
        [tape] = library.tracks("shelf=B12")
        assert (tape.title, [part.title for part in tape.ranges]) == ("tape", ["Opening", "Close"])
        clip = band(random_piece(1, 20), 1)[12 * SAMPLE_RATE :][: 6 * SAMPLE_RATE]
        best = library.search(audio_file("clip.wav", clip)).results[0]
        assert (best.id, best.range.title, best.start) == (
            tape.id,
            "Close",
            pytest.approx(12, abs=0.05),
        )
        sung = audio_file("hum.wav", hum(performed(TUNES["Amazing Grace"].notes[:16], -9)))
        cover = midi_file("cover.mid", performed(song_form("BA"), 2, 1.1))
        firsts = [library.search(query).results[0] for query in (sung, cover)]
        assert [(hit.title, bool(hit.section)) for hit in firsts] == [
            ("grace", True),
            ("song", True),
        ]
        assert library.log_summary()["feedback"]["first"] == 1
        assert (library.reindex().changed, len(library)) == (0, 5)


def test_a_copy_there_and_back_is_the_same(mongo_server, run, tmp_path):
    shutil.copy(RELEASED[-1], "first.db")
    middle = f"{mongo_server}/c{uuid.uuid4().hex}"
    assert run("db", "copy", "first.db", middle)[:2] == (0, "Copied 5 tracks and 2 log records.\n")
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


def test_check_finds_damage_and_reindex_mends_it(library, location, folder, run):
    library.add(folder)
    track = library.edit(folder / "Ode to Joy.mid", {"title": "Mine"})
    with closing(open_store(location)) as store:
        store.update_track(store.track(track.id) | {"stamp": new_stamp()}, b"PK damaged")
    (folder / "Greensleeves.mid").unlink()
    status, out, err = run("db", "check", "--db", location)
    assert (status, track.id in err, "1 whose file is not there" in out) == (2, True, True)
    assert run("db", "reindex", "--db", location)[0] == run("db", "check", "--db", location)[0] == 0
    assert library.search(notes="E E F G G F E D C C D E").results[0].title == "Mine"
    assert library.reindex(everything=True).unchanged == 1


def test_reindex_sweeps_what_a_killed_writer_left(mongo_server, monkeypatch):
    with Library(f"{mongo_server}/s{uuid.uuid4().hex}") as library:
        library.add(midi_file("a.mid", song_form("A")))
        library._store._put_features(7, b"of a track that never came")
        assert library._store.sweep() == 0
        monkeypatch.setattr(mongo, "ABANDONED", timedelta(seconds=-5))
        library.reindex()
        assert (list(library._store.features([7])), library.check().problems) == ([], [])


@cache
def stored_features():
    with TemporaryDirectory() as folder:
        return list(everything(shutil.copy(RELEASED[-1], folder))[1].values())


@given(st.integers(0, 10**6), st.booleans())
def test_damaged_features_are_refused_or_harmless(seed, inside):
    rng, packed = np.random.default_rng(seed), stored_features()

    def damaged(data):
        data = np.frombuffer(data, np.uint8).copy()
        data[rng.integers(rng.choice((128, len(data))), size=rng.integers(1, 4))] = rng.integers(
            256
        )
        return data[: rng.choice((None, rng.integers(len(data))), p=(0.9, 0.1))].tobytes()

    data, buffer = packed[rng.integers(len(packed))], io.BytesIO()
    if inside:  # behind the archive's checksums
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w") as new:
            victim = rng.choice(old.namelist())
            for name in old.namelist():
                new.writestr(name, damaged(old.read(name)) if name == victim else old.read(name))
    try:
        symbols = unpack(buffer.getvalue() or damaged(data))
    except UNPACK_ERRORS:
        return
    assert all(len(matcher.index([symbols])["indexed"]) == 1 for matcher in MATCHERS.values())


def test_reindex_does_not_bring_back_a_removed_track(tunes, monkeypatch):
    analyse, count = ingest.analyse, len(tunes)

    def removing_first(path, *arguments):
        if path.stem == "Ode to Joy":
            tunes.remove(path)
        return analyse(path, *arguments)

    monkeypatch.setattr(ingest, "analyse", removing_first)
    assert (tunes.reindex(everything=True, jobs=1).changed, len(tunes)) == (count - 1, count - 1)


def test_a_damaged_document_is_named_and_the_rest_is_backed_up(tunes, run):
    victim = next(tunes.tracks()).id
    tunes._store._rows("UPDATE tracks SET document = substr(document, 1, 40) WHERE id = ?", victim)
    assert tunes.check().problems == [f"{victim}: its document in tracks is damaged"]
    status, out, err = run("db", "copy", "backup.db")
    assert (status, f"{len(tunes) - 1} tracks" in out, "damaged" in err) == (0, True, True)


def test_a_repeated_copy_brings_later_feedback(tunes):
    found = tunes.search(notes="E E F G G F E D")
    for _ in range(2):
        tunes.copy_to("backup.db")
        assert everything("backup.db") == everything(tunes.name)
        tunes.feedback(found.query_id, None)
