"""Real arrangements in every export format: `python -m benchmarks.exports DATA WORK`.

Each must export, and its MIDI must read back as the same notes. The exit status is 1 otherwise.
"""

import csv
import json
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pretty_midi
from scipy.optimize import linear_sum_assignment

from benchmarks.harness import Bench
from songsearch import Library
from songsearch._transcribe.core.notes import Notes, join_notes, make_notes
from songsearch._transcribe.io.midi import read_midi
from songsearch.display.saving import PICTURES
from songsearch.tools.transcription import Transcribed
from training.data.workspace import report, run_parts

MAX_ERROR_SECONDS = 0.003
WAV_HEADER_BYTES = 44
EXCERPT_SECONDS = 10
ENGRAVED_EVERY = 25  # Verovio and music21 read every so many sheets
IDENTITY = ["pitch", "velocity", "program", "is_drum"]

Figures = dict[str, list[float]]  # a value for each arrangement


def read_with_pretty_midi(path: Path) -> Notes:
    parts = []
    for part in pretty_midi.PrettyMIDI(str(path)).instruments:
        rows = [(note.start, note.end, note.pitch, note.velocity) for note in part.notes]
        onset, offset, pitch, velocity = np.array(rows).T
        player = {"program": part.program, "is_drum": part.is_drum}
        parts.append(make_notes(onset, offset, pitch, velocity=velocity, **player))
    return join_notes(parts)


def timing_error(truth: Notes, found: Notes) -> float:
    """The most seconds by which an onset or offset moved; infinite if other things differ."""
    truth, found = (np.sort(notes, order=[*IDENTITY, "onset"]) for notes in (truth, found))
    if not np.array_equal(truth[IDENTITY], found[IDENTITY]):
        return np.inf
    ours, theirs = (np.column_stack([notes["onset"], notes["offset"]]) for notes in (truth, found))
    errors = np.abs(ours - theirs).max(axis=1)
    # Like notes that start together may have come back in another order.
    is_apart = np.diff(truth["onset"]) > MAX_ERROR_SECONDS
    is_unlike = truth[IDENTITY][1:] != truth[IDENTITY][:-1]
    group = np.cumsum([False, *(is_apart | is_unlike)])
    for number in np.unique(group[errors > MAX_ERROR_SECONDS]):
        members = np.flatnonzero(group == number)
        distances = np.abs(ours[members, None] - theirs[members]).max(axis=2)
        errors[members] = distances[linear_sum_assignment(distances**2)]
    return float(errors.max(initial=0))


def _saved(notes: Transcribed, folder: Path, name: str, figures: Figures) -> Path:
    path = folder / f"out.{name}"
    started = time.process_time()
    notes.save(path, overwrite=True)
    figures[f"{name}_cpu_seconds"].append(time.process_time() - started)
    return path


def _check_midi(notes: Transcribed, folder: Path, figures: Figures) -> None:
    path = _saved(notes, folder, "mid", figures)
    readings = {
        "songsearch": read_midi(path.read_bytes()).notes,
        "pretty_midi": read_with_pretty_midi(path),
    }
    for reader, found in readings.items():
        error = timing_error(notes.notes, found)
        if error > MAX_ERROR_SECONDS:
            raise ValueError(f"{reader} reads other notes, {error:.4f} s off")
        figures[f"{reader}_error_ms"].append(1000 * error)


def _check_others(notes: Transcribed, folder: Path, figures: Figures) -> None:
    _saved(notes, folder, "musicxml", figures)
    with _saved(notes, folder, "csv", figures).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    sequence = json.loads(_saved(notes, folder, "json", figures).read_bytes())
    if not len(rows) == len(sequence["notes"]) == len(notes.notes):
        raise ValueError("CSV or JSON lacks notes")
    start = float(notes.notes["onset"][len(notes.notes) // 2])
    if not notes.played(start, EXCERPT_SECONDS)[WAV_HEADER_BYTES:].strip(b"\0"):
        raise ValueError("the synthesised excerpt is silent")


def _check_pictures(notes: Transcribed, folder: Path, figures: Figures) -> None:
    for name in PICTURES:
        _saved(notes, folder, name, figures)


def _check_all(
    bench: Bench, name: str, check: Callable[[Transcribed, Path, Figures], None]
) -> None:
    """`check` raises if an export fails or is wrong."""
    figures: Figures = defaultdict(list)
    failures = 0
    with _arrangements(bench) as library:
        tracks = list(library.tracks())
        for track in tracks:
            try:
                check(library.notes(track.id), bench.folder("exports"), figures)
            except Exception as error:  # count it, and go on to the others
                failures += 1
                print(f"{track.paths[-1]}: {error!r}", flush=True)
    report(f"{name}, {len(tracks) - failures} of {len(tracks)} pass; means", **figures)
    report(f"{name}, maxima", **{key: max(values) for key, values in figures.items()})
    if failures:
        sys.exit(1)


def _arrangements(bench: Bench) -> Library:
    return bench.library("arrangements", bench.data / "hum-arrangements/catalogue")


def midi(bench: Bench) -> None:
    _check_all(bench, "MIDI round trip", _check_midi)


def others(bench: Bench) -> None:
    _check_all(bench, "MusicXML, CSV, JSON and WAV", _check_others)


def pictures(bench: Bench) -> None:
    _check_all(bench, "piano rolls", _check_pictures)


def sheets(bench: Bench) -> None:
    """Two independent readers must find every written note of the MusicXML."""
    import verovio
    from music21 import converter

    verovio.enableLog(verovio.LOG_OFF)
    path = bench.folder("exports") / "sheet.musicxml"
    agreed = []
    with _arrangements(bench) as library:
        for track in list(library.tracks())[::ENGRAVED_EVERY]:
            library.notes(track.id).save(path, overwrite=True)
            text = path.read_text(encoding="utf-8")
            written = text.count("<pitch>") + text.count("<unpitched>")
            chords = converter.parse(path, forceSource=True).recurse().notes
            by_music21 = sum(len(getattr(chord, "notes", [chord])) for chord in chords)
            toolkit = verovio.toolkit()
            toolkit.setOptions({"breaks": "none"})
            toolkit.loadData(text)
            by_verovio = toolkit.getMEI().count("<note ")
            agreed.append(written == by_music21 == by_verovio)
    print(f"music21 and Verovio read every note of {sum(agreed)} of {len(agreed)} sheets")
    if not all(agreed):
        sys.exit(1)


if __name__ == "__main__":
    run_parts(Bench, midi, others, sheets, pictures)
