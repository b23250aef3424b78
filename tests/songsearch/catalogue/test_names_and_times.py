from pathlib import Path

import pytest

from songsearch._transcribe.core.errors import InputError
from songsearch.catalogue.file_names import FileNames
from songsearch.catalogue.times import parse_seconds

FILES = ["a/CD1/00014.mid", "b/CD1/00014.mid", "b/Song.flac", "b/7.wav", "b/07.wav"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("song", ["b/Song.flac"]),
        ("A\\cd1\\00014.MID", ["a/CD1/00014.mid"]),
        ("14", FILES[:2]),
        ("7", ["b/7.wav"]),
        ("c/Song.flac", []),
        ("", []),
    ],
)
def test_a_name_means_the_files_that_fit_best(name, expected):
    assert FileNames(map(Path, FILES)).named(name) == list(map(Path, expected))


@pytest.mark.parametrize(
    ("text", "seconds"), [("90", 90), ("90,5 s", 90.5), ("1:30", 90), ("1:02:03.5", 3723.5)]
)
def test_times(text, seconds):
    assert parse_seconds(text) == seconds


@pytest.mark.parametrize("text", ["", "-1", "1:2:3:4", "soon"])
def test_what_is_no_time(text):
    with pytest.raises(InputError, match="cannot read the time"):
        parse_seconds(text)
