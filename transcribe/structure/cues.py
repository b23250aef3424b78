"""What the sound, the melody, the drums and the harmony do in each bar, and where they change."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import KEYS
from songsearch._transcribe.core.instruments import DRUM_OF_KEY, DRUMS
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.features.chroma import CLASSES
from songsearch._transcribe.structure.bars import LEAD, ONSETS, SPECTRUM, STEPS

BANDS = 8  # of equal width in pitch
SNARE, TOM, CYMBAL = ([drum.name for drum in DRUMS].index(n) for n in ("snare", "tom", "cymbal"))
EARLY_HIT_SECONDS = 0.06  # by which a hit may precede its bar
CHANGE_BARS = (1, 2, 4)  # before and after a bar line, which are compared
MELODY_HALF_BARS = range(-4, 2)  # from a bar line: where a phrase breathes
HARMONY_STEPS = 4  # in a bar
SPECTRUM_EXPONENT = 4  # of a log level, so that notes stand above the noise
SPREAD_FLOOR = 0.05  # of a cue's mean, so that a steady cue is not scaled up
MIN_BAND_HITS = 3  # in a bar


class Cues(NamedTuple):
    """Each has a row for each bar."""

    bands: Floats  # (bars, BANDS): levels
    attacks: Floats  # how many notes start
    melody: Floats  # (bars, 2): the share of each half in which the lead sounds
    melody_attacks: Floats  # (bars, 2)
    melody_height: Floats  # semitones above its mean; 0 where it rests
    voice: Floats  # the share that is sung
    hits: Floats  # (bars, drums): how many
    crash: Floats  # whether a cymbal opens the bar
    harmony: Floats  # (bars, HARMONY_STEPS * 12): chroma

    @property
    def loudness(self) -> Floats:
        return self.bands.mean(axis=1)

    @property
    def drummed_share(self) -> float:
        return float(np.mean(self.hits.sum(axis=1) >= MIN_BAND_HITS))


def bar_cues(tensor: Floats, edges: Floats, drums: Notes, sung: Notes) -> Cues:
    """`tensor` is as `Barwise.tensor` gives it for `edges`, in seconds."""
    count = len(tensor)
    spectrum, onsets, lead = (tensor[:, :, view] for view in (SPECTRUM, ONSETS, LEAD))
    by_key = lead.sum(axis=1)
    keys = np.arange(KEYS) - by_key.sum(axis=0) @ np.arange(KEYS) / (by_key.sum() + 1e-6)
    tones = spectrum**SPECTRUM_EXPONENT + onsets**2
    harmony = tones.reshape(count, HARMONY_STEPS, -1, KEYS).sum(axis=2) @ CLASSES
    harmony -= harmony.mean(axis=2, keepdims=True)
    harmony /= np.linalg.norm(harmony, axis=2, keepdims=True) + 1e-3
    kinds = np.array([DRUM_OF_KEY.get(key, -1) for key in drums["pitch"].astype(int).tolist()])
    times = drums["onset"] + EARLY_HIT_SECONDS
    hits = [np.histogram(times[kinds == drum], edges)[0] for drum in range(len(DRUMS))]
    crashes = np.searchsorted(times[kinds == CYMBAL], [edges, edges + 2 * EARLY_HIT_SECONDS])
    sung_seconds, _ = np.histogram(sung["onset"], edges, weights=sung["offset"] - sung["onset"])
    return Cues(
        bands=spectrum.mean(axis=1).reshape(count, BANDS, -1).mean(axis=2),
        attacks=(onsets**2).sum(axis=(1, 2)),
        melody=lead.max(axis=2).reshape(count, 2, -1).mean(axis=2),
        melody_attacks=(lead * onsets).sum(axis=2).reshape(count, 2, -1).sum(axis=2),
        melody_height=by_key @ keys / (by_key.sum(axis=1) + STEPS / 8),
        voice=np.minimum(sung_seconds / np.maximum(np.diff(edges), 1e-3), 1),
        hits=np.column_stack(hits).astype(float),
        crash=(crashes[1] > crashes[0])[:-1].astype(float),
        harmony=harmony.reshape(count, -1),
    )


def standardised(cue: Floats) -> Floats:
    """In standard deviations from its mean over the bars."""
    spread = cue.std(axis=0).mean() + SPREAD_FLOOR * np.abs(cue).mean() + 1e-6
    return (cue - cue.mean(axis=0)) / spread


def _step(cue: Floats, bars: int) -> Floats:
    """For each bar, the mean of so many from it on, less the mean of as many before it."""
    rows = cue.reshape(len(cue), -1)
    sums = np.cumsum(rows[np.arange(-bars - 1, len(rows) + bars).clip(0, len(rows) - 1)], axis=0)
    return (sums[2 * bars :] - 2 * sums[bars:-bars] + sums[: -2 * bars])[: len(rows)] / bars


def turning_points(cues: Cues) -> dict[str, Floats]:
    """The evidence that a section starts at each bar, by name."""
    drumming = np.sqrt(cues.hits)
    changing = {
        "sound": standardised(cues.bands),
        "drums": drumming,
        "melody": standardised(cues.melody.mean(axis=1)),
        "height": standardised(cues.melody_height),
        "attacks": standardised(cues.attacks),
    }
    evidence = {}
    for name, cue in changing.items():
        for bars in CHANGE_BARS:
            evidence[f"{name}_change{bars}"] = np.sqrt((_step(cue, bars) ** 2).mean(axis=1))
    for bars in CHANGE_BARS:
        evidence[f"louder{bars}"] = _step(standardised(cues.loudness), bars)[:, 0]
    for name, halves in (("melody", cues.melody), ("melody_attacks", cues.melody_attacks)):
        flat = standardised(halves.ravel())
        for half in MELODY_HALF_BARS:
            evidence[f"{name}_at{half}"] = np.roll(flat, -half)[::2]
    evidence["crash"] = cues.crash - cues.crash.mean()
    evidence["fill"] = np.roll(_step(drumming[:, [SNARE, TOM]].sum(axis=1), 1)[:, 0], 1)
    return evidence
