"""Beat tracking by dynamic programming, freely and at each metrical level."""

import numba
import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.models.manifests import manifest

FREE_PERIODS = np.arange(14, 58)  # frames: 214 to 53 beats a minute
LEVEL_PERIODS = np.geomspace(16, 62, 9)  # frames: the middle of each band of tempo
LEVEL_REACH = 1.25  # the ratio by which a period may leave the middle of its band
OFF_CENTRE_NATS = 2.0  # a beat, for each squared log ratio of its period to that middle
# off_beat_odds        the probability at which a frame is as likely a beat as not
# tempo_change_nats    for each unit of log ratio between one period and the next
# tempo_jump_nats      the most that such a change costs
# unusual_tempo_nats   a beat, for each squared log ratio of its period to usual_period_frames
THRESHOLDS = manifest("rhythm")["thresholds"]
DOWNBEAT_EVIDENCE = 2.0  # nats for a sure one, so that half time keeps the strong beats
BEAT_REACH_FRAMES = 2  # each way, over which a beat's time is read
PROBABILITY_FLOOR = 0.01


def candidate_beats(beat: Floats, downbeat: Floats) -> list[Floats]:
    """Beat times in seconds: at a free tempo, and then within each band of LEVEL_PERIODS.

    `beat` and `downbeat` are probabilities of shape (frames,).
    """
    evidence = _log_odds(beat)
    usual, unusual_nats = THRESHOLDS["usual_period_frames"], THRESHOLDS["unusual_tempo_nats"]
    free = _tracked(beat, evidence, FREE_PERIODS, usual, unusual_nats)
    evidence = evidence + DOWNBEAT_EVIDENCE * downbeat
    return [free, *(_near(beat, evidence, period) for period in LEVEL_PERIODS)]


def beats_near(beat: Floats, period_seconds: float) -> Floats:
    """Beat times in seconds, at about one tempo."""
    return _near(beat, _log_odds(beat), period_seconds * FRAME_RATE)


def _log_odds(beat: Floats) -> Floats:
    off_beat = THRESHOLDS["off_beat_odds"] * (1 + PROBABILITY_FLOOR - beat)
    return np.log((beat + PROBABILITY_FLOOR) / off_beat)


def _near(beat: Floats, evidence: Floats, period: float) -> Floats:
    periods = np.arange(round(period / LEVEL_REACH), round(period * LEVEL_REACH) + 1)
    return _tracked(beat, evidence, periods, period, OFF_CENTRE_NATS)


def _tracked(
    beat: Floats, evidence: Floats, periods: Ints, usual: float, unusual_nats: float
) -> Floats:
    changes = THRESHOLDS["tempo_change_nats"] * np.abs(np.log(periods[:, None] / periods))
    moves = np.minimum(changes, THRESHOLDS["tempo_jump_nats"])
    moves += unusual_nats * np.log(periods[:, None] / usual) ** 2
    frames = _beat_frames(evidence.astype(np.float32), periods, moves.astype(np.float32))
    around = frames[:, None] + np.arange(-BEAT_REACH_FRAMES, BEAT_REACH_FRAMES + 1)
    around = around.clip(0, len(beat) - 1)
    weights = beat[around] ** 2 + 1e-4
    return (around * weights).sum(axis=1) / weights.sum(axis=1) / FRAME_RATE


@numba.njit(cache=True, nogil=True)
def _beat_frames(evidence: Floats, periods: Ints, moves: Floats) -> Ints:
    """Viterbi over (frame of a beat, period since the last). `moves` are (to, from)."""
    frames, count, kept = len(evidence), len(periods), periods[-1] + 1
    came = np.zeros((frames, count), np.uint8)
    totals = np.zeros((kept, count))  # of the latest frames, in a ring
    last, last_period, last_total = -1, 0, -np.inf
    for frame in range(frames):
        for to in range(count):
            earlier = totals[(frame - periods[to]) % kept]
            best, best_total = 0, -np.inf
            for before in range(count):
                total = earlier[before] - moves[to, before]
                if total > best_total:
                    best, best_total = before, total
            came[frame, to] = best
            totals[frame % kept, to] = best_total = best_total + evidence[frame]
            if frame + periods[to] >= frames and best_total > last_total:
                last, last_period, last_total = frame, to, best_total
    found, first = np.empty(frames, np.int64), frames
    while last >= 0:
        first -= 1
        found[first] = last
        last, last_period = last - periods[last_period], int(came[last, last_period])
    return found[first:].copy()
