"""Staves, spelling, note values and keys on the page: `python -m benchmarks.notation DATA WORK`.

Scores are played loosely, and the MusicXML that we write is read back and compared with them.
WORK/sources holds the repositories in `training.data.piano_scores`, and Wellington's tunes.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from music21 import corpus

from benchmarks.abc_and_midi import abc2midi_notes, agree
from benchmarks.harness import Bench
from songsearch._transcribe.analysis import transcribe_audio
from songsearch._transcribe.core.beats import Music, beat_unit, main_metre
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.keys import find_key
from songsearch._transcribe.core.notes import Ints
from songsearch._transcribe.engraving.abc_writer import to_abc
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.layout import Source, lay_out
from songsearch._transcribe.engraving.musicxml import to_musicxml
from songsearch._transcribe.engraving.sheet import TICKS
from songsearch._transcribe.engraving.spelling import as_written
from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc
from songsearch._transcribe.io.notation import read_notation
from songsearch._transcribe.io.sources import list_pieces
from training.data.collections import irish_tunes
from training.data.note_scores import matched_notes
from training.data.note_sets import render
from training.data.piano_scores import Played, kern_pianos, loosely_played, read_score
from training.data.workspace import report, run_parts

PIANO_PIECES = (
    "bach/bwv846", "mozart/k545/movement1_exposition", "joplin/maple_leaf_rag", "cpebach/h186",
    "schumann_clara/polonaise_op1n1", "chopin/mazurka06-2", "schumann_clara/polonaise_op1n2",
    "schumann_clara/polonaise_op1n3",
)  # fmt: skip
SOLO_PROGRAMS = (73, 0, 71, 40)
PERFORMED_BEATS = 48
RENDERED_EVERY = 3  # of the held-out kern pieces
VALUE_TOLERANCE = 0.02
ONSET_TOLERANCE_FACTOR = 2.5  # times the usual 50 ms, since written onsets are quantised
ORIGIN_STEP_TICKS = TICKS // 4
ORIGIN_STEPS = range(-3, 4)

Figures = dict[str, float]


class Performance(NamedTuple):
    kind: str
    played: Played


def corpus_performances() -> Iterator[Performance]:
    """Chorales and piano pieces on the piano, and tunes on four instruments."""
    rng = np.random.default_rng(0)
    for path in [p for p in corpus.getComposer("bach") if p.suffix == ".mxl"][20:340:20]:
        yield Performance("chorales", loosely_played(read_score(path), rng, PERFORMED_BEATS))
    for name in PIANO_PIECES:
        score = read_score(Path(corpus.getWork(name)))
        yield Performance("piano", loosely_played(score, rng, PERFORMED_BEATS))
    tunes = list_pieces(Path(corpus.getWork("essenFolksong/kinder0.abc")))
    for i, tune in enumerate(tunes[:160:10]):
        assert tune.read_score
        program = SOLO_PROGRAMS[i % len(SOLO_PROGRAMS)]
        yield Performance("tunes", loosely_played(tune.read_score(), rng, PERFORMED_BEATS, program))


def kern_performances(bench: Bench) -> Iterator[Performance]:
    rng = np.random.default_rng(0)
    for name, score in kern_pianos(bench, held_out=True):
        yield Performance(name, loosely_played(score, rng, PERFORMED_BEATS))


def compare(played: Played, heard: Music, *, is_melody: bool = False) -> Figures:
    """Staff and spelling are shares of the notes found, and values of all that were played.

    The staff means something only for a score on two staves.
    """
    text = to_musicxml(lay_out(Source(heard, is_melody=is_melody)))
    sheet = read_notation(text.encode(), "musicxml")
    start, end = (Grid.of(sheet).place(sheet.notes[edge]) for edge in ("onset", "offset"))
    true, found = _matches(played, heard, sheet, start.round().astype(int))
    quarters = (end - start)[found] / TICKS
    beats = quarters / beat_unit(*main_metre(sheet))[0]

    def value_share(ratios: np.ndarray) -> float:
        return float(np.isclose(ratios, 1, rtol=VALUE_TOLERANCE).sum() / len(played.beats))

    sharps = as_written(sheet.notes, sheet.written.spellings)
    return {
        "found": len(true) / len(played.beats),
        "staff": np.mean((sheet.notes["instrument"][found] == 0) == played.is_upper[true]),
        "spelling": np.mean(sharps[found] == played.sharps[true]),
        "value": value_share(quarters / played.quarters[true]),
        "value_in_beats": value_share(beats / played.beats[true]),
        "value_or_half_or_double": max(
            value_share(factor * quarters / played.quarters[true]) for factor in (0.5, 1, 2)
        ),
    }


def _matches(played: Played, heard: Music, sheet: Music, start: Ints) -> tuple[Ints, Ints]:
    """The rows of the notes that were played, and of the same on the sheet."""
    grid, truth, written = Grid.of(heard), played.music.notes.copy(), sheet.notes.copy()
    truth["onset"] /= ONSET_TOLERANCE_FACTOR
    origin = round((grid.place(heard.notes["onset"]).min() - start.min()) / ORIGIN_STEP_TICKS)
    best: list[tuple[int, int]] = []
    for step in sorted(ORIGIN_STEPS, key=abs):
        seconds = grid.seconds(start + (origin + step) * ORIGIN_STEP_TICKS)
        written["onset"] = seconds / ONSET_TOLERANCE_FACTOR
        best = max(best, matched_notes(truth, written), key=len)
    true, found = np.array(best, int).reshape(-1, 2).T
    return true, found


def _report(name: str, rows: Iterable[tuple[str, Figures]]) -> None:
    by_kind = defaultdict(list)
    for kind, figures in rows:
        by_kind[kind].append(figures)
    for kind, pieces in [*by_kind.items(), ("all", sum(by_kind.values(), []))]:
        columns = {key: [piece[key] for piece in pieces] for key in pieces[0]}
        report(f"{name}, {kind} ({len(pieces)})", **columns)


def _heard(bench: Bench, performances: Iterable[Performance]) -> Iterator[tuple[str, Figures]]:
    for kind, played in performances:
        heard = transcribe_audio(render(bench, played.music.notes))
        yield kind, compare(played, heard.written, is_melody=heard.model == "mono")


def from_notes(bench: Bench) -> None:
    """The engraver alone, given the notes that were played and the true beats."""
    for name, performances in (
        ("corpus", corpus_performances()),
        ("kern", kern_performances(bench)),
    ):
        _report(name, ((kind, compare(played, played.music)) for kind, played in performances))


def from_sound(bench: Bench) -> None:
    """Rendered through the unseen soundfont, and transcribed."""
    _report("corpus", _heard(bench, corpus_performances()))
    _report("kern", _heard(bench, islice(kern_performances(bench), 0, None, RENDERED_EVERY)))


def ps13(bench: Bench) -> None:
    """The peer's spelling of the same notes as in `from_notes`."""
    pieces = [played for _, played in kern_performances(bench)]
    files = [bench.folder("ps13") / f"{number}.npy" for number in range(len(pieces))]
    for played, path in zip(pieces, files, strict=True):
        np.save(path, played.music.notes)
    answers = bench.peer("partitura", "ps13_spelling.py", files)
    shares = [np.mean(p.sharps == a["sharps"]) for p, a in zip(pieces, answers, strict=True)]
    report("ps13, kern", spelling=shares)


def _tunes(bench: Bench) -> Iterator[Music]:
    for name in irish_tunes(bench):
        try:
            yield read_score(bench.folder("irish-tunes") / f"{name}.abc")
        except UnreadableError:
            continue


def keys(bench: Bench) -> None:
    """The odd pieces: the even ones chose the constants."""
    sets = {
        "kern": [score for _, score in kern_pianos(bench, held_out=True)],
        "Irish tunes": list(_tunes(bench))[1::2],
    }
    for name, scores in sets.items():
        rows = []
        for score in scores:
            (_, key), (change, _), *_ = [*score.written.keys.items(), (np.inf, None)]
            found = find_key(score.notes[score.notes["onset"] < change])
            rows.append((found.sharps == key.sharps, found.tonic == key.tonic))
        signature, tonic = np.array(rows).T
        report(f"keys, {name} ({len(scores)})", signature=signature, tonic=tonic)


def _in_quarters(music: Music) -> set[tuple[float, ...]]:
    notes, grid = music.notes, Grid.of(music)
    start, end = ((grid.place(notes[edge]) / TICKS).round(2) for edge in ("onset", "offset"))
    sharps = as_written(notes, music.written.spellings)
    return set(map(tuple, np.column_stack([start, end, notes["pitch"], sharps]).tolist()))


def _abc2midi_agrees(bench: Bench, text: str) -> bool:
    """Whether it plays the same pitches at the same times as our reader does."""
    theirs = abc2midi_notes(text.partition("X:1\n")[2], bench.folder("abc"))
    return theirs is not None and agree(
        read_abc(abc_tunes(text.encode())[0]).notes, theirs, "onset"
    )


def scores(bench: Bench) -> None:
    """The share of a score's notes that our readers get back, with length and spelling."""
    sets = {
        "kern": [score for _, score in kern_pianos(bench, held_out=True)][::RENDERED_EVERY],
        "Irish tunes": list(_tunes(bench)),
    }
    for name, pieces in sets.items():
        kept = defaultdict(list)
        for score in pieces:
            sheet, notes = lay_out(Source(score, is_score=True)), _in_quarters(score)
            read = {
                "MusicXML": read_notation(to_musicxml(sheet).encode(), "musicxml"),
                "ABC": read_abc(abc_tunes(to_abc(sheet).encode())[0]),
            }
            for kind, music in read.items():
                kept[kind].append(len(notes & _in_quarters(music)) / len(notes))
            kept["abc2midi_agrees"].append(_abc2midi_agrees(bench, to_abc(sheet)))
        report(f"as written, {name} ({len(pieces)})", **kept)


if __name__ == "__main__":
    run_parts(Bench, from_notes, from_sound, ps13, keys, scores)
