"""Music cut at its downbeats into a tensor of bar, time within the bar, and frequency."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import KEYS, LOWEST_PITCH
from songsearch._transcribe.core.beats import Beats
from songsearch._transcribe.core.chroma import FINE_RATE
from songsearch._transcribe.core.notes import Floats, Notes, make_notes
from songsearch._transcribe.core.spans import span_means

SPECTRUM, ONSETS, LEAD = range(VIEWS := 3)  # the frequency axis is these, KEYS wide each
VIEW_WEIGHTS = np.array([1, 1, 1.2], np.float32)
STEPS = 16  # in a bar
DEFAULT_BAR_SECONDS = 2.0  # in music without downbeats
MIN_BAR_SECONDS = 0.5
MAX_GAP_BARS = 2.5  # a longer time without a downbeat is cut into even bars
MIN_VIEW_SPREAD = np.float32(0.02)  # keeps a view that holds only noise from being scaled up
CENTRING_BARS = 64  # on either side of a bar
NORM_FLOOR = 0.02  # of the mean norm, so that an average bar is like nothing
USUAL_REPEAT_SIMILARITY = 0.7
MIN_REPEAT_SIMILARITY = 0.3

Compress = Callable[[Floats], Floats]  # (bars, steps, frequencies) to a row for each bar


class Barwise(Protocol):
    def tensor(self, edges: Floats) -> Floats:
        """Shape (bars, STEPS, VIEWS, KEYS), never negative, between `edges` in seconds."""


@dataclass(frozen=True)
class HeardBars:
    """A recording's bars, in which a step is the mean of the frames that it covers."""

    activity: NDArray[np.uint8]  # (frames at FINE_RATE, VIEWS, KEYS)
    drums: Notes = field(default_factory=make_notes)
    sung: Notes = field(default_factory=make_notes)

    def tensor(self, edges: Floats) -> Floats:
        ticks = np.interp(np.arange(STEPS * (len(edges) - 1) + 1) / STEPS, range(len(edges)), edges)
        means = span_means(self.activity, ticks * FINE_RATE) / np.float32(255)
        return np.maximum(means, 0).reshape(-1, STEPS, VIEWS, KEYS)


@dataclass(frozen=True)
class WrittenBars:
    """A score's bars, as a binary piano roll."""

    notes: Notes
    lead: Notes

    def tensor(self, edges: Floats) -> Floats:
        edge_steps = STEPS * np.arange(len(edges))
        steps = edge_steps[-1]
        cells = np.zeros((steps + 1, VIEWS, KEYS), np.float32)
        for view, notes in ((SPECTRUM, self.notes), (LEAD, self.lead)):
            notes = notes[(notes["offset"] > edges[0]) & (notes["onset"] < edges[-1])]
            times = notes["onset"], notes["offset"]
            first, last = np.interp(times, edges, edge_steps).round().astype(int)
            keys = np.clip(notes["pitch"].round().astype(int) - LOWEST_PITCH, 0, KEYS - 1)
            if view == SPECTRUM:
                cells[first, ONSETS, keys] = 1
            held = np.where(notes["is_drum"], 0, np.maximum(last - first, 1))  # in steps
            which = np.repeat(np.arange(len(notes)), held)
            step = np.arange(len(which)) + (first + held - np.cumsum(held))[which]
            cells[step, view, keys[which]] = 1
        return cells[:-1].reshape(-1, STEPS, VIEWS, KEYS)


def bar_edges(beats: Beats, duration: float) -> Floats:
    """Seconds from 0 to `duration`: the downbeats, and even steps wherever the music has none."""
    downbeats = beats["time"][(beats["position"] == 1) & (beats["time"] <= duration)]
    usual = float(np.median(np.diff(downbeats))) if len(downbeats) > 2 else DEFAULT_BAR_SECONDS
    if usual < MIN_BAR_SECONDS:
        return np.linspace(0, duration, max(round(duration / DEFAULT_BAR_SECONDS), 1) + 1)
    inner = downbeats[(downbeats > usual / 2) & (downbeats < duration - usual / 2)]
    known = np.unique(np.concatenate([[0], inner, [max(duration, 1e-3)]]))
    counts = np.where(np.diff(known) > MAX_GAP_BARS * usual, np.round(np.diff(known) / usual), 1)
    return np.interp(np.arange(counts.sum() + 1), np.cumsum([0, *counts]), known)


def balanced(tensor: Floats) -> Floats:
    """Shape (bars, STEPS, frequencies), with each view varying as much as its weight says."""
    centred = tensor - tensor.mean(axis=0)
    spreads = np.sqrt(np.einsum("bsvk,bsvk->v", centred, centred) / (len(tensor) * STEPS))
    scales = VIEW_WEIGHTS[: tensor.shape[2]] / (spreads + MIN_VIEW_SPREAD)
    return (tensor * scales[:, None]).reshape(len(tensor), STEPS, -1)


def uncompressed(tensor: Floats) -> Floats:
    """Each bar flattened into a row."""
    return tensor.reshape(len(tensor), -1)


def autosimilarity(codes: Floats) -> Floats:
    """The self-similarity matrix, shape (bars, bars): cosines between the rows of `codes`.

    Each row is first centred on the bars around it, since the songs of a long file differ anyway.
    """
    bars = np.arange(len(codes))
    near = (np.abs(bars[:, None] - bars) <= CENTRING_BARS).astype(float)
    centring = np.eye(len(codes)) - near / near.sum(axis=1, keepdims=True)
    centred = codes - codes.mean(axis=0)
    products = centring @ (centred @ centred.T) @ centring.T
    norms = np.sqrt(np.abs(np.diag(products)))
    norms += NORM_FLOOR * norms.mean() + 1e-6
    cosines = (products / norms / norms[:, None]).astype(np.float32)
    # People repeat themselves less exactly than sequencers, so a usual repeat sets the scale.
    closest = np.where(np.eye(len(codes), dtype=bool), 0, cosines).max(axis=1).mean()
    return cosines * np.float32(USUAL_REPEAT_SIMILARITY / max(closest, MIN_REPEAT_SIMILARITY))
