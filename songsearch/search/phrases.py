"""Cut what was heard into the phrases that the melody matcher looks for."""

from typing import TYPE_CHECKING

import numpy as np

from songsearch._symbolic_search.melody.contour import CONTOUR_RATE
from songsearch._symbolic_search.melody.lines import FEWEST_NOTES, describe
from songsearch._symbolic_search.query import Melody
from songsearch._transcribe.core.notes import Floats, Notes

if TYPE_CHECKING:
    from songsearch._transcribe.pitch.monophonic import Voice

PHRASE_NOTES, MOST_PHRASES = 56, 4  # a longer melody is searched as several phrases
LEAD_CERTAINTY = 0.6  # that a note of a mix's melody starts anew
CUTS = (0.04, 0.15)  # onset thresholds: a hum is read in fine pieces, and in likelier notes
STRAY, OUT_OF_REACH = 10.5, 19  # semitones from the middle of a singer's range


def phrases(line: np.ndarray) -> list[np.ndarray]:
    """Stretches spread evenly over a long line."""
    if len(line) < 1.2 * PHRASE_NOTES:
        return [line]
    count = min(-(-len(line) // PHRASE_NOTES), MOST_PHRASES)
    starts = np.linspace(0, len(line) - PHRASE_NOTES, count).astype(int)
    return [line[start : start + PHRASE_NOTES] for start in starts]


def sung_melodies(voice: "Voice") -> tuple[Melody, ...]:
    from songsearch._transcribe.features.f0 import TRACK_RATE

    voice = voice.generous()
    readings = [_without_strays(voice.notes(cut)) for cut in CUTS]
    if len(readings[0]) < FEWEST_NOTES:
        return ()
    melodies, contour = [], voice.contour
    for phrase in phrases(readings[0]):
        start, end = phrase["onset"][0], phrase["offset"][-1]
        cuts = [cut[(cut["onset"] >= start - 0.1) & (cut["onset"] < end)] for cut in readings]
        cuts = [cut if len(cut) >= FEWEST_NOTES else phrase for cut in cuts]
        frames = (_frame_times(phrase) * TRACK_RATE).round().astype(int)
        sung = _in_range(contour[np.minimum(frames, len(contour) - 1)], np.median(phrase["pitch"]))
        lines = tuple(describe(cut, certainty=voice.certainty(cut)) for cut in cuts)
        melodies.append(Melody(lines, "sung", sung.astype(np.float32)))
    return tuple(melodies)


def lead_melodies(lead: Notes) -> tuple[Melody, ...]:
    """The melody of a mix, whose notes are less sure than one voice's."""
    lead = _without_strays(lead)
    melodies = []
    for phrase in phrases(lead) if len(lead) >= FEWEST_NOTES else ():
        times = _frame_times(phrase)
        under = phrase[np.searchsorted(phrase["onset"], times, side="right") - 1]
        contour = np.where(times < under["offset"], under["pitch"], np.nan).astype(np.float32)
        melodies.append(Melody((describe(phrase, certainty=LEAD_CERTAINTY),), "lead", contour))
    return tuple(melodies)


def _frame_times(phrase: Notes) -> Floats:
    start = phrase["onset"][0]
    end = min(phrase["offset"][-1], start + PHRASE_NOTES)  # long pauses tell nothing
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
    folded = pitch - 12 * np.sign(away) * (np.abs(away) > STRAY)
    return np.where(np.abs(away) < OUT_OF_REACH, folded, np.nan)
