"""POP909, rendered and heard, with its labelled phrases. The hearing is kept in WORK."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import mir_eval
import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.sources import only_piece
from songsearch._transcribe.structure.bars import HeardBars, autosimilarity, balanced
from songsearch._transcribe.structure.sections import Compress, uncompressed
from songsearch.features.extraction import read_piece
from training.data.workspace import Workspace, rendered


@dataclass(frozen=True)
class Song:
    audio: Path
    bars: HeardBars
    edges: Floats
    times: Floats  # of the labelled boundaries
    labels: list[str]

    def similarity(self, compress: Compress = uncompressed) -> Floats:
        return autosimilarity(compress(balanced(self.bars.tensor(self.edges))))

    def scores(self, times: Floats, labels: list[str] | None = None) -> dict[str, float]:
        """Cropped to the labelled span, with the ends trimmed."""
        truth, found = (np.column_stack([t[:-1], t[1:]]) for t in (self.times, times))
        found, names = mir_eval.util.adjust_intervals(
            found, labels or [""] * len(found), self.times[0], self.times[-1]
        )
        kept = found[:, 1] > found[:, 0]
        truth, found = truth - self.times[0], found[kept] - self.times[0]
        scores = {
            f"F_at_{window}_s": mir_eval.segment_notes.detection(truth, found, window, trim=True)[2]
            for window in (3, 0.5)
        }
        if labels:
            names = np.array(names)[kept].tolist()
            scores["pairwise_F"] = mir_eval.segment_notes.pairwise(
                truth, self.labels, found, names, 0.25
            )[2]
        return scores


def labelled_songs(workspace: Workspace) -> list[Song]:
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
