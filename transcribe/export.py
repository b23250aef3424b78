"""Write a transcription in each output format. The libraries load only when they are needed."""

import csv
import json
from collections.abc import Callable
from pathlib import Path

from songsearch._transcribe.analysis import Transcription
from songsearch._transcribe.core.instruments import DRUM_OF_KEY, DRUMS, family_name
from songsearch._transcribe.core.keys import find_key
from songsearch._transcribe.core.timeline import Timeline

NOTE_SEQUENCE_NAMES = {"onset": "start_time", "offset": "end_time"}


def write_csv(heard: Transcription, path: Path) -> None:
    """The pitch stays as it was sung."""
    notes = heard.music.notes
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*(notes.dtype.names or ()), "name"])
        for onset, offset, pitch, velocity, instrument, program, is_drum in notes.tolist():
            name = DRUMS[DRUM_OF_KEY[pitch]].name if is_drum else family_name(program)
            times = f"{onset:.3f}", f"{offset:.3f}"
            writer.writerow(
                [*times, f"{round(pitch, 2):g}", velocity, instrument, program, int(is_drum), name]
            )


def write_json(heard: Transcription, path: Path) -> None:
    """Magenta's NoteSequence, as protobuf maps it to JSON."""
    notes, timeline = heard.written.notes, Timeline.of(heard.music).from_zero().steadied()
    names = [NOTE_SEQUENCE_NAMES.get(name, name) for name in notes.dtype.names or ()]
    key, times = find_key(notes), timeline.times.round(4)
    sequence = {
        "notes": [
            dict(zip(names, (round(onset, 4), round(offset, 4), round(pitch), *rest), strict=True))
            for onset, offset, pitch, *rest in notes.tolist()
        ],
        "total_time": round(float(notes["offset"].max(initial=0)), 4),
        "tempos": [
            {"time": times[i], "qpm": round(60 / s, 4)} for i, s in timeline.tempos().items()
        ],
        "time_signatures": [
            {"time": times[i], "numerator": count, "denominator": 4}
            for i, count in timeline.metres().items()
        ],
        "key_signatures": [{"key": key.tonic, "mode": "MINOR" if key.is_minor else "MAJOR"}],
    }
    path.write_text(json.dumps(sequence) + "\n", encoding="utf-8")


def write_midi(heard: Transcription, path: Path) -> None:
    from songsearch._transcribe.io.midi_writer import save_midi

    save_midi(heard.written, path)


def write_musicxml(heard: Transcription, path: Path) -> None:
    from songsearch._transcribe.engraving.musicxml import save_musicxml

    save_musicxml(heard.written, path)


def write_picture(heard: Transcription, path: Path) -> None:
    from songsearch._transcribe.engraving.piano_roll import save_piano_roll

    save_piano_roll(heard.music, path)


WRITERS: dict[str, Callable[[Transcription, Path], None]] = {
    "mid": write_midi,
    "musicxml": write_musicxml,
    "csv": write_csv,
    "json": write_json,
    "png": write_picture,
    "svg": write_picture,
}
