"""A second bank of single notes, all from real players: orchestral, plucked and accordion."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pretty_midi
import soxr

from songsearch._transcribe.core.axes import SAMPLE_RATE
from training.data.bank import TUNING_WINDOW, Source, write_bank
from training.data.workspace import load

FOLDER = "recorded"
ACCORDION = 21
PROGRAM_OF_INSTRUMENT = {
    "banjo": 105,
    "bassoon": 70,
    "cello": 42,
    "clarinet": 71,
    "english-horn": 69,
    "flute": 73,
    "french-horn": 60,
    "guitar": 24,
    "mandolin": 25,
    "oboe": 68,
    "saxophone": 65,
    "trombone": 57,
}
LONG_NOTES = ("15", "very-long")  # as the files name their lengths; "15" is 1.5 seconds
VELOCITY_OF_DYNAMIC = {"piano": 50, "mezzo-piano": 65, "mezzo-forte": 80, "forte": 100}
MAX_SAMPLES = 3 * SAMPLE_RATE


def build_recorded_bank(folder: Path, sources: Path) -> None:
    (folder / FOLDER).mkdir(exist_ok=True)
    orchestra = _philharmonia(sources / "philharmonia-samples/audio")
    write_bank(folder / FOLDER, [orchestra, _accordion(sources / "button-accordion-HN")])


def _philharmonia(folder: Path) -> Iterator[Source]:
    for path in sorted(folder.rglob("*normal.mp3")):
        instrument, note, length, dynamic, _ = path.stem.split("_")
        wanted = length in LONG_NOTES and dynamic in VELOCITY_OF_DYNAMIC
        if wanted and instrument in PROGRAM_OF_INSTRUMENT and path.stat().st_size:
            audio = load(path)[:MAX_SAMPLES]
            yield Source(
                "Philharmonia",
                PROGRAM_OF_INSTRUMENT[instrument],
                pretty_midi.note_name_to_number(note.replace("s", "#")),
                VELOCITY_OF_DYNAMIC[dynamic],
                np.pad(audio, (0, max(TUNING_WINDOW - len(audio), 0))),
            )


def _accordion(folder: Path) -> Iterator[Source]:
    preset = (folder / "PRESET Button Accordion HN tuned.sfz").read_text()
    regions = re.findall(r"sample=([^/\\\n]+flac) pitch_keycenter=(\d+).* tune=(-?\d+)", preset)
    for name, key, cents in sorted(set(regions)):
        audio = load(folder / name)[:MAX_SAMPLES]
        tuned = soxr.resample(audio, 2 ** (int(cents) / 1200), 1)
        yield Source("Hohner", ACCORDION, int(key), VELOCITY_OF_DYNAMIC["mezzo-forte"], tuned)
