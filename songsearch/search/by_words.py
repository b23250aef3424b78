"""Search with words, alone or together with music."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from songsearch._symbolic_search.cascade import Stopwatch
from songsearch._symbolic_search.query import Options
from songsearch._symbolic_search.text.combination import among_all, combine
from songsearch._symbolic_search.text.matcher import answers_of, query_words, search_words
from songsearch.errors import as_user_error
from songsearch.index.words import WordIndex
from songsearch.search.question import TEXT, Found
from songsearch.search.results import PLAUSIBLE

if TYPE_CHECKING:
    from songsearch.search.by_music import MusicSearch

COMBINED_TRACKS = 200  # that the words propose to the music


class WordSearch:
    def __init__(self, index: WordIndex, text: str, options: Options, stopwatch: Stopwatch) -> None:
        self._index, self._options, self._stopwatch = index, options, stopwatch
        with as_user_error():
            self._words = query_words(text)
        with stopwatch("index"):
            index.refresh()

    def keep(self, top: int) -> None:
        """From now on, keep at least `top` tracks in the running."""
        self._options = replace(self._options, top=top)

    def run(self, only: Collection[str] | None) -> Found:
        with self._stopwatch(TEXT):
            matches = search_words(self._words, self._index.segments(TEXT, only), self._options)
        lines = {match.track_id: match for match in matches}
        tracks, outdated = self._index.track_count(), self._index.outdated(only)
        return Found(answers_of(matches), TEXT, tracks, outdated=outdated, lines=dict(lines))

    def run_with(self, music: "MusicSearch", only: Collection[str] | None) -> Found:
        """Each also judges the tracks that the other found, however low it would rank them."""
        found = music.run(only)
        heard = {answer.match.track_id for answer in found.answers}
        with self._stopwatch(TEXT):
            options = replace(self._options, top=max(self._options.top, COMBINED_TRACKS))
            segments, favoured = (self._index.segments(TEXT, ids) for ids in (only, heard))
            matches = search_words(self._words, segments, options, favoured)
        by_words = [answer for answer in answers_of(matches) if answer.confidence >= PLAUSIBLE]
        tracks = found.tracks if only is None else min(len(only), found.tracks)
        by_music = list(found.answers)
        if unheard := {answer.match.track_id for answer in by_words} - heard:
            by_music += [among_all(a, len(unheard), tracks) for a in music.outcome(unheard).answers]
        by_music.sort(key=lambda answer: -answer.log_odds)
        if self._options.strict:  # exact occurrences of both
            both = {a.match.track_id for a in by_music} & {a.match.track_id for a in by_words}
            by_music = [answer for answer in by_music if answer.match.track_id in both]
            by_words = [answer for answer in by_words if answer.match.track_id in both]
        lines = {answer.match.track_id: answer.match for answer in by_words}
        return replace(found, answers=combine(by_music, by_words, tracks), lines=dict(lines))


def find_answers(
    words: WordSearch | None, music: "MusicSearch | None", only: Collection[str] | None, top: int
) -> Found:
    """By words, by music or by both, with at least `top` tracks in the running."""
    searches = [search for search in (words, music) if search]
    for search in searches:
        search.keep(top)
    return words.run_with(music, only) if words and music else searches[0].run(only)
