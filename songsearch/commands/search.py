"""`songsearch search`."""

import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from songsearch.catalogue.track import Range
from songsearch.commands.listing import print_playlist
from songsearch.commands.opening import open_library
from songsearch.commands.options import (
    Db,
    Format,
    FormatName,
    Json,
    Mode,
    Overwrite,
    Run,
    Strict,
    Using,
    Weights,
    Where,
    output_format,
)
from songsearch.commands.output import (
    FAILED,
    NO_MATCH,
    clock,
    complain,
    counted,
    file_cell,
    key_and_tempo,
    print_csv,
    print_json,
    print_table,
    say,
    span,
    tell,
)
from songsearch.display.saving import PICTURES, check_output
from songsearch.errors import SongsearchError
from songsearch.library import Library
from songsearch.search.exports import HIT_COLUMNS, hit_rows
from songsearch.search.question import TEXT
from songsearch.search.results import Hit, SearchResult, pieces_in_query, plausible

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
WORDS_HEADER = ("#", "confidence", "title", "artist", "at", "id", "file")
PLAY_SECONDS = 30
FILE_LIKE = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,7}$|^[./~]|\\|/.*/")


def search(
    queries: Annotated[
        list[str] | None, Argument(metavar="[QUERY]...", help="Audio or score files.")
    ] = None,
    notes: Annotated[
        str | None,
        Option(help='Typed notes ("C4 D4 E4:2"), ABC ("K:G GAB"), Parsons code or a rhythm.'),
    ] = None,
    text: Annotated[
        str | None,
        Option(metavar="WORDS", help="Of a title, an artist or lyrics; alone or with the music."),
    ] = None,
    mic: Annotated[bool, Option("--mic", help="Hum into the microphone.")] = False,
    seconds: Annotated[float, Option(min=2, max=120, help="How long --mic listens.")] = 10,
    mode: Mode = "auto",
    top: Annotated[int, Option(min=1, help="How many results.")] = 10,
    where: Where = None,
    using: Using = None,
    weights: Weights = None,
    strict: Strict = False,
    fold: Annotated[bool, Option("--fold", help="Make one result of a work's versions.")] = False,
    explain: Annotated[bool, Option("--explain", help="Show the match note by note.")] = False,
    picture: Annotated[
        Path | None, Option(metavar="FILE", help="Explain, and draw it as .png or .svg.")
    ] = None,
    overwrite: Overwrite = False,
    play: Annotated[bool, Option("--play", help="Play the first result from its place.")] = False,
    run: Run = None,
    form: Format = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Find what a hum, a clip, a score, some typed notes or some words are from."""
    form = output_format(form, as_json)
    asked: list[dict[str, Any]] = [{"query": query} for query in queries or ()]
    if notes is not None:
        asked.append({"notes": notes})
    if not asked and not mic:
        if text is None:
            raise SongsearchError("give a file to search with, --notes, --text or --mic")
        asked.append({"text": text})
    if picture:
        check_output(picture, PICTURES, overwrite)
        if len(asked) > 1 or (asked and mic):
            raise SongsearchError("--picture draws one query")
    options = {"mode": mode, "top": top, "where": where, "using": using, "weights": weights}
    options |= {"strict": strict, "explain": explain or bool(picture), "text": text, "run": run}
    options["fold"] = fold
    with open_library(db) as library, ExitStack() as cleanup:
        if not len(library):
            complain(f"{library.name} is empty: add music with `songsearch add FOLDER`")
        if mic:
            from songsearch.search.microphone import recording

            tell(f"Listening for {seconds:g} seconds…")
            asked.append(
                {"label": "microphone", "query": cleanup.enter_context(recording(seconds))}
            )
        words = [query for query in queries or () if _is_bare_word(query)]
        results = [_ask(library, question, options, form, words) for question in asked]
        answered = [result for result in results if result]
        _print_together(answered, form)
        if picture and results[0] and results[0].results:
            results[0].save_picture(picture, overwrite=overwrite)
        if play:
            for result in answered:
                _play(library, result)
    raise Exit(max(map(_exit_status, results)))


def _exit_status(result: SearchResult | None) -> int:
    if result is None:
        return FAILED
    return 0 if result.matched else NO_MATCH


def _ask(
    library: Library,
    question: dict[str, Any],
    options: dict[str, Any],
    form: FormatName,
    words: list[str],
) -> SearchResult | None:
    """`words` are the queries that may have been meant as `--text`."""
    try:
        result = library.search(**options | question)
    except SongsearchError as error:
        hint = f"; to search by words, use --text {shlex.quote(' '.join(words))}"
        complain(f"{error}{hint}" if question.get("query") in words else error)
        if form == "json":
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
    if form == "json":
        print_json(result.to_json())
    elif form == "table":
        print_result(result)
    sys.stdout.flush()
    return result


def _is_bare_word(query: str) -> bool:
    """Whether it is no file, and does not look like one's name."""
    return not os.path.lexists(query) and not FILE_LIKE.search(query)


def _print_together(results: list[SearchResult], form: FormatName) -> None:
    if form == "m3u":
        print_playlist([hit for result in results for hit in plausible(result.results)])
    elif form == "csv":
        rows = (row for result in results for row in hit_rows(result))
        print_csv(HIT_COLUMNS, ([row[name] for name in HIT_COLUMNS] for row in rows))


def _play(library: Library, result: SearchResult) -> None:
    from songsearch.search.speaker import play

    if not (shown := plausible(result.results)):
        return complain("there is no result to play")
    best = shown[0]
    excerpt = library.excerpt(best.id, best.start, PLAY_SECONDS)
    tell(f"Playing {best.title or best.id} from {clock(best.start)}; Ctrl-C stops it.")
    sys.stdout.flush()
    play(excerpt)


def print_result(result: SearchResult) -> None:
    shown = plausible(result.results)
    if result.matched:
        best = result.results[0]
        say(f"{result.query} ({result.mode}): {_titled(best.title, best.range)}")
        if best.elsewhere:
            places = (_titled(clock(place.start), place.range) for place in best.elsewhere)
            say(f"also at {', '.join(places)}")
        if len(pieces := pieces_in_query(result.results)) > 1:
            for hit in pieces:
                where = span(hit.query_start or 0, hit.query_end or 0)
                say(f"{where} of the query: {_titled(hit.title, hit.range)}")
    else:
        nearest = "; the nearest are" if shown else ""
        say(f"{result.query} ({result.mode}): no confident match{nearest}")
    if shown:
        print_hits(shown, words_alone=result.mode == TEXT)
    if result.results and (alignment := result.results[0].alignment):
        say()
        if not shown:
            say(f"The nearest, though unlikely, is {result.results[0].title or ''}:")
        _print_alignment(alignment)
    say()


def print_hits(hits: list[Hit], words_alone: bool = False) -> None:
    header, cells = (WORDS_HEADER, _word_cells) if words_alone else (HEADER, _cells)
    ranks = [mark for rank, hit in enumerate(hits, 1) for mark in (rank, *"=" * len(hit.versions))]
    hits = [each for hit in hits for each in (hit, *hit.versions)]
    rows = [(rank, *cells(hit)) for rank, hit in zip(ranks, hits, strict=True)]
    if any(hit.line for hit in hits):
        lines = (_line_cell(hit, with_time=not words_alone) for hit in hits)
        print_table(
            (*header, "line"), [(*row, line) for row, line in zip(rows, lines, strict=True)]
        )
    else:
        print_table(header, rows)


def _line_cell(hit: Hit, with_time: bool) -> str | None:
    if with_time and hit.line_start is not None:
        return f"{hit.line_field} at {clock(hit.line_start)}: {hit.line}"
    return hit.line and f"{hit.line_field}: {hit.line}"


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
        _file(hit),
    )


def _word_cells(hit: Hit) -> tuple[object, ...]:
    at = None if hit.line_start is None else clock(hit.line_start)
    return f"{hit.confidence:.0%}", hit.title, hit.artist, at, hit.id, _file(hit)


def _file(hit: Hit) -> str:
    return file_cell(hit.path and Path(hit.path).name, hit.number, hit.missing)


def _print_alignment(steps: list[dict[str, Any]]) -> None:
    print_table(
        ("second", "query", "second", "track", "step"),
        [(*_notes(step["query"]), *_notes(step["track"]), step["operation"]) for step in steps],
    )


def _notes(notes: Sequence[tuple[float, float]]) -> tuple[str, str]:
    from songsearch._transcribe.core.keys import note_name

    names = (note_name(pitch) for _, pitch in notes)
    return f"{notes[0][0]:.2f}" if notes else "", " ".join(names)
