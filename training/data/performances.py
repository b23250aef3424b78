"""Written music played with human timing: a tempo that wanders, swing and lilt."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from songsearch._transcribe.core.beats import (
    DOTTED_QUARTER,
    HALF,
    QUARTER,
    Beats,
    Music,
    beat_unit,
    main_metre,
    make_beats,
)
from songsearch._transcribe.core.notes import Floats, Notes, join_notes
from training.data.folk_tunes import Tune, accompaniment

MIN_BEATS = 64
MIN_BEAT_SECONDS = 0.29
MAX_BEAT_SECONDS = 1.15
MIN_ON_BEAT_SHARE = 0.3  # of the notes, by length
ON_BEAT_LEAD = 1.2  # the least ratio of the beat's weight to that of any other twelfth of it
DOWNBEAT_LEAD = 1.1  # and of the downbeat's to any other beat's
MAX_BAR_BEATS = 6
TEMPO_CHANGE_CHANCE = 0.05
SWING_CHANCE = 0.15
SWING_RANGE = (0.58, 0.7)  # where in the beat its second half starts
COMPOUND_SHARE = 0.4  # of the notes at two thirds of a beat, that must be at one third as well
HORNPIPE_CHANCE = 0.2  # of a running duple tune
MAX_LILT_BEATS = 0.05
MAX_ACCENT = 20  # of velocity, on the beat
# The seconds that a beat may last, by its length in quarter notes.
DANCE_PERIODS = {QUARTER: (0.34, 0.62), DOTTED_QUARTER: (0.42, 0.78), HALF: (0.47, 0.82)}
SONG_PERIODS = {QUARTER: (0.42, 0.9), DOTTED_QUARTER: (0.62, 1.15)}
SCORE_PERIODS = (0.38, 1.0)
MIN_RUN_SECONDS = 0.11  # from one note to the next, in the median
HORNPIPE_PERIODS = (0.3, 0.48)
MIN_NOTES_PER_SECOND = 2  # of an arrangement


class Performance(NamedTuple):
    notes: Notes
    beats: Beats


def with_true_beats(piece: Music) -> Music | None:
    """None if the notes ignore the file's beats; positions of 0 if they ignore its bars."""
    notes, beats = piece.notes, piece.beats
    if len(beats) < MIN_BEATS:
        return None
    if not MIN_BEAT_SECONDS < np.median(np.diff(beats["time"])) < MAX_BEAT_SECONDS:
        return None
    place = _places(notes["onset"], beats)
    weight = np.minimum(notes["offset"] - notes["onset"], 2) + 0.1
    twelfths = _twelfths(place, weight)
    if twelfths[0] < max(MIN_ON_BEAT_SHARE * twelfths.sum(), ON_BEAT_LEAD * twelfths[1:].max()):
        return None
    by_position = np.bincount(beats["position"][np.round(place).astype(int)], weight, 3)
    is_unbarred = (
        by_position[1] < DOWNBEAT_LEAD * by_position[2:].max()
        or len(by_position) - 1 > MAX_BAR_BEATS
    )
    return Music(notes, make_beats(beats["time"], 0 if is_unbarred else beats["position"]))


def in_threes(piece: Music | Performance) -> bool:
    """Whether more notes divide the beat in three than in two."""
    twelfths = _twelfths(_places(piece.notes["onset"], piece.beats))
    return bool(twelfths[[4, 7, 8]].sum() > twelfths[[3, 6, 9]].sum())


def played_arrangement(
    pieces: list[Music], seconds: float, rng: Generator, *, rubato: bool
) -> Performance:
    """A stretch of a piece, in another key and tempo, and perhaps swung."""
    while True:
        piece = pieces[rng.integers(len(pieces))]
        first = rng.integers(len(piece.beats) - 20)
        written = piece.beats[first : first + int(seconds / MIN_BEAT_SECONDS) + 12]
        period = np.median(np.diff(written["time"])) * np.exp(rng.normal(0, 0.12))
        period = np.clip(period, MIN_BEAT_SECONDS, MAX_BEAT_SECONDS)
        swings = rng.random() < SWING_CHANCE and not in_threes(piece)
        feel = {0.5: rng.uniform(*SWING_RANGE)} if swings else {}
        wander = rng.uniform(0, 0.16 if rubato else 0.04)
        played = _played(Music(piece.notes, written), period, wander, feel, seconds, rng)
        pitched = ~played.notes["is_drum"]
        played.notes["pitch"][pitched] += rng.integers(-5, 6)
        if pitched.sum() >= MIN_NOTES_PER_SECOND * seconds and played.beats["time"][-1] > seconds:
            return _with_its_feel(played)


def played_tune(tune: Tune, seconds: float, rng: Generator) -> Performance:
    """A stretch of a tune, as instrument 0, and of an accompaniment, as instrument 1."""
    notes, beats = tune.music.notes.copy(), tune.music.beats
    notes["instrument"] = 0
    notes["velocity"] = 75 + rng.uniform(0, MAX_ACCENT) * (notes["onset"].round(2) % 1 == 0)
    quarters, lilt = float(beats["quarters"][0]), rng.uniform(0, MAX_LILT_BEATS)
    periods = (DANCE_PERIODS if tune.is_dance else SONG_PERIODS)[quarters]
    feel = {}
    if quarters == HALF and rng.random() < HORNPIPE_CHANCE:
        steps = np.arange(2 * len(beats))
        beats = make_beats(steps, steps % 4 + 1, swing=True)
        notes["onset"] *= 2
        notes["offset"] *= 2
        periods, feel = HORNPIPE_PERIODS, {0.5: rng.uniform(*SWING_RANGE)}
    elif quarters == HALF:
        feel = {0.25: 0.25 + lilt, 0.5: 0.5, 0.75: 0.75 + lilt}
    elif quarters == DOTTED_QUARTER:
        feel = {1 / 3: 1 / 3 + lilt, 2 / 3: 2 / 3 + lilt / 2}
    needed = int(seconds / periods[0]) + 8
    beats = beats[rng.integers(max(len(beats) - needed, 1)) :][:needed]
    music = Music(join_notes([notes, accompaniment(Music(notes, beats), rng)]), beats)
    wander = rng.uniform(0, 0.05 if tune.is_dance else 0.1)
    played = _played(music, rng.uniform(*periods), wander, feel, seconds, rng)
    played.notes["pitch"] += rng.integers(-3, 4)
    return played


def played_score(score: Music, seconds: float, rng: Generator) -> Performance | None:
    """A stretch of a score, at a tempo that its notes allow. None in an unusual metre."""
    quarters, count = beat_unit(*main_metre(score))
    needed = int(seconds / SCORE_PERIODS[0]) + 8
    if quarters not in SONG_PERIODS or len(score.written.metres) > 1 or len(score.beats) < needed:
        return None
    beats = score.beats[rng.integers(len(score.beats) - needed + 1) :][:needed].copy()
    beats["quarters"] = quarters
    onsets = np.unique(_places(score.notes["onset"], beats).round(2))
    shortest = max(SCORE_PERIODS[0], MIN_RUN_SECONDS / float(np.median(np.diff(onsets))))
    if shortest >= SCORE_PERIODS[1] or beats["position"].max() != count:
        return None
    period = np.exp(rng.uniform(np.log(shortest), np.log(SCORE_PERIODS[1])))
    return _played(Music(score.notes, beats), period, rng.uniform(0, 0.1), {}, seconds, rng)


def _played(
    music: Music,
    period: float,
    wander: float,
    feel: dict[float, float],
    seconds: float,
    rng: Generator,
) -> Performance:
    """`wander` is the deviation of the log tempo. `feel` moves places within each beat."""
    written, beats = music.beats["time"], music.beats.copy()
    periods = np.diff(written) / np.median(np.diff(written))
    drift = wander * gaussian_filter1d(rng.normal(size=len(periods)), rng.uniform(0.5, 4))
    if rng.random() < TEMPO_CHANGE_CHANCE:
        drift[rng.integers(len(periods)) :] += rng.normal(0, 0.2)
    beats["time"] = period * np.cumsum([-rng.uniform(0, 4), *(periods * np.exp(drift))])
    notes = music.notes[(music.notes["onset"] >= written[0]) & (music.notes["onset"] < written[-1])]
    for edge in ("onset", "offset"):
        whole, part = np.divmod(_places(notes[edge], music.beats), 1)
        place = whole + np.interp(part, [0, *feel, 1], [0, *feel.values(), 1])
        notes[edge] = np.interp(place, np.arange(len(beats)), beats["time"])
    return Performance(notes[(notes["onset"] >= 0) & (notes["onset"] < seconds)], beats)


def _with_its_feel(played: Performance) -> Performance:
    """Arrangers write 12/8 and swing alike as triplets in 4/4, so the notes have to tell."""
    if in_threes(played):
        twelfths = _twelfths(_places(played.notes["onset"], played.beats))
        if twelfths[4] > COMPOUND_SHARE * twelfths[7:9].sum():
            played.beats["quarters"] = DOTTED_QUARTER
        else:
            played.beats["swing"] = True
    return played


def _places(seconds: Floats, beats: Beats) -> Floats:
    return np.interp(seconds, beats["time"], np.arange(len(beats)))


def _twelfths(places: Floats, weights: Floats | None = None) -> Floats:
    return np.bincount(np.round(12 * places).astype(int) % 12, weights, 12).astype(float)
