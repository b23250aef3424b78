"""A self-hosted music search engine. docs/python.md describes this API."""

from songsearch import _no_telemetry  # noqa: F401 (before any dependency can load)
from songsearch._db import StoreError
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError
from songsearch.ingest.report import AddReport
from songsearch.library import Library
from songsearch.search.results import Evaluation, Hit, Pattern, Played, SearchResult, Version
from songsearch.tools.comparison import Comparison, compare
from songsearch.tools.structure import Structure, structure
from songsearch.tools.transcription import transcribe
from songsearch.upkeep.report import CheckReport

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
