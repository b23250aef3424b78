"""`--where`: Boolean conditions on metadata.

They are evaluated here and not by the database, so both stores agree and no text of a user's
becomes part of a query.
"""

import logging
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from songsearch._db import (
    TrackDocument,
)
from songsearch._symbolic_search.text.folding import fold, fold_letters
from songsearch._transcribe.core.errors import InputError
from songsearch.catalogue.documents import BUILT_IN, YEAR, field_name, folded
from songsearch.catalogue.fields import FACTS, SOMETIMES_ABSENT, unknown_field_message
from songsearch.catalogue.key_names import parse_key
from songsearch.catalogue.times import parse_seconds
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
FACT_MARK = "@"  # before a fact's name, among a track's fields; no other name can have it
LITERAL_FIELDS = (*BUILT_IN, "file")  # in which punctuation counts: /music/a/ is not /music/a-ha
YES = ("yes", "true", "1", "*")
NO = ("no", "false", "0")

Fields = Mapping[str, str]
Condition = Callable[[Fields], bool]
Test = Callable[[str], bool]  # of a field's text, in lower case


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
                raise _error(f"at {self.text[at:].strip()[:30]!r}")
            self._tokens.append(token)
            at = token.end()
        self._tokens.reverse()
        self.accepts = self._any(0)
        if self._tokens:
            raise _error("a ')' closes nothing")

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
            if name in BUILT_IN or name not in fields:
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
            contains = _contains(value)
            return lambda fields: any(
                contains(text) for name, text in fields.items() if not _is_fact(name)
            )
        name, sign = field_name(token["field"]), token["sign"]
        self.fields.add(name)
        test = _field_test(name, sign, value, quoted)
        passes = lru_cache(REMEMBERED_VALUES)(lambda text: test(folded(text)))
        fact = FACT_MARK + name

        def term(fields: Fields) -> bool:
            text = fields.get(fact, fields.get(name))
            return sign == "!=" if text is None else passes(text)

        return term


def _is_fact(name: str) -> bool:
    """A bare word searches no such field."""
    return name.startswith(FACT_MARK)


def _error(reason: str) -> SongsearchError:
    return SongsearchError(
        f"cannot read the condition ({reason}): write it like "
        'genre:jazz AND year>=1960 AND NOT artist:"Miles Davis"'
    )


def _field_test(name: str, sign: str, value: str, quoted: bool) -> Test:
    test = _test(sign, value, quoted)
    if name in ("duration", "length"):
        return _duration_test(sign, value, test)
    if sign in ORDERINGS:
        return test
    if name == "missing" and value in (*YES, *NO):
        return lambda text: ((text in NO) == (value in NO)) != (sign == "!=")
    if name == "key":
        return _key_test(sign, value, test)
    is_plain_text = not NUMBER.fullmatch(value) and (quoted or not re.search(r"^\*$|.\.\..", value))
    if name in LITERAL_FIELDS and sign == ":" and is_plain_text:
        return lambda text: fold_letters(value) in fold_letters(text)
    return test


def _key_test(sign: str, value: str, as_text: Test) -> Test:
    """`key:A` is any mode on A, and `key=A` is A major. Other text is compared as text."""
    wanted = parse_key(value)

    def test(text: str) -> bool:
        if not wanted or not (key := parse_key(text)):
            return as_text(text)
        if sign == ":":
            return wanted.includes(key.completed())
        return (wanted.completed() == key.completed()) != (sign == "!=")

    return test


def _duration_test(sign: str, value: str, as_text: Test) -> Test:
    """Lengths are listed in whole seconds, like 1:30, so they may be asked for so."""
    if (sign, value) == (":", "*"):
        return bool
    try:
        ends = [parse_seconds(end) for end in value.split("..")]
    except InputError:
        raise _error("a duration is seconds, or like 1:30") from None
    in_range = _test(sign, "..".join(f"{end:f}" for end in ends), quoted=False)

    def test(text: str) -> bool:
        try:
            seconds = parse_seconds(text)
        except InputError:  # a person's own field of this name
            return as_text(text)
        if sign in ORDERINGS or len(ends) > 1:
            return in_range(f"{seconds:f}")
        return (ends[0] in (seconds, int(seconds))) != (sign == "!=")

    return test


def _test(sign: str, value: str, quoted: bool) -> Test:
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
    return bool if value == "*" and not quoted else _contains(value)


def _contains(value: str) -> Test:
    """Punctuation at an end of the value stands for the end of a word."""
    wanted = fold(value)
    if not wanted.strip():  # a band named "!!!"
        return lambda text: value in folded(text)
    return lambda text: wanted in f" {fold(text)} "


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
        return _sign(fold_letters(text), fold_letters(value))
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
