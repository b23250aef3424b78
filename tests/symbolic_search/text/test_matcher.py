import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.query import Options
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._symbolic_search.text.combination import combine
from songsearch._symbolic_search.text.folding import folded_words
from songsearch._symbolic_search.text.index import Text, index_texts
from songsearch._symbolic_search.text.matcher import answers_of, search_words
from songsearch._transcribe.core.text_lines import TextLine

TRACKS = {
    "kettle": {"title": "The Purple Kettle", "artist": "Zoë Ørsted"},
    "whole": {"title": "Kettle"},
    "people": {"title": "Purple People", "artist": "The Lanterns"},
    "sung": {"title": "Tea", "artist": "Ann", "lyrics": "Put the kettle on,\nwe’ll all be home"},
    "other tea": {"title": "Tea", "artist": "The Lanterns"},
    "moon": {"title": "月亮代表我的心"},
    "every": {"title": "Everyday"},
    "river": {"title": "한강노래"},
    "long name": {"title": "Tops", "artist": "Crestwater Lighthouse Revival"},
    "fifth": {"title": "Symphony No. 5 in C minor, Op. 67", "composer": "Beethoven"},
    "prelude": {"title": "Prelude in E-flat major"},
    "second": {"title": "Another Stone in the Well, Part II"},
}


def segment_of(tracks):
    texts = [
        [Text(name, list(map(TextLine, text.split("\n")))) for name, text in fields.items()]
        for fields in tracks.values()
    ]
    arrays = index_texts(texts)
    return IndexSegment(arrays, np.array(list(tracks)), arrays["indexed"])


def answers(text, tracks=TRACKS):
    return answers_of(search_words(folded_words(text), [segment_of(tracks)], Options()))


@pytest.mark.parametrize(
    ("text", "track"),
    [
        ("purple kettle", "kettle"),
        ("PURPEL KETLE!", "kettle"),
        ("purplekettle", "kettle"),
        ("kettle purple", "kettle"),
        ("zoe orsted", "kettle"),
        ("lanterns tea", "other tea"),
        ("tea ann", "sung"),
        ("kettle on well all", "sung"),
        ("ann all be home", "sung"),
        ("put the ketle on", "sung"),
        ("代表我的", "moon"),
        ("every day", "every"),
        ("한강", "river"),
        ("crestwater lighthose revival tops", "long name"),
        ("crestwater lighthouse revivl", "long name"),
        ("beethoven symphny no 05", "fifth"),
        ("prelude in Eb major", "prelude"),
        ("another stone in the well part 2", "second"),
    ],
)
def test_the_first_answer(text, track):
    best = answers(text)[0]
    assert best.match.track_id == track
    assert best.confidence >= 0.75


def test_a_whole_title_comes_before_part_of_one_and_before_lyrics():
    assert [answer.match.track_id for answer in answers("kettle")] == ["whole", "kettle", "sung"]


def test_a_phrase_across_a_line_break_shows_both_lines():
    assert answers("kettle on well")[0].match.line.text == "Put the kettle on, / we’ll all be home"


@pytest.mark.parametrize(
    "text",
    [
        "purple rain",
        "copper kettle",
        "xylophone",
        "sea",
        "crestwater lighthouse revival lodi",
        "time crestwater lighthouse revival",
        "crestwater lighthose revival lodi",
        "beethoven symphony no 9",
        "symphony no 5 in d minor",
        "symphony no 5 in c major",
        "prelude in e major",
        "another stone in the well part iii",
        "another stone in the well part 1",
    ],
)
def test_other_words_are_no_confident_match(text):
    assert all(answer.confidence < 0.75 for answer in answers(text))


@given(st.lists(st.text(max_size=20), min_size=1, max_size=4), st.text(max_size=12))
def test_any_title_is_found_by_itself_and_any_query_is_answered(titles, query):
    tracks = {
        str(i): {"title": title.replace("\n", " "), "lyrics": query}
        for i, title in enumerate(titles)
    }
    for text in filter(folded_words, [*titles, query]):
        assert answers(text, tracks)[0].match.fit.typos == 0
    for text in filter(folded_words, [query[::-1], query + titles[0]]):
        assert all(0 <= answer.confidence <= 1 for answer in answers(text, tracks))


def test_a_short_word_across_two_of_the_lyrics_is_not_exact():
    assert answers("allbe")[0].match.fit.typos == 1


def test_words_that_several_tracks_have_decide_nothing_when_the_music_finds_nothing():
    combined = combine([], answers("lanterns"), len(TRACKS))
    assert len(combined) == 2
    assert all(answer.confidence < 0.5 for answer in combined)
