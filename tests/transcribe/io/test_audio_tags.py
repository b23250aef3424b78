"""Tags keep FFmpeg's names, and have all their values."""

from pathlib import Path

import pytest

from songsearch._transcribe.io.audio import identify_audio
from tests.media import id3v2, media_file, noise, untagged

SOUND = noise(0, 0.5)
TAGS = {
    "title": "Café; Müller", "artist": "Björn", "album": "Tape", "album_artist": "Band",
    "date": "1999-03-04", "track": "3/12", "disc": "1/2", "genre": "Jazz", "composer": "Ann",
}  # fmt: skip


def mp3_tags(before=b"", after=b""):
    path = media_file(Path("a.mp3"), SOUND, codec="mp3")
    Path("named.wav").write_bytes(before + untagged(path) + after)
    return identify_audio(Path("named.wav")).tags


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp3", "mp3"),
        ("a.flac", "flac"),
        ("a.ogg", "libopus"),
        ("a.m4a", "aac"),
        ("a.wv", "wavpack"),
    ],
)
def test_the_common_fields(name, codec):
    tags = identify_audio(media_file(Path(name), SOUND, codec=codec, **TAGS)).tags
    assert {field: tags.get(field) for field in TAGS} == TAGS


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.avi"])
def test_a_video_has_tags(name):
    path = media_file(Path(name), SOUND, codec="aac", video=True, title="Café", artist="Björn")
    tags = identify_audio(path).tags
    assert tags["title"] == "Café"
    assert tags["artist"] == "Björn"


def test_id3v1_is_latin_1_and_padded():
    fields = ["Café Müller\0old".ljust(30, "\0"), "Björn".ljust(30), "\0" * 30, "1999", "\0" * 30]
    tags = mp3_tags(after=b"TAG" + "".join(fields).encode("latin-1") + b"\xff")
    assert tags == {"title": "Café Müller", "artist": "Björn", "date": "1999"}


def test_every_value_of_a_field_is_kept():
    frames = id3v2(
        TPE1=["Ann", "Bob"], TCON=["Rock", "Hard Rock"], TEXT=["C", "D"], TXXX=["MOOD", "a", "b"]
    )
    expected = {"artist": "Ann; Bob", "genre": "Rock; Hard Rock", "text": "C; D", "mood": "a; b"}
    assert mp3_tags(frames) == expected


def test_a_list_of_artists_leaves_the_credit_as_it_is():
    tags = mp3_tags(id3v2(TXXX=["ARTISTS", "Ann", "Bob"], TPE1=["Ann feat. Bob"]))
    assert tags == {"artist": "Ann feat. Bob", "artists": "Ann; Bob"}


def test_repeated_vorbis_comments():
    path = media_file(Path("a.flac"), SOUND, codec="flac", artist="Ann", xrtist="Bob")
    path.write_bytes(path.read_bytes().replace(b"xrtist", b"artist"))
    assert identify_audio(path).tags == {"artist": "Ann; Bob"}


def test_a_cue_sheet_is_no_field():
    path = media_file(Path("a.flac"), SOUND, codec="flac", title="Tape", CUESHEET="TRACK 01 AUDIO")
    assert identify_audio(path).tags == {"title": "Tape"}


def test_an_undetermined_language_is_no_field():
    assert "language" not in identify_audio(media_file(Path("a.m4a"), SOUND, codec="aac")).tags


def test_a_known_language_is_a_field():
    path = media_file(Path("a.flac"), SOUND, codec="flac", language="gle")
    assert identify_audio(path).tags["language"] == "gle"


def test_timed_lyrics_are_kept_beside_plain_ones():
    milliseconds = (2304).to_bytes(4).decode()
    timed = "eng\2\1", "silver spoons", milliseconds
    tags = mp3_tags(id3v2(USLT=["eng", "plain words"], SYLT=timed))
    assert tags == {"lyrics-eng": "plain words", "synced_lyrics": "[00:02.30]silver spoons"}
