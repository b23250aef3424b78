"""Move a transcription up or down."""

from dataclasses import replace

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.chords import ChordSpan
from songsearch._transcribe.core.errors import InputError

MAX_PITCH = 127


def transposed(music: Music, semitones: int) -> Music:
    """Drums stay as they are. Raises InputError if a note would leave MIDI's range."""
    notes = music.notes.copy()
    notes["pitch"][~notes["is_drum"]] += semitones
    if ((notes["pitch"] < 0) | (notes["pitch"] > MAX_PITCH)).any():
        raise InputError(f"transposed by {semitones}, it has notes beyond the range of MIDI")
    keys = {time: key.transposed(semitones) for time, key in music.written.keys.items()}
    return replace(music, notes=notes, written=replace(music.written, keys=keys))


def transposed_chords(chords: list[ChordSpan], semitones: int) -> list[ChordSpan]:
    return [
        ChordSpan(start, end, chord and chord._replace(root=(chord.root + semitones) % 12))
        for start, end, chord in chords
    ]
