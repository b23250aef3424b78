"""A self-hosted music search engine. docs/python.md describes this API."""

from songsearch._db import StoreError
from songsearch.comparison import Comparison, compare
from songsearch.errors import SongsearchError
from songsearch.library import Library
from songsearch.results import (
    AddReport,
    CheckReport,
    Evaluation,
    Hit,
    Pattern,
    Played,
    SearchResult,
    Track,
    Version,
)
from songsearch.structuring import Structure, structure
from songsearch.transcription import transcribe

__all__ = [
    "AddReport",
    "CheckReport",
    "Comparison",
    "Evaluation",
    "Hit",
    "Library",
    "Pattern",
    "Played",
    "SearchResult",
    "SongsearchError",
    "StoreError",
    "Structure",
    "Track",
    "Version",
    "compare",
    "structure",
    "transcribe",
]
