"""A query from audio. Each analysis runs once, and only if a matcher needs it."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from songsearch._symbolic_search.fingerprint.hashes import STRETCH_FRAMES
from songsearch._symbolic_search.query import Lead, Melody, Sound
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.chunks import Chunk
from songsearch._transcribe.core.notes import Floats, Notes, make_notes
from songsearch._transcribe.features.landmarks import (
    BLOCK_PEAKS,
    sound_windows,
    strongest_peaks,
    whitened_spectrogram,
)
from songsearch._transcribe.features.spectrogram import spectrogram_blocks
from songsearch._transcribe.io.audio import BLOCK_SECONDS, identify_audio, read_audio
from songsearch.errors import as_user_error
from songsearch.search.phrases import lead_melodies, lead_windows, sung_melodies
from songsearch.search.request import Request

if TYPE_CHECKING:
    from songsearch._transcribe.pitch.monophonic import Voice
    from songsearch._transcribe.pitch.polyphonic import Pitched, Polyphony

SHORT_SECONDS = 30  # up to which a query is kept in memory, and may be a hum
MOST_SOUNDS = 8  # windows of a long query that are fingerprinted
SHORTEST_SOUND_SECONDS = 2  # unless there is no longer one
# Polyphony.accompaniment up to which a query is one voice: in any case, and if its pitch is clear.
ONE_VOICE_ACCOMPANIMENT = 0.3
DRONE_ACCOMPANIMENT = 0.9
# Voice.clarity from which its pitch is clear, and from which nothing else need be listened for.
CLEAR_VOICE = 0.45
PLAINLY_A_VOICE = 0.66
QUICK_NOTES_PER_SECOND = 3.6  # people hum fewer, and play dance tunes faster


class Texture(Enum):
    HUM = auto()  # a short stretch of one voice, of which only the melody counts
    SOLO = auto()  # one voice that is long, or over a drone
    MIX = auto()


class AudioQuery:
    is_audio = True

    def __init__(self, path: Path, name: str, request: Request, most_seconds: float) -> None:
        self._path, self._name, self._most_seconds = path, name, most_seconds
        self._mode = request.mode if request.needs_melody else "clip"
        too_many = SHORT_SECONDS // BLOCK_SECONDS + 2
        opening = list(islice(self._decode(), too_many))
        self._kept_blocks = opening if len(opening) < too_many else None
        if not self._kept_blocks:
            with as_user_error(name):
                identify_audio(path, most_seconds)  # refuses what is too long without decoding it

    @cached_property
    def texture(self) -> Texture:
        """The one place that decides what kind of sound a query is."""
        if self._mode in ("hum", "clip"):
            return Texture.HUM if self._mode == "hum" else Texture.MIX
        if self._is_plainly_one_voice:
            return Texture.HUM
        accompaniment = self._pitched.accompaniment
        if accompaniment <= ONE_VOICE_ACCOMPANIMENT:
            return Texture.HUM if self._may_be_a_hum else Texture.SOLO
        if accompaniment <= DRONE_ACCOMPANIMENT and self._voice.clarity > CLEAR_VOICE:
            return Texture.SOLO
        return Texture.MIX

    @cached_property
    def sounds(self) -> tuple[Sound, ...]:
        windows, _ = self._windows
        long = [w for w in windows if w.length > SHORTEST_SOUND_SECONDS * SAMPLE_RATE]
        return tuple(sound_of(w.data, w.start / SAMPLE_RATE) for w in long or windows)

    @property
    def duration(self) -> float:
        _, samples = self._windows
        return samples / SAMPLE_RATE

    @property
    def notes(self) -> Notes:
        return make_notes() if self.texture is Texture.HUM else self._polyphony.notes

    @property
    def chroma(self) -> Floats:
        return no_chroma() if self.texture is Texture.HUM else self._pitched.chroma

    @cached_property
    def melodies(self) -> tuple[Melody, ...]:
        if self.texture is Texture.MIX:
            return lead_melodies(self._polyphony.lead)
        return sung_melodies(self._voice)

    @cached_property
    def leads(self) -> tuple[Lead, ...]:
        """None of a plain hum: its key drifts, which only the melody matchers follow."""
        if self._is_plainly_one_voice and self._voice.notes_per_second < QUICK_NOTES_PER_SECOND:
            return ()
        return lead_windows(self._salience)

    @property
    def rough_melodies(self) -> tuple[Melody, ...]:
        if self._is_plainly_one_voice:
            return self.melodies
        return tuple(lead.melody for lead in self.leads)

    @property
    def _may_be_a_hum(self) -> bool:
        return self._mode == "auto" and self._kept_blocks is not None

    @property
    def _is_plainly_one_voice(self) -> bool:
        return self._may_be_a_hum and self._voice.clarity > PLAINLY_A_VOICE

    @cached_property
    def _windows(self) -> tuple[list[Chunk], int]:
        """Windows spread over the whole query, however long it turns out to be, and its length."""
        kept: list[Chunk] = []
        stride, samples = 1, 0
        for number, window in enumerate(sound_windows(self._blocks(), STRETCH_FRAMES)):
            samples = window.start + window.length
            if number % stride == 0 and window.data.any():
                kept.append(window)
            if len(kept) > MOST_SOUNDS:
                kept, stride = kept[::2], 2 * stride
        return kept, samples

    @cached_property
    def _voice(self) -> "Voice":
        from songsearch._transcribe.features.f0 import track_pitch
        from songsearch._transcribe.pitch.monophonic import segment_notes

        return segment_notes(track_pitch(self._blocks()))

    # Of a short query each network runs when it is needed. A long one is decoded once for both.

    @cached_property
    def _polyphony(self) -> "Polyphony":
        from songsearch._transcribe.pitch.polyphonic import Polyphony, transcribe_polyphony

        if self._kept_blocks:
            return Polyphony.of(self._pitched, self._salience)
        return transcribe_polyphony(self._decode())

    @cached_property
    def _pitched(self) -> "Pitched":
        from songsearch._transcribe.pitch.polyphonic import hear_pitched

        return hear_pitched(self._spectrograms) if self._kept_blocks else self._polyphony

    @cached_property
    def _salience(self) -> Floats:
        from songsearch._transcribe.pitch.lead import hear_lead

        return hear_lead(self._spectrograms) if self._kept_blocks else self._polyphony.salience

    @cached_property
    def _spectrograms(self) -> list[Floats]:
        return list(spectrogram_blocks(self._blocks()))

    def _blocks(self) -> Iterable[Floats]:
        return self._kept_blocks or self._decode()

    def _decode(self) -> Iterator[Floats]:
        with as_user_error(self._name):
            yield from read_audio(self._path, self._most_seconds)


def sound_of(samples: Floats, start: float) -> Sound:
    """What the fingerprint matchers take of a window from `sound_windows`."""
    spectrogram = whitened_spectrogram(samples)
    return Sound(spectrogram, start, strongest_peaks(spectrogram, BLOCK_PEAKS))
