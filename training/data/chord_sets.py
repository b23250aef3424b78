"""POP909's arrangements with their chords, and how recognised chords are scored."""

from pathlib import Path
from typing import NamedTuple

import mir_eval
import numpy as np

from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.chords import ChordSpan
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.midi import read_midi
from training.data.workspace import Workspace

POP909 = "sources/POP909-Dataset/POP909"


class Labels(NamedTuple):
    intervals: Floats  # (chords, 2), in seconds
    names: list[str]  # as `mir_eval` reads them

    @classmethod
    def of(cls, chords: list[ChordSpan]) -> "Labels":
        return cls(np.array([span[:2] for span in chords]), [span.label() for span in chords])

    def at(self, seconds: Floats) -> list[str]:
        return mir_eval.util.interpolate_intervals(self.intervals, self.names, seconds, "N")


def _songs(workspace: Workspace) -> list[Path]:
    return sorted((workspace.data / "structure-pop909").glob("*.mid"))


def held_out_songs(workspace: Workspace) -> list[Path]:
    """The odd MIDI files. No fit of chords sees them."""
    return _songs(workspace)[1::2]


def training_songs(workspace: Workspace) -> list[str]:
    """The even ones' names."""
    return [path.stem for path in _songs(workspace)[::2]]


def true_chords(workspace: Workspace, song: str) -> Labels:
    file = workspace.work / POP909 / song / "chord_midi.txt"
    starts, ends, names = mir_eval.io.load_delimited(str(file), [float, float, str])
    return Labels(np.column_stack([starts, [*starts[1:], ends[-1]]]), names)


def arrangement(workspace: Workspace, song: str) -> Music:
    """With the data set's beats: the MIDI files' own do not follow the music."""
    folder = workspace.work / POP909 / song
    times, _, is_downbeat = np.loadtxt(folder / "beat_midi.txt").T
    steps = np.arange(len(times))
    positions = steps - np.maximum.accumulate(np.where(is_downbeat, steps, -1)) + 1
    notes = read_midi((folder / f"{song}.mid").read_bytes()).notes
    return Music(notes, make_beats(times, positions))


def chord_scores(truth: Labels, chords: list[ChordSpan]) -> dict[str, float]:
    """The share of the time with the right chord, in some of `mir_eval`'s vocabularies."""
    found = mir_eval.util.adjust_intervals(
        *Labels.of(chords), truth.intervals.min(), truth.intervals.max(), "N", "N"
    )
    intervals, true, heard = mir_eval.util.merge_labeled_intervals(*truth, *found)
    seconds = np.diff(intervals)[:, 0]
    return {
        name: mir_eval.chord.weighted_accuracy(getattr(mir_eval.chord, name)(true, heard), seconds)
        for name in ("root", "majmin", "majmin_inv", "sevenths")
    }
