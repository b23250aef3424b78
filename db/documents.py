"""The types of the stored documents. docs/storage.md describes their fields."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

Document = dict[str, Any]  # one whose fields vary, such as a logged query
Matching = Mapping[str, str]  # the values that some fields of a logged query must have


class Inodes(TypedDict, total=False):
    inode: str | None  # tells a moved file from a copy
    folder: str | None  # tells a deleted file from one whose drive is away


class FileDocument(Inodes):
    path: str
    place: int | None  # from 1, in a file that holds several tunes
    number: NotRequired[int]  # an ABC tune's `X:` field, in such a file
    tune_hash: NotRequired[str]  # of an ABC tune without its file's header
    offline: NotRequired[bool]  # a former file that may still exist


class RangeDocument(TypedDict):
    start: float
    end: float | None  # None runs to the next range
    title: str
    artist: str | None


class SectionDocument(TypedDict):
    start: float
    end: float
    label: str
    name: str
    preview: bool


class AnalysisDocument(TypedDict):
    version: int
    model: str | None  # "poly", "mono" or "fingerprints"; None for a score
    notes: int
    made_by: NotRequired[dict[str, str]]  # a hash for each kind of feature; release 0.1 has none


class MeasuredDocument(TypedDict, total=False):
    tempo: int  # beats a minute
    key: str


class LyricsFileDocument(TypedDict):
    path: str
    text: str  # plain, or in the LRC format


class TrackDocument(TypedDict):
    id: str
    content_hash: str
    stamp: int  # names its features
    revision: int
    added: datetime
    type: Literal["audio", "score"]
    duration: float
    files: list[FileDocument]  # the latest first
    former_files: NotRequired[list[FileDocument]]
    named_after: NotRequired[FileDocument | None]  # gives a title to a track that has no other
    truncated: NotRequired[bool]  # its audio is cut short
    tags: dict[str, str]
    imported: dict[str, str]
    edits: dict[str, str | None]  # None removes a field
    metadata: dict[str, str]  # the three layers merged
    ranges: dict[str, list[RangeDocument]]  # under "given", "cue", "embedded" and "stale_cue"
    analysis: AnalysisDocument
    lyrics_file: NotRequired[LyricsFileDocument | None]
    measured: NotRequired[MeasuredDocument]  # release 0.1 has none
    # Listings leave these two out.
    strings: NotRequired[list[dict[str, str]]]
    sections: NotRequired[list[SectionDocument]]


class TrackChanges(TypedDict, total=False):
    """New values for some of a track's fields."""

    content_hash: str
    stamp: int
    type: Literal["audio", "score"]
    duration: float
    files: list[FileDocument]
    former_files: list[FileDocument]
    named_after: FileDocument | None
    truncated: bool
    tags: dict[str, str]
    imported: dict[str, str]
    edits: dict[str, str | None]
    ranges: dict[str, list[RangeDocument]]
    analysis: AnalysisDocument
    lyrics_file: LyricsFileDocument | None
    measured: MeasuredDocument
    strings: list[dict[str, str]]
    sections: list[SectionDocument]


class FileState(TypedDict):
    """Both are None if the file must be read again."""

    size: int | None
    modified_ns: int | None


class SightingDocument(FileState):
    """What a path held at a given size and time."""

    path: str
    contents: list[str]  # content hashes
    tags: NotRequired[dict[str, str]]
    chapters: NotRequired[list[RangeDocument]]  # release 0.1 stored none, not even an empty list
    has_lyrics: NotRequired[bool]  # in a file beside it
    stale_cue: NotRequired[list[RangeDocument]]  # written for the music that was there before
