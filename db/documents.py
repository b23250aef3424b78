"""The types of the stored documents. docs/storage.md describes their fields."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

Document = dict[str, Any]  # one whose fields vary, such as a logged query


class FileDocument(TypedDict):
    path: str
    place: int | None  # from 1, in a file that holds several tunes
    inode: NotRequired[str | None]  # tells a moved file from a copy
    folder: NotRequired[str | None]  # its inode, which tells a deleted file from an absent drive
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
    ranges: dict[str, list[RangeDocument]]  # under "cue" and "given"
    analysis: AnalysisDocument
    # Listings leave these two out.
    strings: NotRequired[list[dict[str, str]]]
    sections: NotRequired[list[SectionDocument]]


class SightingDocument(TypedDict):
    """What a path held at a given size and time, which are None if it must be read again."""

    path: str
    size: int | None
    modified_ns: int | None
    contents: list[str]  # content hashes
    tags: NotRequired[dict[str, str]]
    stale_cue: NotRequired[list[RangeDocument]]  # written for the music that was there before
