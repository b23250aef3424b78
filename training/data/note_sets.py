"""The recordings with labelled notes, alone and in synthetic mixes."""

from pathlib import Path

import mir_eval
import numpy as np
from scipy.signal import fftconvolve

from songsearch._symbolic_search.melody.lines import describe, top_line, tunefulness
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import FAMILY_OF_PROGRAM
from songsearch._transcribe.core.notes import Floats, Notes, make_notes, midi_to_hz
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.midi_writer import save_midi
from training.data.workspace import Workspace, load, mixed, rendered


def recordings(workspace: Workspace, name: str) -> list[Path]:
    return sorted((workspace.data / name).glob("*.opus"))


def noisy_pianos(workspace: Workspace) -> list[Path]:
    rng, files = np.random.default_rng(0), []
    noises, rooms = (
        recordings(workspace, "noise"),
        sorted((workspace.data / "rooms").glob("*.flac")),
    )
    for i, path in enumerate(recordings(workspace, "notes-piano")):
        audio = load(path)
        noise = np.concatenate([load(noises[n]) for n in rng.permutation(len(noises))[:13]])
        wet = fftconvolve(audio, load(rooms[i % len(rooms)]))[: len(audio)]
        files.append(mixed(workspace.folder("noisy") / f"{path.stem}.wav", wet, noise, 5))
    return files


def arrangements(workspace: Workspace, count: int) -> list[Notes]:
    """Twenty seconds each of arrangements that training never saw."""
    found = []
    for path in sorted((workspace.data / "hum-arrangements" / "catalogue").iterdir())[: 2 * count]:
        notes = read_midi(path.read_bytes()).notes
        known = notes["is_drum"] | np.isin(notes["program"], list(FAMILY_OF_PROGRAM))
        notes = notes[known & (notes["onset"] > 40) & (notes["onset"] < 60)]
        notes["onset"], notes["offset"] = notes["onset"] - 40, np.minimum(notes["offset"], 61) - 40
        found += [notes] * (len(notes) > 100)
    return found[:count]


def render(workspace: Workspace, notes: Notes) -> Path:
    save_midi(Music(notes), midi := workspace.work / "render.mid")
    return rendered(midi)


def accompanied_voices(workspace: Workspace) -> list[tuple[Path, Path]]:
    """Each voice over a real piano or, by turns, a rendered arrangement less its melody."""
    pianos, bands, made = recordings(workspace, "notes-piano"), arrangements(workspace, 20), []
    for i, voice in enumerate(recordings(workspace, "notes-voice")):
        if not (path := workspace.folder("accompanied") / f"{voice.stem}.wav").exists():
            notes = bands[i // 2 % len(bands)]
            parts = [notes[notes["instrument"] == n] for n in np.unique(notes["instrument"])]
            lines = [top_line(p) for p in parts if not p["is_drum"][0]]
            tune = max(
                (line for line in lines if len(line) > 3),
                key=lambda line: tunefulness(describe(line)),
            )
            band = notes[notes["instrument"] != tune["instrument"][0]]
            backing = (
                load(pianos[i // 2 % len(pianos)]) if i // 2 % 2 else load(render(workspace, band))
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
