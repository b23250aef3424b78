"""Make the lead melody and the full transcription agree."""

import numpy as np

from songsearch._transcribe.core.instruments import VOICE
from songsearch._transcribe.core.notes import Bools, Notes, join_notes

EARLY_SECONDS = 0.08  # by which the pitched network may hear a note before the lead network does
SAME_KEY_SEMITONES = 0.75


def with_voice_part(notes: Notes, lead: Notes) -> Notes:
    """The sung notes of `lead` take the place of what the pitched network made of them."""
    sung = lead[lead["program"] == VOICE.program]
    others = notes[~is_in_melody(notes, sung)]
    sung["pitch"] = sung["pitch"].round()
    sung["instrument"] = others["instrument"].max() + 1 if len(others) else 0
    return join_notes([others, sung])


def lead_program(notes: Notes, lead: Notes) -> int:
    """The instrument that most often plays the notes of `lead`."""
    return int(np.bincount(notes["program"][is_in_melody(notes, lead)], minlength=1).argmax())


def is_in_melody(notes: Notes, melody: Notes) -> Bools:
    """Whether each of `notes` starts during a note of `melody`, on its key."""
    if not len(melody):
        return np.zeros(len(notes), bool)
    latest = np.searchsorted(melody["onset"], notes["onset"] + EARLY_SECONDS) - 1
    beside = melody[latest]
    is_during = (latest >= 0) & (notes["onset"] < beside["offset"])
    return is_during & (np.abs(notes["pitch"] - beside["pitch"]) < SAME_KEY_SEMITONES)
