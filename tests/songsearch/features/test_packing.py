import io
import shutil
import zipfile
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib import recfunctions

from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import DEFAULT_VELOCITY
from songsearch._transcribe.core.salience import CANDIDATES, PITCH, SUNG
from songsearch.features.packing import UNPACK_ERRORS, Reading, pack, unpack, unpack_music
from tests.music import TUNES
from tests.released.samples import FIRST_RELEASE, everything
from tests.songsearch.features import probes
from tests.transcribe.io.scores import score


@cache
def stored_features():
    with TemporaryDirectory() as folder:
        return list(everything(shutil.copy(FIRST_RELEASE, folder)).features.values())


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


def packed_with(change):
    """A tune whose note records another version laid out."""
    tune = TUNES["Ode to Joy"]
    with np.load(io.BytesIO(pack(Reading(Music(tune.notes, tune.beats), [tune.notes], 0)))) as file:
        arrays = dict(file) | {name: change(file[name]) for name in ("notes", "lines")}
    np.savez(buffer := io.BytesIO(), **arrays, of_a_later_kind=np.ones(3))
    return buffer.getvalue()


def test_notes_with_more_fields_are_read():
    packed = packed_with(lambda n: recfunctions.append_fields(n, "x", n["pitch"], usemask=False))
    np.testing.assert_array_equal(unpack(packed).notes, TUNES["Ode to Joy"].notes)
    np.testing.assert_array_equal(unpack(packed).lines, unpack(packed_with(np.copy)).lines)


def test_notes_with_fewer_fields_get_the_defaults():
    notes = unpack_music(packed_with(lambda n: recfunctions.drop_fields(n, "velocity"))).notes
    np.testing.assert_array_equal(notes["pitch"], TUNES["Ode to Joy"].notes["pitch"])
    assert set(notes["velocity"]) == {DEFAULT_VELOCITY}


def test_notes_without_a_pitch_are_damaged():
    with pytest.raises(UNPACK_ERRORS):
        unpack(packed_with(lambda notes: recfunctions.drop_fields(notes, "pitch")))


def test_what_a_score_says_is_stored():
    music = score(probes.MEI.encode())
    stored = unpack_music(pack(Reading(music, [], 0))).written
    assert stored == music.written
    assert [line.text for line in stored.lyrics] == ["la la"]


def test_a_salience_is_stored_to_a_quarter_of_a_semitone():
    rng, tune = np.random.default_rng(0), TUNES["Ode to Joy"]
    salience = rng.uniform([36, 0.05, 0], [95, 0.2, 0.1], (50, CANDIDATES, 3)).astype("f")
    stored = unpack(pack(Reading(Music(tune.notes), [], 2, "poly", salience=salience))).salience
    np.testing.assert_allclose(stored[..., PITCH], salience[..., PITCH], atol=1 / 8 + 1e-4)
    np.testing.assert_allclose(stored[..., SUNG:], salience[..., SUNG:], atol=0.01)


def test_the_first_releases_recordings_have_lines_and_no_salience():
    recordings = [track for track in map(unpack, stored_features()) if track.is_recording]
    assert any(track.lines for track in recordings)
    assert not any(len(track.salience) for track in recordings)
