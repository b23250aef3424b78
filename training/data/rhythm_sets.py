"""The recordings with labelled drums or beats, and how a transcription of them is scored."""

from collections import defaultdict
from pathlib import Path

import mir_eval
import numpy as np

from songsearch._transcribe.core.beats import Beats, make_beats
from songsearch._transcribe.core.instruments import DRUMS
from songsearch._transcribe.core.notes import Floats, Notes
from training.data.note_scores import read_columns
from training.data.note_sets import recordings
from training.data.workspace import Workspace, load, mixed, read_rows


def drum_f1(source: Path, heard: Notes) -> float:
    """Kick, snare and hi-hat together, 50 ms."""
    table, heard, pairs, total = read_columns(source), heard[heard["is_drum"]], 0, 0
    for drum in DRUMS[:3]:
        true, found = (
            table["onset"][table["drum"] == drum.name],
            heard["onset"][heard["pitch"] == drum.key],
        )
        pairs += len(mir_eval.util.match_events(true, found, 0.05))
        total += len(true) + len(found)
    return 2 * pairs / total


def drums_in_music(workspace: Workspace) -> list[Path]:
    music = recordings(workspace, "notes-piano")[:6] + recordings(workspace, "notes-ensemble")
    return [
        mixed(
            workspace.folder("drum-mixes") / f"{path.stem}.wav",
            load(path),
            load(music[i % len(music)]),
            0,
        )
        for i, path in enumerate(recordings(workspace, "notes-drums"))
    ]


def true_beats(workspace: Workspace) -> dict[Path, Beats]:
    rows, folder = defaultdict(list), workspace.data / "clips-gtzan"
    for row in read_rows(folder / "beats.csv"):
        rows[row["stem"]].append((float(row["time"]), int(row["position_in_bar"] or 0)))
    return {
        folder / "catalogue" / f"{stem}.opus": make_beats(*np.array(b).T)
        for stem, b in rows.items()
    }


def beat_f(truth: Floats, heard: Floats) -> float:
    return 2 * len(mir_eval.util.match_events(truth, heard, 0.07)) / (len(truth) + len(heard))


def beat_scores(truths: list[Beats], heard: list[Beats]) -> tuple[list[float], list[float]]:
    pairs = list(zip(truths, heard, strict=True))
    firsts = [
        [b["time"][b["position"] == 1] for b in pair] for pair in pairs if 1 in pair[0]["position"]
    ]
    return [beat_f(t["time"], h["time"]) for t, h in pairs], [beat_f(*pair) for pair in firsts]
