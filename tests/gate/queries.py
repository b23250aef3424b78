"""A passage as a person would type, play or hum it: each gives arguments for `Library.search`."""

import numpy as np

from songsearch.display.synthesis import hum
from tests.music import audio_file, melody, midi_file

WRONG_SHARE = 0.15  # of notes, which are up to three semitones out
DROPPED_SHARE = 0.1
SPLIT_SHARE = 0.08
PLAYED_JITTER_DOUBLINGS = 0.25  # the standard deviation of a note's length
SUNG_JITTER_DOUBLINGS = 0.25
SUNG_JITTER_SEMITONES = 0.35
TEMPO_DRIFT_DOUBLINGS = 0.03  # from one note to the next
KEY_DRIFT_SEMITONES = 0.12
SUNG_SNR_DB = 12


def typed(passage, rng, path):
    """Pitches alone, in any key."""
    pitches, _ = _with_slips(passage, rng)
    return {"notes": " ".join(f"{pitch:.0f}" for pitch in pitches + rng.integers(-5, 7))}


def played(passage, rng, path):
    """A MIDI file, in any key and an unsteady tempo."""
    pitches, lengths = _with_slips(passage, rng)
    lengths = _unsteady(lengths, PLAYED_JITTER_DOUBLINGS, rng)
    notes = melody(pitches + rng.integers(-5, 7), lengths)
    return {"query": midi_file(path.with_suffix(".mid"), notes)}


def hummed(passage, rng, path):
    """A voice that is out of tune and drifts, in white noise."""
    pitches, lengths = _with_slips(passage, rng)
    pitches += rng.uniform(50, 64) - np.median(pitches)
    pitches += np.cumsum(rng.normal(0, KEY_DRIFT_SEMITONES, len(pitches)))
    pitches += rng.normal(0, SUNG_JITTER_SEMITONES, len(pitches))
    lengths = _unsteady(lengths, SUNG_JITTER_DOUBLINGS, rng)
    voice = hum(melody(pitches, lengths, start=0.3), seed=rng.integers(2**31))
    noise = rng.normal(0, voice.std() * 10 ** (-SUNG_SNR_DB / 20), len(voice))
    return {"query": audio_file(path.with_suffix(".wav"), voice + noise)}


def _with_slips(passage, rng):
    """Pitches and lengths in seconds, with wrong, dropped and split notes."""
    iois = np.diff(passage["onset"], append=passage["offset"][-1])
    pitches, lengths = [], []
    for pitch, length in zip(passage["pitch"].tolist(), iois, strict=True):
        if rng.random() < WRONG_SHARE:
            pitch += rng.choice([-3, -2, -1, 1, 2, 3])
        if rng.random() < DROPPED_SHARE and lengths:
            lengths[-1] += length
        elif rng.random() < SPLIT_SHARE:
            pitches += [pitch, pitch]
            lengths += [length / 2, length / 2]
        else:
            pitches.append(pitch)
            lengths.append(length)
    return np.array(pitches), np.array(lengths)


def _unsteady(lengths, jitter, rng):
    """At two to four notes a second."""
    drift = np.cumsum(rng.normal(0, TEMPO_DRIFT_DOUBLINGS, len(lengths)))
    lengths = lengths * 2 ** (drift + rng.normal(0, jitter, len(lengths)))
    return lengths / lengths.mean() / rng.uniform(2, 4)
