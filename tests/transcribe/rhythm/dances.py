"""Dance tunes made up for the tests of metre."""

import numpy as np

from songsearch._transcribe.core.beats import Music, beat_unit, make_beats
from songsearch._transcribe.core.notes import join_notes, make_notes

SCALE = np.array([62, 64, 66, 67, 69, 71, 73, 74, 76, 78, 79, 81, 83, 85])


def dance(metre, period, bars=16, start=0.5, is_accompanied=True):
    """Running eighths through a chord for each bar, in phrases of four bars that come twice."""
    rng = np.random.default_rng(0)
    quarters, count = beat_unit(*metre)
    eighths = round(2 * quarters) * count
    roots = np.array([0, 3, 0, 4] * bars)[:bars]
    figures = rng.choice([0, 2, 4, 7, 1], (4, eighths))
    figures[:, 0] = 0
    degrees = (np.resize(figures, (bars, eighths)) + roots[:, None]).ravel()
    edges = start + np.arange(len(degrees) + 1) * period * count / eighths
    on_beat = np.arange(len(degrees)) % (eighths // count) == 0
    parts = [make_notes(edges[:-1], edges[1:], SCALE[degrees], velocity=np.where(on_beat, 100, 70))]
    steps = np.arange(bars * count)
    beats = make_beats(start + period * steps, steps % count + 1, quarters=quarters)
    if is_accompanied:
        parts.append(make_notes(edges[:-1:eighths], edges[eighths::eighths], SCALE[roots] - 24))
        weak = beats["time"][beats["position"] > 1]
        for degree in (2, 4):
            chord = SCALE[np.repeat(roots, count - 1) + degree] - 12
            parts.append(make_notes(weak, weak + period / 2, chord))
    return Music(join_notes(parts), beats)
