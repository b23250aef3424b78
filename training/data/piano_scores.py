"""Piano scores with each note's staff and spelling, and loose performances of them.

It reads Craig Sapp's kern editions, checked out in WORK/sources. Even pieces are for fitting.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.beats import Music, beat_unit, main_metre
from songsearch._transcribe.core.notes import Bools, Floats, Ints, Notes
from songsearch._transcribe.engraving.spelling import as_written
from songsearch._transcribe.io.sources import only_piece
from training.data.workspace import Workspace

KERN_SETS = ("beethoven-piano-sonatas", "chopin-mazurkas", "joplin", "mozart-piano-sonatas")
BEAT_SECONDS_RANGE = (0.5, 0.8)
TEMPO_DRIFT = 0.01  # the deviation of a beat's log length from the last one's
ONSET_DEVIATION_SECONDS = 0.012
EARLY_RELEASE_RANGE = (0.03, 0.2)  # as a share of a note's length
MAX_RELEASED_SECONDS = 0.6  # of that length
VELOCITY_RANGE = (65, 95)


@dataclass(frozen=True)
class Played:
    """A score as one instrument plays it. The arrays say how each of its notes was written."""

    music: Music
    is_upper: Bools  # on the score's first staff
    sharps: Ints
    signature: Ints  # the sharps in the key signature
    beats: Floats  # its length
    quarters: Floats  # the same in quarter notes

    def only(self, rows: Ints | Bools | slice) -> "Played":
        return Played(
            replace(self.music, notes=self.music.notes[rows]),
            self.is_upper[rows],
            self.sharps[rows],
            self.signature[rows],
            self.beats[rows],
            self.quarters[rows],
        )


def read_score(path: Path) -> Music:
    read = only_piece(path).read_score
    assert read
    return read()


def kern_pianos(workspace: Workspace, *, held_out: bool) -> Iterator[tuple[str, Music]]:
    """Each piece on two staves, with its set's name."""
    for name in KERN_SETS:
        paths = sorted((workspace.work / "sources" / name).glob("kern/*.krn"))
        for path in paths[1::2] if held_out else paths[::2]:
            music = read_score(path)
            if music.notes["instrument"].max() == 1 and music.written.keys:
                yield name, music


def loosely_played(
    score: Music, rng: np.random.Generator, beat_count: int, program: int = 0
) -> Played:
    """A score's first beats, with a drifting tempo, uneven onsets and early releases."""
    beats, notes = score.beats[: beat_count + 1].copy(), score.notes
    times = beats["time"].copy()
    notes = notes[(notes["offset"] <= times[-1]) & (notes["onset"] >= times[0])]
    notes = notes[np.unique(notes[["onset", "pitch"]], return_index=True)[1]]
    start, end = (np.interp(notes[e], times, np.arange(len(times))) for e in ("onset", "offset"))
    quarters, _ = beat_unit(*main_metre(score))
    beats["quarters"] = quarters
    keys = score.written.keys
    signatures = np.array([key.sharps for key in keys.values()] or [0])
    played = Played(
        Music(notes, beats),
        is_upper=notes["instrument"] == 0,
        sharps=as_written(notes, score.written.spellings),
        signature=signatures[np.searchsorted(list(keys)[1:], notes["onset"], side="right")],
        beats=end - start,
        quarters=(end - start) * quarters,
    )
    period = rng.uniform(*BEAT_SECONDS_RANGE)
    beats["time"] = np.cumsum(period * np.exp(np.cumsum(rng.normal(0, TEMPO_DRIFT, len(times)))))
    for edge in ("onset", "offset"):
        notes[edge] = np.interp(notes[edge], times, beats["time"])
    _loosen(notes, rng)
    notes["program"], notes["instrument"] = program, 0
    return played.only(np.lexsort((notes["pitch"], notes["onset"])))


def _loosen(notes: Notes, rng: np.random.Generator) -> None:
    lengths = np.minimum(notes["offset"] - notes["onset"], MAX_RELEASED_SECONDS)
    notes["offset"] -= lengths * rng.uniform(*EARLY_RELEASE_RANGE, len(notes))
    notes["onset"] += rng.normal(0, ONSET_DEVIATION_SECONDS, len(notes))
    notes["velocity"] = rng.integers(*VELOCITY_RANGE, size=len(notes))
