"""`--where`: Boolean conditions on metadata.

They are evaluated here and not by the database, so both stores agree and no text of a user's
becomes part of a query.
"""

import logging
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from songsearch._db import (
    TrackDocument,
)
from songsearch._transcribe.core.errors import InputError
from songsearch.catalogue.documents import BUILT_IN, YEAR, field_name, folded
from songsearch.catalogue.times import parse_seconds
from songsearch.catalogue.track import REAL_BYTES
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
ORDERINGS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?")
ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2})?")
logger = logging.getLogger("songsearch")
FACTS: dict[str, Callable[[TrackDocument], str]] = {  # which a bare word does not search
    "id": lambda track: track["id"],
    "path": lambda track: "".join(f["path"] for f in track["files"][:1]).translate(REAL_BYTES),
    "added": lambda track: track["added"].isoformat(),
    "duration": lambda track: str(track["duration"]),
    "type": lambda track: track["type"],
}

Fields = Mapping[str, str]
Condition = Callable[[Fields], bool]


@dataclass
class Where:
    """A parsed condition. Raises SongsearchError if the text cannot be read."""

    text: str
    fields: set[str] = field(default_factory=set)  # those that it names

    def __post_init__(self) -> None:
        if len(self.text) > MAX_CHARACTERS:
            raise SongsearchError(f"a condition may be at most {MAX_CHARACTERS:,} characters long")
        self._tokens: list[re.Match[str]] = []
        at, end = 0, len(self.text.rstrip())
        while at < end:
            if not (token := TOKEN.match(self.text, at)):
                raise _error(f"at {self.text[at:].strip()[:30]!r}")
            self._tokens.append(token)
            at = token.end()
        self._tokens.reverse()
        self.accepts = self._any(0)
        if self._tokens:
            raise _error("a ')' closes nothing")

    def select(
        self, tracks: Iterable[TrackDocument], *, careful: bool = False
    ) -> Iterator[TrackDocument]:
        """A field that no track has is a warning or, if `careful`, an error at the end."""
        facts = [(name, FACTS[name]) for name in self.fields & FACTS.keys()]
        unseen = self.fields - FACTS.keys()
        for track in tracks:
            fields = track["metadata"]
            for name, fact in facts:
                if (name in BUILT_IN or name not in fields) and (value := fact(track)):
                    fields = fields | {name: value}
            if unseen:
                unseen -= fields.keys()
            if self.accepts(fields):
                yield track
        if unseen:
            message = f"no track has a field named {', '.join(sorted(unseen))}"
            if careful:
                raise SongsearchError(message)
            logger.warning(message)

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
            raise _error(f"it is nested more than {MAX_NESTING} deep")
        if self._take("NOT"):
            denied = self._one(depth + 1)
            return lambda fields: not denied(fields)
        if self._take("("):
            inner = self._any(depth + 1)
            if not self._take(")"):
                raise _error("a '(' is never closed")
            return inner
        if not self._tokens or self._next_is(")", "AND", "OR"):
            raise _error("a term is missing")
        token = self._tokens.pop()
        if token[0].strip().startswith("-"):
            raise _error("write NOT in the place of '-'")
        value, quoted = token["value"], bool(re.fullmatch(QUOTED, token["value"]))
        value = folded(re.sub(r'\\(["\\])', r"\1", value[1:-1]) if quoted else value)
        if not token["field"]:
            return lambda fields: any(
                value in folded(text) for name, text in fields.items() if name not in FACTS
            )
        name, sign = field_name(token["field"]), token["sign"]
        self.fields.add(name)
        test = _duration_test(sign, value) if name == "duration" else _test(sign, value, quoted)
        passes = lru_cache(REMEMBERED_VALUES)(lambda text: test(folded(text)))
        return lambda fields: passes(fields[name]) if name in fields else sign == "!="


def _error(reason: str) -> SongsearchError:
    return SongsearchError(
        f"cannot read the condition ({reason}): write it like "
        'genre:jazz AND year>=1960 AND NOT artist:"Miles Davis"'
    )


def _duration_test(sign: str, value: str) -> Callable[[str], bool]:
    """Lengths are listed in whole seconds, like 1:30, so they may be asked for so."""
    if (sign, value) == (":", "*"):
        return bool
    try:
        ends = [parse_seconds(end) for end in value.split("..")]
    except InputError:
        raise _error("a duration is seconds, or like 1:30") from None
    if sign in ORDERINGS or len(ends) > 1:
        return _test(sign, "..".join(f"{end:f}" for end in ends), quoted=False)
    return lambda text: (ends[0] in (float(text), int(float(text)))) != (sign == "!=")


def _test(sign: str, value: str, quoted: bool) -> Callable[[str], bool]:
    if sign in ORDERINGS:
        return lambda text: (order := _order(text, value)) is not None and ORDERINGS[sign](order, 0)
    if sign != ":":
        return lambda text: _equals(text, value) != (sign == "!=")
    low, dots, high = value.partition("..")
    if dots and low and high and not quoted:
        above, below = _test(">=", low, quoted), _test("<=", high, quoted)
        return lambda text: above(text) and below(text)
    if NUMBER.fullmatch(value):  # track:1 is not track 12
        return lambda text: bool(re.search(rf"(?<![0-9])0*{re.escape(value)}(?![0-9])", text))
    return lambda text: value in text or (value == "*" and not quoted)


def _equals(text: str, value: str) -> bool:
    is_count = NUMBER.fullmatch(value) and re.fullmatch(rf"{NUMBER.pattern}(/[0-9]+)?", text)
    return _order(text, value) == 0 if is_count or ISO_DATE.fullmatch(value) else text == value


def _order(text: str, value: str) -> int | None:
    """-1, 0 or 1 as the text comes before, at or after the value; None if it is not comparable."""
    if ISO_DATE.fullmatch(value):
        orders = {_sign(date[: len(value)], value[: len(date)]) for date in _dates(text)}
        if len(orders) > 1:
            raise SongsearchError(f"the date {text} could be day or month first: write YYYY-MM-DD")
        return orders.pop() if orders else None
    if not NUMBER.fullmatch(value):
        return _sign(text, value)
    # A date counts as its year, and a track number like 3/12 as 3.
    year = YEAR.search(text) if YEAR.fullmatch(value) and not NUMBER.fullmatch(text) else None
    number = year[1] if year else (found := NUMBER.search(text)) and found[0]
    if not number:
        return None
    return _sign(*(float(digits.replace(",", ".")) for digits in (number, value)))


def _dates(text: str) -> set[str]:
    """Every ISO date that the text could mean."""
    if date := ISO_DATE.match(text) or re.fullmatch("[0-9]{4}", text):
        return {date[0]}
    from dateutil import parser

    try:
        orders = (False,) if YEAR.match(text) else (False, True)
        dates = (parser.parse(text, default=datetime(1, 1, 1), dayfirst=first) for first in orders)
        return {date.date().isoformat() for date in dates}
    except (ValueError, OverflowError):
        return set()


def _sign(a: str | float, b: str | float) -> int:
    if a == b:
        return 0
    return 1 if a > b else -1  # type: ignore[operator]
