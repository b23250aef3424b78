"""`songsearch search`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from songsearch.catalogue.track import Range
from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Mode, Overwrite, Strict, Using, Weights, Where
from songsearch.commands.output import (
    FAILED,
    NO_MATCH,
    clock,
    complain,
    counted,
    key_and_tempo,
    print_json,
    print_table,
    say,
    span,
    tell,
)
from songsearch.display.saving import PICTURES, check_output
from songsearch.errors import SongsearchError
from songsearch.library import Library
from songsearch.search.results import Hit, SearchResult, plausible

HEADER = (
    "#",
    "confidence",
    "title",
    "artist",
    "kind",
    "at",
    "section",
    "key",
    "tempo",
    "id",
    "file",
)


def search(
    queries: Annotated[
        list[str] | None, Argument(metavar="[QUERY]...", help="Audio or score files.")
    ] = None,
    notes: Annotated[
        str | None,
        Option(help='Typed notes ("C4 D4 E4:2"), ABC ("K:G GAB"), Parsons code or a rhythm.'),
    ] = None,
    mic: Annotated[bool, Option("--mic", help="Hum into the microphone.")] = False,
    seconds: Annotated[float, Option(min=2, max=120, help="How long --mic listens.")] = 10,
    mode: Mode = "auto",
    top: Annotated[int, Option(min=1, help="How many results.")] = 10,
    where: Where = None,
    using: Using = None,
    weights: Weights = None,
    strict: Strict = False,
    explain: Annotated[bool, Option("--explain", help="Show the match note by note.")] = False,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="Explain, and draw it as .png or .svg.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Find what a hum, a clip, a score or some typed notes are from."""
    asked: list[dict[str, Any]] = [{"query": query} for query in queries or ()]
    if notes is not None:
        asked.append({"notes": notes})
    if not asked and not mic:
        raise SongsearchError("give a file to search with, --notes or --mic")
    if picture:
        check_output(picture, PICTURES, overwrite)
        if len(asked) > 1 or (asked and mic):
            raise SongsearchError("--picture draws one query")
    options = {"mode": mode, "top": top, "where": where, "using": using, "weights": weights}
    options |= {"strict": strict, "explain": explain or bool(picture)}
    with open_library(db) as library, ExitStack() as cleanup:
        if not len(library):
            complain(f"{library.name} is empty: add music with `songsearch add FOLDER`")
        if mic:
            from songsearch.search.microphone import recording

            tell(f"Listening for {seconds:g} seconds…")
            asked.append(
                {"label": "microphone", "query": cleanup.enter_context(recording(seconds))}
            )
        results = [_ask(library, question, options, as_json) for question in asked]
    if picture and results[0] and results[0].results:
        results[0].save_picture(picture, overwrite=overwrite)
    raise Exit(max(map(_exit_status, results)))


def _exit_status(result: SearchResult | None) -> int:
    if result is None:
        return FAILED
    return 0 if result.matched else NO_MATCH


def _ask(
    library: Library, question: dict[str, Any], options: dict[str, Any], as_json: bool
) -> SearchResult | None:
    try:
        result = library.search(**question, **options)
    except SongsearchError as error:
        complain(error)
        if as_json:
            failed = SearchResult(
                next(iter(question.values())), error.query_id, options["mode"], False, []
            )
            print_json(failed.to_json() | {"error": str(error)})
        return None
    if result.uncovered:
        complain(
            f"{counted(result.uncovered, 'track')} could not be searched in full: run `db reindex`"
        )
    if result.outdated:
        complain(f"{counted(result.outdated, 'track')} with older features: run `db reindex`")
    if as_json:
        print_json(result.to_json())
    else:
        print_result(result)
    sys.stdout.flush()
    return result


def print_result(result: SearchResult) -> None:
    shown = plausible(result.results)
    if result.matched:
        best = result.results[0]
        say(f"{result.query} ({result.mode}): {_titled(best.title, best.range)}")
        if best.elsewhere:
            places = (_titled(clock(place.start), place.range) for place in best.elsewhere)
            say(f"also at {', '.join(places)}")
    else:
        nearest = "; the nearest are" if shown else ""
        say(f"{result.query} ({result.mode}): no confident match{nearest}")
    if shown:
        print_hits(shown)
    if result.results and (alignment := result.results[0].alignment):
        say()
        if not shown:
            say(f"The nearest, though unlikely, is {result.results[0].title or ''}:")
        _print_alignment(alignment)
    say()


def print_hits(hits: list[Hit]) -> None:
    print_table(HEADER, [(rank, *_cells(hit)) for rank, hit in enumerate(hits, 1)])


def _titled(text: str | None, part: Range | None) -> str:
    return f"{text or ''} [{part.title}]" if part else text or ""


def _cells(hit: Hit) -> tuple[object, ...]:
    return (
        f"{hit.confidence:.0%}",
        _titled(hit.title, hit.range),
        hit.artist,
        hit.kind,
        span(hit.start, hit.end),
        hit.section_name,
        *key_and_tempo(hit.transposition, hit.tempo_ratio),
        hit.id,
        hit.path and Path(hit.path).name,
    )


def _print_alignment(steps: list[dict[str, Any]]) -> None:
    print_table(
        ("second", "query", "second", "track", "step"),
        [(*_notes(step["query"]), *_notes(step["track"]), step["operation"]) for step in steps],
    )


def _notes(notes: Sequence[tuple[float, float]]) -> tuple[str, str]:
    from songsearch._transcribe.core.keys import note_name

    names = (note_name(pitch) for _, pitch in notes)
    return f"{notes[0][0]:.2f}" if notes else "", " ".join(names)
