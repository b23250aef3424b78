"""Chapters and embedded cue sheets become ranges."""

from pathlib import Path

import pytest

from songsearch import Library
from tests.media import add_flac_block, flac_cue_sheet, media_file
from tests.songsearch.ingest.recordings import add, sound

CHAPTERS = [(0, 3, "One"), (3, 10, "Twö")]
CUE = """FILE "a.wav" WAVE
TRACK 01 AUDIO\nTITLE "One"\nINDEX 01 00:00:00
TRACK 02 AUDIO\nTITLE "Twö"\nINDEX 00 00:02:00\nINDEX 01 00:03:00
"""


@pytest.fixture
def library():
    with Library() as opened:
        yield opened


def ranges(library, path):
    (track,) = library.find(path)
    return [(round(part.start, 1), round(part.end, 1), part.title) for part in track.ranges]


def chaptered(name="a.mka", chapters=CHAPTERS, codec="flac", **tags):
    return media_file(Path(name), sound(0), codec=codec, chapters=chapters, **tags)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.m4b", "aac"), ("a.mka", "flac"), ("a.mp3", "mp3"), ("a.opus", "libopus")],
)
def test_chapters(library, name, codec):
    add(library, chaptered(name, codec=codec))
    assert ranges(library, name) == CHAPTERS


def test_a_flac_block_gives_times_and_a_tag_titles_too(library):
    add_flac_block(chaptered("a.flac", []), 5, flac_cue_sheet([(0, 0), (2, 3)], 10))
    add(library, "a.flac")
    assert ranges(library, "a.flac") == [(0, 3, "Track 01"), (3, 10, "Track 02")]

    add_flac_block(chaptered("a.flac", [], CUESHEET=CUE), 5, flac_cue_sheet([(0, 0), (2, 3)], 10))
    add(library, "a.flac")
    assert ranges(library, "a.flac") == CHAPTERS


def test_a_faulty_embedded_sheet_is_a_warning(library):
    report = add(library, chaptered("a.flac", [], CUESHEET=CUE.replace("00:03:00", "soon")))
    assert report.added == 1
    assert "line 8: write an index" in report.warnings[0]


def test_chapters_past_the_end_are_left_out(library):
    add(library, chaptered(chapters=[(0, 30, "One"), (30, 60, "Two")]))
    assert ranges(library, "a.mka") == [(0, 10, "One")]


def test_a_copy_without_chapters_takes_none_away_but_the_file_itself_does(library):
    add(library, chaptered())
    add(library, chaptered("copy.mka", []))
    assert ranges(library, "a.mka") == CHAPTERS

    add(library, chaptered(chapters=[]))
    assert ranges(library, "a.mka") == []


def test_a_separate_sheet_outranks_chapters(library):
    Path("a.cue").write_text(CUE.replace("One", "First"), "utf-8")
    add(library, chaptered())
    assert ranges(library, "a.mka")[0] == (0, 3, "First")
