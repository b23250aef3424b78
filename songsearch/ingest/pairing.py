"""Pair what a changed file holds now with the tracks that it held before."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from songsearch._db import (
    RangeDocument,
    Store,
    TrackDocument,
)
from songsearch._transcribe.core.landmarks import Landmarks, no_landmarks
from songsearch.catalogue.locations import file_at
from songsearch.features.packing import UNPACK_ERRORS, unpack
from songsearch.ingest.resemblance import (
    SAME_NOTES_SIMILARITY,
    SAME_SOUND_SHARE,
    NoteSequence,
    note_similarity,
    overlap,
)

MIN_SHIFT_SECONDS = 0.1  # a smaller offset is a coder's delay
MIN_RANGE_END_SECONDS = 0.001  # an end of 0 would mean "up to the next range"
MIN_TELLING_PEAKS = 160  # about four seconds


@dataclass(eq=False)
class Content:
    """A piece of music in a file, before or after the file changed."""

    notes: NoteSequence | None  # of a score
    landmarks: Landmarks  # of a recording
    tags: dict[str, str]
    place: int | None
    tune_hash: str | None
    truncated: bool

    @property
    def melody(self) -> bytes | None:
        return self.notes.key if self.notes else None


def music_of(packed: bytes) -> tuple[NoteSequence | None, Landmarks]:
    """A score's notes or a recording's landmarks. Damaged features have neither."""
    try:
        features = unpack(packed)
    except UNPACK_ERRORS:
        return None, no_landmarks()
    if features.is_recording:
        return None, features.landmarks
    return NoteSequence(features.notes) if len(features.notes) else None, no_landmarks()


def stored_content(store: Store, track: TrackDocument, path: str | None = None) -> Content:
    """What a track holds, with its place and tune hash at a stored path, if one is given."""
    packed = dict(store.features([track["stamp"]])).get(track["stamp"], b"")
    notes, landmarks = music_of(packed)
    file = file_at(track, path) if path else None
    place = file["place"] if file else None
    tune_hash = file.get("tune_hash") if file else None
    return Content(notes, landmarks, track["tags"], place, tune_hash, track.get("truncated", False))


def is_same_music(old: Content, new: Content) -> bool:
    return _similarity(old, new) > 0


def pair_contents(old: list[Content], new: list[Content]) -> dict[Content, Content]:
    """For each new content that has one, its predecessor. The strongest evidence goes first.

    Books hold near-identical settings, so a tune in one must keep its notes or its title.
    """
    keys: list[Callable[[Content], Hashable]] = [
        lambda content: content.tune_hash,  # only the file's header changed
        lambda content: content.melody and (content.melody, content.tags.get("title")),
        lambda content: content.melody,
        lambda content: content.tags.get("title", ""),
        lambda content: "the whole file" if content.place is None else None,
    ]
    pairs: dict[Content, Content] = {}
    for key in keys:
        taken = set(pairs.values())
        olds = _grouped([content for content in old if content not in taken], key)
        news = _grouped([content for content in new if content not in pairs], key)
        for value in olds.keys() & news.keys():
            pairs |= _closest_pairs(olds[value], news[value])
    return pairs


def _grouped(
    contents: list[Content], key: Callable[[Content], Hashable]
) -> dict[Hashable, list[Content]]:
    groups = defaultdict(list)
    for content in sorted(contents, key=lambda content: content.place or 0):
        if (value := key(content)) is not None:
            groups[value].append(content)
    return groups


def _closest_pairs(old: list[Content], new: list[Content]) -> dict[Content, Content]:
    """Greedily: by their music, then by their tags, then in the order of the file."""
    ranks = {
        (before, after): (similarity, len(before.tags.items() & after.tags.items()), -abs(i - j))
        for i, before in enumerate(old)
        for j, after in enumerate(new)
        if (similarity := _similarity(before, after))
    }
    pairs: dict[Content, Content] = {}
    taken = set()
    for before, after in sorted(ranks, key=ranks.__getitem__, reverse=True):
        if before not in taken and after not in pairs:
            pairs[after] = before
            taken.add(before)
    return pairs


def _similarity(old: Content, new: Content) -> float:
    """Up to 1, or 0 if they are not the same music."""
    if old.tune_hash and old.tune_hash == new.tune_hash:
        return 1.0
    if old.notes and new.notes:
        similarity = note_similarity(old.notes, new.notes)
        return similarity if similarity >= SAME_NOTES_SIMILARITY else 0.0
    share = overlap(old.landmarks, new.landmarks).share
    if share and not old.truncated:  # the whole file may follow a part of it
        fewer, more = sorted([len(old.landmarks), len(new.landmarks)])
        share = min(share, overlap(new.landmarks, old.landmarks).share, fewer / more)
    return share if share >= SAME_SOUND_SHARE else 0.0


def is_remnant(new: Content, old: Content) -> bool:
    """Whether a truncated recording may be what is left of a longer one."""
    if len(new.landmarks) > len(old.landmarks):
        return False
    too_short_to_tell = len(new.landmarks) < MIN_TELLING_PEAKS
    return too_short_to_tell or overlap(new.landmarks, old.landmarks).share >= SAME_SOUND_SHARE


def carried_ranges(parts: list[RangeDocument], old: Content, new: Content) -> list[RangeDocument]:
    """Titled ranges, moved so that they stay on their sound when a recording is trimmed."""
    found = overlap(old.landmarks, new.landmarks) if parts else None
    if not found or not found.share:
        return parts

    def carried(second: float) -> float:
        offset = found.offset_at(second)
        return round(max(second + offset, 0), 3) if abs(offset) >= MIN_SHIFT_SECONDS else second

    moved = []
    for part in parts:
        end = max(carried(part["end"]), MIN_RANGE_END_SECONDS) if part["end"] else None
        moved.append(part | {"start": carried(part["start"]), "end": end})
    return moved
