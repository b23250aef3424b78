"""Cut what was heard into the phrases that the matchers look for."""

import math
from typing import TYPE_CHECKING

import numpy as np

from songsearch._symbolic_search.melody.contour import CONTOUR_RATE
from songsearch._symbolic_search.melody.lines import FEWEST_NOTES, describe
from songsearch._symbolic_search.query import Lead, Melody
from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.salience import SEARCH_STEP

if TYPE_CHECKING:
    from songsearch._transcribe.pitch.monophonic import Voice

PHRASE_NOTES = 56
MAX_UNCUT_NOTES = 1.2 * PHRASE_NOTES  # a longer melody is searched as several phrases
MAX_PHRASES = 4
MAX_CONTOUR_SECONDS = 56  # a phrase that lasts longer is mostly pauses
LEAD_CERTAINTY = 0.6  # that a note of a mix's melody starts anew
ONSET_THRESHOLDS = (0.04, 0.15)  # a hum is read in fine pieces, and in likelier notes
ONSET_SLACK_SECONDS = 0.1  # by which another reading may start a phrase earlier
# From the middle of a singer's range.
OCTAVE_ERROR_SEMITONES = 10.5
OUT_OF_REACH_SEMITONES = 19
LEAD_FRAMES = 16 * FRAME_RATE  # at most, in a window of a salience
MAX_LEADS = 8
FEWEST_LEAD_NOTES = 8
# Dance tunes have quick notes and hardly a rest.
ROUGH_DECODING = {"new_note_nats": 1.5, "rest": 0.02, "scoop_frames": 0}


def phrases(line: np.ndarray) -> list[np.ndarray]:
    """Stretches of PHRASE_NOTES rows, spread evenly over a long line or array of notes."""
    if len(line) < MAX_UNCUT_NOTES:
        return [line]
    count = min(math.ceil(len(line) / PHRASE_NOTES), MAX_PHRASES)
    starts = np.linspace(0, len(line) - PHRASE_NOTES, count).astype(int)
    return [line[start : start + PHRASE_NOTES] for start in starts]


def sung_melodies(voice: "Voice") -> tuple[Melody, ...]:
    """Each phrase of one voice, with a reading for each onset threshold and its f0 contour."""
    from songsearch._transcribe.features.f0 import TRACK_RATE

    voice = voice.generous()
    readings = [_without_strays(voice.notes(threshold)) for threshold in ONSET_THRESHOLDS]
    finest, contour = readings[0], voice.contour
    if len(finest) < FEWEST_NOTES:
        return ()
    melodies = []
    for phrase in phrases(finest):
        parts = [_same_phrase_in(reading, phrase) for reading in readings]
        lines = tuple(describe(part, certainty=voice.certainty(part)) for part in parts)
        frames = (_frame_times(phrase) * TRACK_RATE).round().astype(int)
        sung = _in_range(contour[np.minimum(frames, len(contour) - 1)], np.median(phrase["pitch"]))
        melodies.append(Melody(lines, "sung", sung.astype(np.float32)))
    return tuple(melodies)


def lead_melodies(lead: Notes) -> tuple[Melody, ...]:
    """The melody of a mix, whose notes are less sure than one voice's."""
    lead = _without_strays(lead)
    if len(lead) < FEWEST_NOTES:
        return ()
    melodies = []
    for phrase in phrases(lead):
        times = _frame_times(phrase)
        sounding = phrase[np.searchsorted(phrase["onset"], times, side="right") - 1]
        contour = np.where(times < sounding["offset"], sounding["pitch"], np.nan).astype(np.float32)
        melodies.append(Melody((describe(phrase, certainty=LEAD_CERTAINTY),), "lead", contour))
    return tuple(melodies)


def lead_windows(salience: Floats, start: float = 0) -> tuple[Lead, ...]:
    """Windows spread evenly over a salience at FRAME_RATE, which begins at the second `start`."""
    from songsearch._transcribe.pitch.lead_notes import NoteDecoding, lead_notes

    count = math.ceil(len(salience) / LEAD_FRAMES)
    length, leads = min(len(salience), LEAD_FRAMES), []
    for first in np.linspace(0, len(salience) - length, min(count, MAX_LEADS)).astype(int).tolist():
        window = salience[first : first + length]
        notes = lead_notes(window, NoteDecoding(**ROUGH_DECODING))
        if len(notes) >= FEWEST_LEAD_NOTES:
            melody = Melody((describe(notes, certainty=LEAD_CERTAINTY),), "lead")
            leads.append(Lead(window[::SEARCH_STEP], start + first / FRAME_RATE, melody))
    return tuple(leads)


def _same_phrase_in(reading: Notes, phrase: Notes) -> Notes:
    """The phrase itself, if the reading has too few notes there."""
    start, end = phrase["onset"][0] - ONSET_SLACK_SECONDS, phrase["offset"][-1]
    part = reading[(reading["onset"] >= start) & (reading["onset"] < end)]
    return part if len(part) >= FEWEST_NOTES else phrase


def _frame_times(phrase: Notes) -> Floats:
    start = phrase["onset"][0]
    end = min(phrase["offset"][-1], start + MAX_CONTOUR_SECONDS)
    return np.arange(start + 0.5 / CONTOUR_RATE, end, 1 / CONTOUR_RATE)


def _without_strays(notes: Notes) -> Notes:
    if not len(notes):
        return notes
    notes = notes.copy()
    notes["pitch"] = _in_range(notes["pitch"], np.median(notes["pitch"]))
    return notes[np.isfinite(notes["pitch"])]


def _in_range(pitch: Floats, middle: float) -> Floats:
    """Bring back what was heard in the wrong octave; a beep or a thump becomes NaN."""
    away = pitch - middle
    folded = np.where(np.abs(away) > OCTAVE_ERROR_SEMITONES, pitch - 12 * np.sign(away), pitch)
    return np.where(np.abs(away) < OUT_OF_REACH_SEMITONES, folded, np.nan)
