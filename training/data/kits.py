"""Drum kits put together at random from many sets of samples."""

import pickle
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter, resample_poly

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats, Notes
from training.data.bank import DRUM_KITS, PERCUSSION, Bank, trimmed
from training.data.compose import choose
from training.data.degrade import unit_level
from training.data.grooves import CLOSED_HAT, NO_DRUM, OPEN_HAT, RIDE
from training.data.sampler import Performance


class Role(NamedTuple):
    keys: tuple[int, ...]  # General MIDI
    level_db: float
    names: str  # a pattern for its names in Hydrogen's kits; the first role to match wins


ROLES = {
    "stick": Role((37,), -6, r"stick|click"),
    "other": Role((), -9, r"clap|cowbell|tambourine|shaker|maraca|clave|bongo|conga|agogo"),
    "kick": Role((35, 36), 2, r"kick|bass ?drum"),
    "snare": Role((38, 40), 0, r"snare(?! roll)"),
    "open": Role((46,), -13, r"(?=.*(hat|hh))(?=.*(op|free))"),
    "closed": Role((42, 44), -16, r"(?=.*(hat|hh))(?=.*(cl|pedal|pd))"),
    "tom": Role((41, 43, 45, 47, 48, 50), 0, r"tom"),
    "ride": Role((51, 53, 59), -14, r"ride(?! flink)"),
    "crash": Role((49, 52, 55, 57), -7, r"(crash|china|splash|cymbal)(?! (choke|flink))"),
}
ROLE_OF_KEY = {key: name for name, role in ROLES.items() for key in role.keys}
RINGING_HZ = {"kick": (45, 105), "snare": (160, 300), "tom": (90, 230)}
RINGING_CHANCE = 0.35
BUZZ_CHANCE = 0.35
BRUSHES_CHANCE = 0.22
MIN_VELOCITY = 15
LOUDNESS_EXPONENT = 1.8  # of velocity
LEVEL_SAMPLES = 1600  # a hit's level is measured over these
MAX_SAMPLES = 2 * SAMPLE_RATE
RECORDED_WEIGHT = 3  # how much more often a Hydrogen drum is drawn than a soundfont's
# The MuldjordKit has each stroke through many microphones, and every blend of them is a drum.
MULTITRACK_ROLES = {
    "Kdrum?": "kick",
    "Snare": "snare",
    "HihatClosed": "closed",
    "HihatOpen": "open",
    "Tom?": "tom",
    "Ride*": "ride",
    "C*": "crash",
}
ROOM_MICROPHONES = ("OHL", "OHR", "AmbL", "AmbR", "Snare_bottom", "Tom1")
BLENDS = 24  # for each role
MULTITRACK_LAYERS = 6

Kits = dict[str, list[list[Floats]]]  # by role: drums, each with its layers from soft to loud


def build_kits(folder: Path, hydrogen: Path, multitrack: Path) -> None:
    """`multitrack` is the MuldjordKit's folder of samples."""
    kits: Kits = defaultdict(list)
    bank = Bank(folder)
    for font, samples in bank.patches[PERCUSSION].items():
        for key, _, start, length in samples:
            off_the_map = (
                key > 47 if font.startswith(DRUM_KITS) else key in (39, 40) and "40" in font
            )
            if not off_the_map and not font.startswith("OPL"):
                sound = _levelled(bank.audio[start : start + length].astype(np.float32))
                kits[ROLE_OF_KEY.get(key, "other")].append([sound])
    for path in sorted(hydrogen.rglob("drumkit.xml")):
        for drum in ElementTree.parse(path).iterfind(".//{*}instrument"):
            name = (drum.findtext("{*}name") or "").lower()
            role = next((role for role in ROLES if re.search(ROLES[role].names, name)), None)
            layers = []
            for file in drum.iterfind(".//{*}filename") if role else ():
                if file.text and path.with_name(file.text).exists():
                    layers.append(_levelled(trimmed(_sample(path.with_name(file.text)))))
            if role and layers:
                kits[role] += [layers] * RECORDED_WEIGHT
    rng = np.random.default_rng(0)
    for pattern, role in MULTITRACK_ROLES.items():
        drums = sorted(multitrack.glob(pattern))
        for drum_folder in drums:
            kits[role] += _blends(drum_folder, BLENDS // len(drums), rng) * RECORDED_WEIGHT
    (folder / "kits.pickle").write_bytes(pickle.dumps(dict(kits)))


def _sample(path: Path) -> Floats:
    import soundfile

    audio, rate = soundfile.read(path, 2**17, always_2d=True)
    return resample_poly(audio[:, 0], SAMPLE_RATE, rate)


def _blends(folder: Path, count: int, rng: Generator) -> list[list[Floats]]:
    """One drum's layers through random mixes of its own microphone and the room's."""
    close = [
        path.stem.rpartition("-")[2] for path in sorted(folder.glob(f"1-*-{folder.name[:5]}*.flac"))
    ]
    microphones = [*close[-1:], *ROOM_MICROPHONES]
    strokes = np.linspace(1, len(list(folder.glob("*-OHL.flac"))), MULTITRACK_LAYERS).round()
    layers = []
    for stroke in strokes.astype(int):
        takes = [_sample(folder / f"{stroke}-{folder.name}-{name}.flac") for name in microphones]
        shortest = min(map(len, takes))
        layers.append(np.array([unit_level(take[:shortest]) for take in takes]))
    mixes = rng.dirichlet(np.full(len(microphones), 0.4), count)
    return [[_levelled(trimmed(mix @ layer)) for layer in layers] for mix in mixes]


def _levelled(sound: Floats) -> Floats:
    return (
        sound[:MAX_SAMPLES] / np.sqrt(np.sum(sound[:LEVEL_SAMPLES] ** 2) / LEVEL_SAMPLES)
    ).astype(np.float32)


def _drum(kits: Kits, role: str, brushes: bool, metal_db: float, rng: Generator) -> list[Floats]:
    """One drum: retuned, damped and equalised."""
    layers = kits[role][rng.integers(len(kits[role]))]
    speed, tilt = 2 ** rng.normal(0, 0.12), rng.uniform(-0.7, 0.85 if role != "kick" else 0.95)
    shortest_seconds = 1.5 if role in ("ride", "crash") else 0.1
    decay = np.exp(rng.uniform(np.log(shortest_seconds), np.log(5))) * SAMPLE_RATE
    level_db = ROLES[role].level_db + rng.normal(0, 4)
    if role not in RINGING_HZ:
        level_db += metal_db
    gain = 10 ** (level_db / 20)
    rings = role in RINGING_HZ and rng.random() < RINGING_CHANCE
    hz = rng.uniform(*RINGING_HZ.get(role, (0, 0)))
    ring = rng.uniform(0.06, 0.12 if role == "snare" else 0.6)
    attack = 10 ** rng.uniform(-1.3, 0)
    buzz = rng.uniform(0, 0.15)
    buzzes = role in ("kick", "tom") and rng.random() < BUZZ_CHANCE
    sounds = []
    for layer in layers[:: -(-len(layers) // 3)]:
        t = np.arange(min(int((len(layer) - 1) / speed), MAX_SAMPLES))
        sound = np.interp(t * speed, np.arange(len(layer)), layer) * np.exp(-t / decay)
        sound = _levelled(lfilter([1], [1, -tilt], sound))
        if rings:  # an undamped head, which samples seldom have
            t = np.arange(MAX_SAMPLES)
            head = np.sin(2 * np.pi * hz * (t - 60 * np.exp(-t / 700) + 60) / SAMPLE_RATE)
            sound = np.pad(sound, (0, MAX_SAMPLES - len(sound))) * (
                1 if role == "snare" else attack
            )
            sound = _levelled(
                sound + head * np.exp(-t / ring / SAMPLE_RATE) * (1 - t / MAX_SAMPLES)
            )
        if brushes and role in ("snare", "tom"):
            swish = lfilter([1, -rng.uniform(0, 0.9)], [1], rng.normal(size=len(t)))
            sound *= np.minimum(t / rng.uniform(10, 120), 1) * rng.uniform(0.3, 0.7)
            sound += unit_level(swish) * np.minimum(t / 60, 1) * np.exp(-t / rng.uniform(300, 1500))
        if brushes and role not in RINGING_HZ:  # nor do they make a cymbal ping
            sound *= np.minimum(0.4 + t / 1000, 1)
        if buzzes:  # the snare's wires rattle along
            wires = np.diff(rng.normal(size=len(t) + 1)) * np.minimum(t / 300, 1)
            sound = sound + buzz * wires * np.exp(-t / 2000)
        sounds.append((gain * sound).astype(np.float32))
    return sounds


def play_kit(kits: Kits, notes: Notes, seconds: float, alone: bool, rng: Generator) -> Performance:
    """Only a kit alone may have very quiet cymbals: in a band, the network would learn to guess."""
    notes = notes[(notes["onset"] < seconds) & (notes["velocity"] > MIN_VELOCITY)]
    # Arrangements nearly always keep time on the hi-hat, and drummers do not.
    timekeeper = choose({CLOSED_HAT: 0.65, RIDE: 0.25, NO_DRUM: 0.1}, rng)
    notes["pitch"][notes["pitch"] == CLOSED_HAT] = timekeeper
    notes = notes[notes["pitch"] != NO_DRUM]
    audio = np.zeros(int(seconds * SAMPLE_RATE), np.float32)
    brushes = rng.random() < BRUSHES_CHANCE
    metal_db = rng.uniform(-16, 3) if alone else rng.uniform(0, 6)
    keys, starts = notes["pitch"].astype(int), (notes["onset"] * SAMPLE_RATE).astype(int)
    kit = {
        key: _drum(kits, ROLE_OF_KEY.get(key, "other"), brushes, metal_db, rng)
        for key in np.unique(keys)
    }
    closings = np.append(starts[np.isin(keys, ROLES["closed"].keys)], len(audio))
    for key, start, velocity in zip(keys, starts, notes["velocity"] / 127, strict=True):
        layers = kit[key]
        sound = layers[
            int(np.clip(len(layers) * velocity + rng.normal(-0.4, 0.4), 0, len(layers) - 1))
        ]
        end = len(audio)
        if key == OPEN_HAT:
            end = closings[np.searchsorted(closings, start, "right")] + 100
        sound = sound[: min(end, len(audio)) - start]
        audio[start : start + len(sound)] += sound * np.float32(
            velocity**LOUDNESS_EXPONENT * rng.uniform(0.8, 1.2)
        )
    return Performance(audio, notes)
