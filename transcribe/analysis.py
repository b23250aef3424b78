"""A recording's whole analysis: which transcriber fits it, and what that one hears."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.chords import ChordSpan
from songsearch._transcribe.core.instruments import VOICE
from songsearch._transcribe.core.notes import Floats, Notes, join_notes, make_notes
from songsearch._transcribe.features.f0 import TRACK_RATE, track_pitch
from songsearch._transcribe.features.spectrogram import spectrogram_blocks
from songsearch._transcribe.harmony.recognition import heard_chords, written_chords
from songsearch._transcribe.io.audio import AudioSource, read_audio
from songsearch._transcribe.pitch.lead_notes import lead_f0, singers_melody
from songsearch._transcribe.pitch.monophonic import Voice, segment_notes
from songsearch._transcribe.pitch.polyphonic import Polyphony, transcribe_polyphony
from songsearch._transcribe.pitch.tuning import resolve_tuning
from songsearch._transcribe.rhythm.beats_from_notes import one_voice_beats
from songsearch._transcribe.rhythm.drums_and_beats import RhythmListener
from songsearch._transcribe.structure.bars import HeardBars

ONE_VOICE = 0.12  # the most Polyphony.accompaniment that one voice in a room shows
MIN_HITS_PER_SECOND = 0.7  # of drums, over the whole recording, that rule one voice out


@dataclass(frozen=True)
class Transcription:
    model: str  # the one that made `music`: never "auto"
    music: Music
    duration: float
    polyphony: Polyphony | None = None
    voice: Voice | None = None
    tones: NDArray[np.uint8] | None = None  # a `Pulse`'s, if the rhythm network ran
    drums: Notes = field(default_factory=make_notes)  # whether or not `music` has them

    @cached_property
    def written(self) -> Music:
        """With whole pitches: for one voice, the ones that the singer meant."""
        notes, key = self.music.notes, self.music.written.keys.get(0.0)
        return replace(self.music, notes=resolve_tuning(notes, key) if self.voice else notes)

    @property
    def bars(self) -> HeardBars | None:
        """What sections are cut from, if the pitched network ran."""
        if not (heard := self.polyphony):
            return None
        return HeardBars(heard.activity, self.drums, heard.singing)

    def f0(self) -> Floats | None:
        """Rows (second, hertz) of the melody; None for drums and for stored notes.

        The hertz are negative where there is no melody: the best guess if there were one.
        """
        if self.voice:
            hertz, rate = self.voice.hertz, TRACK_RATE
        elif self.polyphony:
            hertz, rate = lead_f0(singers_melody(self.polyphony.salience)), FRAME_RATE
        else:
            return None
        return np.column_stack([np.arange(len(hertz)) / rate, hertz])

    @cached_property
    def chords(self) -> list[ChordSpan]:
        """End to end from second 0: of all that sounds, even if `music` is the melody alone."""
        if self.voice:
            return [ChordSpan(0.0, self.duration, None)]
        if self.polyphony and self.tones is not None:
            return heard_chords(self.polyphony, self.tones, self.music.beats)
        return written_chords(self.music)


def transcribe_audio(
    path: AudioSource,
    model: str = "auto",
    tap: Callable[[Iterator[Floats]], Iterator[Floats]] = iter,
    *,
    known_rhythm: Music | None = None,
) -> Transcription:
    """Notes and beats, in seconds and MIDI pitch. `model` is auto, poly, melody, drums or mono.

    `tap` sees the samples that the pitched network hears. `known_rhythm` has the drums and beats
    from an earlier run, and spares the rhythm network where the pitched one runs.
    """
    if model == "mono":
        return _one_voice(path, None, _listened(path))
    if model == "drums":
        listener = _listened(path)
        music = Music(listener.drums(surely_there=True), listener.beats())
        return Transcription(model, music, listener.duration)

    listener = RhythmListener()
    heard = transcribe_polyphony(tap(read_audio(path)), None if known_rhythm else listener)
    notes = heard.lead if model == "melody" else heard.notes
    drums = known_rhythm.notes if known_rhythm else listener.drums()
    if model == "auto":
        has_drums = len(drums) >= MIN_HITS_PER_SECOND * heard.duration
        if heard.accompaniment <= ONE_VOICE and not has_drums:
            return _one_voice(path, heard, _listened(path) if known_rhythm else listener)
        model, notes = "poly", join_notes([notes, drums])
    beats = known_rhythm.beats if known_rhythm else listener.beats()
    tones = None if known_rhythm else listener.tones
    return Transcription(
        model, Music(notes, beats), heard.duration, heard, tones=tones, drums=drums
    )


def _listened(path: AudioSource) -> RhythmListener:
    listener = RhythmListener()
    deque(listener.tap(spectrogram_blocks(read_audio(path))), maxlen=0)
    return listener


def _one_voice(
    path: AudioSource, heard: Polyphony | None, listener: RhythmListener
) -> Transcription:
    voice = segment_notes(track_pitch(read_audio(path)))
    notes = voice.notes()
    notes["program"] = VOICE.program if heard is None else heard.main_program
    music = Music(notes, one_voice_beats(notes, listener.pulse()))
    return Transcription("mono", music, len(voice.track) / TRACK_RATE, heard, voice)
