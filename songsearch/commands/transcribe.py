"""`songsearch transcribe`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from songsearch.commands.options import Overwrite
from songsearch.commands.output import counted, finish, say
from songsearch.display.saving import check_output, format_of
from songsearch.errors import SongsearchError
from songsearch.tools import transcription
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
    overwrite: Overwrite = False,
) -> None:
    """Write the notes of recordings. Needs no database."""
    errors = []
    for source, target in _targets(audio, out, suffix).items():
        try:
            check_output(target, FORMATS, overwrite)
            heard = transcription.transcribe(source, model=model.lower())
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
