"""Change a voice's pitch and timing but not its formants: time-domain PSOLA."""

import numba
import numpy as np

from songsearch._transcribe.core.axes import HOP, SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats, midi_to_hz

PULSE_LOCKING = 0.2  # how far each mark moves towards the glottal pulse, as a share of the way


def psola(audio: Floats, pitch: Floats, source_frames: Floats, new_pitch: Floats) -> Floats:
    """Pitch-synchronous overlap-add (Moulines and Charpentier), giving HOP samples a frame.

    `pitch` is the MIDI pitch of each frame of `audio`, without gaps. Frame `i` of the result has
    the sound of frame `source_frames[i]`, which may be fractional, at `new_pitch[i]`.
    """
    periods = SAMPLE_RATE / midi_to_hz(pitch.astype(np.float64))
    new_periods = SAMPLE_RATE / midi_to_hz(new_pitch.astype(np.float64))
    samples = audio.astype(np.float32)
    marks = _pitch_marks(samples, periods)
    return _overlap_add(samples, marks, periods, source_frames.astype(np.float64), new_periods)


@numba.njit(cache=True, fastmath=True)
def _between(values: Floats, place: float) -> float:
    """Linear interpolation, level beyond the ends."""
    place = min(max(place, 0.0), len(values) - 1.0)
    whole = min(int(place), len(values) - 2)
    return values[whole] + (place - whole) * (values[whole + 1] - values[whole])


@numba.njit(cache=True, fastmath=True)
def _pitch_marks(audio: Floats, periods: Floats) -> Floats:
    """One place in each period, in samples, drawn towards where the power peaks."""
    marks = []
    mark = 0.0
    while mark < len(audio):
        period = _between(periods, mark / HOP)
        moment, total = 0j, 1e-12
        for i in range(max(int(mark - period), 0), min(int(mark + period), len(audio))):
            turns = (i - mark) / period
            power = audio[i] ** 2 * (1 - abs(turns))
            moment += power * np.exp(2j * np.pi * turns)
            total += power
        mark += PULSE_LOCKING * abs(moment) / total * period * np.angle(moment) / (2 * np.pi)
        marks.append(mark)
        mark += period
    return np.array(marks)


@numba.njit(cache=True, fastmath=True)
def _overlap_add(
    audio: Floats, marks: Floats, periods: Floats, source_frames: Floats, new_periods: Floats
) -> Floats:
    out = np.zeros(len(source_frames) * HOP, np.float32)
    centre = 0.0
    while centre < len(out):
        source = _between(source_frames, centre / HOP) * HOP
        period = _between(periods, source / HOP)
        mark = marks[min(int(np.searchsorted(marks, source - period / 2)), len(marks) - 1)]
        for i in range(max(int(centre - period) + 1, 0), min(int(centre + period), len(out))):
            window = 0.5 + 0.5 * np.cos(np.pi * (i - centre) / period)
            out[i] += window * _between(audio, mark + i - centre)
        centre += _between(new_periods, centre / HOP)
    return out
