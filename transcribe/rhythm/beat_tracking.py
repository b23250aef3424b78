"""The likeliest beats and bars, given each frame's chance of being a beat or a downbeat."""

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.beats import Beats, make_beats
from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.models.manifests import manifest

PERIODS = np.arange(14, 58)  # frames: 214 to 53 beats a minute
# off_beat_odds        the probability at which a frame is as likely a beat as not
# tempo_change_nats    for each unit of log ratio between one period and the next
# tempo_jump_nats      the most that such a change costs
# unusual_tempo_nats   a beat, for each squared log ratio of its period to usual_period_frames
# metre_change_nats    for a bar in another metre than the last
# odd_bar_nats         for a bar that is cut short
THRESHOLDS = manifest("rhythm")["thresholds"]
TRIPLE_TIME_NATS = 0.05  # a beat: three-four is the rarer metre
AUDIBLE_BEAT = 0.1  # the probability under which the first and last beats are dropped
METRES = (4, 3)
MIN_BEATS = 4
BEAT_REACH_FRAMES = 2  # each way, over which a beat's time and its downbeat probability are read
PROBABILITY_FLOOR = 0.01
# A faint beat is a downbeat one time in four: these are added to the sums of the activations.
PRIOR_DOWNBEATS = 0.05
PRIOR_BEATS = 0.2
DOWNBEAT_PROBABILITY_RANGE = (0.02, 0.98)


def track_beats(beat: Floats, downbeat: Floats) -> Beats:
    """Beat tracking by dynamic programming, from two probabilities of shape (frames,)."""
    off_beat = THRESHOLDS["off_beat_odds"] * (1 + PROBABILITY_FLOOR - beat)
    frames = _beat_frames(np.log(beat + PROBABILITY_FLOOR) - np.log(off_beat))
    steps = np.arange(-BEAT_REACH_FRAMES, BEAT_REACH_FRAMES + 1)
    around = np.clip(frames[:, None] + steps, 0, len(beat) - 1)
    audible = np.flatnonzero(beat[around].max(axis=1) > AUDIBLE_BEAT)
    if len(audible) < MIN_BEATS:
        return make_beats()
    around = around[audible[0] : audible[-1] + 1]
    weights = beat[around] ** 2 + 1e-4
    times = (around * weights).sum(axis=1) / weights.sum(axis=1) / FRAME_RATE
    first = downbeat[around].sum(axis=1) + PRIOR_DOWNBEATS
    first /= beat[around].sum(axis=1) + PRIOR_BEATS
    return make_beats(times, bar_positions(np.clip(first, *DOWNBEAT_PROBABILITY_RANGE)))


def _beat_frames(evidence: Floats) -> Ints:
    """Viterbi over (frame of a beat, period since the last), as many frames at once as can be."""
    shortest, longest, which = PERIODS[0], PERIODS[-1], np.arange(len(PERIODS))
    moves = np.minimum(
        THRESHOLDS["tempo_change_nats"] * np.abs(np.log(PERIODS[:, None] / PERIODS)),
        THRESHOLDS["tempo_jump_nats"],
    )
    moves += (
        THRESHOLDS["unusual_tempo_nats"]
        * np.log(PERIODS[:, None] / THRESHOLDS["usual_period_frames"]) ** 2
    )
    moves = moves.astype(np.float32)
    evidence = np.pad(evidence, (0, -len(evidence) % shortest))
    came = np.empty((len(evidence), len(PERIODS)), np.int8)
    recent = np.zeros((longest, len(PERIODS)), np.float32)
    earlier = longest + np.arange(shortest)[:, None] - PERIODS
    for start in range(0, len(evidence), shortest):
        options = recent[earlier] - moves
        best = came[start : start + shortest] = options.argmax(axis=2)
        totals = np.take_along_axis(options, best[..., None], 2)[..., 0]
        recent = np.concatenate(
            [recent[shortest:], totals + evidence[start : start + shortest, None]]
        )
        recent -= recent.max()
    # The last beat is less than its own period from the end.
    ending = np.where(longest - np.arange(longest)[:, None] <= PERIODS[which], recent, -np.inf)
    row, period = np.unravel_index(ending.argmax(), ending.shape)
    frame, frames = len(evidence) - longest + int(row), []
    while frame >= 0:
        frames.append(frame)
        frame, period = frame - PERIODS[period], came[frame, period]
    return np.array(frames[::-1], int)


def bar_positions(first: Floats) -> Ints:
    """Each beat's place in its bar, from its probability of being the first."""
    metre, position = np.array([(m, p) for m in METRES for p in range(1, m + 1)]).T
    same, opens = metre[:, None] == metre, (position == 1)[:, None]  # to, from
    odd_bar = np.where(position == metre, 0, THRESHOLDS["odd_bar_nats"])
    metre_change = np.where(same, 0, THRESHOLDS["metre_change_nats"])
    moves = np.where(opens, odd_bar + metre_change, np.inf)
    moves[same & (position[:, None] == position + 1)] = 0
    costs = -np.log(np.where(position == 1, first[:, None], 1 - first[:, None]))
    _, path = cheapest_path(costs + np.where(metre == 3, TRIPLE_TIME_NATS, 0), moves)
    return position[path]
