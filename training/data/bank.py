"""A bank of single notes, cut from soundfonts and sampled instruments or made by formula.

Mixing these is far cheaper than running a synthesiser, so every training scene can be new.
"""

import pickle
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import resample_poly

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.instruments import FAMILIES, FAMILY_OF_PROGRAM
from songsearch._transcribe.core.notes import Floats, midi_to_hz

GENERAL_MIDI = ("FluidR3_GM", "MuseScore_General_Full", "TimGM6mb", "OPL-3_FM_128M")
DRUM_KITS = ("Black_Pearl_4_LV2", "Red_Zeppelin_4_LV2")
PERCUSSION = 128  # stands in the place of a program
RANGES = {
    "piano": (21, 108), "mallets": (48, 102), "organ": (33, 96), "guitar": (36, 90),
    "bass": (24, 63), "strings": (30, 99), "brass": (33, 87), "saxophone": (39, 87),
    "double reed": (33, 90), "clarinet": (45, 93), "flute": (54, 108), "synth": (33, 96),
    "voice": (42, 84),
}  # fmt: skip
FORMULA_FONTS = 40
FORMULA_PROGRAMS = (0, 40, 0, 71, 25, 65, 70, 73)
FIRST_SUSTAINED_PROGRAM = 32  # among those, the earlier ones are struck or plucked
CLARINET = 71
FLUTE = 73
PIANOS = (0, 1)  # sampled longer, and at more velocities
KIT_PRESETS = (0, 8, 16, 24, 25, 32, 40)
KIT_KEYS = range(35, 82)
SEMITONES_PER_SAMPLE = 3
SAMPLE_LEVEL = 2000  # RMS of each sample's first quarter of a second, in 16 bits
MIN_PATCH_SAMPLES = 8
ATTACK_SHARE = 0.1  # of the peak, at which a sample starts
TAIL_SHARE = 1e-3  # and at which it ends
TUNING_WINDOW = 8192
MIN_HARMONIC_SHARE = 0.8  # of a sample's power
MIN_ODD_HARMONIC_SHARE = 0.06
HIGHEST_PARTIAL_HZ = 7000


class Source(NamedTuple):
    """A note as it comes from its font."""

    font: str
    program: int
    pitch: int
    velocity: int
    audio: Floats


class Sample(NamedTuple):
    pitch: int
    velocity: int
    start: int
    length: int


class Bank:
    """Patches by program and font; every sample is at the same loudness and starts at once."""

    def __init__(self, folder: Path) -> None:
        self.audio = np.asarray(np.memmap(folder / "bank.int16", np.int16, "r"))
        self.patches: dict[int, dict[str, list[Sample]]]
        self.patches = pickle.loads((folder / "bank.pickle").read_bytes())


def build_bank(folder: Path, soundfonts: Path, salamander: Path, rng: np.random.Generator) -> None:
    sources = [_from_soundfont(soundfonts / f"{name}.sf2") for name in GENERAL_MIDI + DRUM_KITS]
    sources += [_from_salamander(salamander), _from_formulas(rng)]
    write_bank(folder, sources)


def write_bank(folder: Path, sources: list[Iterator[Source]]) -> None:
    """Keep the notes that sound and are in tune, for `Bank` to read."""
    patches: dict[int, dict[str, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    with (folder / "bank.int16").open("wb") as file:
        for font, program, pitch, velocity, audio in (row for rows in sources for row in rows):
            if np.abs(audio).max() < 1e-4 or (program != PERCUSSION and not _in_tune(audio, pitch)):
                continue
            audio = trimmed(audio)
            loudness = np.sqrt(np.mean(audio[: SAMPLE_RATE // 4] ** 2))
            patches[program][font].append(Sample(pitch, velocity, file.tell() // 2, len(audio)))
            file.write(
                np.clip(audio * SAMPLE_LEVEL / loudness, -32767, 32767).astype(np.int16).tobytes()
            )
    usable = {
        program: {
            font: samples for font, samples in fonts.items() if len(samples) >= MIN_PATCH_SAMPLES
        }
        for program, fonts in patches.items()
    }
    (folder / "bank.pickle").write_bytes(pickle.dumps({p: f for p, f in usable.items() if f}))


def trimmed(audio: Floats) -> Floats:
    """Start where the attack becomes audible, so that the label is where a listener puts it."""
    size = np.abs(audio)
    start = np.argmax(size > ATTACK_SHARE * size[: SAMPLE_RATE // 2].max())
    end = np.flatnonzero(size > TAIL_SHARE * size.max())[-1]
    return audio[max(0, start - 48) : end + 64]


def _in_tune(audio: Floats, pitch: int) -> bool:
    """Some patches sound an octave away from their key, which would be a wrong label."""
    power = np.abs(np.fft.rfft(audio[:TUNING_WINDOW] * np.hanning(TUNING_WINDOW))) ** 2
    harmonic = np.fft.rfftfreq(TUNING_WINDOW, 1 / SAMPLE_RATE) / midi_to_hz(pitch)
    nearest = np.round(harmonic)
    audible = harmonic > 0.4
    on_comb = (np.abs(harmonic - nearest) < 0.2) & audible
    odd = on_comb & (nearest % 2 == 1)
    total = power[audible].sum()
    is_harmonic = power[on_comb].sum() > MIN_HARMONIC_SHARE * total
    return bool(is_harmonic and power[odd].sum() > MIN_ODD_HARMONIC_SHARE * total)


def _from_soundfont(path: Path) -> Iterator[Source]:
    import fluidsynth

    synth = fluidsynth.Synth(
        1.0, 2 * SAMPLE_RATE, **{"synth.reverb.active": 0, "synth.chorus.active": 0}
    )
    font = synth.sfload(str(path))

    def play(pitch: int, velocity: int, seconds: float) -> Floats:
        synth.noteon(0, pitch, velocity)
        stereo = synth.get_samples(int(2 * SAMPLE_RATE * seconds)).astype(np.float32)
        synth.all_sounds_off(0)
        synth.get_samples(256)
        mono = (stereo[::2] + stereo[1::2]) / 65536
        if np.abs(mono).max() <= 1e-3:  # only dither
            mono[:] = 0
        return resample_poly(mono, 1, 2)

    is_kit = path.stem in DRUM_KITS
    for bank, preset in [(0, 0)] if is_kit else [(PERCUSSION, kit) for kit in KIT_PRESETS]:
        if synth.sfpreset_name(font, bank, preset):
            synth.program_select(0, font, bank, preset)
            for pitch in KIT_KEYS:
                yield Source(f"{path.stem} {preset}", PERCUSSION, pitch, 100, play(pitch, 100, 1.5))
    for program, family in () if is_kit else FAMILY_OF_PROGRAM.items():
        synth.program_select(0, font, 0, program)
        low, high = RANGES[FAMILIES[family].name]
        is_piano = program in PIANOS
        seconds = 4.0 if is_piano else 2.5
        for step, pitch in enumerate(range(low, high + 1, SEMITONES_PER_SAMPLE)):
            for velocity in (35, 60, 85, 115) if is_piano else [110 if step % 2 else 60]:
                yield Source(path.stem, program, pitch, velocity, play(pitch, velocity, seconds))


def _from_salamander(folder: Path) -> Iterator[Source]:
    import soundfile

    for path in sorted(folder.rglob("*v*.ogg")):
        name, octave, layer = re.findall(r"([A-G]#?)(\d)v(\d+)", path.stem.replace("s", "#"))[0]
        pitch = {"C": 12, "D#": 15, "F#": 18, "A": 21}[name] + 12 * int(octave)
        audio, rate = soundfile.read(path, frames=200_000, dtype="float32", always_2d=True)
        for side in range(2):
            samples = resample_poly(audio[:, side], SAMPLE_RATE, rate)
            yield Source(f"Salamander {side}", 0, pitch, 15 + 7 * int(layer), samples)


def _from_formulas(rng: np.random.Generator) -> Iterator[Source]:
    """Additive tones with random resonances: more timbres than any set of soundfonts has."""
    t = np.arange(int(2.5 * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    for font in range(FORMULA_FONTS):
        program = FORMULA_PROGRAMS[font % len(FORMULA_PROGRAMS)]
        struck = program < FIRST_SUSTAINED_PROGRAM
        resonances = rng.normal(0, 0.7, 14)
        tilt = rng.uniform(0.5, 1.6)
        if program == FLUTE:
            tilt += 1
        low, high = RANGES[FAMILIES[FAMILY_OF_PROGRAM[program]].name]
        for pitch in range(low, high + 1, SEMITONES_PER_SAMPLE):
            f0, audio = float(midi_to_hz(pitch)), np.zeros_like(t)
            stiffness = rng.uniform(0.5, 2) * 3e-4 * 2 ** (max(pitch - 60, -15) / 9)
            if not struck:
                stiffness = 0
            for k in range(1, 31):
                hz = k * f0 * float(np.sqrt(1 + stiffness * (k * k - 1)))
                if hz > HIGHEST_PARTIAL_HZ:
                    break
                colour = np.interp(np.log(hz), np.linspace(3.5, 9, 14), resonances)
                gain = np.exp(colour + rng.normal(0, 0.45)) / k**tilt
                if program == CLARINET and k in (2, 4):
                    gain *= 0.15
                if struck:
                    decay = np.exp(-t * rng.uniform(0.5, 1.5) * (0.8 + hz / 500))
                    beats = 1 + rng.uniform(0, 0.6) * np.cos(t * rng.uniform(1, 12))
                    envelope = decay * beats * np.minimum(t / 0.004, 1)
                else:
                    flutter = np.interp(t, np.linspace(0, 2.5, 30), rng.normal(1, 0.12, 30))
                    envelope = np.minimum(t / rng.uniform(0.02, 0.05 + 0.01 * k), 1) * flutter
                audio += gain * envelope * np.sin(2 * np.pi * hz * t + rng.uniform(0, 6.3))
            noise = np.convolve(rng.normal(size=len(t)), np.hanning(40 if struck else 6), "same")
            noise *= np.exp(-t * 40) * 0.1 if struck else rng.uniform(0, 0.03)
            yield Source(f"formula {font}", program, pitch, 80, audio + noise * audio[:4000].std())
