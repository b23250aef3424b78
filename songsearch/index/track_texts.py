"""The names and lyrics of a track that a search by words looks at."""

from collections.abc import Iterator
from contextlib import suppress

from songsearch._db import Store, TrackDocument
from songsearch._symbolic_search.text.alignment import ARTISTS
from songsearch._symbolic_search.text.index import LYRICS, TITLE, Text
from songsearch._transcribe.core.text_lines import TextLine
from songsearch._transcribe.io.lyrics import parse_lyrics
from songsearch.catalogue.fields import LYRICS_FIELD
from songsearch.catalogue.track import Track


def track_texts(store: Store, track: TrackDocument) -> list[Text]:
    """Its names, and then its lyrics: timed ones first, so that they win a tie."""
    lyrics = sorted(filter(None, _lyrics(store, track)), key=lambda lines: lines[0].start is None)
    return [*_names(track), *(Text(LYRICS, lines) for lines in lyrics)]


def _names(track: TrackDocument) -> Iterator[Text]:
    fields = track["metadata"]
    if title := fields.get(TITLE):
        yield Text(TITLE, [TextLine(title)])
    for name in ("other_titles", *ARTISTS):
        for value in fields.get(name, "").split("; "):
            if value:
                yield Text(name, [TextLine(value)])
    if track["ranges"]:
        for part in Track.of(track).ranges:
            yield Text("range", [TextLine(part.title, part.start, part.end)])


def _lyrics(store: Store, track: TrackDocument) -> Iterator[list[TextLine]]:
    fields = dict(track["metadata"])
    if LYRICS in track["edits"]:  # a person's edit hides all others
        yield parse_lyrics(fields.get(LYRICS, ""))
        return
    if LYRICS not in track["tags"] | track["imported"]:
        fields.pop(LYRICS, None)  # it is the lyrics file's text, without its times
    texts = (text for name, text in fields.items() if LYRICS_FIELD.fullmatch(name))
    yield from map(parse_lyrics, dict.fromkeys(texts))
    if file := track.get("lyrics_file"):
        yield parse_lyrics(file["text"])
    if track["type"] == "score" and LYRICS in track["tags"]:
        yield _sung_lines(store, track)


def _sung_lines(store: Store, track: TrackDocument) -> list[TextLine]:
    """A score's lyrics. Those that have no place in the music are stored whole, at time 0."""
    from songsearch.features.packing import UNPACK_ERRORS, unpack_music

    lines = []
    for _, packed in store.features([track["stamp"]]):
        with suppress(*UNPACK_ERRORS):
            for line in unpack_music(packed).written.lyrics:
                end = line.syllables[-1].time
                times = (round(line.time, 3), round(end, 3)) if end else ()
                lines.append(TextLine(line.text, *times))
    return list(dict.fromkeys(lines))
