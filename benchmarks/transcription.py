"""Notes, instruments and lead melody: `python -m benchmarks.transcription DATA WORK`."""

import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench
from songsearch import transcribe
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.instruments import VOICE, family_name
from songsearch._transcribe.core.notes import Notes, make_notes
from songsearch.display.synthesis import write_wav
from training.data.note_scores import matched_notes, note_f1, read_columns, read_truth
from training.data.note_sets import (
    accompanied_voices,
    arrangements,
    noisy_pianos,
    pitch_accuracy,
    recordings,
    render,
)
from training.data.workspace import load, report, run_parts

BACH_FAMILIES = {"violin": "strings", "bassoon": "double reed"}
RENDERED_ARRANGEMENTS = 20
TIMED_CLIPS = 8
TIMED_SONGS = 2
CLIP_SAMPLES = slice(30 * SAMPLE_RATE, 40 * SAMPLE_RATE)


def _compare(bench: Bench, name: str, sources: list[Path], files: list[Path]) -> None:
    truths = [read_truth(path) for path in sources]
    ours = [transcribe(path) for path in files]
    theirs = bench.peer("basic-pitch", "basic_pitch_notes.py", [Path("onnx"), *files])
    for who, heard in (
        ("songsearch", [each.notes for each in ours]),
        ("Basic Pitch", [make_notes(*np.reshape(each["notes"], (-1, 3)).T) for each in theirs]),
    ):
        pairs = list(zip(truths, heard, strict=True))
        onsets_only = [note_f1(truth, notes) for truth, notes in pairs]
        with_offsets = [note_f1(truth, notes, offsets=True) for truth, notes in pairs]
        report(
            f"{name}, {who}", F1=onsets_only, odd_files=onsets_only[1::2], with_offsets=with_offsets
        )


def clean(bench: Bench) -> None:
    for name in ("notes-piano", "notes-ensemble", "notes-voice"):
        sources = recordings(bench, name)
        wavs = [write_wav(bench.folder(name) / f"{path.stem}.wav", load(path)) for path in sources]
        _compare(bench, name, sources, wavs)


def noisy(bench: Bench) -> None:
    _compare(bench, "piano in rooms, 5 dB", recordings(bench, "notes-piano"), noisy_pianos(bench))


def speed(bench: Bench) -> None:
    """The whole analysis, warm, decoding included."""
    songs = sorted((bench.data / "covers80" / "recordings").iterdir())
    for name, sounds in (
        ("10 s clips", [load(path)[CLIP_SAMPLES] for path in songs[:TIMED_CLIPS]]),
        ("whole songs", [load(path) for path in songs[TIMED_CLIPS:][:TIMED_SONGS]]),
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


def instruments(bench: Bench) -> None:
    """Among the notes that were found, the share with the right family."""

    def share(truth: Notes, names: list[str], path: Path) -> float:
        heard = transcribe(path, model="poly").notes
        pairs = matched_notes(truth, heard)
        is_right = [names[i] == family_name(heard["program"][j]) for i, j in pairs]
        return float(np.mean(is_right)) if pairs else 0.0

    real = []
    for path in recordings(bench, "notes-ensemble"):
        table = np.sort(read_columns(path), order=["onset", "pitch"])
        names = [BACH_FAMILIES.get(name, str(name)) for name in table["instrument"]]
        real.append(share(read_truth(path), names, path))
    synthetic = []
    for notes in arrangements(bench, RENDERED_ARRANGEMENTS):
        pitched = notes[~notes["is_drum"]]
        synthetic.append(
            share(pitched, list(map(family_name, pitched["program"])), render(bench, notes))
        )
    report("instrument accuracy", ensemble=real, unseen_soundfont=synthetic)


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
