"""Drums, beats and note values: `python -m benchmarks.rhythm DATA WORK`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import mir_eval
import numpy as np
from music21 import corpus

from benchmarks.harness import Bench
from benchmarks.transcription import recordings, render
from songsearch import transcribe
from songsearch._transcribe.analysis import transcribe_audio
from songsearch._transcribe.core.beats import Beats, Music, make_beats
from songsearch._transcribe.core.instruments import DRUMS
from songsearch._transcribe.core.notes import Floats, Notes, in_order
from songsearch._transcribe.engraving.musicxml import save_musicxml
from songsearch._transcribe.io.notation import read_notation
from songsearch._transcribe.io.sources import list_pieces
from training.data.note_scores import matched_notes, read_columns
from training.data.workspace import load, mixed, read_rows, report, run_parts

PIANO_PIECES = (
    "bach/bwv846", "mozart/k545/movement1_exposition", "joplin/maple_leaf_rag", "cpebach/h186",
    "schumann_clara/polonaise_op1n1", "chopin/mazurka06-2", "schumann_clara/polonaise_op1n2",
    "schumann_clara/polonaise_op1n3",
)  # fmt: skip
SOLO_PROGRAMS = (73, 0, 71, 40)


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


def drums_in_music(bench: Bench) -> list[Path]:
    music = recordings(bench, "notes-piano")[:6] + recordings(bench, "notes-ensemble")
    return [
        mixed(
            bench.folder("drum-mixes") / f"{path.stem}.wav",
            load(path),
            load(music[i % len(music)]),
            0,
        )
        for i, path in enumerate(recordings(bench, "notes-drums"))
    ]


def drums(bench: Bench) -> None:
    sources = recordings(bench, "notes-drums")
    for name, files in (("alone", sources), ("in music at 0 dB", drums_in_music(bench))):
        for model in ("drums", "auto"):
            scores = [
                drum_f1(s, transcribe(f, model=model).notes)
                for s, f in zip(sources, files, strict=True)
            ]
            report(f"drums {name}, model {model}", F1=scores, odd_files=scores[1::2])


def true_beats(bench: Bench) -> dict[Path, Beats]:
    rows, folder = defaultdict(list), bench.data / "clips-gtzan"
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


def beats(bench: Bench) -> None:
    """The odd clips only: the even ones chose the tracker's constants."""
    files, truths = zip(*list(true_beats(bench).items())[1::2], strict=True)
    beat, downbeat = beat_scores(
        list(truths), [transcribe(path, model="drums").beats for path in files]
    )
    peer = bench.peer("essentia", "librosa_beats.py", files)
    theirs = [beat_f(t["time"], np.array(p["beats"])) for t, p in zip(truths, peer, strict=True)]
    report("F at 70 ms", beats=beat, downbeats=downbeat, librosa_beats=theirs)


def scores() -> Iterator[tuple[str, Music, int]]:
    """From music21's corpus: the kind, the music, and the program that plays it."""
    for path in [p for p in corpus.getComposer("bach") if p.suffix == ".mxl"][20:340:20]:
        yield "chorales", list_pieces(Path(path))[0].read_score(), 0  # type: ignore[misc]
    for name in PIANO_PIECES:
        yield "piano", list_pieces(Path(corpus.getWork(name)))[0].read_score(), 0  # type: ignore[misc]
    tunes = list_pieces(Path(corpus.getWork("essenFolksong/kinder0.abc")))
    for i, tune in enumerate(tunes[:160:10]):
        yield "tunes", tune.read_score(), SOLO_PROGRAMS[i % len(SOLO_PROGRAMS)]  # type: ignore[misc]


def performances(bench: Bench) -> Iterator[tuple[str, Notes, Floats, Path]]:
    """Each score's first 48 beats, loosely played: its kind, notes, their values, and the sound."""
    rng = np.random.default_rng(0)
    for kind, music, program in scores():
        times, notes = music.beats["time"][:49], music.notes
        notes = notes[(notes["offset"] <= times[-1]) & (notes["onset"] >= times[0])]
        notes = notes[np.unique(notes[["onset", "pitch"]], return_index=True)[1]]
        values = (notes["offset"] - notes["onset"]) / np.median(np.diff(times))
        period = rng.uniform(0.5, 0.8) * np.exp(np.cumsum(rng.normal(0, 0.01, len(times))))
        for edge in ("onset", "offset"):
            notes[edge] = np.interp(notes[edge], times, np.cumsum(period))
        lift = np.minimum(notes["offset"] - notes["onset"], 0.6) * rng.uniform(
            0.03, 0.2, len(notes)
        )
        notes["offset"] -= lift
        notes["onset"] += rng.normal(0, 0.012, len(notes))
        notes["velocity"] = rng.integers(65, 95, len(notes))
        notes["program"], notes["instrument"] = program, 0
        yield kind, notes, values, render(bench, in_order(notes))


def value_shares(bench: Bench, notes: Notes, values: Floats, heard: Music) -> list[float]:
    """The share of notes written with their true value, with half of it, and with twice it."""
    save_musicxml(heard, path := bench.work / "sheet.musicxml")
    ratios = _written_ratios(
        notes, values, heard.beats, read_notation(path.read_bytes(), "musicxml")
    )
    return [np.isclose(ratios, factor, rtol=0.02).sum() / len(notes) for factor in (1, 0.5, 2)]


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
    places = np.arange(-8, len(beats) + 8)
    clock = np.polyval(np.polyfit(np.arange(len(beats)), beats["time"], 1), places)
    clock[8:-8] = beats["time"]
    best: list[tuple[int, int]] = []
    for shift in range(-6, 8):
        written["onset"] = np.interp(start + shift, places, clock) / 2
        halved = truth.copy()
        halved["onset"] /= 2  # which doubles the tolerance
        best = max(best, matched_notes(halved, written), key=len)
    return np.array([(end - start)[j] / values[i] for i, j in best])


if __name__ == "__main__":
    run_parts(Bench, drums, beats, note_values)
