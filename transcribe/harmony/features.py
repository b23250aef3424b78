"""Beat-synchronous chroma in several views, as each of the twelve roots sees it."""

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import KEYS, LOWEST_PITCH
from songsearch._transcribe.core.beats import Beats
from songsearch._transcribe.core.chroma import BASS, CHROMA_RATE, FINE_RATE, LEAD, SOUNDING
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.spans import span_means
from songsearch._transcribe.features.chroma import CLASSES
from songsearch._transcribe.pitch.polyphonic import Polyphony

MAX_STEP_SECONDS = 0.8  # a longer beat is halved, and so is a gap without beats
MIN_STEP_SECONDS = 0.15
EARLY_SECONDS = 0.04  # by which a chord's notes may precede its beat
MIDDLE_KEYS = slice(31, 52)  # from E below middle C to the C above it
MAX_RINGING_SECONDS = 4
TONE_EXPONENT = 3  # of a log level, so that the noise floor counts for little
QUIET_VIEW = 0.3  # of a view's usual peak: a step that is fainter stays faint
KEY_STEPS = 32  # each way, whose mean tells the key
MAIN_VIEWS = 4  # the first ones, which a step also sees of its neighbours and its bar
BLOCK_STEPS = 1000  # that are worked on at once
BAR_REACH_STEPS = 4  # each way, beyond which a step sees no more of its bar
ALL_NOTES, LOWEST_NOTE = 0, 1  # views
ROTATIONS = (np.arange(12)[:, None] + np.arange(12)) % 12


def chord_steps(beats: Beats, duration: float) -> tuple[Floats, Floats]:
    """The seconds at which a chord may change, from 0 to `duration`; and each step's place.

    A place is 0 on a downbeat, 0.5 in the middle of a bar, and NaN off the beat.
    """
    bar = np.cumsum(beats["position"] == 1)
    counts = np.zeros(len(beats) + 1)
    np.maximum.at(counts, bar, beats["position"])
    places = (beats["position"] - 1.0) / np.maximum(counts[bar], 1)
    times = beats["time"]
    room = np.minimum(np.diff(times, prepend=0), np.minimum(times, duration - times))
    kept = room > MIN_STEP_SECONDS
    known = np.concatenate([[0], times[kept], [duration]])
    parts = np.maximum(np.ceil(np.diff(known) / MAX_STEP_SECONDS), 1).astype(int)
    firsts = np.cumsum([0, *parts])
    step_places = np.full(firsts[-1], np.nan)
    step_places[firsts[1:-1]] = places[kept]
    return np.interp(np.arange(firsts[-1] + 1), firsts, known), step_places


def note_views(notes: Notes, edges: Floats) -> Floats:
    """Shape (steps, views, 12): all notes, the lowest, the middle, the highest, and the onsets."""
    notes = notes[~notes["is_drum"]]
    steps, ticks = len(edges) - 1, np.arange(len(edges))
    keys = (notes["pitch"].round().astype(int) - LOWEST_PITCH).clip(0, KEYS - 1)
    ends = np.minimum(notes["offset"], notes["onset"] + MAX_RINGING_SECONDS)
    first = np.interp(notes["onset"] + EARLY_SECONDS, edges, ticks)
    last = np.maximum(np.interp(ends, edges, ticks), first)
    # Each onset is a step up and each end a step down, shared between two rows.
    slopes, struck = np.zeros((2, steps + 2, KEYS), np.float32)
    for places, sign in ((first, 1), (last, -1)):
        late, whole = np.modf(places)
        np.add.at(slopes, (whole.astype(int), keys), sign * (1 - late))
        np.add.at(slopes, (whole.astype(int) + 1, keys), sign * late)
    np.add.at(struck, (first.astype(int), keys), np.minimum(last - first + 0.3, 1))
    roll = slopes.cumsum(axis=0)[:steps].clip(0, 1)
    roll[roll < 1e-3] = 0
    lowest = roll * (1 - roll.cumsum(axis=1) + roll).clip(0, 1)
    highest = roll * (1 - roll[:, ::-1].cumsum(axis=1)[:, ::-1] + roll).clip(0, 1)
    depth = np.interp(np.arange(KEYS), (MIDDLE_KEYS.start, MIDDLE_KEYS.stop), (1, 0.2))
    rolls = (roll, lowest * depth, roll - highest, struck[:steps].clip(0, 1), highest)
    return np.stack([each @ CLASSES for each in rolls], axis=1, dtype=np.float32)


def _step_means(levels: NDArray[np.uint8], edges: Floats) -> Floats:
    """From bytes at FINE_RATE to shares; a block at a time, since a recording may last hours."""
    blocks = (edges[at : at + BLOCK_STEPS + 1] for at in range(0, len(edges) - 1, BLOCK_STEPS))
    return np.concatenate([span_means(levels, block * FINE_RATE) for block in blocks]) / 255


def heard_views(heard: Polyphony, tones: NDArray[np.uint8], edges: Floats) -> Floats:
    """Shape (steps, views, 12): the notes, the activations behind them, and the spectrum."""
    notes = note_views(heard.notes, edges)
    chroma = span_means(heard.chroma, edges * CHROMA_RATE)
    _, attacks, lead = _step_means(heard.activity, edges).transpose(1, 0, 2)
    levels = _step_means(tones, edges)[:, :KEYS] ** TONE_EXPONENT
    registers = (slice(MIDDLE_KEYS.start), MIDDLE_KEYS, slice(MIDDLE_KEYS.stop, None))
    low, middle, high = (levels[:, keys] @ CLASSES[keys] for keys in registers)
    accompaniment = np.maximum(chroma[:, SOUNDING] - chroma[:, LEAD], 0)
    views = (
        accompaniment + notes[:, ALL_NOTES] / 2,
        chroma[:, BASS] + notes[:, LOWEST_NOTE] / 2,
        middle + high,
        low,
        middle,
        notes[:, ALL_NOTES],
        notes[:, LOWEST_NOTE],
        np.sqrt(accompaniment),
        attacks**2 @ CLASSES,
        lead @ CLASSES,
    )
    return np.stack(views, axis=1, dtype=np.float32)


def step_features(views: Floats, places: Floats) -> tuple[Floats, Floats]:
    """What turns with the root, shape (steps, rows, 12); and what does not, (steps, features)."""
    peaks = views.max(axis=2, keepdims=True)
    views = views / (peaks + QUIET_VIEW * peaks.mean(axis=0) + 1e-3)
    main, steps = views[:, :MAIN_VIEWS], np.arange(len(views))
    sums = np.cumsum(np.concatenate([np.zeros_like(main[:1]), main]), axis=0, dtype=np.float64)

    def means(first: NDArray[np.integer], last: NDArray[np.integer]) -> Floats:
        first, last = first.clip(0, steps[-1]), last.clip(1, len(steps))
        return (sums[last] - sums[first]) / np.maximum(last - first, 1)[:, None, None]

    def between(is_start: NDArray[np.bool_]) -> Floats:
        starts = np.union1d([0, len(steps)], np.flatnonzero(is_start))
        following = np.searchsorted(starts, steps, side="right")
        first = np.maximum(starts[following - 1], steps - BAR_REACH_STEPS)
        return means(first, np.minimum(starts[following], steps + BAR_REACH_STEPS + 1))

    key = means(steps - KEY_STEPS, steps + KEY_STEPS)[:, :2]
    turning = [
        views,
        means(steps - 1, steps),
        means(steps + 1, steps + 2),
        between(places == 0),
        between((places == 0) | (places == 0.5)),
        key,
    ]
    fixed = [places == 0, places == 0.5, np.roll(places == 0, -1), *main.sum(axis=2).T]
    return np.concatenate(turning, axis=1, dtype=np.float32), np.column_stack(fixed).astype("f")


def by_root(turning: Floats, fixed: Floats) -> Floats:
    """Shape (steps, 12, features): the pitch classes counted from each root."""
    turned = turning[:, :, ROTATIONS].transpose(0, 2, 1, 3).reshape(len(turning), 12, -1)
    return np.concatenate([turned, np.repeat(fixed[:, None], 12, axis=1)], axis=2)
