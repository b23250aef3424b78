"""The recordings with labelled notes, alone and in synthetic mixes."""

from itertools import cycle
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

NOISE_CLIPS = 13  # of about 5 s, which cover a piano's minute
NOISY_SNR_DB = 5
EXCERPT_START_SECONDS = 40  # of an arrangement
EXCERPT_SECONDS = 20
RING_SECONDS = 1  # for which a note may last beyond the excerpt
MIN_EXCERPT_NOTES = 101
BACKING_ARRANGEMENTS = 20
MIN_TUNE_NOTES = 4
FRAME_SECONDS = 0.01  # at which pitch is scored


def recordings(workspace: Workspace, name: str) -> list[Path]:
    """The audio files of a data set."""
    return sorted((workspace.data / name).glob("*.opus"))


def noisy_pianos(workspace: Workspace) -> list[Path]:
    """Each piano recording, through a room and with noise."""
    rng, files = np.random.default_rng(0), []
    noises = recordings(workspace, "noise")
    rooms = sorted((workspace.data / "rooms").glob("*.flac"))
    for path, room in zip(recordings(workspace, "notes-piano"), cycle(rooms)):
        audio, chosen = load(path), rng.permutation(len(noises))[:NOISE_CLIPS]
        noise = np.concatenate([load(noises[i]) for i in chosen])
        wet = fftconvolve(audio, load(room))[: len(audio)]
        noisy = workspace.folder("noisy") / f"{path.stem}.wav"
        files.append(mixed(noisy, wet, noise, NOISY_SNR_DB))
    return files


def arrangements(workspace: Workspace, count: int) -> list[Notes]:
    """Excerpts of arrangements that training never saw, in the instruments that it knows."""
    start, end = EXCERPT_START_SECONDS, EXCERPT_START_SECONDS + EXCERPT_SECONDS
    found = []
    for path in sorted((workspace.data / "hum-arrangements" / "catalogue").iterdir())[: 2 * count]:
        notes = read_midi(path.read_bytes()).notes
        known = notes["is_drum"] | np.isin(notes["program"], list(FAMILY_OF_PROGRAM))
        notes = notes[known & (notes["onset"] > start) & (notes["onset"] < end)]
        notes["onset"] -= start
        notes["offset"] = np.minimum(notes["offset"], end + RING_SECONDS) - start
        if len(notes) >= MIN_EXCERPT_NOTES:
            found.append(notes)
    return found[:count]


def render(workspace: Workspace, notes: Notes) -> Path:
    """A WAV of the notes, which the next call overwrites."""
    save_midi(Music(notes), midi := workspace.work / "render.mid")
    return rendered(midi)


def accompanied_voices(workspace: Workspace) -> list[tuple[Path, Path]]:
    """Each voice with its mix: over a real piano or, by turns, an arrangement less its melody."""
    pianos = recordings(workspace, "notes-piano")
    bands = arrangements(workspace, BACKING_ARRANGEMENTS)
    pairs = []
    for i, voice in enumerate(recordings(workspace, "notes-voice")):
        if not (path := workspace.folder("accompanied") / f"{voice.stem}.wav").exists():
            turn = i // 2  # so that the even and the odd files get both kinds of backing
            if turn % 2:
                backing = pianos[turn % len(pianos)]
            else:
                backing = render(workspace, _without_melody(bands[turn % len(bands)]))
            mixed(path, load(voice), load(backing)[: EXCERPT_SECONDS * SAMPLE_RATE], snr_db=0)
        pairs.append((voice, path))
    return pairs


def pitch_accuracy(truth: Notes, heard: Notes | tuple[Floats, Floats]) -> float:
    """Raw pitch accuracy, of notes or of an f0 track as (seconds, hertz)."""
    times = np.arange(0, truth["offset"].max(), FRAME_SECONDS)
    estimate = heard if isinstance(heard, tuple) else (times, _hertz(heard, times))
    scores = mir_eval.melody.evaluate(times, _hertz(truth, times), *estimate)
    return float(scores["Raw Pitch Accuracy"])


def _without_melody(notes: Notes) -> Notes:
    parts = [notes[notes["instrument"] == n] for n in np.unique(notes["instrument"])]
    lines = [top_line(part) for part in parts if not part["is_drum"][0]]
    long_enough = [line for line in lines if len(line) >= MIN_TUNE_NOTES]
    tune = max(long_enough, key=lambda line: tunefulness(describe(line)))
    return notes[notes["instrument"] != tune["instrument"][0]]


def _hertz(notes: Notes, times: Floats) -> Floats:
    """0 where no note sounds."""
    notes = np.append(make_notes([-1], [-1], [0]), notes)  # so that every time has a note before it
    latest = notes[np.searchsorted(notes["onset"], times, side="right") - 1]
    return np.where(times < latest["offset"], midi_to_hz(latest["pitch"]), 0)
