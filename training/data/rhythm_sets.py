"""The recordings with labelled drums or beats, and how a transcription of them is scored."""

from collections import defaultdict
from itertools import cycle
from pathlib import Path

import mir_eval
import numpy as np

from songsearch._transcribe.core.beats import Beats, make_beats
from songsearch._transcribe.core.instruments import DRUMS
from songsearch._transcribe.core.notes import Floats, Notes
from training.data.note_scores import read_columns
from training.data.note_sets import recordings
from training.data.workspace import Workspace, load, mixed, read_rows

SCORED_DRUMS = DRUMS[:3]  # kick, snare and hi-hat
DRUM_TOLERANCE_SECONDS = 0.05
BEAT_TOLERANCE_SECONDS = 0.07
BACKING_PIANOS = 6


def drum_f1(source: Path, heard: Notes) -> float:
    """The F-measure of the hits of SCORED_DRUMS together, against the labels of `source`."""
    labels, hits = read_columns(source), heard[heard["is_drum"]]
    pairs = total = 0
    for drum in SCORED_DRUMS:
        true = labels["onset"][labels["drum"] == drum.name]
        found = hits["onset"][hits["pitch"] == drum.key]
        pairs += len(mir_eval.util.match_events(true, found, DRUM_TOLERANCE_SECONDS))
        total += len(true) + len(found)
    return 2 * pairs / total


def drums_in_music(workspace: Workspace) -> list[Path]:
    """Each drum recording, mixed with a piano or an ensemble that is as loud."""
    music = recordings(workspace, "notes-piano")[:BACKING_PIANOS]
    music += recordings(workspace, "notes-ensemble")
    folder = workspace.folder("drum-mixes")
    return [
        mixed(folder / f"{drums.stem}.wav", load(drums), load(backing), snr_db=0)
        for drums, backing in zip(recordings(workspace, "notes-drums"), cycle(music))
    ]


def true_beats(workspace: Workspace) -> dict[Path, Beats]:
    """The labelled beats of GTZAN's clips. An unknown position in the bar is 0."""
    folder = workspace.data / "clips-gtzan"
    times, positions = defaultdict(list), defaultdict(list)
    for row in read_rows(folder / "beats.csv"):
        times[row["stem"]].append(float(row["time"]))
        positions[row["stem"]].append(int(row["position_in_bar"] or 0))
    return {
        folder / "catalogue" / f"{stem}.opus": make_beats(np.array(own), np.array(positions[stem]))
        for stem, own in times.items()
    }


def beat_f(truth: Floats, heard: Floats) -> float:
    """The F-measure of beat times in seconds."""
    pairs = mir_eval.util.match_events(truth, heard, BEAT_TOLERANCE_SECONDS)
    return 2 * len(pairs) / (len(truth) + len(heard))


def beat_scores(truths: list[Beats], heard: list[Beats]) -> tuple[list[float], list[float]]:
    """The F-measure of each clip's beats, and of its downbeats if they are labelled."""
    beats, downbeats = [], []
    for true, found in zip(truths, heard, strict=True):
        beats.append(beat_f(true["time"], found["time"]))
        if len(_downbeats(true)):
            downbeats.append(beat_f(_downbeats(true), _downbeats(found)))
    return beats, downbeats


def _downbeats(beats: Beats) -> Floats:
    return beats["time"][beats["position"] == 1]
