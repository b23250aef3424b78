"""How far an overlay stands above chance.

Its z-score is not enough: a click lines up with any other click, and a drone with any drone of its
pitch. So it is also measured against the same peaks at other times and at other frequencies.
"""

import numpy as np

from songsearch._symbolic_search.fingerprint.correlation import PSEUDO_PEAKS, STEPS, Overlay
from songsearch._symbolic_search.fingerprint.hashes import STRETCH_FRAMES
from songsearch._symbolic_search.matcher import Evidence
from songsearch._transcribe.core.landmarks import BINS
from songsearch._transcribe.core.notes import Floats, Ints

BIN_SHIFTS = np.array([-23, -17, -13, -10, -7, -5, 5, 7, 10, 13, 17, 23])
TIME_SHIFTS = STRETCH_FRAMES // 2  # frames
PEAK_FRAMES = 4  # each way: the width of a true peak in the correlation
SHOULDER_FRAMES = 3
CELL_FRAMES = 8  # peaks this close in time are not independent
CLIPPED_RANGE = (-1.0, 1.5)  # standard deviations, so that a few loud cells cannot carry a match
VARIANCE_FLOOR = 10.0
FAINT_QUANTILE = 0.2
SPREAD_FLOOR = 0.03


def overlay_evidence(
    model: str, overlay: Overlay, best_z_score: float, searched: float
) -> Evidence:
    """`best_z_score` is that of the query's best overlay."""
    samples = overlay.samples()
    frames, bins, values = samples.frames, samples.bins, samples.values
    rows, scale = overlay.probe.rows, np.sqrt(len(values) + PSEUDO_PEAKS)
    detuned = rows[(bins[:, None] + BIN_SHIFTS) % BINS, rows.shape[1] - 1 - frames[:, None]] / STEPS
    excess = values - detuned.mean(axis=1) - overlay.probe.bin_means[bins]
    clipped = values.clip(*CLIPPED_RANGE) - detuned.clip(*CLIPPED_RANGE).mean(axis=1)

    correlation, middle = overlay.correlation(TIME_SHIFTS).astype(float), TIME_SHIFTS // 2
    peak = correlation[middle]
    elsewhere = np.delete(correlation, np.arange(middle - PEAK_FRAMES, middle + PEAK_FRAMES + 1))
    shoulders = correlation[[middle - SHOULDER_FRAMES, middle + SHOULDER_FRAMES]].mean()

    features = {
        "time_contrast": _log((peak - elsewhere.mean()) / (elsewhere.std() + VARIANCE_FLOOR)),
        "frequency_contrast": _log(clipped.sum() / scale),
        "persistence": _log(_t_statistic(frames // CELL_FRAMES, excess)),
        "frames": _log(rows.shape[1]),
        "is_altered": float(overlay.tempo != 1 or overlay.pitch != 1),
        "behind": _log(best_z_score) - _log(overlay.z_score),
    }
    # Another performance is as clear as the track, yet is blurred in time and lacks some peaks.
    sound_features = features | {
        "z_score": _log(overlay.z_score),
        "peaks": _log(len(values)),
        "sharpness": _log((peak - shoulders) / STEPS / scale),
        "faint_peaks": _log(STEPS * (1 + np.quantile(np.append(values, 0), FAINT_QUANTILE))),
        "clarity": float(np.log(overlay.probe.spread + SPREAD_FLOOR)),
    }
    return Evidence(model, features, searched, sound_features)


def _log(value: float) -> float:
    return float(np.log1p(max(value, 0)))


def _t_statistic(groups: Ints, values: Floats) -> float:
    """Large only if the values add up to something positive in many of their groups."""
    sums = np.bincount(groups, values)
    return float(sums.sum() / np.sqrt((sums**2).sum() + VARIANCE_FLOOR))
