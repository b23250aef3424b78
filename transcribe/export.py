"""Write a transcription in each output format."""

import csv
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from transcribe.analysis import Transcription

NOTE_SEQUENCE_NAMES = {"onset": "start_time", "offset": "end_time"}


def write_csv(heard: Transcription, path: Path) -> None:
    """The pitch stays as it was sung."""
    notes = heard.music.notes
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(notes.dtype.names or ())
        for onset, offset, pitch, *rest in notes.tolist():
            writer.writerow(
                [f"{onset:.3f}", f"{offset:.3f}", f"{round(pitch, 2):g}", *map(int, rest)]
            )


def write_json(heard: Transcription, path: Path) -> None:
    """Magenta's NoteSequence, as protobuf maps it to JSON."""
    notes = heard.written.notes
    names = [NOTE_SEQUENCE_NAMES.get(name, name) for name in notes.dtype.names or ()]
    rows = [
        dict(zip(names, (round(onset, 4), round(offset, 4), round(pitch), *rest), strict=True))
        for onset, offset, pitch, *rest in notes.tolist()
    ]
    total = round(float(np.max(notes["offset"], initial=0)), 4)
    path.write_text(json.dumps({"notes": rows, "total_time": total}) + "\n", encoding="utf-8")


def write_midi(heard: Transcription, path: Path) -> None:
    from transcribe.midi_export import save_midi

    save_midi(heard.written, path)


WRITERS: dict[str, Callable[[Transcription, Path], None]] = {
    "mid": write_midi,
    "csv": write_csv,
    "json": write_json,
}
