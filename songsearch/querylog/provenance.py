"""What a researcher needs to repeat a search: the program, its models and the query's hash."""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import songsearch._symbolic_search as matchers
from songsearch._transcribe.models.manifests import DIGEST_CHARACTERS, network_digests
from songsearch.search.question import Question

FITTED_SUFFIXES = (".json", ".npz", ".onnx")
MAX_HASHED_BYTES = 1 << 30


@cache
def program_version() -> str | None:
    """None in a checkout that is not installed."""
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):
        return metadata.version("songsearch")
    return None


def model_hashes() -> dict[str, str]:
    """One for each network, and one for all that the "matchers" were fitted with."""
    return network_digests() | {"matchers": _matchers_digest()}


@cache
def _matchers_digest() -> str:
    hashed = hashlib.sha256()
    for file in sorted(Path(matchers.__path__[0]).rglob("*")):
        if file.suffix in FITTED_SUFFIXES and not file.name.startswith("."):
            hashed.update(file.read_bytes())
    return hashed.hexdigest()[:DIGEST_CHARACTERS]


def query_hash(question: Question) -> str | None:
    """The SHA-256 of its file, or else of what was typed. None if the file cannot be read."""
    if question.file is None:
        typed = [text for text in (question.notes, question.text) if text is not None]
        return hashlib.sha256(json.dumps(typed).encode()).hexdigest()
    with suppress(OSError, ValueError):
        if os.path.isfile(question.file) and os.path.getsize(question.file) <= MAX_HASHED_BYTES:
            with open(question.file, "rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None
