"""A salience as log-likelihood ratios: what each frame says for or against each pitch class.

Folding to pitch classes forgives octave errors. Dividing by how common a class is in the whole
stretch takes away what a drone, or merely being in the same key, would earn.
"""

from typing import NamedTuple

import numba
import numpy as np

from songsearch._transcribe.core.notes import Floats

BLUR_STEPS = 48  # an octave, in which the blur is tabulated; a multiple of every number of classes
UNHEARD_WEIGHT = 0.02  # a frame's worth of every class, for a stretch that is nearly silent


class GainModel(NamedTuple):
    """training/fitting/salience.py fits them, except the scan's."""

    blur: float  # semitones: the standard deviation of a pitch that is meant as the same
    floor: float  # the likelihood ratio of a pitch that was not heard
    silence: float  # and what is added to it where no melody was heard
    background_weight: float  # from 0 to 1: how far a common class counts for less
    frame_penalty: float  # nats that every frame pays


class Gains(NamedTuple):
    """Each has shape (classes, frames + 1). Class 0 is C."""

    sums: Floats  # of the log-likelihood ratios before each frame
    onsets: Floats  # by how much the class's probability rises at each frame

    @property
    def by_frame(self) -> Floats:
        return np.diff(self.sums, axis=1)


def gains_of(pitches: Floats, weights: Floats, step: int, classes: int, model: GainModel) -> Gains:
    """From candidates of shape (frames, CANDIDATES), with `step` frames pooled into one."""
    pitches, weights = (np.ascontiguousarray(each, np.float32) for each in (pitches, weights))
    return Gains(*_gains(pitches, weights, step, classes, model))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _gains(
    pitches: Floats, weights: Floats, step: int, classes: int, model: GainModel
) -> tuple[Floats, Floats]:
    frames, stride = -(-len(pitches) // step), BLUR_STEPS // classes
    semitones = (np.arange(BLUR_STEPS) * (12 / BLUR_STEPS) + 6) % 12 - 6
    blur = np.exp(-0.5 * (semitones / model.blur) ** 2)
    blur /= blur.mean()  # so that a pitch at random has the ratio 1

    ratios, heard = np.zeros((classes, frames), np.float32), np.zeros(frames, np.float32)
    for frame in range(len(pitches)):
        for pitch, weight in zip(pitches[frame], weights[frame] / step):  # noqa: B905
            heard[frame // step] += weight
            place = round(pitch * (BLUR_STEPS / 12))
            for c in range(classes):
                ratios[c, frame // step] += weight * blur[(place - c * stride) % BLUR_STEPS]

    sums = np.zeros((classes, frames + 1), np.float32)
    onsets = np.zeros((classes, frames + 1), np.float32)
    unheard = UNHEARD_WEIGHT * frames
    for c in range(classes):
        usual = (ratios[c].sum() + unheard) / (heard.sum() + unheard)
        usual = model.background_weight * usual + 1 - model.background_weight
        for t in range(frames):
            ratio = model.floor + ratios[c, t] / usual + model.silence * max(1 - heard[t], 0)
            sums[c, t + 1] = sums[c, t] + np.log(ratio) - model.frame_penalty
            onsets[c, t] = max(ratios[c, t] - (ratios[c, t - 1] if t else 0), 0) / blur[0]
    return sums, onsets
