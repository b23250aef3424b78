"""The conditions of `--where`."""

from pathlib import Path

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


@pytest.mark.parametrize(
    ("condition", "title", "accepted"),
    [
        ("Celine", "Céline", True),
        ("title:céline", "CELINE", True),
        ("title:bjork", "Bjørk", True),
        ("title:don't", "Don’t Stop", True),
        ("title:dont", "Don't Stop", True),
        ('"oh pretty woman"', "Oh, Pretty Woman", True),
        ('title:"the morning dew"', "in the morning,\r\ndew", True),
        ("title:rem", "R.E.M.", True),
        ('title:"rock and roll"', "Rock & Roll", True),
        ("title:acdc", "AC/DC", True),
        ('title:"J.S. Bach"', "J. S. Bach", True),
        ('title:"J. S. Bach"', "J.S. Bach", True),
        ("title:heart", "The Art", False),
        ('title:"no 12"', "No. 1/2", False),
        ("title=Celine", "Céline", False),
        ("title=céline", "CÉLINE", True),
        ('title="oh pretty woman"', "Oh, Pretty Woman", False),
        ("title:help!", "Helpless", False),
        ("title:!!!", "Help", False),
        ("title:!!!", "!!!", True),
        ('title:"c# minor"', "Prelude in C minor", False),
        ("title:爱", "Rain 矮", False),
        ("title<f", "Étude", True),
    ],
)
def test_text_is_folded_except_by_equals(condition, title, accepted):
    assert Where(condition).accepts({"title": title}) == accepted


@pytest.mark.parametrize(
    ("condition", "key", "accepted"),
    [
        ("key:A", "Am", True),
        ("key:A", "Ab", False),
        ("key:A", "D dorian", False),
        ("key:B", "Eb", False),
        ("key=A", "Am", False),
        ('key="A minor"', "Am", True),
        ("key=F♯m", "Gbm", True),
        ("key:minor", "Bbm", True),
        ("key:major", "Bb", True),
        ("key!=Am", "A minor", False),
        ("key:8A", "8A", True),
    ],
)
def test_keys_are_compared_as_keys(condition, key, accepted):
    assert Where(condition).accepts({"key": key}) == accepted


def test_a_persons_own_length_may_be_words():
    assert Where("length:long").accepts({"length": "Long"})


def test_punctuation_counts_in_a_path():
    assert Where("path:/music/a/").accepts({"path": "/music/a/x.mp3"})
    assert not Where("path:/music/a/").accepts({"path": "/music/a-ha/x.mp3"})


def titles(library, condition):
    return [track.title for track in library.tracks(condition)]


def test_an_unknown_field_is_named_with_the_nearest(tunes, folder, run):
    tunes.edit(folder / "Ode to Joy.mid", {"genre": "hymn"})
    assert (
        "no track has a field named gnere: did you mean genre?"
        in run("list", "--where", "gnere:x")[2]
    )
    assert tunes.unknown_fields("lenght>3 genre:x") == [
        "no track has a field named lenght: did you mean length?"
    ]


def test_what_a_table_calls_a_column_is_a_field(library, folder):
    library.add([folder / "Ode to Joy.mid", midi_file("short.mid", melody([60, 62, 64], 1))])
    library.edit(folder / "Ode to Joy.mid", {"composer": "Beethoven"})
    assert titles(library, "artist:beethoven") == ["Ode to Joy"]
    assert titles(library, "length<0:04") == ["short"]
    assert titles(library, "file=short.mid") == ["short"]
    assert titles(library, "artist:beethoven OR short.mid") == ["Ode to Joy"]


def test_tempo_and_key_are_written_or_measured_and_yield_to_a_persons_own(library):
    Path("reel.abc").write_text(
        "X:1\nT:reel\nM:4/4\nL:1/8\nQ:1/4=96\nK:Edor\nEFGA B2AG|FDEF E4|]\n"
    )
    library.add(
        ["reel.abc", midi_file("scale.mid", melody([67, 69, 71, 72, 74, 76, 78, 79, 74, 67]))]
    )
    assert titles(library, 'tempo=96 key="E dorian"') == ["reel"]
    assert titles(library, "tempo:110..130 key=G") == ["scale"]

    edited = library.edit("scale.mid", {"tempo": "Allegro", "key": "8A"})
    assert edited.tempo == "Allegro"
    assert titles(library, "tempo:allegro key:8a") == ["scale"]
    assert titles(library, "tempo:110..130 OR key=G") == []
