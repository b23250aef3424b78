"""Write MIDI whose bars are the music's and whose seconds are the recording's."""

import io
from pathlib import Path

import mido
import numpy as np
import pretty_midi

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import family_name
from songsearch._transcribe.core.keys import find_key
from songsearch._transcribe.core.timeline import Timeline

TICKS = 960  # a beat


def save_midi(music: Music, path: Path) -> None:
    timeline, key = Timeline.of(music).from_zero().steadied(), find_key(music.notes)
    # pretty_midi writes one tempo only, so it is given beats for seconds, and mido adds the rest.
    midi = pretty_midi.PrettyMIDI(resolution=TICKS, initial_tempo=60)
    midi.key_signature_changes = [pretty_midi.KeySignature(key.tonic + 12 * key.is_minor, 0)]
    midi.time_signature_changes = [
        pretty_midi.TimeSignature(count, 4, beat) for beat, count in timeline.metres().items()
    ]
    notes, parts = music.notes.copy(), {}
    notes["onset"] = timeline.place(notes["onset"])
    notes["offset"] = np.maximum(timeline.place(notes["offset"]), notes["onset"] + 2 / TICKS)
    for onset, offset, pitch, velocity, instrument, program, is_drum in notes.tolist():
        if instrument not in parts:
            parts[instrument] = pretty_midi.Instrument(
                program, is_drum, family_name(program, is_drum)
            )
        parts[instrument].notes.append(pretty_midi.Note(velocity, round(pitch), onset, offset))
    midi.instruments = [parts[number] for number in sorted(parts)]
    buffer = io.BytesIO()
    midi.write(buffer)

    file = mido.MidiFile(file=io.BytesIO(buffer.getvalue()))
    tempos = timeline.tempos()
    changes = mido.MidiTrack(
        mido.MetaMessage("set_tempo", tempo=round(1e6 * period), time=int(wait) * TICKS)
        for wait, period in zip(np.diff(list(tempos), prepend=0), tempos.values(), strict=True)
    )
    signatures = mido.MidiTrack(event for event in file.tracks[0] if event.type != "set_tempo")
    file.tracks[0] = mido.merge_tracks([signatures, changes])
    file.save(path)
