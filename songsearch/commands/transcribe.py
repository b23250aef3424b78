"""`songsearch transcribe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from songsearch.commands.options import Overwrite
from songsearch.commands.output import counted, finish, say
from songsearch.display.saving import check_output, format_of
from songsearch.errors import SongsearchError
from songsearch.tools import transcription
from songsearch.tools.overrides import Overrides
from songsearch.tools.transcription import FORMATS, MODELS


def transcribe(
    audio: Annotated[list[Path], Argument(metavar="AUDIO...")],
    out: Annotated[
        str | None,
        Option("--out", "-o", help="A file, whose suffix picks the format, or a folder."),
    ] = None,
    model: Annotated[str, Option(metavar="|".join(MODELS))] = "auto",
    suffix: Annotated[
        str | None, Option("--format", metavar="|".join(FORMATS), help="Default: mid.")
    ] = None,
    metre: Annotated[
        str | None, Option("--metre", "--meter", metavar="6/8", help="The time signature.")
    ] = None,
    key: Annotated[
        str | None, Option(metavar="NAME", help="The recording's, like Eb, F#m or 'E dorian'.")
    ] = None,
    tempo: Annotated[
        float | None, Option(metavar="BPM", help="Beats a minute: dotted quarters in 6/8.")
    ] = None,
    transpose: Annotated[
        int, Option(metavar="SEMITONES", help="Write it higher, or lower if negative.")
    ] = 0,
    start: Annotated[
        str | None, Option(metavar="TIME", help="Listen from here: seconds, or like 1:30.")
    ] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Listen up to here.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the notes of recordings. Needs no database."""
    overrides = Overrides.read(metre, key, tempo, transpose, start, end)
    errors = []
    for source, target in _targets(audio, out, suffix).items():
        try:
            check_output(target, FORMATS, overwrite)
            heard = transcription.transcribe_with(source, model.lower(), overrides)
            heard.save(target, overwrite=overwrite)
            say(f"{target}: {counted(len(heard.notes), 'note')}, by the {heard.model} model")
        except SongsearchError as error:
            errors.append(str(error))
    finish(list(dict.fromkeys(errors)))


def _targets(audio: list[Path], out: str | None, suffix: str | None) -> dict[Path, Path]:
    suffix = suffix and format_of(suffix, FORMATS)
    path, sources = Path(out or "."), list(dict.fromkeys(audio))
    is_folder = path.is_dir() or (out or "").endswith(("/", "\\")) or not path.suffix
    if len(sources) == 1 and not is_folder:
        if suffix not in (None, format_of(path.suffix, FORMATS)):
            raise SongsearchError(f"--format {suffix} disagrees with the suffix of {path}")
        return {sources[0]: path}
    if not is_folder and path.suffix.lower()[1:] in FORMATS:
        raise SongsearchError(
            f"with several inputs, {path} must be a folder; --format picks the format"
        )
    named: dict[str, Path] = {}
    for source in sources:
        if (other := named.setdefault(source.stem.casefold(), source)) != source:
            raise SongsearchError(f"{other} and {source} would be written to one file")
    return {source: path / f"{source.stem}.{suffix or FORMATS[0]}" for source in sources}
