"""Titled ranges, from cue sheets, CSV files and labels."""

import numpy as np
import pytest

from songsearch import SongsearchError
from tests.music import (
    audio_file,
)
from tests.songs import cut, noisy, song

CUE = """REM a side\r\nPERFORMER "Chœur"\r\nFILE "C:\\rips\\TAPE.WAV" WAVE\r\n  TRACK 01 AUDIO\r
    TITLE "First take"\r\n    INDEX 01 00:00:00\r\n  track 02 audio\r\n    title Interlude\r
    INDEX 00 00:28:00\r\n    INDEX 01 00:30:00\r\n  TRACK 03 AUDIO\r\n    INDEX 01 01:00:15\r\n"""


def test_a_hit_names_its_range_and_the_other_places(library, tmp_path):
    tape = audio_file(tmp_path / "tape.flac", np.concatenate([song(0), song(1), song(0)]), "flac")
    (tmp_path / "tape.cue").write_bytes(CUE.encode("cp1252"))
    assert library.add(tape, fingerprints_only=True).errors == []
    ranges = [(r.start, r.end, r.title, r.artist) for r in library.track(tape).ranges]
    assert ranges == [
        (0, 30, "First take", "Chœur"),
        (30, 60.2, "Interlude", "Chœur"),
        (60.2, 90, "Track 03", "Chœur"),
    ]
    best = library.search(audio_file("q.wav", noisy(cut(0, 11, 6)))).results[0]
    places = sorted((round(p.start), p.range.title) for p in (best, *best.elsewhere))
    assert places == [(11, "First take"), (71, "Track 03")]
    assert [played.range.title for played in library.scan(tape)] == [
        "First take",
        "Interlude",
        "Track 03",
    ]

    (tmp_path / "own.csv").write_text("Parts\n\nTitle;Start;End\nLater;1:05,5;\nSooner;3;20 s\n")
    library.edit(tape, {}, ranges=tmp_path / "own.csv")
    library.add(tmp_path / "tape.flac", fingerprints_only=True)
    assert [(r.start, r.end) for r in library.track(tape).ranges] == [(3, 20), (65.5, 90)]
    (tmp_path / "labels.txt").write_text("1.500000\t1.500000\tA\n40.0\t44.25\tB\n")
    ranges = library.edit(tape, {}, ranges="labels.txt").ranges
    assert [(r.start, r.end, r.title) for r in ranges] == [(1.5, 40, "A"), (40, 44.25, "B")]
    assert library.edit(tape, {}, ranges="").ranges == []
    (tmp_path / "tape.cue").write_text(CUE.replace("01:00:15", "09:00:00"), "utf-8")
    assert library.add(tape, fingerprints_only=True).errors == []
    assert len(library.track(tape).ranges) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,title\n1.2.3,A", "line 2: cannot read the time"),
        ("start,end,title\n9,4,A", "ends before it starts"),
        ("start,title\n20:00,A", "after the recording's end"),
        ("start,title\n", "no ranges"),
        ("from,name\n1,A", "no header line"),
    ],
)
def test_bad_ranges_name_their_cause(recordings, tmp_path, text, cause):
    (tmp_path / "parts.csv").write_text(text)
    with pytest.raises(SongsearchError, match=cause):
        recordings.edit(tmp_path / "0.wav", {}, ranges="parts.csv")


def test_ranges_for_several_files(recordings, tmp_path):
    (tmp_path / "parts.csv").write_text("file,start,title\n0,0,A\n1.wav,5,B\n1.wav,2,C\ngone,1,D\n")
    report = recordings.add(tmp_path.glob("?.wav"), ranges="parts.csv", fingerprints_only=True)
    assert report.errors == ["parts.csv: gone is not being added"]
    assert [[r.title for r in track.ranges] for track in recordings.tracks()] == [
        ["A"],
        ["C", "B"],
        [],
        [],
    ]
