"""Drum kits put together at random from many sets of samples, and grooves to play on them."""

import pickle
import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter, resample_poly

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats, Notes, make_notes
from training.data.bank import DRUM_KITS, PERCUSSION, Bank, trimmed
from training.data.degrade import unit_level

# A role's General MIDI keys, its level in dB, and its names in Hydrogen's kits. First match wins.
ROLES = {
    "stick": ((37,), -6, r"stick|click"),
    "other": ((), -9, r"clap|cowbell|tambourine|shaker|maraca|clave|bongo|conga|agogo"),
    "kick": ((35, 36), 2, r"kick|bass ?drum"),
    "snare": ((38, 40), 0, r"snare(?! roll)"),
    "open": ((46,), -13, r"(?=.*(hat|hh))(?=.*(op|free))"),
    "closed": ((42, 44), -16, r"(?=.*(hat|hh))(?=.*(cl|pedal|pd))"),
    "tom": ((41, 43, 45, 47, 48, 50), 0, r"tom"),
    "ride": ((51, 53, 59), -14, r"ride(?! flink)"),
    "crash": ((49, 52, 55, 57), -7, r"(crash|china|splash|cymbal)(?! (choke|flink))"),
}
ROLE_OF_KEY = {key: role for role, (keys, _, _) in ROLES.items() for key in keys}
RINGING = {"kick": (45, 105), "snare": (160, 300), "tom": (90, 230)}  # hertz
LONGEST = 2 * SAMPLE_RATE
RECORDED_WEIGHT = 3  # how much more often a Hydrogen drum is drawn than a soundfont's

Kits = dict[str, list[list[Floats]]]  # by role: drums, each with its layers from soft to loud


def build_kits(folder: Path, hydrogen: Path) -> None:
    import soundfile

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
            role = next(
                (role for role, (*_, names) in ROLES.items() if re.search(names, name)), None
            )
            layers = []
            for file in drum.iterfind(".//{*}filename") if role else ():
                if file.text and path.with_name(file.text).exists():
                    audio, rate = soundfile.read(path.with_name(file.text), 2**17, always_2d=True)
                    layers.append(_levelled(trimmed(resample_poly(audio[:, 0], SAMPLE_RATE, rate))))
            if role and layers:
                kits[role] += [layers] * RECORDED_WEIGHT
    (folder / "kits.pickle").write_bytes(pickle.dumps(dict(kits)))


def _levelled(sound: Floats) -> Floats:
    return (sound[:LONGEST] / np.sqrt(np.sum(sound[:1600] ** 2) / 1600)).astype(np.float32)


def _drum(kits: Kits, role: str, brushes: bool, metal_db: float, rng: Generator) -> list[Floats]:
    """One drum: retuned, damped and equalised."""
    layers = kits[role][rng.integers(len(kits[role]))]
    speed, tilt = 2 ** rng.normal(0, 0.12), rng.uniform(-0.7, 0.85 if role != "kick" else 0.95)
    decay = (
        np.exp(rng.uniform(np.log(1.5 if role in ("ride", "crash") else 0.1), np.log(5)))
        * SAMPLE_RATE
    )
    gain = 10 ** ((ROLES[role][1] + rng.normal(0, 4) + metal_db * (role not in RINGING)) / 20)
    rings, hz = role in RINGING and rng.random() < 0.3, rng.uniform(*RINGING.get(role, (0, 0)))
    ring, attack = rng.uniform(0.06, 0.12 if role == "snare" else 0.6), 10 ** rng.uniform(-1.3, 0)
    buzz = rng.uniform(0, 0.15) * (role in ("kick", "tom") and rng.random() < 0.35)
    sounds = []
    for layer in layers[:: -(-len(layers) // 3)]:
        t = np.arange(min(int((len(layer) - 1) / speed), LONGEST))
        sound = np.interp(t * speed, np.arange(len(layer)), layer) * np.exp(-t / decay)
        sound = _levelled(lfilter([1], [1, -tilt], sound))
        if rings:  # an undamped head, which samples seldom have
            t = np.arange(LONGEST)
            head = np.sin(2 * np.pi * hz * (t - 60 * np.exp(-t / 700) + 60) / SAMPLE_RATE)
            sound = np.pad(sound, (0, LONGEST - len(sound))) * (1 if role == "snare" else attack)
            sound = _levelled(sound + head * np.exp(-t / ring / SAMPLE_RATE) * (1 - t / LONGEST))
        if brushes and role in ("snare", "tom"):
            swish = lfilter([1, -rng.uniform(0, 0.9)], [1], rng.normal(size=len(t)))
            sound *= np.minimum(t / rng.uniform(10, 120), 1) * rng.uniform(0.3, 0.7)
            sound += unit_level(swish) * np.minimum(t / 60, 1) * np.exp(-t / rng.uniform(300, 1500))
        if brushes and role not in RINGING:  # nor do they make a cymbal ping
            sound *= np.minimum(0.4 + t / 1000, 1)
        if buzz:  # the snare's wires rattle along
            wires = np.diff(rng.normal(size=len(t) + 1)) * np.minimum(t / 300, 1)
            sound = sound + buzz * wires * np.exp(-t / 2000)
        sounds.append((gain * sound).astype(np.float32))
    return sounds


def play_kit(
    kits: Kits, notes: Notes, seconds: float, alone: bool, rng: Generator
) -> tuple[Floats, Notes]:
    """Only a kit alone may have very quiet cymbals: in a band, the network would learn to guess."""
    notes = notes[(notes["onset"] < seconds) & (notes["velocity"] > 15)]
    # Arrangements nearly always keep time on the hi-hat, and drummers do not.
    notes["pitch"][notes["pitch"] == 42] = rng.choice((42, 51, 0), p=(0.65, 0.25, 0.1))
    notes = notes[notes["pitch"] > 0]
    audio, brushes = np.zeros(int(seconds * SAMPLE_RATE), np.float32), rng.random() < 0.22
    metal_db = rng.uniform(-16, 3) if alone else rng.uniform(0, 6)
    keys, starts = notes["pitch"].astype(int), (notes["onset"] * SAMPLE_RATE).astype(int)
    kit = {
        key: _drum(kits, ROLE_OF_KEY.get(key, "other"), brushes, metal_db, rng)
        for key in np.unique(keys)
    }
    closings = np.append(starts[np.isin(keys, (42, 44))], len(audio))
    for key, start, velocity in zip(keys, starts, notes["velocity"] / 127, strict=True):
        layers = kit[key]
        sound = layers[
            int(np.clip(len(layers) * velocity + rng.normal(-0.4, 0.4), 0, len(layers) - 1))
        ]
        end = closings[np.searchsorted(closings, start, "right")] + 100 if key == 46 else len(audio)
        sound = sound[: min(end, len(audio)) - start]
        audio[start : start + len(sound)] += sound * np.float32(
            velocity**1.8 * rng.uniform(0.8, 1.2)
        )
    return audio, notes


def random_groove(beats: Floats, rng: Generator) -> Notes:
    """A drummer over these beats, in four: a pattern that varies, with ghost notes and fills."""
    split = rng.choice((2, 3, 4), p=(0.2, 0.25, 0.55)) if np.median(np.diff(beats)) > 0.4 else 2
    steps, on_beat = 4 * split, np.arange(4 * split) % split == 0
    kick, snare = (rng.random(steps) < rng.uniform(0, 0.3) for _ in range(2))
    kick[0], kick[2 * split], snare[0] = True, rng.random() < 0.7, False
    kick |= on_beat & (rng.random() < 0.2)
    ghosts, snare = snare.copy(), snare & (rng.random(steps) < 0.3)
    snare[[split, 3 * split]] = rng.random() < 0.9
    ticks = np.arange(steps) % split
    timekeeping = (ticks % 2 == 0, ticks >= 0, on_beat, ticks == split // 2)[
        rng.choice((0, 0, 0, 1, 2, 3))
    ]
    keeper, rows = (
        rng.choice((42, 42, 42, 42, 42, 42, 42, 46, 51, 51, 51, 51, 53, 49, 54, 56, 0, 0)),
        [],
    )
    backbeat, feathered = (
        rng.choice((38, 37), p=(0.85, 0.15)),
        rng.random(steps) < rng.choice((0, 0.2)),
    )
    opens, pedals = (rng.random(steps) < 0.12) & (keeper == 42), keeper != 42 and rng.random() < 0.4
    for step in range((len(beats) - 1) * split):
        at = step % steps
        if at == 0:
            fill_from = rng.integers(steps // 3, steps) if rng.random() < 0.25 else steps
        hits = [(36, 100)] * int(kick[at] != (rng.random() < 0.04))
        hits += [(36, 50)] * int(feathered[at] and not hits)
        hits += [(44, 70)] * int(pedals and at % (2 * split) == split)
        if at >= fill_from:
            hits.append((rng.choice((38, 38, 41, 45, 48)), 90))
        else:
            hits += [(backbeat, 105) if snare[at] else (38, 45)] * int(snare[at] or ghosts[at])
            crash = at == 0 and rng.random() < 0.2
            key = 49 if crash else 46 if opens[at] else keeper
            hits += [(key, 70 + 20 * on_beat[at])] * int(timekeeping[at] or crash)
        rows += [(step / split, key, velocity) for key, velocity in hits]
    place, keys, velocity = np.array(rows).T
    # No pattern is sure, so that each drum has to be known by its sound.
    whims = rng.random(len(rows)) < rng.choice((0, 0.15, 0.4))
    keys[whims] = rng.choice((0, 0, 0, 36, 38, 42, 44, 46, 41, 45, 48, 51), whims.sum())
    onset = np.maximum(
        np.interp(place, np.arange(len(beats)), beats) + rng.normal(0, 0.007, len(rows)), 0
    )
    velocity = np.clip(velocity + rng.normal(0, 10, len(rows)), 25, 127)
    notes = make_notes(onset, onset + 0.1, keys, velocity=velocity, is_drum=True)
    return notes[notes["pitch"] > 0]
