"""A download that has its whole size, but ends in zeros, is cut short."""

from pathlib import Path

import pytest

from songsearch._transcribe.io.audio import identify_audio
from tests.media import media_file, noise


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "mp3"), ("a.flac", "flac"), ("a.m4a", "aac")]
)
def test_zeros_in_the_place_of_sound(name, codec):
    path = media_file(Path(name), noise(0, 4), codec=codec)
    data = path.read_bytes()
    assert not identify_audio(path).truncated
    end = data.index(b"moov") - 4 if codec == "aac" else len(data)  # an MP4's index follows
    path.write_bytes(data[: end // 2].ljust(end, b"\0") + data[end:])
    assert identify_audio(path).truncated


def test_zeros_after_the_sound_are_padding():
    path = media_file(Path("a.mp3"), noise(0, 4), codec="mp3")
    path.write_bytes(path.read_bytes() + bytes(2048))
    assert not identify_audio(path).truncated
