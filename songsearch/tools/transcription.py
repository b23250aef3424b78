"""Transcribe a recording, with no database."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from songsearch._db import Store
from songsearch._transcribe.core.errors import InputError
from songsearch.catalogue.track import Track
from songsearch.display.saving import PICTURES, check_output, save_whole
from songsearch.errors import SongsearchError, as_user_error

if TYPE_CHECKING:
    from songsearch._transcribe.analysis import Transcription
    from songsearch._transcribe.core.beats import Beats
    from songsearch._transcribe.core.notes import Notes

Model = Literal["auto", "poly", "mono", "drums", "melody"]
MODELS = get_args(Model)
SCORE_MODEL = "score"  # of notes that were read, not heard
MAX_BAR_SECONDS = 10  # an excerpt waits no longer for a downbeat
EARLY_ONSET_SECONDS = 0.05  # by which a downbeat's note may precede it
RING_OUT_SECONDS = 0.3  # that are played after the last note
FORMATS = ("mid", "musicxml", "json", "csv", *PICTURES)


@dataclass(frozen=True)
class Transcribed:
    """The notes and beats of a recording or a stored track. Times are seconds."""

    _heard: "Transcription"

    @property
    def model(self) -> str:
        return self._heard.model

    @property
    def notes(self) -> "Notes":
        return self._heard.music.notes

    @property
    def beats(self) -> "Beats":
        return self._heard.music.beats

    @property
    def duration(self) -> float:
        return self._heard.duration

    def bare(self) -> "Transcribed":
        """The notes as they are written, without the bulk of what was heard."""
        return Transcribed(
            replace(self._heard, music=self._heard.written, polyphony=None, voice=None)
        )

    def bars(self, start: float, end: float) -> "Transcribed":
        """From the first downbeat at or after one second to the first at or after another."""
        import numpy as np

        music = self._heard.written
        downbeats = np.append(music.beats["time"][music.beats["position"] == 1], np.inf)

        def next_downbeat(second: float) -> float:
            downbeat = float(downbeats[np.searchsorted(downbeats, second)])
            return downbeat if downbeat < second + MAX_BAR_SECONDS else second

        first = next_downbeat(start) if start > 0 else 0
        last = next_downbeat(end)
        onsets = music.notes["onset"] + EARLY_ONSET_SECONDS
        notes = music.notes[(onsets >= first) & (onsets < last)]
        for edge in ("onset", "offset"):
            notes[edge] = notes[edge].clip(first, last) - first
        beats = music.beats[(music.beats["time"] >= first) & (music.beats["time"] <= last)]
        beats["time"] -= first
        return Transcribed(
            replace(self.bare()._heard, music=replace(music, notes=notes, beats=beats))
        )

    def played(self, start: float, seconds: float) -> bytes:
        """As WAV, on something like a piano and a drum kit."""
        from songsearch.display.synthesis import played_with_drums, wav_bytes

        end = min(start + seconds, self.duration + RING_OUT_SECONDS)
        return wav_bytes(played_with_drums(self.notes, start, end))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the format that the suffix names. The file appears whole or not at all."""
        from songsearch._transcribe.export import export

        write = partial(
            export,
            file_format=check_output(Path(path), FORMATS, overwrite),
            played=self._heard.music,
            written=self._heard.written,
            is_score=self.model == SCORE_MODEL,
        )
        save_whole(Path(path), write)


def stored_transcription(store: Store, track: Track) -> Transcribed:
    """The notes and beats that were stored when a track was added."""
    from songsearch._transcribe.analysis import Transcription
    from songsearch.features.packing import UNPACK_ERRORS, unpack_music

    document = store.track(track.id)
    with suppress(*UNPACK_ERRORS):
        if document:
            packed = dict(store.features([document["stamp"]]))[document["stamp"]]
            music = replace(unpack_music(packed), tags={"title": track.title or track.id})
            model = document["analysis"]["model"] or SCORE_MODEL
            return Transcribed(Transcription(model, music, track.duration))
    raise SongsearchError(f"{track.id}: its analysis is damaged: run `db reindex`")


def transcribe(audio: str | os.PathLike[str], *, model: str = "auto") -> Transcribed:
    """`auto` takes the one-voice path when the sound is one voice, and else the polyphonic."""
    from songsearch._transcribe.analysis import transcribe_audio
    from songsearch._transcribe.io.sources import score_format

    if model not in MODELS:
        raise SongsearchError(f"the model must be one of {', '.join(MODELS)}")
    with as_user_error(os.fspath(audio)):
        if score_format(Path(audio)):
            raise InputError("is a score already, not audio")
        heard = transcribe_audio(Path(audio), model)
    return Transcribed(replace(heard, music=replace(heard.music, tags={"title": Path(audio).stem})))
