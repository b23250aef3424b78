"""Arrangements with labelled sections, rendered and analysed. The analyses are cached in WORK."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import mir_eval
import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.analysis import Transcription
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.structure.bars import (
    Compress,
    HeardBars,
    autosimilarity,
    balanced,
    bar_edges,
    uncompressed,
)
from songsearch._transcribe.structure.cues import Cues, bar_cues
from training.data.hearings import heard_polyphony, heard_rhythm
from training.data.marked_songs import marked_songs
from training.data.workspace import Workspace, rendered

HIT_WINDOWS_SECONDS = (3, 0.5)
PAIRWISE_FRAME_SECONDS = 0.25


@dataclass(frozen=True)
class Song:
    audio: Path
    bars: HeardBars
    edges: Floats
    times: Floats  # of the labelled boundaries
    labels: list[str]

    @cached_property
    def cues(self) -> Cues:
        return bar_cues(self.bars.tensor(self.edges), self.edges, self.bars.drums, self.bars.sung)

    def bar_labels(self) -> NDArray[np.str_]:
        """The label at the middle of each bar."""
        middles = (self.edges[:-1] + self.edges[1:]) / 2
        return np.array(self.labels)[np.searchsorted(self.times[1:-1], middles)]

    def labelled_voice(self) -> Cues:
        """Nobody sings in a rendering: take a voice from the first named section to the last."""
        is_named = self.bar_labels() != "other"
        is_sung = (is_named.cumsum() > 0) & (is_named[::-1].cumsum() > 0)[::-1]
        return self.cues._replace(voice=is_sung.astype(float))

    def similarity(self, compress: Compress = uncompressed) -> Floats:
        """The self-similarity matrix, shape (bars, bars)."""
        return autosimilarity(compress(balanced(self.bars.tensor(self.edges))))

    def scores(self, times: Floats, labels: list[str] | None = None) -> dict[str, float]:
        """Boundary and pairwise F-measures of sections that `times` bound, in seconds.

        They are cropped to the labelled span, whose ends do not count as boundaries.
        """
        truth, found = (np.column_stack([t[:-1], t[1:]]) for t in (self.times, times))
        found, names = mir_eval.util.adjust_intervals(
            found, labels or [""] * len(found), self.times[0], self.times[-1]
        )
        kept = found[:, 1] > found[:, 0]
        truth, found = truth - self.times[0], found[kept] - self.times[0]
        scores = {}
        for window in HIT_WINDOWS_SECONDS:
            _, _, f_measure = mir_eval.segment.detection(truth, found, window, trim=True)
            scores[f"F_at_{window}_s"] = f_measure
        if labels:
            names = np.array(names)[kept].tolist()
            _, _, scores["pairwise_F"] = mir_eval.segment.pairwise(
                truth, self.labels, found, names, PAIRWISE_FRAME_SECONDS
            )
        return scores


def heard_bars(workspace: Workspace, audio: Path) -> tuple[HeardBars, Floats]:
    """A recording's bars, and their edges in seconds."""
    polyphony, listener = heard_polyphony(workspace, audio), heard_rhythm(workspace, audio)
    music = Music(polyphony.notes, listener.beats())
    heard = Transcription("poly", music, polyphony.duration, polyphony, drums=listener.drums())
    assert heard.bars
    return heard.bars, bar_edges(music.beats, heard.duration)


def labelled_songs(workspace: Workspace) -> list[Song]:
    """POP909's songs with their phrases, in the order of their names."""
    songs = []
    for midi in sorted((workspace.data / "structure-pop909").glob("*.mid")):
        audio = rendered(midi, workspace.folder("pop909"))
        spans, labels = mir_eval.io.load_labeled_intervals(str(midi.with_suffix(".lab")))
        times = np.append(spans[:, 0], spans[-1, 1])
        songs.append(Song(audio, *heard_bars(workspace, audio), times, labels))
    return songs


def band_songs(workspace: Workspace) -> list[Song]:
    """The arrangements that have markers. Their labels are roles."""
    songs = []
    for midi, times, roles in marked_songs(workspace):
        audio = rendered(midi, workspace.folder("marked"))
        songs.append(Song(audio, *heard_bars(workspace, audio), times, roles))
    return songs
