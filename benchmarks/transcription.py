"""Notes, instruments and lead melody: `python -m benchmarks.transcription DATA WORK`."""

import time
from pathlib import Path

import mir_eval
import numpy as np
from scipy.signal import fftconvolve

from benchmarks.harness import Bench
from songsearch import transcribe
from songsearch._symbolic_search.melody.lines import describe, top_line, tunefulness
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import FAMILY_OF_PROGRAM, VOICE, family_name
from songsearch._transcribe.core.notes import Floats, Notes, make_notes, midi_to_hz
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch.display.synthesis import write_wav
from training.data.note_scores import matched_notes, note_f1, read_columns, read_truth
from training.data.workspace import load, mixed, rendered, report, run_parts

BACH_FAMILIES = {"violin": "strings", "bassoon": "double reed"}


def recordings(bench: Bench, name: str) -> list[Path]:
    return sorted((bench.data / name).glob("*.opus"))


def _compare(bench: Bench, name: str, sources: list[Path], files: list[Path]) -> None:
    truths = [read_truth(path) for path in sources]
    ours = [transcribe(path) for path in files]
    theirs = bench.peer("basic-pitch", "basic_pitch_notes.py", [Path("onnx"), *files])
    for who, heard in (
        ("songsearch", [each.notes for each in ours]),
        ("Basic Pitch", [make_notes(*np.reshape(each["notes"], (-1, 3)).T) for each in theirs]),
    ):
        plain, ends = (
            [note_f1(*pair, offsets) for pair in zip(truths, heard, strict=True)]
            for offsets in (False, True)
        )
        report(f"{name}, {who}", F1=plain, odd_files=plain[1::2], with_offsets=ends)


def clean(bench: Bench) -> None:
    for name in ("notes-piano", "notes-ensemble", "notes-voice"):
        sources = recordings(bench, name)
        _compare(
            bench,
            name,
            sources,
            [write_wav(bench.folder(name) / f"{p.stem}.wav", load(p)) for p in sources],
        )


def noisy_pianos(bench: Bench) -> list[Path]:
    rng, files = np.random.default_rng(0), []
    noises, rooms = recordings(bench, "noise"), sorted((bench.data / "rooms").glob("*.flac"))
    for i, path in enumerate(recordings(bench, "notes-piano")):
        audio = load(path)
        noise = np.concatenate([load(noises[n]) for n in rng.permutation(len(noises))[:13]])
        wet = fftconvolve(audio, load(rooms[i % len(rooms)]))[: len(audio)]
        files.append(mixed(bench.folder("noisy") / f"{path.stem}.wav", wet, noise, 5))
    return files


def noisy(bench: Bench) -> None:
    _compare(bench, "piano in rooms, 5 dB", recordings(bench, "notes-piano"), noisy_pianos(bench))


def speed(bench: Bench) -> None:
    """The whole analysis, warm, decoding included."""
    songs = sorted((bench.data / "covers80" / "recordings").iterdir())
    for name, sounds in (
        ("10 s clips", [load(path)[30 * SAMPLE_RATE : 40 * SAMPLE_RATE] for path in songs[:8]]),
        ("whole songs", [load(path) for path in songs[8:10]]),
    ):
        files = [
            write_wav(bench.folder("speed") / f"{i}.wav", sound) for i, sound in enumerate(sounds)
        ]
        transcribe(files[0])
        started, seconds = time.process_time(), sum(map(len, sounds)) / SAMPLE_RATE
        for file in files:
            transcribe(file)
        rates = {"songsearch": seconds / (time.process_time() - started)}
        for runtime in ("onnx", "tf"):
            runs = bench.peer("basic-pitch", "basic_pitch_notes.py", [Path(runtime), *files])
            rates[f"Basic_Pitch_{runtime}"] = seconds / sum(run["cpu"] for run in runs)
        report(f"audio seconds a CPU second, {name}", **rates)


def arrangements(bench: Bench, count: int) -> list[Notes]:
    """Twenty seconds each of arrangements that training never saw."""
    found = []
    for path in sorted((bench.data / "hum-arrangements" / "catalogue").iterdir())[: 2 * count]:
        notes = read_midi(path.read_bytes()).notes
        known = notes["is_drum"] | np.isin(notes["program"], list(FAMILY_OF_PROGRAM))
        notes = notes[known & (notes["onset"] > 40) & (notes["onset"] < 60)]
        notes["onset"], notes["offset"] = notes["onset"] - 40, np.minimum(notes["offset"], 61) - 40
        found += [notes] * (len(notes) > 100)
    return found[:count]


def render(bench: Bench, notes: Notes) -> Path:
    save_midi(Music(notes), midi := bench.work / "render.mid")
    return rendered(midi)


def instruments(bench: Bench) -> None:
    """Among the notes that were found, the share with the right family."""

    def share(truth: Notes, names: list[str], path: Path) -> float:
        heard = transcribe(path, model="poly").notes
        pairs = matched_notes(truth, heard)
        return float(
            np.mean([names[i] == family_name(heard["program"][j]) for i, j in pairs] or [False])
        )

    real = []
    for path in recordings(bench, "notes-ensemble"):
        table = np.sort(read_columns(path), order=["onset", "pitch"])
        names = [BACH_FAMILIES.get(name, str(name)) for name in table["instrument"]]
        real.append(share(read_truth(path), names, path))
    made = []
    for notes in arrangements(bench, 20):
        pitched = notes[~notes["is_drum"]]
        made.append(
            share(pitched, list(map(family_name, pitched["program"])), render(bench, notes))
        )
    report("instrument accuracy", ensemble=real, unseen_soundfont=made)


def accompanied_voices(bench: Bench) -> list[tuple[Path, Path]]:
    """Each voice over a real piano or, by turns, a rendered arrangement less its melody."""
    pianos, bands, made = recordings(bench, "notes-piano"), arrangements(bench, 20), []
    for i, voice in enumerate(recordings(bench, "notes-voice")):
        if not (path := bench.folder("accompanied") / f"{voice.stem}.wav").exists():
            notes = bands[i // 2 % len(bands)]
            parts = [notes[notes["instrument"] == n] for n in np.unique(notes["instrument"])]
            lines = [top_line(p) for p in parts if not p["is_drum"][0]]
            tune = max(
                (line for line in lines if len(line) > 3),
                key=lambda line: tunefulness(describe(line)),
            )
            band = notes[notes["instrument"] != tune["instrument"][0]]
            backing = (
                load(pianos[i // 2 % len(pianos)]) if i // 2 % 2 else load(render(bench, band))
            )
            mixed(path, load(voice), backing[: 20 * SAMPLE_RATE], 0)
        made.append((voice, path))
    return made


def _hertz(notes: Notes, times: Floats) -> Floats:
    notes = np.append(make_notes([-1], [-1], [0]), notes)
    under = notes[np.searchsorted(notes["onset"], times, side="right") - 1]
    return midi_to_hz(under["pitch"]) * (times < under["offset"])


def pitch_accuracy(truth: Notes, heard: Notes | tuple[Floats, Floats]) -> float:
    times = np.arange(0, truth["offset"].max(), 0.01)
    guess = heard if isinstance(heard, tuple) else (times, _hertz(heard, times))
    return float(
        mir_eval.melody.evaluate(times, _hertz(truth, times), *guess)["Raw Pitch Accuracy"]
    )


def lead(bench: Bench) -> None:
    voices, mixes = zip(*accompanied_voices(bench), strict=True)
    ours, theirs, sung = [], [], []
    for voice, mix, peer in zip(
        voices, mixes, bench.peer("essentia", "melodia.py", mixes), strict=True
    ):
        notes, hz = transcribe(mix, model="melody").notes, np.array(peer["hz"])
        ours.append(pitch_accuracy(read_truth(voice), notes))
        theirs.append(pitch_accuracy(read_truth(voice), (np.arange(len(hz)) / peer["rate"], hz)))
        sung.append(np.mean(notes["program"] == VOICE.program))
    report(
        "lead melody, raw pitch accuracy",
        songsearch=ours,
        odd_files=ours[1::2],
        Melodia=theirs,
        labelled_as_voice=sung,
    )


if __name__ == "__main__":
    run_parts(Bench, clean, noisy, lead, instruments, speed)
