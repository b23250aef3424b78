"""A recording's whole analysis: which transcriber fits it, and what that one hears."""

from dataclasses import dataclass, replace
from pathlib import Path

from transcribe.audio import read_audio
from transcribe.beats import Music
from transcribe.instruments import VOICE
from transcribe.pitch_track import TRACK_RATE, track_pitch
from transcribe.polyphonic import Polyphony, transcribe_polyphony
from transcribe.tuning import resolve_tuning
from transcribe.voice import Voice, segment

ONE_VOICE = 0.2  # the most Polyphony.accompaniment that one voice in a room shows


@dataclass(frozen=True)
class Transcription:
    model: str  # the one that made `music`: never "auto"
    music: Music
    duration: float
    polyphony: Polyphony | None = None
    voice: Voice | None = None

    @property
    def written(self) -> Music:
        """With whole pitches: for one voice, the ones that the singer meant."""
        return (
            replace(self.music, notes=resolve_tuning(self.music.notes))
            if self.voice
            else self.music
        )


def transcribe_audio(path: Path, model: str = "auto") -> Transcription:
    polyphony = None
    if model != "mono":
        polyphony = transcribe_polyphony(read_audio(path))
        if model == "poly" or polyphony.accompaniment > ONE_VOICE:
            return Transcription("poly", Music(polyphony.notes), polyphony.duration, polyphony)
    voice = segment(track_pitch(read_audio(path)))
    notes = voice.notes()
    notes["program"] = VOICE.program if polyphony is None else polyphony.main_program
    return Transcription("mono", Music(notes), len(voice.track) / TRACK_RATE, polyphony, voice)
