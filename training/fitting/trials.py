"""Ask every question of catalogues of every size and kind, and keep the matchers' evidence."""

import pickle
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatch
from songsearch._symbolic_search.matcher import Evidence, Match
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._symbolic_search.query import Query
from songsearch._symbolic_search.segments import IndexSegment
from songsearch.atomic import atomic_write
from songsearch.errors import SongsearchError
from songsearch.search.query import open_query
from songsearch.search.request import Request
from training.data.collections import gather, shared_tunes, track_features
from training.data.questions import Question, questions
from training.data.workspace import Workspace
from training.fitting.provenance import evidence_digest

SCORES = ("hum-mirqbsh", "hum-ioacas", "irish-tunes", "pop-scores", "hum-arrangements")
RECORDINGS = (
    "gtzan",
    "covers",
    "karaoke",
    "charted",
    "sessions",
    "voices",
    "pianos",
    "hummed",
    "late",
)
CONTENTS = ("scores", "recordings", "both", "copies", "one style")
CATALOGUES_BY_SIZE = {1: 60, 2: 40, 10: 12, 100: 2, 2000: 1}  # of each content
MOST_ARRANGEMENTS = 150  # they are slow to search, and each has the notes of a hundred tunes
COPIES = 6
COPIED_SHARE = 0.05  # of the tracks of a catalogue with copies
KEPT_RANKS = 3  # of each matcher
QUESTIONS_PER_BATCH = 100
SLOW_KINDS = ("song", "cover excerpt", "clip", "noise", "played again", "silence")
SLOW_LARGEST_SHARE = 0.4  # of those, which are also asked of the largest catalogues
BEYOND_DOUBT_Z_SCORE = 20  # at which the cascade would stop at the fingerprints
REQUEST = Request.of(top=KEPT_RANKS)

Names = tuple[str, ...]


@dataclass(frozen=True)
class Row:
    matcher: str
    evidence: Evidence
    track: str
    is_right: bool


@dataclass(frozen=True)
class Trial:
    question: Question
    size: int  # of the catalogue; a collection that runs out makes it smaller
    content: str
    is_present: bool
    rows: list[Row]

    @property
    def fold(self) -> int:
        return zlib.crc32(self.question.source.encode()) % 2


class Examiner:
    def __init__(self, workspace: Workspace) -> None:
        self._collections = gather(workspace)
        self._folder = workspace.folder(f"trials-{evidence_digest()}")
        self._tracks = track_features(workspace, self._collections)
        self._shared_tunes = shared_tunes(self._tracks)
        self._questions = questions(workspace, self._collections, self._tracks)
        self._drawn, self._segment = cache(self._draw), cache(self._index)
        self.batches = -(-len(self._questions) // QUESTIONS_PER_BATCH)

    def batch(self, number: int) -> list[Trial]:
        """Kept in WORK, so that a run resumes where it stopped."""
        if not (file := self._folder / f"{number}.pickle").exists():
            rng = np.random.default_rng([1, number])
            trials = [t for q in self._questions[number :: self.batches] for t in self._ask(q, rng)]
            with atomic_write(file) as partial:
                partial.write_bytes(pickle.dumps(trials))
        saved: list[Trial] = pickle.loads(file.read_bytes())
        return saved

    def _ask(self, question: Question, rng: Generator) -> Iterator[Trial]:
        """Of small and large catalogues without its answer, and of one or two with it."""
        try:
            if isinstance(question.query, str):
                query = open_query(None, question.query, REQUEST)
            else:
                query = open_query(question.query, None, REQUEST)
        except SongsearchError:  # too few notes
            return
        small, large = rng.permutation([1, 2, 10]).tolist(), rng.permutation([100, 2000]).tolist()
        absent, present = [*small[:2], *large], [small[2], large[0]]
        if question.kind in SLOW_KINDS:
            present = present[1:]
            if rng.random() > SLOW_LARGEST_SHARE:
                absent.remove(2000)
        for size in absent:
            yield self._trial(question, query, size, (), rng)
        if targets := tuple(name for name in question.targets if name in self._tracks):
            for size in present:
                yield self._trial(question, query, size, targets, rng)

    def _trial(
        self, question: Question, query: Query, size: int, targets: Names, rng: Generator
    ) -> Trial:
        content = str(rng.choice(CONTENTS))
        style = question.lookalikes or question.source.partition("/")[0]
        if style not in SCORES + RECORDINGS:
            style = str(rng.choice(RECORDINGS))
        seed = int(rng.integers(CATALOGUES_BY_SIZE[size]))
        others = self._drawn(size, content, style if content == "one style" else "", seed)
        targets *= COPIES if content == "copies" else 1
        hidden, rows = self._holding_the_piece(question.source), list[Row]()
        # Not the cascade, whose decision needs the calibration that is being fitted.
        for matcher in REQUEST.matchers:
            segments = self._segments(matcher.index_name, others, hidden)
            segments += self._segments(matcher.index_name, targets, set())
            if segments and matcher.accepts(query, REQUEST.options):
                matches = list(matcher.search(query, segments, REQUEST.options))
                rows += _first_rows(matches, targets)
                if question.is_recording and targets and _is_beyond_doubt(matches):
                    break
        return Trial(question, size, content, bool(targets), rows)

    def _holding_the_piece(self, source: str) -> set[str]:
        same_piece = self._collections.same_piece
        versions = same_piece.get(source, set())
        versions = versions.union(*(self._shared_tunes.get(name, ()) for name in versions))
        return versions.union(*(same_piece[name] for name in versions))

    def _draw(self, size: int, content: str, style: str, seed: int) -> Names:
        """Each collection is as likely as another, until it runs out."""
        if content == "copies":
            originals = self._drawn(size, "both", style, seed)
            return (originals[: int(size * COPIED_SHARE) + 1] * COPIES + originals)[:size]
        rng = np.random.default_rng([1, size, seed, CONTENTS.index(content)])
        pools = {"scores": SCORES, "recordings": RECORDINGS, "one style": (style,)}
        turns: list[tuple[float, str]] = []
        for collection in pools.get(content, SCORES + RECORDINGS):
            names = [name for name in self._collections.names(collection) if name in self._tracks]
            names = rng.permutation(names).tolist()
            if collection == "hum-arrangements" and content != "one style":
                names = names[:MOST_ARRANGEMENTS]
            turns += zip(rng.exponential(size=len(names)).cumsum(), names, strict=True)
        return tuple(name for _, name in sorted(turns)[:size])

    def _segments(self, index_name: str, names: Names, hidden: set[str]) -> list[IndexSegment]:
        if not names:
            return []
        segment = self._segment(index_name, names)
        mask = segment.mask & np.array([name not in hidden for name in names])
        return [replace(segment, mask=mask)] if mask.any() else []

    def _index(self, index_name: str, names: Names) -> IndexSegment:
        matcher = next(each for each in MATCHERS.values() if each.index_name == index_name)
        return matcher.segment_of({f"{n}#{i}": self._tracks[n] for i, n in enumerate(names)})


def _first_rows(matches: list[Match], targets: Names) -> list[Row]:
    """Copies count once, or they would outweigh other tracks in the fit."""
    rows: dict[str, Row] = {}
    for match in matches:
        assert match.evidence
        track = match.track_id.partition("#")[0]
        row = Row(match.matcher, match.evidence, track, track in targets)
        rows.setdefault(track, row)
    return list(rows.values())[:KEPT_RANKS]


def _is_beyond_doubt(matches: list[Match]) -> bool:
    return any(isinstance(m, FingerprintMatch) and m.score >= BEYOND_DOUBT_Z_SCORE for m in matches)
