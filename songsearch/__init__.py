"""A self-hosted music search engine. docs/python.md describes this API."""

from songsearch import _no_telemetry, kernels  # noqa: F401 (before any dependency can load)
from songsearch._db import StoreError, TooLargeError, UnreachableError
from songsearch.catalogue.editing import Edit
from songsearch.catalogue.track import Range, Section, Track
from songsearch.errors import NotFoundError, SongsearchError
from songsearch.ingest.report import AddReport, Change, Duplicate, Missing
from songsearch.library import Library
from songsearch.search.exports import to_csv, to_m3u
from songsearch.search.results import (
    EvaluatedQuery,
    Evaluation,
    Hit,
    Occurrence,
    Pattern,
    Place,
    Played,
    SearchResult,
    Version,
)
from songsearch.tools.comparison import Comparison, SharedPassage, compare
from songsearch.tools.structure import Chord, Structure, structure
from songsearch.tools.transcription import Transcribed, transcribe
from songsearch.upkeep.report import CheckReport, DuplicateFile

__all__ = [
    "AddReport",
    "Change",
    "CheckReport",
    "Chord",
    "Comparison",
    "Duplicate",
    "DuplicateFile",
    "Edit",
    "EvaluatedQuery",
    "Evaluation",
    "Hit",
    "Library",
    "Missing",
    "NotFoundError",
    "Occurrence",
    "Pattern",
    "Place",
    "Played",
    "Range",
    "SearchResult",
    "Section",
    "SharedPassage",
    "SongsearchError",
    "StoreError",
    "Structure",
    "TooLargeError",
    "Track",
    "Transcribed",
    "UnreachableError",
    "Version",
    "compare",
    "structure",
    "to_csv",
    "to_m3u",
    "transcribe",
]
