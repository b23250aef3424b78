"""Chords: `python -m benchmarks.chords DATA WORK`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Bench
from songsearch._symbolic_search.cover import qmax
from songsearch._transcribe.core.chords import ChordSpan
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.harmony.recognition import FAMILIES, heard_chords, written_chords
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.sources import only_piece
from songsearch.features.extraction import read_piece
from songsearch.features.packing import pack, unpack
from training.data.chord_sets import chord_scores, held_out_songs, true_chords
from training.data.hearings import heard_polyphony, heard_rhythm
from training.data.workspace import read_rows, rendered, report, run_parts

CLEAR_QMAX = 130
FAMILY_OF_QUALITY = {quality: family[0] for family in FAMILIES for quality in family}


class Version(NamedTuple):
    chroma: Floats
    chords: list[ChordSpan]

    def triads(self, frames: Ints, semitones: int = 0) -> list[tuple[int, str] | None]:
        """At some places of an alignment, and lowered by so many semitones."""
        seconds = (frames + qmax.STACKED_FRAMES / 2) / CHROMA_RATE
        which = np.searchsorted([span.start for span in self.chords], seconds, "right") - 1
        return [
            ((chord.root - semitones) % 12, FAMILY_OF_QUALITY[chord.quality]) if chord else None
            for chord in (self.chords[i].chord for i in which)
        ]


def recording(bench: Bench, audio: Path) -> Version:
    polyphony, listener = heard_polyphony(bench, audio), heard_rhythm(bench, audio)
    return Version(polyphony.chroma, heard_chords(polyphony, listener.tones, listener.beats()))


class Agreement(NamedTuple):
    share: float  # of two versions' best local alignment, in which they have the same triad
    is_aligned: bool  # clearly enough for that to be about their chords


def agreement(ours: Version, theirs: Version) -> Agreement:
    first, second = qmax.contrasts(ours.chroma), qmax.contrasts(theirs.chroma)
    score, key = qmax.best_key(first, second, qmax.optimal_transpositions(first, second))
    path = qmax.best_passage(qmax.gains(first, second, key), key).path
    pairs = zip(ours.triads(path[:, 0], key), theirs.triads(path[:, 1]), strict=True)
    share = float(np.mean([a is not None and a == b for a, b in pairs]))
    return Agreement(share, score >= CLEAR_QMAX)


def cover_works(bench: Bench) -> dict[str, list[Path]]:
    works = defaultdict(list)
    for row in read_rows(bench.data / "covers80/versions.csv"):
        works[row["work"]].append(bench.data / "covers80" / row["file"])
    return dict(sorted(works.items()))


def pop909(bench: Bench) -> None:
    scores: dict[str, list[dict[str, float]]] = {"rendered": [], "from MIDI": []}
    for midi in held_out_songs(bench):
        truth = true_chords(bench, midi.stem)
        heard = recording(bench, rendered(midi, bench.folder("pop909"))).chords
        scores["rendered"].append(chord_scores(truth, heard))
        scores["from MIDI"].append(
            chord_scores(truth, written_chords(read_midi(midi.read_bytes())))
        )
    for name, rows in scores.items():
        report(f"POP909 {name}", **{key: [row[key] for row in rows] for key in rows[0]})


def covers(bench: Bench) -> None:
    pairs: list[Agreement] = []
    for paths in cover_works(bench).values():
        versions = [recording(bench, path) for path in paths]
        pairs += (agreement(*pair) for pair in combinations(versions, 2))
    aligned = [pair.share for pair in pairs if pair.is_aligned]
    report(f"{len(pairs)} pairs of covers agree", share=[pair.share for pair in pairs])
    report(f"{len(aligned)} that align clearly", share=aligned)


def _arranged_works(bench: Bench) -> Iterator[tuple[str, Path]]:
    targets = read_rows(bench.data / "hum-arrangements/queries.csv")
    works = read_rows(bench.data / "hum-pop/queries.csv")
    stems = {hum["work"]: row["targets"] for hum, row in zip(works, targets, strict=True)}
    for work in sorted(stems.keys() & cover_works(bench).keys()):
        yield work, bench.data / f"hum-arrangements/catalogue/{stems[work]}.mid"


def arrangements(bench: Bench) -> None:
    for work, midi in _arranged_works(bench):
        read = read_piece(midi, only_piece(midi))
        written = Version(unpack(pack(read)).chroma, written_chords(read.music))
        paths = cover_works(bench)[work]
        report(
            work, **{path.stem: agreement(recording(bench, path), written).share for path in paths}
        )


if __name__ == "__main__":
    run_parts(Bench, pop909, covers, arrangements)
