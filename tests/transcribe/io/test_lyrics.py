import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.io.lyrics import parse_lyrics


def test_lrc_lines_come_in_the_order_in_which_they_are_sung():
    text = "[ti:Tea]\n[offset:+500]\n[00:10.50][01:00.5]Chorus\n"
    text += "[00:20]<00:20.1>A <00:21.0>verse\n[00:25]"
    assert parse_lyrics(text) == [
        ("Chorus", 10, 19.5),
        ("A verse", 19.5, 24.5),
        ("Chorus", 60, None),
    ]


@pytest.mark.parametrize("time", ["61:02.25", "61:02:25", "61:02,25", "61:02.250", "1:01:02.25"])
def test_ways_to_write_a_time(time):
    assert parse_lyrics(f"[{time}] la")[0].start == 3662.25


def test_plain_text_keeps_its_brackets():
    assert parse_lyrics("[Verse 1: Ann]\r\n\r\n  \x1b[32mla  la \r") == [
        ("[Verse 1: Ann]", None, None),
        ("la la", None, None),
    ]


@given(
    st.lists(st.sampled_from(["[", "]", ":", ".", "01", "9" * 9, "\n", "la", "offset", "<", "-"]))
)
def test_any_text_gives_lines_with_words_in_order(pieces):
    lines = parse_lyrics("".join(pieces))
    starts = [line.start for line in lines if line.start is not None]
    assert all(line.text for line in lines)
    assert starts == sorted(starts)
