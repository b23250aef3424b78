"""Drums, beats and note values: `python -m benchmarks.rhythm DATA WORK`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from music21 import corpus

from benchmarks.harness import Bench
from songsearch import transcribe
from songsearch._transcribe.analysis import transcribe_audio
from songsearch._transcribe.core.beats import Beats, Music
from songsearch._transcribe.core.notes import Floats, Notes, in_order
from songsearch._transcribe.engraving.musicxml import save_musicxml
from songsearch._transcribe.io.notation import read_notation
from songsearch._transcribe.io.sources import list_pieces
from training.data.note_scores import matched_notes
from training.data.note_sets import recordings, render
from training.data.rhythm_sets import beat_f, beat_scores, drum_f1, drums_in_music, true_beats
from training.data.workspace import report, run_parts

PIANO_PIECES = (
    "bach/bwv846", "mozart/k545/movement1_exposition", "joplin/maple_leaf_rag", "cpebach/h186",
    "schumann_clara/polonaise_op1n1", "chopin/mazurka06-2", "schumann_clara/polonaise_op1n2",
    "schumann_clara/polonaise_op1n3",
)  # fmt: skip
SOLO_PROGRAMS = (73, 0, 71, 40)
PERFORMED_BEATS = 48
BEAT_SECONDS_RANGE = (0.5, 0.8)
TEMPO_DRIFT = 0.01  # the deviation of a beat's log length from the last one's
ONSET_DEVIATION_SECONDS = 0.012
EARLY_RELEASE_RANGE = (0.03, 0.2)  # as a share of a note's length
MAX_RELEASED_SECONDS = 0.6  # of that length
VELOCITY_RANGE = (65, 95)
VALUE_TOLERANCE = 0.02
EXTRA_BEATS = 8  # by which a sheet may start before the first tracked beat, or end after the last
SHEET_SHIFTS_BEATS = range(-6, 8)


class Excerpt(NamedTuple):
    kind: str
    music: Music
    program: int  # that plays it


class Performance(NamedTuple):
    kind: str
    notes: Notes
    values: Floats  # each note's written length, in beats
    sound: Path


def drums(bench: Bench) -> None:
    sources = recordings(bench, "notes-drums")
    for name, files in (("alone", sources), ("in music at 0 dB", drums_in_music(bench))):
        for model in ("drums", "auto"):
            scores = [
                drum_f1(s, transcribe(f, model=model).notes)
                for s, f in zip(sources, files, strict=True)
            ]
            report(f"drums {name}, model {model}", F1=scores, odd_files=scores[1::2])


def beats(bench: Bench) -> None:
    """The odd clips only: the even ones chose the tracker's constants."""
    files, truths = zip(*list(true_beats(bench).items())[1::2], strict=True)
    beat, downbeat = beat_scores(
        list(truths), [transcribe(path, model="drums").beats for path in files]
    )
    peer = bench.peer("essentia", "librosa_beats.py", files)
    theirs = [beat_f(t["time"], np.array(p["beats"])) for t, p in zip(truths, peer, strict=True)]
    report("F at 70 ms", beats=beat, downbeats=downbeat, librosa_beats=theirs)


def scores() -> Iterator[Excerpt]:
    """From music21's corpus."""
    for path in [p for p in corpus.getComposer("bach") if p.suffix == ".mxl"][20:340:20]:
        yield Excerpt("chorales", list_pieces(Path(path))[0].read_score(), 0)  # type: ignore[misc]
    for name in PIANO_PIECES:
        piece = list_pieces(Path(corpus.getWork(name)))[0]
        yield Excerpt("piano", piece.read_score(), 0)  # type: ignore[misc]
    tunes = list_pieces(Path(corpus.getWork("essenFolksong/kinder0.abc")))
    for i, tune in enumerate(tunes[:160:10]):
        yield Excerpt("tunes", tune.read_score(), SOLO_PROGRAMS[i % len(SOLO_PROGRAMS)])  # type: ignore[misc]


def performances(bench: Bench) -> Iterator[Performance]:
    """Each score's first beats, loosely played."""
    rng = np.random.default_rng(0)
    for kind, music, program in scores():
        times, notes = music.beats["time"][: PERFORMED_BEATS + 1], music.notes
        notes = notes[(notes["offset"] <= times[-1]) & (notes["onset"] >= times[0])]
        notes = notes[np.unique(notes[["onset", "pitch"]], return_index=True)[1]]
        values = (notes["offset"] - notes["onset"]) / np.median(np.diff(times))
        period = rng.uniform(*BEAT_SECONDS_RANGE)
        periods = period * np.exp(np.cumsum(rng.normal(0, TEMPO_DRIFT, len(times))))
        for edge in ("onset", "offset"):
            notes[edge] = np.interp(notes[edge], times, np.cumsum(periods))
        lengths = np.minimum(notes["offset"] - notes["onset"], MAX_RELEASED_SECONDS)
        notes["offset"] -= lengths * rng.uniform(*EARLY_RELEASE_RANGE, len(notes))
        notes["onset"] += rng.normal(0, ONSET_DEVIATION_SECONDS, len(notes))
        notes["velocity"] = rng.integers(*VELOCITY_RANGE, size=len(notes))
        notes["program"], notes["instrument"] = program, 0
        yield Performance(kind, notes, values, render(bench, in_order(notes)))


def value_shares(bench: Bench, notes: Notes, values: Floats, heard: Music) -> list[float]:
    """The share of notes written with their true value, with half of it, and with twice it."""
    save_musicxml(heard, path := bench.work / "sheet.musicxml")
    ratios = _written_ratios(
        notes, values, heard.beats, read_notation(path.read_bytes(), "musicxml")
    )
    return [
        np.isclose(ratios, factor, rtol=VALUE_TOLERANCE).sum() / len(notes)
        for factor in (1, 0.5, 2)
    ]


def note_values(bench: Bench) -> None:
    """Half or double time is as true to the sound, so a piece may be off by one such factor."""
    right, literal = defaultdict(list), []
    for kind, notes, values, sound in performances(bench):
        shares = value_shares(bench, notes, values, transcribe_audio(sound).written)
        right[kind].append(max(shares))
        literal.append(shares[0])
    everything = sum(right.values(), [])
    report(
        "note values", all=everything, odd_files=everything[1::2], **right, with_no_factor=literal
    )


def _written_ratios(truth: Notes, values: Floats, beats: Beats, sheet: Music) -> Floats:
    """Each found note's written length in quarter notes, over its true one."""
    written, quarters = sheet.notes.copy(), np.arange(len(sheet.beats) + 1)
    times = np.append(sheet.beats["time"], 2 * sheet.beats["time"][-1] - sheet.beats["time"][-2])
    start, end = (np.interp(written[edge], times, quarters) for edge in ("onset", "offset"))
    # The sheet starts at a bar line: try each beat that it could be.
    places = np.arange(-EXTRA_BEATS, len(beats) + EXTRA_BEATS)
    clock = np.polyval(np.polyfit(np.arange(len(beats)), beats["time"], 1), places)
    clock[EXTRA_BEATS:-EXTRA_BEATS] = beats["time"]
    best: list[tuple[int, int]] = []
    for shift in SHEET_SHIFTS_BEATS:
        written["onset"] = np.interp(start + shift, places, clock) / 2
        halved = truth.copy()
        halved["onset"] /= 2  # which doubles the tolerance
        best = max(best, matched_notes(halved, written), key=len)
    return np.array([(end - start)[j] / values[i] for i, j in best])


if __name__ == "__main__":
    run_parts(Bench, drums, beats, note_values)
