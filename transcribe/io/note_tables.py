"""Write notes as data: CSV, Magenta's NoteSequence as JSON, and an f0 track."""

import csv
import json
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import drum_name, family_name
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.timeline import Timeline

NOTE_SEQUENCE_NAMES = {"onset": "start_time", "offset": "end_time"}


def save_f0(f0: Floats, path: Path) -> None:
    """Rows of second and hertz, with a tab between them and no header, as MIREX has it."""
    np.savetxt(path, f0, fmt="%.3f", delimiter="\t")


def save_csv(notes: Notes, path: Path) -> None:
    """A row for each note, with its family's or its drum's name. Pitches may be fractional."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*(notes.dtype.names or ()), "name"])
        for onset, offset, pitch, velocity, instrument, program, is_drum in notes.tolist():
            name = drum_name(round(pitch)) if is_drum else family_name(program)
            times = f"{onset:.3f}", f"{offset:.3f}"
            writer.writerow(
                [*times, f"{round(pitch, 2):g}", velocity, instrument, program, int(is_drum), name]
            )


def save_note_sequence(music: Music, path: Path) -> None:
    """Magenta's NoteSequence, as protobuf maps it to JSON."""
    notes = music.notes
    timeline = Timeline.of(music).from_zero().steadied()
    names = [NOTE_SEQUENCE_NAMES.get(name, name) for name in notes.dtype.names or ()]
    keys = music.written.keys_or_found(notes, timeline.bar_starts)
    times = timeline.times.round(4)
    sequence = {
        "notes": [
            dict(zip(names, (round(onset, 4), round(offset, 4), round(pitch), *rest), strict=True))
            for onset, offset, pitch, *rest in notes.tolist()
        ],
        "total_time": round(float(notes["offset"].max(initial=0)), 4),
        "tempos": [
            {"time": times[i], "qpm": round(60 / period, 4)}
            for i, period in timeline.tempos().items()
        ],
        "time_signatures": [
            {"time": times[i], "numerator": metre.numerator, "denominator": metre.denominator}
            for i, metre in timeline.metres().items()
        ],
        "key_signatures": [
            {
                "time": times[timeline.bar_lines[bar]],
                "key": key.tonic,
                "mode": key.mode.upper() or "MAJOR",
            }
            for bar, key in keys.items()
        ],
    }
    path.write_text(json.dumps(sequence) + "\n", encoding="utf-8")
