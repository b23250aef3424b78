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
class Structure:
    """A piece's beats and sections. Times are seconds."""

    tempo: float | None  # beats a minute; None without a beat
    beats: list[float]
    downbeats: list[float]
    sections: list[Section]
    _source: Path = field(repr=False)
    _reading: "Reading" = field(repr=False)
    _parts: "list[Part]" = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        times = {"tempo": self.tempo, "beats": self.beats, "downbeats": self.downbeats}
        return times | {"sections": list(map(vars, self.sections))}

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
    from songsearch._transcribe.core.beats import main_tempo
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
    return Structure(
        tempo=main_tempo(beats),
        beats=times.tolist(),
        downbeats=times[beats["position"] == 1].tolist(),
        sections=[Section(**vars(found)) for found in label_sections(parts, read.sung)],
        _source=Path(music),
        _reading=read,
        _parts=parts,
    )


def _write_text(text: str, path: Path) -> None:
    path.write_text(text, encoding="utf-8")
