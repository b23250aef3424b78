"""Music that is hard to export."""

import numpy as np

from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.notes import join_notes, make_notes

_WALTZ_TIMES = 0.77 + np.cumsum([0] + [0.6] * 12 + [0.4] * 11)
WALTZ = Music(  # in D major, with an upbeat, at 100 and then 150 beats a minute
    make_notes(
        _WALTZ_TIMES, _WALTZ_TIMES + 0.3, np.resize([69, 62, 66, 69, 73, 74, 67, 64, 62], 24)
    ),
    make_beats(_WALTZ_TIMES, (np.arange(24) + 2) % 3 + 1),
)


def steady_beats(count, metre=4):
    return make_beats(np.arange(count) / 2, np.arange(count) % metre + 1)


def general_midi(seed):
    """Every program, pitch and drum key, in 40 parts with overlaps, odd metres and odd tempi."""
    rng = np.random.default_rng(seed)
    positions = np.concatenate([np.arange(n) + 1 for n in rng.choice([1, 2, 3, 5, 7, 13], 3)])
    periods = np.exp(rng.uniform(np.log(0.05), np.log(3))) * rng.uniform(0.8, 1.2, len(positions))
    beats = make_beats(rng.uniform(0, 1) + np.cumsum(periods), positions)
    everything = np.arange(128)

    def part(pitch, **columns):
        onset = rng.uniform(0, beats["time"][-1], len(pitch))
        length = rng.choice([0.001, 0.3, 3], len(pitch)) * periods.mean()
        velocity = rng.integers(1, 128, len(pitch))
        return make_notes(onset, onset + length, pitch, velocity=velocity, **columns)

    programs = part(rng.permutation(128), program=everything, instrument=everything % 38)
    unisons = part(np.full(20, 60), instrument=38)
    drums = part([*everything, *[42] * 20], instrument=39, program=16, is_drum=True)
    return Music(join_notes([programs, unisons, drums]), beats)


def with_stray_note(hours):
    """Two bars, and one more note much later."""
    onset = np.append(np.arange(8) / 2, 3600 * hours)
    return Music(make_notes(onset, onset + 0.5, 72, program=73), steady_beats(8))
