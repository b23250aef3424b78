"""What an audio query is to each matcher. Each analysis runs once, and only if it is needed."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from songsearch._symbolic_search.fingerprint.hashes import STRETCH
from songsearch._symbolic_search.matching import Matcher, Melody, Sound
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chunks import Chunk
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.landmarks import sound_windows, whitened_spectrogram
from songsearch._transcribe.io.audio import BLOCK_SECONDS, identify_audio, read_audio
from songsearch.search.phrases import lead_melodies, sung_melodies

if TYPE_CHECKING:
    from songsearch._transcribe.pitch.monophonic import Voice
    from songsearch._transcribe.pitch.polyphonic import Polyphony

SHORT = 30  # seconds up to which a query is kept in memory, and tried as one voice first
MOST_SOUNDS = 8  # windows of a long query that are fingerprinted
# Polyphony.accompaniment up to which a query is a hum: in any case, and if its pitch is clear.
MOSTLY_ONE_VOICE, VOICE_OVER_A_DRONE = 0.3, 0.9
CLEAR_VOICE, PLAINLY_A_VOICE = 0.45, 0.66  # Voice.clarity


class Listening:
    def __init__(self, path: Path, mode: str, most_seconds: float) -> None:
        self._path, self._mode, self._most_seconds = path, mode, most_seconds
        opening = list(islice(read_audio(path, most_seconds), SHORT // BLOCK_SECONDS + 2))
        self._whole = opening if len(opening) < SHORT // BLOCK_SECONDS + 2 else None
        if not self._whole:
            identify_audio(path, most_seconds)  # refuses what is too long without decoding it

    def fields(self, matcher: Matcher) -> dict[str, Any]:
        """The fields of a Query that the matcher reads."""
        if matcher.takes == "sounds":
            return self._sounds
        if self._mode == "hum" or (self._mode == "auto" and self._is_plainly_a_voice):
            return self._sung
        heard = self._polyphony
        fields = {"notes": heard.notes, "chroma": heard.chroma}
        if self._mode == "clip":
            return fields
        if heard.accompaniment <= MOSTLY_ONE_VOICE or (
            heard.accompaniment <= VOICE_OVER_A_DRONE and self._voice.clarity > CLEAR_VOICE
        ):
            is_hum = (
                self._mode == "auto" and self._whole and heard.accompaniment <= MOSTLY_ONE_VOICE
            )
            return self._sung | ({"notes": heard.notes} if is_hum else fields)
        return fields | {"melodies": self._lead}

    def _blocks(self) -> Iterable[Floats]:
        return self._whole or read_audio(self._path, self._most_seconds)

    @cached_property
    def _sounds(self) -> dict[str, Any]:
        """Windows spread over the whole query, however long it turns out to be."""
        kept: list[Chunk] = []
        stride, end = 1, 0
        for number, window in enumerate(sound_windows(self._blocks(), STRETCH)):
            end = window.start + window.length
            if number % stride == 0 and window.data.any():
                kept.append(window)
            if len(kept) > MOST_SOUNDS:
                kept, stride = kept[::2], 2 * stride
        whole = [window for window in kept if window.length > 2 * SAMPLE_RATE] or kept
        sounds = tuple(
            Sound(whitened_spectrogram(window.data), window.start / SAMPLE_RATE) for window in whole
        )
        return {"sounds": sounds, "duration": end / SAMPLE_RATE}

    @cached_property
    def _is_plainly_a_voice(self) -> bool:
        return self._whole is not None and self._voice.clarity > PLAINLY_A_VOICE

    @cached_property
    def _sung(self) -> dict[str, Any]:
        return {"melodies": sung_melodies(self._voice), "is_one_voice": True}

    @cached_property
    def _lead(self) -> tuple[Melody, ...]:
        return lead_melodies(self._polyphony.lead)

    @cached_property
    def _voice(self) -> "Voice":
        from songsearch._transcribe.features.f0 import track_pitch
        from songsearch._transcribe.pitch.monophonic import segment_notes

        return segment_notes(track_pitch(self._blocks()))

    @cached_property
    def _polyphony(self) -> "Polyphony":
        from songsearch._transcribe.pitch.polyphonic import transcribe_polyphony

        return transcribe_polyphony(self._blocks())
