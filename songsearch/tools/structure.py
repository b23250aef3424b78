"""How a recording or a score is built, with no database."""

import os
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from songsearch.catalogue.track import Section
from songsearch.display.saving import PICTURES, check_output, save_whole
from songsearch.errors import SongsearchError, as_user_error

if TYPE_CHECKING:
    from songsearch._transcribe.structure.sections import Part
    from songsearch.features.packing import Reading

METHODS = ("none", "pca", "nmf", "ntd", "ntd-kl", "autoencoder", "ntd-autoencoder")
FORMATS = ("lab", *PICTURES)


@dataclass(frozen=True)
class Chord:
    """Its times are seconds."""

    start: float
    end: float
    label: str  # as `mir_eval` reads it: "A:min7", "C:maj/5", or "N" for no chord


@dataclass(frozen=True)
class Structure:
    """A piece's beats, key, chords and sections. Times are seconds."""

    tempo: float | None  # beats a minute; None without a beat
    metre: str | None  # like "6/8"; None without a beat
    key: str | None  # like "Eb", "F#m" or "E dorian"; None without a pitched note
    beats: list[float]
    downbeats: list[float]
    chords: list[Chord]
    sections: list[Section]
    _source: Path = field(repr=False)
    _reading: "Reading" = field(repr=False)
    _parts: "list[Part]" = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return {
            "tempo": self.tempo,
            "metre": self.metre,
            "key": self.key,
            "beats": self.beats,
            "downbeats": self.downbeats,
            "sections": list(map(vars, self.sections)),
            "chords": list(map(vars, self.chords)),
        }

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `.lab`, or draw the autosimilarity with its sections as `.png` or `.svg`."""
        if check_output(Path(path), FORMATS, overwrite) == "lab":
            text = "".join(f"{s.start:.3f}\t{s.end:.3f}\t{s.label}\n" for s in self.sections)
            return save_whole(Path(path), partial(_write_text, text))
        from songsearch.display.similarity import draw_structure

        save_whole(
            Path(path), partial(draw_structure, self._parts, self.sections, self._source.name)
        )

    def save_patterns(
        self, folder: str | os.PathLike[str], *, overwrite: bool = False
    ) -> list[Path]:
        """A picture of which of NTD's patterns plays in which bar, and a WAV file of each."""
        from songsearch.display.similarity import draw_patterns
        from songsearch.display.synthesis import write_wav
        from songsearch.tools.pattern_sounds import PATTERNS, find_patterns

        names = ["patterns.png", *(f"pattern-{i + 1:02}.wav" for i in range(PATTERNS))]
        paths = [Path(folder, name) for name in names]
        for path in paths:
            check_output(path, ("png", "wav"), overwrite)
        with as_user_error(self._source):
            edges, strengths, sounds = find_patterns(self._source, self._reading)
        save_whole(paths[0], partial(draw_patterns, edges, strengths, self.sections))
        for path, sound in zip(paths[1:], sounds, strict=False):
            save_whole(path, partial(write_wav, audio=sound))
        return paths[: 1 + len(sounds)]


def structure(music: str | os.PathLike[str], *, method: str = "none") -> Structure:
    """`method` says how bars are compressed before they are compared."""
    from songsearch._transcribe.core.beats import main_metre, main_tempo
    from songsearch._transcribe.io.sources import only_piece
    from songsearch._transcribe.structure.compression import compressor
    from songsearch._transcribe.structure.sections import analyse_parts, label_sections
    from songsearch.features.extraction import read_piece

    if method not in METHODS:
        raise SongsearchError(f"the method must be one of {', '.join(METHODS)}")
    try:
        compress = compressor(method)
    except ImportError:
        message = f'the method {method} needs TensorFlow: pip install "songsearch[tensorflow]"'
        raise SongsearchError(message) from None
    with as_user_error(os.fspath(music)):
        read = read_piece(Path(music), only_piece(Path(music)))
    assert read.bars
    parts = list(analyse_parts(read.bars, read.edges, compress))
    beats = read.music.beats[read.music.beats["time"] <= read.duration]
    times = beats["time"].round(3)
    key, chords = _harmony(read)
    return Structure(
        tempo=main_tempo(beats),
        metre=main_metre(read.music).name if len(beats) else None,
        key=key,
        chords=chords,
        beats=times.tolist(),
        downbeats=times[beats["position"] == 1].tolist(),
        sections=[Section(**vars(found)) for found in label_sections(parts)],
        _source=Path(music),
        _reading=read,
        _parts=parts,
    )


def _harmony(read: "Reading") -> tuple[str | None, list[Chord]]:
    """The key that a score states, or else that of most of the notes; and the chords, in it."""
    from songsearch._transcribe.core.keys import find_key
    from songsearch._transcribe.harmony.recognition import written_chords

    music = read.music
    spans = read.find_chords() if read.model else written_chords(music)
    key = find_key(music.notes)
    name = None if music.notes["is_drum"].all() else key.name
    if music.written.keys:
        key, name = next(iter(music.written.keys.values())), music.tags.get("key", name)
    ends = [*(span.start for span in spans[1:]), read.duration]
    return name, [
        Chord(round(span.start, 3), round(end, 3), span.label(key.spell))
        for span, end in zip(spans, ends, strict=True)
    ]


def _write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8")
