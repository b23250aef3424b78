"""A self-hosted music search engine. docs/python.md describes this API."""

from db import StoreError
from songsearch.errors import SongsearchError
from songsearch.library import Library
from songsearch.results import AddReport, Evaluation, Hit, Pattern, SearchResult, Track
from songsearch.transcription import transcribe

__all__ = [
    "AddReport",
    "Evaluation",
    "Hit",
    "Library",
    "Pattern",
    "SearchResult",
    "SongsearchError",
    "StoreError",
    "Track",
    "transcribe",
]
