"""The conditions of `--where`."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from songsearch import Library, SongsearchError
from songsearch.catalogue.where import Where
from tests.music import melody, midi_file

FIELDS = {
    "genre": "Cool Jazz",
    "year": "1959",
    "artist": "Miles Davis",
    "date": "17 Aug 1959",
    "track": "12/14",
    "duration": "90.5",
}


@pytest.mark.parametrize(
    ("text", "accepted"),
    [
        ('genre:jazz AND year>=1950 AND NOT artist:"John Coltrane"', True),
        ("Genre:JAZZ and year >= 1960", False),
        ("genre:rock OR genre:jazz year<1960", True),
        ("(genre:rock OR genre:jazz) AND NOT miles", False),
        ("genre=jazz", False),
        ("artist=“miles davis”", True),
        ("year:1950..1959 date<1959-09-01 track>9", True),
        ("track:1", False),
        ("duration>1:20 duration<100s", True),
        ("track=12 AND NOT date=17", True),
        ("label!=x NOT label:*", True),
        ("artist:.*", False),
    ],
)
def test_conditions(text, accepted):
    assert Where(text).accepts(FIELDS) == accepted


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a AND",
        "(a",
        "a)",
        'a:"b',
        "year>=",
        "-genre:jazz",
        "duration>long",
        "(" * 99 + "a" + ")" * 99,
    ],
)
def test_a_bad_condition_is_refused(text):
    with pytest.raises(SongsearchError, match="cannot read the condition"):
        Where(text)


def test_an_ambiguous_date_is_not_guessed():
    with pytest.raises(SongsearchError, match="day or month first"):
        Where("date>1959-05-01").accepts({"date": "02/08/1959"})


@given(
    st.recursive(
        st.sampled_from(["True", "False"]),
        lambda inner: (
            st.builds("not {}".format, inner)
            | st.builds("({})".format, inner)
            | st.builds("{} {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
        ),
    )
)
def test_conditions_bind_as_in_python(text):
    assert Where(text).accepts({"title": "true"}) == eval(text)


WORDS = ["(", ")", " ", " AND ", " or ", "NOT ", '"', "'", "\\", ":", ">=", "..", "*", "-", "title"]
WORDS += ["date", "duration", "1959", "1959-05-01", "1:30", "1e999", "9" * 400, "٣", "²", "\0", "ß"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(WORDS), max_size=7).map("".join), st.text(max_size=12))
def test_any_condition_is_answered_or_clearly_refused(text, value):
    try:
        answer = Where(text).accepts({"title": value, "date": value, "duration": "61.5"})
    except SongsearchError as error:
        assert "\n" not in str(error)
    else:
        assert answer in (True, False)


@pytest.mark.parametrize(
    "condition", ["duration:90", "duration:1:30", "duration=90", "duration=90.25"]
)
def test_a_duration_is_found_as_it_is_listed(condition):
    with Library() as library:
        library.add(midi_file("long.mid", melody([60, 62, 64], [30, 30, 30.25])))
        library.add(midi_file("short.mid", melody([60, 62, 64], 3)))
        assert [track.title for track in library.tracks(condition)] == ["long"]
