"""What one term of a condition asks of a field's text."""

import operator
import re
from collections.abc import Callable
from datetime import datetime

from songsearch._symbolic_search.text.folding import fold, fold_letters
from songsearch._transcribe.core.errors import InputError
from songsearch.catalogue.documents import BUILT_IN, YEAR, folded
from songsearch.catalogue.key_names import parse_key
from songsearch.catalogue.times import parse_seconds
from songsearch.errors import SongsearchError

ORDERINGS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
NUMBER = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?")
ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2})?")
LITERAL_FIELDS = (*BUILT_IN, "file")  # in which punctuation counts: /music/a/ is not /music/a-ha
YES = ("yes", "true", "1", "*")
NO = ("no", "false", "0")
WILDCARD_OR_RANGE = re.compile(r"^\*$|.\.\..")
BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d]) ?(?=[^\W\d])")
MAX_RESPACED_CHARACTERS = 100

Test = Callable[[str], bool]  # of a field's text, in lower case


def condition_error(reason: str) -> SongsearchError:
    return SongsearchError(
        f"cannot read the condition ({reason}): write it like "
        'genre:jazz AND year>=1960 AND NOT artist:"Miles Davis"'
    )


def field_test(name: str, sign: str, value: str, quoted: bool) -> Test:
    """`sign` is any but `!=`, and `value` is in lower case."""
    test = _test(sign, value, quoted)
    if name in ("duration", "length"):
        try:
            return _duration_test(sign, value, test)
        except InputError:
            if name == "duration":
                raise condition_error("a duration is seconds, or like 1:30") from None
            return test  # a person's own field may have this name
    if sign in ORDERINGS:
        return test
    if name == "missing" and value in (*YES, *NO):
        return lambda text: (text in NO) == (value in NO)
    if name == "key":
        return _key_test(sign, value, test)
    is_plain_text = not NUMBER.fullmatch(value) and (quoted or not WILDCARD_OR_RANGE.search(value))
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
        return wanted.completed() == key.completed()

    return test


def _duration_test(sign: str, value: str, as_text: Test) -> Test:
    """Lengths are listed in whole seconds, like 1:30, so they may be asked for so."""
    if (sign, value) == (":", "*"):
        return bool
    ends = [parse_seconds(end) for end in value.split("..")]
    in_range = _test(sign, "..".join(f"{end:f}" for end in ends), quoted=False)

    def test(text: str) -> bool:
        try:
            seconds = parse_seconds(text)
        except InputError:  # a person's own field of this name
            return as_text(text)
        if sign in ORDERINGS or len(ends) > 1:
            return in_range(f"{seconds:f}")
        return ends[0] in (seconds, int(seconds))

    return test


def _test(sign: str, value: str, quoted: bool) -> Test:
    if sign in ORDERINGS:
        return lambda text: (order := _order(text, value)) is not None and ORDERINGS[sign](order, 0)
    if sign != ":":
        return lambda text: _equals(text, value)
    low, dots, high = value.partition("..")
    if dots and low and high and not quoted:
        above, below = _test(">=", low, quoted), _test("<=", high, quoted)
        return lambda text: above(text) and below(text)
    if NUMBER.fullmatch(value):  # track:1 is not track 12
        return lambda text: bool(re.search(rf"(?<![0-9])0*{re.escape(value)}(?![0-9])", text))
    return bool if value == "*" and not quoted else containment_test(value)


def containment_test(value: str) -> Test:
    """Punctuation at an end of the value stands for the end of a word.

    Whole words may also be spaced otherwise: `acdc` finds AC/DC.
    """
    wanted = fold(value)
    if not wanted.strip():  # a band named "!!!"
        return lambda text: value in folded(text)
    if len(wanted) > MAX_RESPACED_CHARACTERS:
        return lambda text: wanted in f" {fold(text)} "
    respaced = re.compile(" ?".join(map(re.escape, BETWEEN_LETTERS.split(f" {wanted.strip()} "))))

    def test(text: str) -> bool:
        words = f" {fold(text)} "
        return wanted in words or bool(respaced.search(words))

    return test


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
