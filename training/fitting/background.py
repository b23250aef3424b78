"""Sample the background melodies: `python -m training.fitting.background DATA WORK`.

A Markov model of each style draws a note from those that followed the last few in real tunes. It
uses only runs of notes that several tunes share, so that it copies none.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from songsearch._symbolic_search.melody.chance import FILE, TICKS_PER_SECOND
from songsearch._symbolic_search.melody.lines import (
    DEGREE,
    DURATION,
    IOI,
    PITCH,
    describe,
    melodic_lines,
    tunefulness,
)
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.sources import list_pieces
from training.data.workspace import Workspace, run_parts

NOTES_PER_LINE = 1000
LONGEST_CONTEXT = 3  # notes
FEWEST_TUNES = 4  # that share a context
NOTES_PER_TUNE = 200  # that count, so that long arrangements do not outweigh the rest
LEAST_TUNEFULNESS = 0.7
HUMMED_TARGETS = 48  # the first tunes of hum-mirqbsh, which stay out of the model
TONIC = 60


class Note(NamedTuple):
    pitch: int  # with the tune in C major or A minor
    half_doublings: int  # of its inter-onset interval, above the tune's median
    ends_in_a_rest: bool


def sample(workspace: Workspace) -> None:
    rng = np.random.default_rng(0)
    essen = sorted((workspace.data / "hum-mirqbsh" / "catalogue").iterdir())[HUMMED_TARGETS:]
    pop = sorted((workspace.data / "hum-arrangements" / "catalogue").iterdir())
    pop += sorted((workspace.data / "structure-pop909").glob("*.mid"))
    dances = sorted(Path(str(files("music21")), "corpus", "oneills1850").glob("*.abc"))
    lines = []
    for paths, count, usual_seconds in ((essen, 45, 0.4), (pop, 40, 0.3), (dances, 15, 0.2)):
        model = _markov_model(_tunes(paths))
        lines += [_columns(_walk(model, rng), usual_seconds) for _ in range(count)]
    pitches, iois, durations = np.array(lines, np.uint8).transpose(1, 0, 2)
    np.savez_compressed(FILE, pitches=pitches, iois=iois, durations=durations)


def _tunes(paths: Iterable[Path]) -> Iterator[list[Note]]:
    for piece in (piece for path in paths for piece in list_pieces(path)):
        assert piece.read_score
        try:
            lines = [describe(notes) for notes in melodic_lines(piece.read_score().notes)]
        except UnreadableError:
            continue
        if lines and tunefulness(line := max(lines, key=tunefulness)) >= LEAST_TUNEFULNESS:
            yield _notes(line[:NOTES_PER_TUNE])


def _notes(line: Floats) -> list[Note]:
    tonic = line[0, PITCH] - line[0, DEGREE]
    tonic += 12 * np.floor((np.median(line[:, PITCH]) - tonic + 3) / 12)
    pitches = np.rint(line[:, PITCH] - tonic + TONIC).astype(int)
    lengths = np.rint(2 * np.log2(line[:, IOI] / np.median(line[:, IOI]))).clip(-3, 5).astype(int)
    rests = (line[:, DURATION] < 0.6 * line[:, IOI]) & (lengths > 1)
    return list(map(Note, pitches.tolist(), lengths.tolist(), rests.tolist()))


def _markov_model(tunes: Iterable[list[Note]]) -> dict[tuple[Note, ...], list[Note]]:
    """What followed each context, once for each tune."""
    following = defaultdict(set)
    for number, notes in enumerate(tunes):
        for i, note in enumerate(notes):
            for length in range(min(i, LONGEST_CONTEXT) + 1):
                following[tuple(notes[i - length : i])].add((number, note))
    return {
        context: [note for _, note in sorted(seen)]
        for context, seen in following.items()
        if len({number for number, _ in seen}) >= FEWEST_TUNES
    }


def _walk(model: dict[tuple[Note, ...], list[Note]], rng: Generator) -> list[Note]:
    notes: list[Note] = []
    while len(notes) < NOTES_PER_LINE:
        context = tuple(notes[-LONGEST_CONTEXT:])
        while context not in model:
            context = context[1:]
        notes.append(model[context][rng.integers(len(model[context]))])
    return notes


def _columns(notes: list[Note], usual_seconds: float) -> list[Floats]:
    pitches, half_doublings, rests = np.array(notes).T
    iois = np.rint(TICKS_PER_SECOND * usual_seconds * 2 ** (half_doublings / 2))
    return [pitches, iois, np.where(rests, iois // 2, iois)]


if __name__ == "__main__":
    run_parts(Workspace, sample)
