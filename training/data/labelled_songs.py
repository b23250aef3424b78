"""POP909, rendered and analysed, with its labelled phrases. The analyses are cached in WORK."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import mir_eval
import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.sources import only_piece
from songsearch._transcribe.structure.bars import (
    Compress,
    HeardBars,
    autosimilarity,
    balanced,
    uncompressed,
)
from songsearch.features.extraction import read_piece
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


def labelled_songs(workspace: Workspace) -> list[Song]:
    """Every song of the data set, in the order of their names."""
    songs = []
    for midi in sorted((workspace.data / "structure-pop909").glob("*.mid")):
        audio = rendered(midi, workspace.folder("pop909"))
        if not (kept := audio.with_suffix(".heard")).exists():
            read = read_piece(audio, only_piece(audio))
            kept.write_bytes(pickle.dumps((read.bars, read.edges)))
        spans, labels = mir_eval.io.load_labeled_intervals(str(midi.with_suffix(".lab")))
        bars, edges = pickle.loads(kept.read_bytes())
        songs.append(Song(audio, bars, edges, np.append(spans[:, 0], spans[-1, 1]), labels))
    return songs
