"""The tags of an audio or video file.

TinyTag reads the values. FFmpeg gives the fields their names, and the tags of the containers and
fields that TinyTag does not know.
"""

import re
from pathlib import Path

import av
from tinytag import TinyTag, TinyTagException

from songsearch._transcribe.io.containers import open_container, sound_track

SEPARATOR = "; "  # between the values of one field
TECHNICAL_TAGS = {
    "encoder", "major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id",
    "duration", "itunsmpb", "itunnorm", "metadata_block_picture", "cuesheet",
}  # fmt: skip
UNDETERMINED_LANGUAGE = "und"  # ISO 639-2; MP4 and Matroska say so by default
COMMON_FIELDS = {  # TinyTag's name, and FFmpeg's
    "title": "title",
    "artist": "artist",
    "album": "album",
    "albumartist": "album_artist",
    "composer": "composer",
    "genre": "genre",
    "year": "date",
    "comment": "comment",
    "track": "track",
    "disc": "disc",
}
ID3V1_FIELDS = {"title", "artist", "album", "date", "comment"}  # what follows a NUL is padding
REPLACEMENT = "\ufffd"
LRC_TIME = re.compile(r"\[[0-9]+:")


def file_tags(path: Path) -> dict[str, str]:
    """As `read_tags`, for a file that is not open."""
    with open_container(path) as container:
        return read_tags(path, sound_track(container))


def read_tags(path: Path, stream: av.AudioStream) -> dict[str, str]:
    """By lower-case name. A field with several values has them all, joined by SEPARATOR."""
    tags = {
        name.lower(): value.encode(errors="surrogateescape").decode(errors="replace")
        for name, value in [*stream.metadata.items(), *stream.container.metadata.items()]
        if name.lower() not in TECHNICAL_TAGS and not name.startswith("id3v2_priv")
    }
    fields = _library_fields(path, stream.container.format.name)
    _add_lyrics(tags, _values("lyrics", fields.pop("lyrics", [])))
    if "artists" in tags and "artist" in tags:
        # TinyTag adds the single names of ARTISTS to a credit like "Ann feat. Bob".
        names = _values("artists", fields.get("artist", []))
        fields["artist"] = [name for name in names if name not in tags["artist"]]
        fields["artist"][:0] = tags["artist"].split(";")
        fields["artists"] = [name for name in names if name not in fields["artist"][:1]]
    for name, texts in fields.items():
        if not (values := _values(name, texts)):
            continue
        if name in tags or name in COMMON_FIELDS.values():
            tags[name] = _reconciled(tags.get(name, ""), values)
        elif len(values) > 1:  # such as ID3's TEXT, which TinyTag calls the lyricist
            for other in tags.keys() - fields.keys():
                if tags[other] == values[0]:
                    tags[other] = SEPARATOR.join(values)
    if tags.get("language") == UNDETERMINED_LANGUAGE:
        del tags["language"]
    return tags


def _add_lyrics(tags: dict[str, str], texts: list[str]) -> None:
    """Those that FFmpeg does not read, such as ID3's SYLT frame, which TinyTag gives as LRC."""
    known = [" ".join(value.split()) for name, value in tags.items() if "lyrics" in name]
    for text in texts:
        if not any(" ".join(text.split()) in each for each in known):
            name = "synced_lyrics" if LRC_TIME.match(text) else "lyrics"
            tags[name] = f"{tags.get(name, '')}\n{text}".lstrip()


def _library_fields(path: Path, container_name: str) -> dict[str, list[str]]:
    # By content, as a file's name may mislead. But an MP3 need not start with a signature.
    name = "sound.mp3" if container_name == "mp3" else None
    try:
        with path.open("rb") as file:
            read = TinyTag.get(name, file, duration=False).as_dict()
    except TinyTagException:
        return {}
    return {
        COMMON_FIELDS.get(name, name): values
        for name, values in read.items()
        if isinstance(values, list)  # the others are properties of the sound
    }


def _values(name: str, texts: list[str]) -> list[str]:
    """Each once. A file with two kinds of tag may hold a value twice, and once unreadable."""
    most = 1 if name in ID3V1_FIELDS else None
    parts = (part.lstrip("\ufeff").strip() for text in texts for part in text.split("\0")[:most])
    values = list(dict.fromkeys(filter(None, parts)))
    return [value for value in values if REPLACEMENT not in value] or values


def _reconciled(demuxed: str, values: list[str]) -> str:
    """FFmpeg's value stands where TinyTag loses part of it: a track `3/12`, or a date's day."""
    parts = {part.strip() for part in [demuxed, *demuxed.split(";")]}
    if demuxed and REPLACEMENT not in demuxed and parts.isdisjoint(values):
        return demuxed
    return SEPARATOR.join(values)
