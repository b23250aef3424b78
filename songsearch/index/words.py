"""The index of titles, artists and lyrics. It is built at the first search by words.

An edit changes a track's words and not its features, so its key holds its revision too.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from songsearch._db import Store, StoreError, TrackDocument, UnreachableError
from songsearch._db.store import CHECKSUM_MODULUS
from songsearch._symbolic_search.segments import Arrays
from songsearch._symbolic_search.text.alignment import ARTISTS
from songsearch._symbolic_search.text.index import LYRICS, TITLE, Text, index_texts
from songsearch._symbolic_search.text.matcher import NAME
from songsearch._transcribe.core.text_lines import TextLine
from songsearch._transcribe.io.lyrics import parse_lyrics
from songsearch.catalogue.fields import LYRICS_FIELD
from songsearch.catalogue.track import Track
from songsearch.index.segment_cache import SegmentCache

SEGMENT_CHARACTERS = 20_000_000
TRACK_CHARACTERS = 100  # that a track costs beside its text
MAX_SINGLE_READS = 2000  # for more tracks, it is faster to read the whole catalogue
KEY_MODULUS = 1 << 63


class WordIndex(SegmentCache[list[Text]]):
    def __init__(self, store: Store, cache: Path) -> None:
        self._store = store
        super().__init__(cache, f"the words of {store.name}", "", SEGMENT_CHARACTERS)

    def _stored_checksum(self) -> tuple[int, int]:
        state = self._store.state()
        return state.tracks, state.stamps + state.revisions

    def _stored_keys(self) -> dict[int, str]:
        return {_key(stamp, revision): i for i, stamp, revision in self._store.track_revisions()}

    def _read(self, ids: dict[int, str]) -> Iterator[tuple[int, list[Text]]]:
        is_few = len(ids) <= MAX_SINGLE_READS
        for track in self._tracks(ids.values()) if is_few else self._store.tracks():
            with suppress(KeyError, TypeError, AttributeError):  # `db check` names the damage
                if (key := _key(track["stamp"], track["revision"])) in ids:
                    yield key, [*_names(track), *_lyrics(self._store, track)]

    def _tracks(self, ids: Iterable[str]) -> Iterator[TrackDocument]:
        for track_id in ids:
            try:
                if track := self._store.track(track_id):
                    yield track
            except UnreachableError:
                raise
            except StoreError:
                continue  # a damaged document

    def _size(self, track: list[Text]) -> int:
        return TRACK_CHARACTERS + sum(len(line.text) for text in track for line in text.lines)

    def _arrays(self, batch: dict[int, list[Text]]) -> Arrays:
        return {f"{NAME}.{name}": a for name, a in index_texts(list(batch.values())).items()}


def _key(stamp: int, revision: int) -> int:
    """Modulo CHECKSUM_MODULUS it is the sum of the two, which the database can add up."""
    return (stamp + revision + revision * CHECKSUM_MODULUS) % KEY_MODULUS


def _names(track: TrackDocument) -> Iterator[Text]:
    fields = track["metadata"]
    for name in (TITLE, "other_titles", *ARTISTS):
        values = fields.get(name, "")
        for value in filter(None, [values] if name == TITLE else values.split("; ")):
            yield Text(name, [TextLine(value)])
    for part in Track.of(track).ranges if track["ranges"] else ():
        yield Text("range", [TextLine(part.title, part.start, part.end)])


def _lyrics(store: Store, track: TrackDocument) -> Iterator[Text]:
    """Timed ones first, so that they win a tie. A person's edit hides all others."""
    fields = track["metadata"]
    if LYRICS in track["edits"]:
        found = [parse_lyrics(fields.get(LYRICS, ""))]
    else:
        given = track["tags"] | track["imported"]
        texts = [
            fields[n] for n in fields if LYRICS_FIELD.fullmatch(n) and (n != LYRICS or n in given)
        ]
        found = list(map(parse_lyrics, dict.fromkeys(texts)))
        if file := track.get("lyrics_file"):
            found.append(parse_lyrics(file["text"]))
        if track["type"] == "score" and LYRICS in track["tags"]:
            found.append(_sung_lines(store, track))
    for lines in sorted(filter(None, found), key=lambda lines: lines[0].start is None):
        yield Text(LYRICS, lines)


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
