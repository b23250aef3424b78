"""`--where`: Boolean conditions on metadata.

They are evaluated here and not by the database, so both stores agree and no text of a user's
becomes part of a query.
"""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from functools import lru_cache

from songsearch._db import (
    TrackDocument,
)
from songsearch.catalogue.comparisons import condition_error, containment_test, field_test
from songsearch.catalogue.documents import BUILT_IN, field_name, folded
from songsearch.catalogue.fields import (
    FACTS,
    LYRICS_FIELD,
    SOMETIMES_ABSENT,
    sung_words,
    unknown_field_message,
)
from songsearch.errors import SongsearchError

MAX_CHARACTERS = 20_000
MAX_NESTING = 50
REMEMBERED_VALUES = 4096  # for each term: years and genres recur
QUOTED = r"""["“„](?:[^"“”\\]|\\.)*["”“]|'[^']*'(?![^\s)])"""
TOKEN = re.compile(
    rf"""\s*(?:(?P<bracket>[()])|
    (?:(?P<field>[\w-]+)\s*(?P<sign>>=|<=|!=|==|[:=<>])\s*)?
    (?P<value>{QUOTED}|[^\s()"“”:=<>](?:[^\s()"“”=<>]*[^\s()"“”:=<>])?)(?![^\s()]))""",
    re.VERBOSE,
)
logger = logging.getLogger("songsearch")
FACT_MARK = "@"  # before a fact's name, among a track's fields; no other name can have it

Fields = Mapping[str, str]
Condition = Callable[[Fields], bool]


@dataclass
class Where:
    """A parsed condition. Raises SongsearchError if the text cannot be read."""

    text: str
    fields: set[str] = field(default_factory=set)  # those that it names
    unknown: list[str] = field(default_factory=list)  # after `select`: a line for each such field

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise SongsearchError(f"a condition may be at most {MAX_CHARACTERS:,} characters long")
        self._tokens: list[re.Match[str]] = []
        at, end = 0, len(self.text.rstrip())
        while at < end:
            if not (token := TOKEN.match(self.text, at)):
                raise condition_error(f"at {self.text[at:].strip()[:30]!r}")
            self._tokens.append(token)
            at = token.end()
        self._tokens.reverse()
        self.accepts = self._any(0)
        if self._tokens:
            raise condition_error("a ')' closes nothing")

    def select(
        self, tracks: Iterable[TrackDocument], *, careful: bool = False, new: Set[str] = frozenset()
    ) -> Iterator[TrackDocument]:
        """A field that no track has is a warning or, if `careful`, an error at the end.

        The fields in `new` are about to be set, so they are no mistakes.
        """
        unseen = self.fields - (FACTS.keys() - SOMETIMES_ABSENT) - new
        known: set[str] = set()
        for track in tracks:
            fields = self.fields_of(track)
            if unseen:
                known.update(track["metadata"])
                unseen = {name for name in unseen - known if FACT_MARK + name not in fields}
            if self.accepts(fields):
                yield track
        self.unknown = [unknown_field_message(name, known) for name in sorted(unseen)]
        if self.unknown and careful:
            raise SongsearchError("; ".join(self.unknown))
        for message in self.unknown:
            logger.warning("%s", message)

    def fields_of(self, track: TrackDocument) -> Fields:
        """Its metadata, and the facts that are asked for. Most yield to a field of their name."""
        fields = track["metadata"]
        for name in self.fields & FACTS.keys():
            if name in (*BUILT_IN, "lyrics") or name not in fields:
                fact = FACTS[name](track)
                if fact is not None and fact != "":
                    fields = fields | {FACT_MARK + name: str(fact)}
        return fields

    def _next_is(self, *words: str) -> bool:
        return bool(self._tokens) and self._tokens[-1][0].strip().upper() in words

    def _take(self, word: str) -> bool:
        return self._next_is(word) and bool(self._tokens.pop())

    def _any(self, depth: int) -> Condition:
        options = [self._all(depth)]
        while self._take("OR"):
            options.append(self._all(depth))
        return lambda fields: any(option(fields) for option in options)

    def _all(self, depth: int) -> Condition:
        parts = [self._one(depth)]
        while self._take("AND") or (self._tokens and not self._next_is("OR", ")")):
            parts.append(self._one(depth))
        return lambda fields: all(part(fields) for part in parts)

    def _one(self, depth: int) -> Condition:
        if depth > MAX_NESTING:
            raise condition_error(f"it is nested more than {MAX_NESTING} deep")
        if self._take("NOT"):
            denied = self._one(depth + 1)
            return lambda fields: not denied(fields)
        if self._take("("):
            inner = self._any(depth + 1)
            if not self._take(")"):
                raise condition_error("a '(' is never closed")
            return inner
        if not self._tokens or self._next_is(")", "AND", "OR"):
            raise condition_error("a term is missing")
        token = self._tokens.pop()
        if token[0].strip().startswith("-"):
            raise condition_error("write NOT in the place of '-'")
        value, quoted = token["value"], bool(re.fullmatch(QUOTED, token["value"]))
        value = folded(re.sub(r'\\(["\\])', r"\1", value[1:-1]) if quoted else value)
        if not token["field"]:
            contains = containment_test(value)
            return lambda fields: any(map(contains, _metadata_texts(fields)))
        name, sign = field_name(token["field"]), token["sign"]
        self.fields.add(name)
        test = field_test(name, "=" if sign == "!=" else sign, value, quoted)
        passes = lru_cache(REMEMBERED_VALUES)(lambda text: test(folded(text)))
        fact = FACT_MARK + name

        def term(fields: Fields) -> bool:
            text = fields.get(fact, fields.get(name))
            return text is not None and passes(text)

        if sign == "!=":
            return lambda fields: not term(fields)
        return term


def _metadata_texts(fields: Fields) -> Iterator[str]:
    """What a bare word searches."""
    for name, text in fields.items():
        if not name.startswith(FACT_MARK):
            yield sung_words(text) if LYRICS_FIELD.fullmatch(name) else text
