"""Find words in titles, artists and lyrics, forgiving case, accents, punctuation and typos.

An inverted index shortlists, and edit distance reranks. It has the stages of a `Matcher`, but reads
a track's texts, which change with each edit, and not its features.
"""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from songsearch._symbolic_search.decision import PRIOR_TRACKS, Answer
from songsearch._symbolic_search.matcher import Evidence, Match, Step
from songsearch._symbolic_search.query import Options
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._symbolic_search.text.alignment import (
    Fit,
    best_fit,
    context_of,
    letters_at_stake,
    running_text,
)
from songsearch._symbolic_search.text.designations import contradicts
from songsearch._symbolic_search.text.folding import folded_words
from songsearch._symbolic_search.text.index import texts_of
from songsearch._symbolic_search.text.shortlist import Candidate, shortlist
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.text_lines import TextLine

NAME = "text"
CALIBRATION_FILE = Path(__file__).with_name("calibration.json")  # by training/fitting/words.py
CALIBRATION: dict[str, float] = json.loads(CALIBRATION_FILE.read_text(encoding="utf-8"))
MAX_CHARACTERS = 500
SHORTLIST_TRACKS = 40
MAX_TYPO_SHARE = 0.45  # of the letters at stake
MIN_RIGHT_LETTERS = 3  # beside any typo
EXACT_LOG_ODDS = 7.0  # less the fit's cost: a track that has the very words leaves little doubt
MAX_INEXACT_LOG_ODDS = 5.0
MAX_BEHIND_TYPOS = 3.0  # beyond which a fit is no worse for it


@dataclass(frozen=True, kw_only=True)
class TextMatch(Match):
    """`start` and `end` are those of `line`, or 0 and infinity if it is not timed."""

    fit: Fit
    line: TextLine  # as it is written; several are joined by " / "
    is_other_piece: bool  # it has another number or key than the query

    def alignment(self) -> list[Step]:
        return []

    def repeats(self) -> list[float]:
        running = f" {running_text(self.fit.text)} "
        phrase, starts = running[self.fit.start : self.fit.stop + 2], []
        at = running.find(phrase)
        while at >= 0:
            starts.append(_line_at(self.fit._replace(start=at, stop=at + 1)).start)
            at = running.find(phrase, at + len(phrase) - 1)
        return [start for start in starts if start is not None]


class TrackFit(NamedTuple):
    track_id: str
    fit: Fit
    letters: int  # of the query, that are at stake
    is_other_piece: bool


def query_words(text: str) -> list[str]:
    """Raises InputError if there are none, or too many."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a search by words takes at most {MAX_CHARACTERS} characters")
    if not (words := folded_words(text)):
        raise InputError("a search by words needs a letter or a digit")
    return words


def search_words(
    words: list[str],
    segments: list[IndexSegment],
    options: Options,
    favoured: list[IndexSegment] | None = None,
) -> list[TextMatch]:
    """One match for each track that has something like `query_words`, best first.

    The tracks in `favoured` are some of those in `segments`, and get a shortlist of their own.
    """
    count = max(SHORTLIST_TRACKS, options.top)
    candidates: dict[str, Candidate] = {}
    for among in filter(None, [segments, favoured]):
        candidates |= {str(c.segment.ids[c.track]): c for c in shortlist(words, among, count)}
    fits = []
    for track_id, (segment, track) in candidates.items():
        texts = texts_of(segment.arrays, track)
        fit, letters = best_fit(words, texts), letters_at_stake(words, texts)
        if fit and fit.typos <= (0 if options.strict else _most_typos(letters)):
            is_other_piece = contradicts(" ".join(words), context_of(fit, texts))
            fits.append(TrackFit(track_id, fit, letters, is_other_piece))
    fits.sort(key=lambda each: each.fit.cost)
    searched = sum(int(segment.mask.sum()) for segment in segments)
    return list(_matches(fits, searched))


def _most_typos(letters: int) -> float:
    return max(min(MAX_TYPO_SHARE * letters, letters - MIN_RIGHT_LETTERS), 0)


def answers_of(matches: list[TextMatch]) -> list[Answer[TextMatch]]:
    """With the log odds that each track has the words that were meant, best first."""
    answers = [Answer(match, _log_odds(match), "piece") for match in matches]
    return sorted(answers, key=lambda answer: -answer.log_odds)


def _matches(fits: list[TrackFit], searched: int) -> Iterator[TextMatch]:
    for track_id, fit, letters, is_other_piece in fits:
        features = {
            "typos": fit.typos,
            "typo_share": fit.typos / letters,
            "log_right_letters": math.log(letters - fit.typos),
            "coverage": fit.coverage,
            "skipped": 1 - fit.coverage if fit.is_scattered else 0.0,
            "behind": min(fit.cost - fits[0].fit.cost, MAX_BEHIND_TYPOS),
            "log_size": math.log1p(searched / PRIOR_TRACKS),
        }
        line = _line_at(fit)
        yield TextMatch(
            track_id=track_id,
            matcher=NAME,
            score=max(1 - fit.cost / (letters + 1), 0),
            evidence=Evidence(NAME, features, searched) if fit.typos else None,
            start=line.start or 0.0,
            end=math.inf if line.end is None else line.end,
            transposition=None,
            tempo_ratio=None,
            fit=fit,
            line=line,
            is_other_piece=is_other_piece,
        )


def _log_odds(match: TextMatch) -> float:
    if match.evidence is None:
        log_odds, most = EXACT_LOG_ODDS - match.fit.cost, EXACT_LOG_ODDS
    else:
        weighed = (CALIBRATION[name] * value for name, value in match.evidence.features.items())
        log_odds, most = CALIBRATION["bias"] + sum(weighed), MAX_INEXACT_LOG_ODDS
    log_odds = min(log_odds, most)
    return log_odds - most if match.is_other_piece else log_odds  # which has even odds at best


def _line_at(fit: Fit) -> TextLine:
    """The lines that a fit lies in, as one."""
    lines, at = [], 0
    for line, folded in zip(fit.text.lines, fit.text.folded, strict=True):
        if folded and at < fit.stop:
            if at + len(folded) > fit.start:
                lines.append(TextLine(*line))
            at += len(folded) + 1
    return TextLine(" / ".join(line.text for line in lines), lines[0].start, lines[-1].end)
