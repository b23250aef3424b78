"""Drums and beats from the rhythm network, which reads the same spectrogram as the pitched one."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.beats import Beats
from songsearch._transcribe.core.chunks import Chunk, Chunker
from songsearch._transcribe.core.instruments import DRUM_PART, DRUMS
from songsearch._transcribe.core.notes import Floats, Notes, make_notes
from songsearch._transcribe.features.spectrogram import DYNAMIC_RANGE
from songsearch._transcribe.models.heads import BEAT, DOWNBEAT, FORCES, HITS
from songsearch._transcribe.models.manifests import manifest
from songsearch._transcribe.models.runtime import peak_offsets, peaks, run_network, sigmoid
from songsearch._transcribe.rhythm.metre import find_beats
from songsearch._transcribe.rhythm.pulse import Pulse, pooled_tones, spectral_flux

WINDOW = 32 * FRAME_RATE  # frames: a multiple of FINE_FRAMES
MARGIN = 260  # frames: the network's reach
CHANGE_SPANS = (6, 24)  # frames before and after, which are compared to hear a new harmony
CHANNELS = 5 + len(CHANGE_SPANS)
THRESHOLDS = manifest("rhythm")["thresholds"]
DRUM_NAMES = [drum.name for drum in DRUMS]
HIHAT = DRUM_NAMES.index("hihat")
CYMBAL = DRUM_NAMES.index("cymbal")
CYMBAL_OVER_HIHAT = 1.5  # the ratio of probabilities from which a stroke is no hi-hat
PAD_FRAMES = 2  # as far as peak picking looks
HIT_SECONDS = 0.1
# A kit is playing where this many sure hits fall within this many seconds each way.
KIT_HITS = 8
KIT_SECONDS = 5
SURE_HIT = 0.55  # a probability


def reduced(spectrogram: Floats) -> Floats:
    """Shape (frames, SEMITONES, 2): each semitone in the short window, and among the peaks."""
    # The channels are the long window, the short one and the peaks, for each third of a semitone.
    short = (spectrogram[..., 1] + spectrogram[..., 4] + spectrogram[..., 7]) / 3
    tones = np.maximum(np.maximum(spectrogram[..., 2], spectrogram[..., 5]), spectrogram[..., 8])
    return np.stack([short, tones], axis=-1)


def rhythm_features(reduction: Floats) -> Floats:
    """Shape (frames, SEMITONES, CHANNELS), from what `reduced` gives.

    The numbers only scale each input to about 1. The network was trained with them.
    """
    short, tones = reduction.transpose(2, 0, 1).astype(np.float32)
    reach, frames = max(CHANGE_SPANS), len(reduction)
    sums = np.cumsum(np.pad(tones**2, ((reach + 1, reach), (0, 0))), axis=0)
    # A hi-hat may lie 60 dB under the kick, where the spectrogram is no longer logarithmic.
    deep, deep_tones = (np.log(DYNAMIC_RANGE**view - np.float32(0.95)) for view in (short, tones))
    views = [3 * short - 1, 3 * tones - 1, 0.8 * np.diff(deep, axis=0, prepend=deep[:1])]
    for span in CHANGE_SPANS:
        before, now, after = (sums[reach + step :][:frames] for step in (-span, 0, span))
        views.append((after - 2 * now + before) * np.float32(5 / span))
    return np.stack([*views, 0.4 * deep, 0.6 * (deep_tones - deep)], axis=-1)


class RhythmListener:
    """Listens in on a stream of spectrogram blocks, and keeps about 50 bytes a frame."""

    def __init__(self) -> None:
        self._chunker = Chunker(WINDOW, MARGIN)
        self._logits: list[Floats] = []
        self._flux: list[Floats] = []
        self._tones: list[NDArray[np.uint8]] = []

    @classmethod
    def of(cls, reduction: Floats) -> "RhythmListener":
        """Having heard a whole recording, as `reduced` gives it."""
        listener = cls()
        listener._hear(listener._chunker.feed(reduction))
        listener._hear(listener._chunker.finish())
        return listener

    def tap(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Runs the network on the blocks, and passes them on."""
        for block in blocks:
            self._hear(self._chunker.feed(reduced(block)))
            yield block
        self._hear(self._chunker.finish())

    def _hear(self, windows: Iterable[Chunk]) -> None:
        for window in windows:
            logits = run_network("rhythm", rhythm_features(window.data), WINDOW + 2 * MARGIN)
            self._logits.append(logits[:, MARGIN:-MARGIN, 0].T.astype(np.float16))
            self._flux.append(spectral_flux(window.data)[MARGIN:-MARGIN].astype(np.float16))
            self._tones.append(pooled_tones(window.data[MARGIN:-MARGIN]))

    def _heard(self, heads: slice | int) -> Floats:
        return sigmoid(np.concatenate([part[:, heads] for part in self._logits], dtype=np.float32))

    @property
    def duration(self) -> float:
        return sum(map(len, self._logits)) / FRAME_RATE

    @property
    def tones(self) -> NDArray[np.uint8]:
        """As `pooled_tones` gives them."""
        return np.concatenate(self._tones)

    def pulse(self) -> Pulse:
        return Pulse(
            beat=self._heard(BEAT),
            downbeat=self._heard(DOWNBEAT),
            hits=self._heard(HITS),
            flux=np.concatenate(self._flux, dtype=np.float32),
            tones=self.tones,
        )

    def beats(self) -> Beats:
        return find_beats(self.pulse())

    def drums(self, *, surely_there: bool = False) -> Notes:
        """Unless drums are surely there, lone hits are taken for some other instrument's attack."""
        hits = np.pad(self._heard(HITS), ((PAD_FRAMES, PAD_FRAMES), (0, 0)))
        # What may be either a hi-hat or a cymbal is one stroke, not two.
        hihat, cymbal = hits[:, HIHAT].copy(), hits[:, CYMBAL].copy()
        hits[(hihat <= cymbal / CYMBAL_OVER_HIHAT) & (hihat <= SURE_HIT), HIHAT] = 0
        hits[(cymbal <= hihat) & (cymbal <= SURE_HIT), CYMBAL] = 0
        lowest = [THRESHOLDS[name] for name in DRUM_NAMES]
        t, drum = np.nonzero(peaks(hits, np.array(lowest)))
        late = peak_offsets(hits[t - 1, drum], hits[t, drum], hits[t + 1, drum])
        onset = np.maximum(t - PAD_FRAMES + late.astype(float), 0) / FRAME_RATE
        sure = np.sort(onset[hits[t, drum] > SURE_HIT])
        first = np.searchsorted(sure, onset - KIT_SECONDS)
        last = np.searchsorted(sure, onset + KIT_SECONDS)
        kept = surely_there | (last - first >= KIT_HITS)
        return make_notes(
            onset[kept],
            onset[kept] + HIT_SECONDS,
            np.array([each.key for each in DRUMS])[drum[kept]],
            velocity=np.clip(
                np.round(127 * self._heard(FORCES)[t - PAD_FRAMES, drum][kept]), 1, 127
            ),
            instrument=DRUM_PART,
            is_drum=True,
        )
