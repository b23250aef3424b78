"""Write MIDI."""

from pathlib import Path

import pretty_midi

from transcribe.beats import Music


def save_midi(music: Music, path: Path) -> None:
    midi = pretty_midi.PrettyMIDI(resolution=480)
    parts: dict[int, pretty_midi.Instrument] = {}
    for onset, offset, pitch, velocity, instrument, program, is_drum in music.notes.tolist():
        part = parts.setdefault(instrument, pretty_midi.Instrument(program, is_drum))
        part.notes.append(pretty_midi.Note(velocity, round(pitch), onset, offset))
    midi.instruments = list(parts.values())
    midi.write(str(path))
