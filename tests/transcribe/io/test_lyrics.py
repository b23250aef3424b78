from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.lyrics import parse_lyrics, read_lyrics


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


CHART = """#TITLE:Hills
#BPM:150,0
#GAP:1200
: 0 4 5 Vel
: 4 4 -2 vet\x20
* 8 4 0 hi
: 12 4 0 ~lls
- 20 30
F 40 4 0 call
: 44 2 0  me
E
: 50 2 0 unsung
"""


def test_an_ultrastar_chart_gives_its_phrases():
    assert parse_lyrics(CHART) == [("Velvet hills", 1.2, 2.8), ("call me", 5.2, 5.8)]
    assert parse_lyrics("#RELATIVE:YES\n" + CHART)[1] == ("call me", 8.2, 8.8)


@given(st.lists(st.sampled_from([*CHART.splitlines(), "P2", "#BPM:0", "#GAP:-9e9", "-", ": 1"])))
def test_any_chart_gives_lines_with_words(lines):
    assert all(line.text for line in parse_lyrics("\n".join(lines)))


def test_chords_among_the_words_are_left_out():
    assert parse_lyrics("[Am]my bi[F#m7/C#]cycle [Bridge]")[0].text == "my bicycle [Bridge]"


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis"])
def test_another_encoding_is_not_taken_for_utf_16(encoding):
    Path("a.lrc").write_bytes("[00:02.00]春天的小路上\r\n[00:05.00]山中有人家\r\n".encode(encoding))
    with pytest.raises(UnreadableError, match="save it as UTF-8"):
        read_lyrics(Path("a.lrc"))


def test_utf_16_needs_no_mark():
    Path("a.lrc").write_bytes("[00:02.00]Où est passé l’été\r\n".encode("utf-16-le"))
    assert "l’été" in read_lyrics(Path("a.lrc"))
