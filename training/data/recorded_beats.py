"""Real backings and songs, with the beats that the shipped tracker is sure of.

These labels are model-labelled. The tracker hears a whole, clean backing; the network is then
taught on a few seconds of it, at another speed, under a singer and in a room.
"""

import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE, SAMPLE_RATE
from songsearch._transcribe.core.beats import Beats
from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.features.spectrogram import spectrogram_blocks
from songsearch._transcribe.rhythm.drums_and_beats import RhythmListener, reduced
from training.data.recordings import load_recordings

FILE = "recorded-beats.pickle"
MIN_SECONDS = 25
MAX_SECONDS = 120  # of each recording
MIN_BEAT_PROBABILITY = 0.4  # on average
MIN_DOWNBEAT_LEAD = 2  # the ratio of its mean probability to that of any other place in the bar
MAX_PERIOD_SPREAD = 1.15  # the ratio of the longest beat to the shortest, outliers apart
OUTLIER_PERCENT = 3


class RecordedSong(NamedTuple):
    backing: Ints
    voice: Ints | None  # in time with it
    beats: Beats  # with positions of 0 where the bars are unsure


def build_recorded_beats(folder: Path) -> None:
    solos, backings = load_recordings(folder)
    sources: list[tuple[Ints, Ints | None]] = [
        (solo.backing, solo.audio)
        for name in ("karaoke", "produced")
        for solo in solos[name]
        if solo.backing is not None
    ]
    sources += [(each.audio, None) for name in ("games", "bands") for each in backings[name]]
    songs, span = [], slice(MAX_SECONDS * SAMPLE_RATE)
    for backing, voice in sources:
        if len(backing) > MIN_SECONDS * SAMPLE_RATE and len(beats := _sure_beats(backing[span])):
            songs.append(RecordedSong(backing[span], None if voice is None else voice[span], beats))
    print(f"sure of the beats of {len(songs)} in {len(sources)}", flush=True)
    (folder / FILE).write_bytes(pickle.dumps(songs))


def load_recorded_beats(folder: Path) -> list[RecordedSong]:
    return pickle.loads((folder / FILE).read_bytes())


def _sure_beats(audio: Ints) -> Beats:
    """No beats at all unless they are clear and steady throughout."""
    blocks = spectrogram_blocks([audio.astype(np.float32)])
    listener = RhythmListener.of(np.concatenate([reduced(block) for block in blocks]))
    beats, pulse = listener.beats(), listener.pulse()
    if not len(beats) or np.ptp(beats["time"]) < MIN_SECONDS:
        return beats[:0]

    def at_beats(curve: Floats) -> Floats:
        return np.interp(beats["time"] * FRAME_RATE, np.arange(len(curve)), curve)

    short, long = np.percentile(np.diff(beats["time"]), (OUTLIER_PERCENT, 100 - OUTLIER_PERCENT))
    if long > MAX_PERIOD_SPREAD * short or at_beats(pulse.beat).mean() < MIN_BEAT_PROBABILITY:
        return beats[:0]
    by_position = np.bincount(beats["position"], at_beats(pulse.downbeat), 3)
    bars = np.diff(np.flatnonzero(beats["position"] == 1))
    if by_position[1] < MIN_DOWNBEAT_LEAD * by_position[2:].max() or len(set(bars)) > 1:
        beats["position"] = 0
    return beats
