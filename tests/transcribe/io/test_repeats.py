import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.written import Signs
from songsearch._transcribe.io.repeats import unfold


def played(text, order=()):
    """Each word is a bar: its letter, and signs before or after it."""
    words = text.split()
    signs = [
        Signs(
            repeat_start="|:" in word,
            implied_start="^" in word,
            ending=frozenset(map(int, "".join(re.findall(r"\[(\d+)", word)))),
            segno="$" in word,
            coda="@" in word,
            section="".join(re.findall(r"\((.)\)", word)),
            repeat_end=word.count(":|") + 1 if ":|" in word else 0,
            ending_stop="]" in word,
            to_coda="tocoda" in word,
            fine="fine" in word,
            da_capo="dc" in word,
            dal_segno="ds" in word,
        )
        for word in words
    ]
    return "".join(re.search("[A-Z]", words[i])[0] for i in unfold(signs, order))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A |:B C:| D", "ABCBCD"),
        ("A:| B:| C:|", "AABBCC"),
        ("A:|:| B", "AAAB"),
        ("A ^B C:|", "ABCBC"),
        ("|:A:| |:B C", "AABC"),
        ("|:A |:B:| C", "ABBC"),
        ("|:A |:B:| C:|", "ABBCABBC"),
        ("|:A [1B:| [2C D", "ABACD"),
        ("|:A [1B] C:| [2D", "ABCAD"),
        ("|:A [1B [2C", "ABAC"),
        ("|:A [1B:| C", "ABAC"),
        ("|:A [12B:| [3C", "ABABAC"),
        ("|:A [13B:| [2C:| [4D", "ABACABAD"),
        ("|:A [13B:| [24C:| D", "ABACABACD"),
        ("|:A [1B:| [2C:| D", "ABACD"),
        ("A [1B:| [2C D] E F:|", "ABACDEFEF"),
        ("A [1B:| [2C D [1E:| [2F", "ABACDEDF"),
        ("A [1B:| [2|:C D:|", "ABACDCD"),
        ("|:A |:B [1C:| [2D] E:|", "ABCBDEABCBDE"),
        ("A [2B C", "ABC"),
        ("A Bfine Cdc", "ABCAB"),
        ("A:| Bfine C:|dc", "AABCCAB"),
        ("A [1B:| [2Cfine Ddc", "ABACDAC"),
        ("Afine Bdc Cdc", "ABACA"),
        ("A $B Ctocoda Dds @E:|", "ABCDBCEE"),
        ("|:Afine B:|dc", "ABABA"),
        ("A @B Cdc @D", "ABCAD"),
        ("A Bds C", "ABC"),
        ("A Bdc C", "ABABC"),
        ("Afine Btocoda @C", "ABC"),
    ],
)
def test_signs(text, expected):
    assert played(text) == expected


def test_play_order():
    assert played("I (a)A:| (b)B C", "abxa") == "IAABCAA"
    assert played("(a)A (b)B (a)C", "abaa") == "ABCC"
    assert played("(a)A (b)B", "xy") == "AB"


def test_endless_music_is_refused():
    with pytest.raises(UnreadableError, match="200,000 bars"):
        played("|:A " * 40 + "B:| " * 40)
    with pytest.raises(UnreadableError, match="200,000 bars"):
        played("(a)A", itertools.repeat("a"))


SIGNS = ["|:", ":|", "[1", "[2", "[13", "]", "^", "$", "@", "tocoda", "fine", "dc", "ds"]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sets(st.sampled_from(SIGNS), max_size=3), min_size=1, max_size=8))
def test_any_signs_come_to_an_end(bars):
    text = " ".join("A" + "".join(sorted(signs)) for signs in bars)
    assert 0 < len(played(text)) < 5000
