"""The lead's labels must follow its sound through every change, and test singers stay unheard."""

import numpy as np
import pytest
from scipy.io import wavfile

from songsearch._transcribe.core.axes import HOP, SAMPLE_RATE
from songsearch._transcribe.core.notes import midi_to_hz
from training.data import mir1k, vocals
from training.data.lead_labels import PITCH, PLAYED, SILENT, SUNG, solo_labels
from training.data.recordings import Solo, tracked_pitch

FRAMES = 100


@pytest.fixture(scope="module")
def solo():
    """A buzz that rests, sings A3, then glides up a fourth."""
    pitch = np.interp(np.arange(2 * FRAMES), (0, 60, 120), (57, 57, 62))
    phase = 2 * np.pi * np.cumsum(midi_to_hz(np.repeat(pitch, HOP))) / SAMPLE_RATE
    audio = sum(np.cos(k * phase) / k for k in range(1, 15))
    pitch[:20] = 0
    audio[: 20 * HOP] = 0
    return Solo((audio * 5000).astype(np.int16), pitch)


def share_labelled_rightly(line):
    heard = tracked_pitch(line.audio)
    return np.mean(np.abs(heard - line.pitch)[line.voiced] < 0.25)


@pytest.mark.parametrize("start", [-30, 10])
@pytest.mark.parametrize("semitones", [-3, 2.5])
def test_labels_follow_a_change_of_speed(solo, start, semitones):
    line = vocals.cut(solo, start, FRAMES, semitones)
    assert len(line.audio) == FRAMES * HOP
    assert line.pitch[line.voiced[0]] == pytest.approx(57 + semitones)
    assert share_labelled_rightly(line) > 0.9


@pytest.mark.parametrize("pace", [0.9, 1.6])
@pytest.mark.parametrize("semitones", [-4, 7])
def test_labels_follow_psola(solo, pace, semitones):
    original = vocals.cut(solo, 0, 2 * FRAMES, 0)
    line = vocals.resung(original, np.arange(FRAMES) * pace, np.full(FRAMES, semitones))
    assert line.voiced[0] == pytest.approx(20 / pace, abs=1)
    assert line.pitch[line.voiced[0]] == pytest.approx(57 + semitones)
    assert share_labelled_rightly(line) > 0.9


def test_labels_claim_only_what_is_known():
    labels = solo_labels(np.array([60, np.nan, *[0] * 50]), SUNG)
    sung, unsure, breath, interlude = (set(np.flatnonzero(labels[i])) for i in (0, 1, 2, -1))
    assert sung == {PITCH, SUNG}
    assert unsure == {SUNG, SILENT}
    assert breath == {SILENT}
    assert interlude == {PLAYED, SILENT}


def test_training_hears_no_test_singer_and_no_shared_song(tmp_path):
    folder = tmp_path / mir1k.FOLDER
    (folder / "Wavfile").mkdir(parents=True)
    (folder / "PitchLabel").mkdir()
    for clip in ("amy_1_01", "amy_1_02", "amy_6_01", "annar_1_01", "titon_3_01"):
        stereo = np.full((4 * HOP, 2), (0, 2**14), np.int16)
        wavfile.write(folder / "Wavfile" / f"{clip}.wav", SAMPLE_RATE, stereo)
        np.savetxt(folder / "PitchLabel" / f"{clip}.pv", [0, 60, 61])
    (song,) = mir1k.training_songs(tmp_path)
    assert song.song == "amy_1"
    assert song.pitch.tolist() == [0, 0, 60, 61] * 2
    assert set(song.voice) == {0.5}
    assert set(song.backing) == {0}
