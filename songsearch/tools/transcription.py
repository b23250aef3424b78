"""Transcribe a recording, with no database."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from songsearch._db import Store
from songsearch._transcribe.core.errors import InputError
from songsearch.catalogue.track import Section, Track
from songsearch.display.saving import PICTURES, check_output, save_whole
from songsearch.errors import SongsearchError, as_user_error
from songsearch.tools.overrides import Overrides

if TYPE_CHECKING:
    from songsearch._transcribe.analysis import Transcription
    from songsearch._transcribe.core.beats import Beats
    from songsearch._transcribe.core.chords import ChordSpan
    from songsearch._transcribe.core.notes import Notes
    from songsearch._transcribe.engraving.layout import Source
    from songsearch._transcribe.structure.sections import Found

Model = Literal["auto", "poly", "mono", "drums", "melody"]
MODELS = get_args(Model)
SCORE_MODEL = "score"  # of notes that were read, not heard
RING_OUT_SECONDS = 0.3  # that are played after the last note
MIN_MARK_GAP_SECONDS = 15  # between two rehearsal marks that say the same
SHEET_FORMATS = ("musicxml", "pdf", "abc")
NOTE_FORMATS = ("mid", *SHEET_FORMATS, "json", "csv", *PICTURES)
FORMATS = (*NOTE_FORMATS, "f0")


@dataclass(frozen=True)
class Transcribed:
    """The notes and beats of a recording or a stored track. Times are seconds."""

    _heard: "Transcription"
    _chords: "list[ChordSpan] | None" = None  # None until sheet music needs them
    _sections: dict[float, str] | None = None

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
        heard = replace(
            self._heard, music=self._heard.written, polyphony=None, voice=None, tones=None
        )
        return Transcribed(heard, self._sheet_chords(), self._sheet_sections())

    def engraved(self, start: float, end: float, width: int) -> str:
        """As SVG, the bars that start between two seconds. `width` is in tenths of a millimetre."""
        from songsearch._transcribe.engraving.layout import lay_out
        from songsearch._transcribe.engraving.pages import one_page

        return one_page(lay_out(replace(self._source(), excerpt=(start, end))), width)

    def played(self, start: float, seconds: float) -> bytes:
        """As WAV, on something like a piano and a drum kit."""
        from songsearch.display.synthesis import played_with_drums, wav_bytes

        end = min(start + seconds, self.duration + RING_OUT_SECONDS)
        return wav_bytes(played_with_drums(self.notes, start, end))

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the format that the suffix names. The file appears whole or not at all."""
        from songsearch._transcribe.export import save_notes, save_sheet
        from songsearch._transcribe.io.note_tables import save_f0

        file_format = check_output(Path(path), FORMATS, overwrite)
        if file_format in SHEET_FORMATS:
            write = partial(save_sheet, self._source(), file_format=file_format)
        elif file_format == "f0":
            if (f0 := self._heard.f0()) is None:
                raise SongsearchError(
                    f"{path}: an f0 needs the audio, and another model than drums"
                )
            write = partial(save_f0, f0)
        else:
            write = partial(
                save_notes,
                file_format=file_format,
                played=self._heard.music,
                written=self._heard.written,
                is_score=self.model == SCORE_MODEL,
            )
        save_whole(Path(path), write)

    def _source(self) -> "Source":
        from songsearch._transcribe.engraving.layout import Source

        return Source(
            self._heard.written,
            is_score=self.model == SCORE_MODEL,
            is_melody=self.model in ("melody", "mono"),
            chords=self._sheet_chords(),
            sections=self._sheet_sections(),
        )

    def _sheet_chords(self) -> "list[ChordSpan]":
        """Over a melody and over a band. A soloist's notes already say it all."""
        if self._chords is not None:
            return self._chords
        is_band = self.model == "poly" and len(set(self.notes["instrument"].tolist())) > 1
        return self._heard.chords if is_band or self.model == "melody" else []

    def _sheet_sections(self) -> dict[float, str]:
        from songsearch._transcribe.structure.bars import bar_edges
        from songsearch._transcribe.structure.sections import find_sections

        if self._sections is not None or not (bars := self._heard.bars):
            return self._sections or {}
        return _rehearsal_marks(find_sections(bars, bar_edges(self.beats, self.duration)))

    def _transposed(self, semitones: int) -> "Transcribed":
        from songsearch._transcribe.transposition import transposed, transposed_chords

        heard = replace(self._heard, music=transposed(self._heard.music, semitones))
        chords = transposed_chords(self._sheet_chords(), semitones)
        return Transcribed(heard, chords, self._sheet_sections())


def _rehearsal_marks(sections: "Sequence[Found | Section]") -> dict[float, str]:
    """Like "Chorus" or "B", by second. A piece in one section has none."""
    marks: dict[float, str] = {}
    name, marked_at = "", 0.0
    for section in sections:
        mark = section.name.partition(" no. ")[0].split()[-1].capitalize()  # without its ordinal
        is_soon = section.start - marked_at < MIN_MARK_GAP_SECONDS
        if section.name != name and not (is_soon and marks.get(marked_at) == mark):
            marks[marked_at := section.start] = mark
        name = section.name
    return marks if len(marks) > 1 else {}


def stored_transcription(store: Store, track: Track) -> Transcribed:
    """The notes and beats that were stored when a track was added."""
    from songsearch._transcribe.analysis import Transcription
    from songsearch.features.packing import UNPACK_ERRORS, unpack_music

    document = store.track(track.id)
    with suppress(*UNPACK_ERRORS):
        if document:
            packed = dict(store.features([document["stamp"]]))[document["stamp"]]
            composer = str(track.metadata.get("composer", ""))
            tags = {"title": track.title or track.id, "composer": composer}
            music = replace(unpack_music(packed), tags=tags)
            model = document["analysis"]["model"] or SCORE_MODEL
            marks = _rehearsal_marks([] if model == SCORE_MODEL else track.sections or [])
            return Transcribed(Transcription(model, music, track.duration), _sections=marks)
    raise SongsearchError(f"{track.id}: its analysis is damaged: run `db reindex`")


def transcribe(
    audio: str | os.PathLike[str],
    *,
    model: str = "auto",
    metre: str | None = None,
    key: str | None = None,
    tempo: float | None = None,
    transpose: int = 0,
    start: float | str | None = None,
    end: float | str | None = None,
) -> Transcribed:
    """`auto` takes the one-voice path when the sound is one voice, and else the polyphonic.

    `metre`, like "6/8", `key`, like "E dorian", and `tempo`, in beats a minute, overrule what is
    heard. `transpose` then moves it by semitones. Only the sound from `start` to `end` is heard,
    in seconds or like "1:30", and times count from `start`.
    """
    overrides = Overrides.read(metre, key, tempo, transpose, start, end)
    return transcribe_with(audio, model, overrides)


def _heading(path: Path) -> dict[str, str]:
    from songsearch._transcribe.io.audio_tags import file_tags

    tags = file_tags(path) if path.is_file() else {}  # a pipe can be read only once
    return {"title": tags.get("title") or path.stem, "composer": tags.get("composer", "")}


def transcribe_with(audio: str | os.PathLike[str], model: str, overrides: Overrides) -> Transcribed:
    from songsearch._transcribe.analysis import transcribe_audio
    from songsearch._transcribe.io.sources import score_format

    if model not in MODELS:
        raise SongsearchError(f"the model must be one of {', '.join(MODELS)}")
    with as_user_error(os.fspath(audio)):
        if score_format(Path(audio)):
            raise InputError("is a score already, not audio")
        heard = transcribe_audio(overrides.sound_of(Path(audio)), model)
        music = replace(overrides.applied_to(heard.music), tags=_heading(Path(audio)))
        transcribed = Transcribed(replace(heard, music=music))
        return transcribed._transposed(overrides.semitones) if overrides.semitones else transcribed
