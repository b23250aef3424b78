"""Queries of every kind with their right answers, for fitting the decision.

Hums, songs, sessions and 110 of the clips are real. The rest are synthetic, and are kept in WORK.
"""

import pickle
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy.signal import fftconvolve, resample_poly

from songsearch._symbolic_search.melody.lines import IOI, PITCH, tunefulness
from songsearch._symbolic_search.segments import TrackFeatures
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.keys import note_name
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch.display.synthesis import hum, played, write_wav
from training.data.collections import (
    SILENT_OPENING_SECONDS,
    Collections,
    karaoke_clips,
    recorded_hums,
)
from training.data.compose import humanise, tune
from training.data.degrade import through_opus, unit_level
from training.data.made_clips import real_clips
from training.data.melody_questions import chart_phrases, irish_excerpts
from training.data.workspace import Workspace, load, read_rows, rendered

CLIPS = 400
PLAYED_AGAIN = 80
TYPED = 1200
TYPED_OF_RECORDINGS = 300
SCORES = 150
NOT_MUSIC = 300  # each of noise, speech and silence
IRISH_EXCERPTS = (("transposed", 0.1), ("plain", 0.8), ("noisy", 0.2))  # none from the middle
PHRASE_SEED = 1
SUNG_SPEEDS_PERCENT = (80, 126)
SPEAKERS = ("en-us", "en", "de", "it", "fr", "es", "pl", "sv", "en-gb-scotland", "nl")
TIMBRES = ("m1", "m2", "m4", "m7", "f1", "f2", "f3", "f5", "croak", "klatt")
HAPHAZARD_PROGRAMS = (0, 4, 6, 11, 19, 24, 25, 46, 48)


@dataclass(frozen=True)
class Question:
    kind: str
    source: str  # what it was made from; one source never lies in two folds
    query: Path | str  # a file, or typed notes
    targets: list[str] = field(default_factory=list)  # put in the catalogue to make it answerable
    is_recording: bool = False  # it is the very sound of its targets
    lookalikes: str = ""  # the collection that it is most easily mistaken for, if not its own


def questions(
    workspace: Workspace, collections: Collections, tracks: dict[str, TrackFeatures]
) -> list[Question]:
    if not (listing := workspace.work / "questions.pickle").exists():
        maker = _Maker(workspace, collections, tracks, np.random.default_rng(0))
        listing.write_bytes(pickle.dumps(list(maker.everything())))
    made: list[Question] = pickle.loads(listing.read_bytes())
    return made


@dataclass
class _Maker:
    workspace: Workspace
    collections: Collections
    tracks: dict[str, TrackFeatures]
    rng: Generator
    numbers: Iterator[int] = field(default_factory=count)

    def everything(self) -> Iterator[Question]:
        yield from chain(self.hums(), self.clips(), self.songs(), self.performances())
        yield from chain(self.typed(), self.scores(), self.noise(), self.speech(), self.silence())
        yield from chain(self.hums_of_recordings(), self.typed_of_recordings())

    def hums(self) -> Iterator[Question]:
        for name in ("hum-mirqbsh", "hum-ioacas", "hum-arrangements"):
            folder = self.workspace.data / name
            for number, row in enumerate(read_rows(folder / "queries.csv")):
                target, path = f"{name}/{row['targets'].split('|')[0]}", folder / row["query"]
                if number % 20:
                    yield Question("hum", target, path, [target])
                else:
                    late = np.pad(load(path), (SILENT_OPENING_SECONDS * SAMPLE_RATE, 0))
                    yield Question("hum", target, self._saved(late), [target], lookalikes="late")
        for song, clips in karaoke_clips(self.workspace).items():
            if others := self._other_versions(name := f"karaoke/{song}"):
                for clip in clips:
                    # Karaoke singers share a backing and so a tempo, which people who hum do not.
                    speed = int(self.rng.integers(*SUNG_SPEEDS_PERCENT))
                    voice = resample_poly(soundfile.read(clip)[0][:, 1], 100, speed)
                    yield Question("sung", name, self._saved(voice), others)

    def hums_of_recordings(self) -> Iterator[Question]:
        folder, in_the_catalogue = (
            self.workspace.data / "hum-mirqbsh",
            recorded_hums(self.workspace),
        )
        for row in read_rows(folder / "queries.csv")[::3]:
            tune, path = row["targets"], folder / row["query"]
            if path != in_the_catalogue[tune]:
                yield Question("sung", f"hum-mirqbsh/{tune}", path, [f"hummed/{tune}"])

    def clips(self) -> Iterator[Question]:
        for clip in real_clips(self.workspace):
            targets = [f"gtzan/{stem}" for stem in clip.targets]
            yield Question("clip", targets[0], clip.path, targets, is_recording=True)
        shares = {"gtzan": 0.6, "covers": 0.1, "karaoke": 0.05, "sessions": 0.1}
        shares |= {"voices": 0.05, "pianos": 0.07, "late": 0.03}
        for collection in self.rng.choice(list(shares), CLIPS, p=list(shares.values())):
            name = self._any(collection)
            sound = self._cut(self._sound(name), self.rng.choice((2, 3, 5, 7, 10, 10, 16)))
            if self.rng.random() < 0.25:
                sound = resample_poly(sound, 100, int(self.rng.integers(91, 110)))
            if self.rng.random() < 0.7:
                sound = self._in_a_room(sound, self.rng.uniform(-8, 10))
            yield Question("clip", name, self._saved(sound), [name], is_recording=True)

    def songs(self) -> Iterator[Question]:
        names = self.collections.names
        for name in names("covers") + names("karaoke") + names("gtzan")[::9]:
            yield Question("song", name, self.collections.files[name], self._other_versions(name))

    def performances(self) -> Iterator[Question]:
        """Excerpts of a piece that the catalogue has in another form."""
        for name in self.collections.names("covers") * 2:
            excerpt = self._cut(self._sound(name), self.rng.choice((12, 20, 30, 45)))
            yield Question("cover excerpt", name, self._saved(excerpt), self._other_versions(name))
        for kind, place in IRISH_EXCERPTS:
            for asked in irish_excerpts(self.workspace, kind, place):
                yield Question("session", asked.targets[0], asked.path, asked.targets)
        for _ in range(PLAYED_AGAIN):
            name = self._any("pianos")
            score = name.replace("pianos", "pop-scores")
            path = self._played_again(self.tracks[score].notes)
            yield Question("played again", name, path, [name if self.rng.random() < 0.7 else score])

    def typed(self) -> Iterator[Question]:
        books = ("hum-mirqbsh", "hum-mirqbsh", "hum-ioacas", "irish-tunes")
        for _ in range(TYPED):
            name = self._any(self.rng.choice(books))
            yield Question("typed", name, self._typed_passage(name), [name])

    def typed_of_recordings(self) -> Iterator[Question]:
        for _ in range(TYPED_OF_RECORDINGS):
            recording = self._any(self.rng.choice(("sessions", "hummed", "pianos")))
            versions = sorted(self.collections.same_piece[recording] & self.tracks.keys())
            for score in [name for name in versions if not self.tracks[name].is_recording][-1:]:
                yield Question("typed", score, self._typed_passage(score), [recording])
        for asked in chart_phrases(self.workspace, PHRASE_SEED):
            yield Question("phrase", asked.targets[0], asked.path, asked.targets)

    def scores(self) -> Iterator[Question]:
        """Some parts of an arrangement, loosely played in another key and tempo."""
        rng = self.rng
        for _ in range(SCORES):
            name = self._any(rng.choice(("hum-arrangements", "pop-scores")))
            notes = self.tracks[name].notes
            notes = notes[~notes["is_drum"]]
            start = notes["onset"][rng.integers(len(notes) // 2)]
            notes = notes[(notes["onset"] >= start)]
            notes = notes[notes["onset"] < start + rng.choice((6, 10, 20, 60))]
            if len(notes := notes[rng.random(len(notes)) < rng.uniform(0.6, 1)]) > 12:
                notes, pace = humanise(notes, 0.015, rng), rng.uniform(0.75, 1.3)
                notes["pitch"] = np.clip(notes["pitch"] + rng.integers(-5, 6), 0, 127)
                notes["program"] = 0
                yield Question("score", name, self._midi(notes, start, pace), [name])

    def noise(self) -> Iterator[Question]:
        rng, files = self.rng, sorted((self.workspace.data / "noise").glob("*.opus"))
        yield from (Question("noise", path.stem, path) for path in files)
        for number in range(NOT_MUSIC - len(files)):
            if number % 5 == 0:
                yield Question("noise", f"tone {number}", self._saved(_machine_noise(rng)))
                continue
            path = files[rng.integers(len(files))]
            sound = resample_poly(load(path), 100, int(rng.integers(60, 150)))
            sound = np.resize(sound, int(rng.uniform(1.5, 20) * SAMPLE_RATE))
            sound = self._in_a_room(sound, 40) if rng.random() < 0.5 else sound
            yield Question("noise", path.stem, self._saved(sound))
        # Tunes of nobody's, in a voice whose spectrogram is nearly empty.
        for number in range(NOT_MUSIC // 5):
            notes = tune(rng.uniform(3, 12), int(rng.integers(50, 72)), 0.25, rng)
            yield Question("random tune", f"tune {number}", self._saved(hum(notes, number)))

    def speech(self) -> Iterator[Question]:
        rng, words = self.rng, (Path(__file__).parents[2] / "LICENSE").read_text().lower().split()
        for _ in range(NOT_MUSIC):
            voice, path = f"{rng.choice(SPEAKERS)}+{rng.choice(TIMBRES)}", self._path("wav")
            manner = ["-p", str(rng.integers(20, 90)), "-s", str(rng.integers(100, 210))]
            text = " ".join(rng.choice(words, rng.integers(5, 35)))
            subprocess.run(["espeak-ng", "-v", voice, *manner, "-w", path, "--", text], check=True)
            if rng.random() < 0.5:
                write_wav(path, self._in_a_room(load(path), rng.uniform(10, 40)))
            yield Question("speech", voice, path)

    def silence(self) -> Iterator[Question]:
        """Digital silence, or a microphone's hiss, perhaps with the click of its switch."""
        rng = self.rng
        for number in range(NOT_MUSIC):
            level = rng.choice((0, 5e-5, 1e-3))
            sound = rng.normal(0, level, int(rng.uniform(0.5, 12) * SAMPLE_RATE))
            sound[rng.integers(len(sound), size=rng.integers(3))] = 0.3
            yield Question("silence", f"silence {number}", self._saved(sound))

    def _typed_passage(self, name: str) -> str:
        """A passage of a score's tune as a person might type it, often with a slip or two."""
        rng, line = self.rng, max(self.tracks[name].lines, key=tunefulness)
        length = int(np.exp(rng.uniform(np.log(3), np.log(36))))
        start = rng.integers(max(len(line) - length, 1)) if rng.random() < 0.5 else 0
        line, slips = line[start : start + length], rng.choice((0, 0, 0.05, 0.12))
        line = line[(rng.random(len(line)) > slips / 2) | (np.arange(len(line)) < 3)]
        errors = rng.choice((-2, -1, 1, 2), len(line)) * (rng.random(len(line)) < slips)
        beats = np.maximum(line[:, IOI] / np.median(line[:, IOI]), 0.05)
        return _typed(line[:, PITCH] + errors + rng.integers(-5, 6), beats, rng)

    def _any(self, collection: str) -> str:
        names = [name for name in self.collections.names(collection) if name in self.tracks]
        return str(self.rng.choice(names))

    def _other_versions(self, name: str) -> list[str]:
        collection = name.split("/")[0]
        others = self.collections.same_piece[name] - {name} if collection != "gtzan" else ()
        return sorted(other for other in others if other.startswith(collection))

    def _sound(self, name: str) -> Floats:
        return load(self.collections.files[name])

    def _cut(self, sound: Floats, seconds: float) -> Floats:
        length = int(seconds * SAMPLE_RATE)
        return sound[self.rng.integers(max(len(sound) - length, 1)) :][:length]

    def _in_a_room(self, sound: Floats, snr_db: float) -> Floats:
        room, noise = (
            load(self.rng.choice(np.array(sorted((self.workspace.data / folder).glob(pattern)))))
            for folder, pattern in (("rooms", "*.flac"), ("noise", "*.opus"))
        )
        heard = unit_level(fftconvolve(sound, room)[: len(sound)])
        heard = heard + unit_level(np.resize(noise, len(sound))) * 10 ** (-snr_db / 20)
        return through_opus(0.8 * heard / (np.abs(heard).max() + 1e-9), 16_000)

    def _played_again(self, notes: Notes) -> Path:
        rng = self.rng
        start, seconds = rng.uniform(5, 80), rng.choice((4, 7, 10, 16))
        notes = notes[(notes["offset"] > start) & (notes["onset"] < start + seconds)]
        notes = humanise(notes, rng.uniform(0.01, 0.03), rng)
        if rng.random() < 0.3:
            return self._saved(played(notes, start, start + seconds))
        notes["program"] = rng.choice(HAPHAZARD_PROGRAMS)
        notes["velocity"] = rng.integers(50, 110, len(notes))
        return rendered(self._midi(notes, start, rng.choice((1, rng.uniform(0.92, 1.08)))))

    def _midi(self, notes: Notes, start: float, pace: float) -> Path:
        for edge in ("onset", "offset"):
            notes[edge] = np.maximum(notes[edge] - start, 0) * pace
        save_midi(Music(notes), path := self._path("mid"))
        return path

    def _saved(self, sound: Floats) -> Path:
        return write_wav(self._path("wav"), sound)

    def _path(self, suffix: str) -> Path:
        return self.workspace.folder("questions") / f"{next(self.numbers)}.{suffix}"


def _typed(pitches: Floats, beats: Floats, rng: Generator) -> str:
    style = rng.choice(("octaves", "letters", "contour", "rhythm"), p=(0.5, 0.3, 0.1, 0.1))
    if style == "contour":
        return "*" + "".join("DRU"[int(step) + 1] for step in np.sign(np.diff(pitches)))
    names = [note_name(pitch) for pitch in pitches.tolist()]
    if style != "octaves":
        names = ["x" if style == "rhythm" else name[:-1] for name in names]
    if style == "rhythm" or rng.random() < 0.45:
        names = [f"{name}:{beat:.2f}" for name, beat in zip(names, beats, strict=True)]
    return " ".join(names)


def _machine_noise(rng: Generator) -> Floats:
    """A mains buzz, a beeper or a siren."""
    time = np.arange(int(rng.uniform(2, 15) * SAMPLE_RATE)) / SAMPLE_RATE
    cycle = np.sin(2 * np.pi * rng.uniform(0.3, 3) * time)
    hertz = np.exp(rng.uniform(np.log(50), np.log(1200)))
    hertz = hertz * (1 + rng.choice((0, 0, 0.15)) * rng.choice([cycle, np.sign(cycle)]))
    phase = 2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE
    tone = np.sum([np.sin(k * phase) / k for k in range(1, rng.integers(2, 7))], axis=0)
    return 0.2 * tone * (cycle > rng.choice((-2, 0))) + rng.normal(0, 0.003, len(time))
