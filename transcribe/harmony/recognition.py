"""Chord recognition: templates, and a hidden Markov model over beats."""

import numpy as np

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.chords import Chord, ChordSpan
from songsearch._transcribe.core.chroma import BASS, FINE_RATE, SOUNDING, chroma_from_notes
from songsearch._transcribe.core.viterbi import cheapest_path

CHORDS = [Chord(root, quality) for quality in ("maj", "min") for root in range(12)]
BASS_WEIGHT = 0.3
CHANGE_COST = 0.25


def written_chords(music: Music) -> list[ChordSpan]:
    """The chords of some notes, end to end from second 0. They change on beats."""
    chroma = chroma_from_notes(music.notes, music.notes[:0], FINE_RATE)
    end = len(chroma) / FINE_RATE
    starts = np.unique(np.append(0, music.beats["time"]).clip(0, end - 1 / FINE_RATE))
    sums = np.add.reduceat(chroma, (starts * FINE_RATE).round().astype(int))
    sums /= np.linalg.norm(sums, axis=2, keepdims=True) + 1e-6
    templates = np.array([np.isin(range(12), chord.pitch_classes) for chord in CHORDS]) / 3**0.5
    fit = sums[:, SOUNDING] @ templates.T + BASS_WEIGHT * np.tile(sums[:, BASS], 2)
    _, path = cheapest_path(-fit, CHANGE_COST * (1 - np.eye(len(CHORDS))))
    changes = np.flatnonzero(np.diff(path, prepend=-1))
    edges = [*starts[changes].tolist(), end]
    return [ChordSpan(edges[i], edges[i + 1], CHORDS[n]) for i, n in enumerate(path[changes])]
