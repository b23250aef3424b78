"""Beats and bars again, for a metre or a tempo that the user knows better."""

from fractions import Fraction

import numpy as np

from songsearch._transcribe.core.beats import (
    Beats,
    Music,
    beat_unit,
    main_metre,
    main_tempo,
    make_beats,
)
from songsearch._transcribe.core.written import Metre


def rebar(music: Music, metre: Metre | None = None, tempo: float | None = None) -> Beats:
    """The music's beats in one metre throughout, at about `tempo` of its beats a minute."""
    heard = main_tempo(music.beats)
    if heard is None or (metre is None and tempo is None):
        return music.beats
    quarters, count = beat_unit(*(metre or main_metre(music)))
    step = float(Fraction(heard / (tempo or heard)).limit_denominator(4)) or 0.25
    downbeat = int(np.argmax(music.beats["position"] == 1))
    steps = np.arange(-int(downbeat / step), int((len(music.beats) - 1 - downbeat) / step) + 1)
    times = np.interp(downbeat + step * steps, np.arange(len(music.beats)), music.beats["time"])
    return make_beats(times, steps % count + 1, quarters=quarters)
