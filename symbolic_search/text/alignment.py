"""Where a query's words fit a track's texts best, by edit distance on whole words.

A fit's cost is its typos, plus under one typo for where it lies. So exact fits come first, and
among fits with equal typos a whole title comes before part of one, an artist and lyrics.
"""

from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from songsearch._symbolic_search.text.index import LYRICS, TITLE, FoldedText

ARTISTS = ("artist", "album_artist", "composer")
# Costs, in typos.
FIELD_COSTS = {TITLE: 0.0, LYRICS: 0.65} | dict.fromkeys(ARTISTS, 0.08)
OTHER_TITLE_COST = 0.04
PART_COST = 0.15  # for matching part of a name
LEFT_OUT_COST = 0.4  # times the share of the name that is left out
SPACING_COST = 0.02  # `every day` for `everyday`
WORD_ORDER_COST = 0.3  # for the right words in another order, or with gaps
UNFINISHED_TYPOS = 1.5  # at most, for a query that stops within a word
MIN_UNFINISHED_LETTERS = 5
MIN_RESPACED_LETTERS = 8  # fewer than these span two words of a long text by chance
MAX_SPAN_RATIO = 2  # of a fit's length to the query's
MIN_NAME_SHARE = 0.5  # of an artist's letters, that name the artist; `the` alone is too little


class Fit(NamedTuple):
    cost: float
    typos: float
    coverage: float  # the share of a name that was matched; 0 for lyrics
    text: FoldedText
    start: int  # characters in the text's folded lines, joined by `running_text`
    stop: int
    is_scattered: bool = False  # the words are in another order, or have gaps


def running_text(text: FoldedText) -> str:
    return " ".join(filter(None, text.folded))


def best_fit(words: list[str], texts: list[FoldedText]) -> Fit | None:
    """Of the words in any one text, or of an artist's name and other words in another text."""
    fits = list(_fits(words, texts))
    for artist in (text for text in texts if text.field in ARTISTS):
        if rest := _without_name(words, running_text(artist).split()):
            fits += _fits(rest, [text for text in texts if text.field not in ARTISTS])
    if len(words) > 1 and (names := [text for text in texts if text.field != LYRICS]):
        fits += _in_any_order(words, names)
    return min(fits, key=lambda fit: fit.cost, default=None)


def letters_at_stake(words: list[str], texts: list[FoldedText]) -> int:
    """The query's letters, less those that name the artist, which must excuse no wrong title."""
    counts = [len("".join(words))]
    for name in (running_text(text).split() for text in texts if text.field in ARTISTS):
        rest = [word for word in words if word not in name]
        if rest and _names([word for word in words if word in name], name):
            counts.append(len("".join(rest)))
    return min(counts)


def context_of(fit: Fit, texts: list[FoldedText]) -> str:
    """The whole name, or the words of the lyrics, that a fit lies in; and the track's artists."""
    running = running_text(fit.text)
    own = running[fit.start : fit.stop] if fit.text.field == LYRICS else running
    return " ".join([own, *(running_text(text) for text in texts if text.field in ARTISTS)])


def _names(words: list[str], name: list[str]) -> bool:
    return len("".join(words)) >= MIN_NAME_SHARE * len("".join(name)) > 0


def _fits(words: list[str], texts: list[FoldedText]) -> Iterator[Fit]:
    query = " ".join(words)
    for text in texts:
        running = running_text(text)
        spans = _spans(query, running) if running else set()
        if spans and text.field != LYRICS:
            spans.add((0, len(running)))
        for start, stop in sorted(spans):
            yield _fit(query, text, running, start, stop)


def _spans(query: str, running: str) -> set[tuple[int, int]]:
    """Stretches of whole words around the place where the query fits best."""
    if (exact := f" {running} ".find(f" {query} ")) >= 0:
        return {(exact, exact + len(query))}
    if len(running) <= len(query):
        return {(0, len(running))}
    near = fuzz.partial_ratio_alignment(f" {query} ", f" {running} ")
    assert near
    first, last = min(near.dest_start, len(running) - 1), max(near.dest_end - 2, 1)
    starts = {running.rfind(" ", 0, first + 1) + 1, running.find(" ", first) + 1}
    stops = {running.rfind(" ", 0, last), f"{running} ".find(" ", last - 1)}
    longest = MAX_SPAN_RATIO * len(query)
    return {(start, stop) for start in starts for stop in stops if 0 < stop - start < longest}


def _fit(query: str, text: FoldedText, running: str, start: int, stop: int) -> Fit:
    found = running[start:stop]
    ours, theirs = query.replace(" ", ""), found.replace(" ", "")
    coverage = 0.0 if text.field == LYRICS else len(found) / len(running)
    typos: float = OSA.distance(query, found)
    if coverage == 1 or len(ours) >= MIN_RESPACED_LETTERS:
        typos = min(typos, OSA.distance(ours, theirs))
    if len(ours) >= MIN_UNFINISHED_LETTERS and found.startswith(query):
        typos = min(typos, UNFINISHED_TYPOS)
    cost = typos + _place_cost(text.field, coverage)
    if query.count(" ") != found.count(" "):
        cost += SPACING_COST
    return Fit(cost, typos, coverage, text, start, stop)


def _place_cost(field: str, coverage: float) -> float:
    cost = FIELD_COSTS.get(field, OTHER_TITLE_COST)
    if field != LYRICS and coverage < 1:
        cost += PART_COST + LEFT_OUT_COST * (1 - coverage)
    return cost


def _without_name(words: list[str], name: list[str]) -> list[str]:
    """What is left of a query that starts or ends with some of a name; else nothing."""
    for ordered, step in ((words, 1), (words[::-1], -1)):
        count = next((i for i, word in enumerate(ordered) if word not in name), 0)
        if _names(ordered[:count], name):
            return ordered[count:][::step]
    return []


def _in_any_order(words: list[str], names: list[FoldedText]) -> list[Fit]:
    """Each word of the query takes the nearest free word of the first title and the artists."""
    main = names[0]
    own = running_text(main).split()
    free = own + [w for name in names[1:] if name.field in ARTISTS for w in name.folded[0].split()]
    typos, covered = 0, 0
    for word in sorted(words, key=lambda word: word not in free):  # exact words choose first
        nearest = process.extractOne(word, free, scorer=OSA.distance, score_cutoff=len(word) // 2)
        typos += nearest[1] if nearest else len(word)
        if nearest and free.pop(nearest[2]) in own:
            covered += len(nearest[0])
    if not covered:
        return []
    coverage = min(covered / len("".join(own)), 1)
    cost = typos + WORD_ORDER_COST + _place_cost(main.field, coverage)
    return [Fit(cost, typos, coverage, main, 0, len(running_text(main)), is_scattered=True)]
