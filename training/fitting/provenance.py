"""What the matchers' evidence depends on, as hashes."""

import hashlib
from pathlib import Path

from songsearch import _symbolic_search, search
from songsearch._symbolic_search.fitted import FITTED
from songsearch._transcribe.models.manifests import digest, network_digests

MATCHERS_FOLDER = Path(_symbolic_search.__file__).parent
EVIDENCE_NETWORKS = ("lead", "pitched", "segmenter")  # drums, beats and chords are no evidence
QUERIES_FOLDER = Path(search.__file__).parent


def fitted_on() -> dict[str, str]:
    """The networks, the cover embedding, the background melodies and the matchers' costs."""
    arrays = {file.stem: _hashed(file) for file in sorted(MATCHERS_FOLDER.rglob("*.npz"))}
    networks = {name: network_digests()[name] for name in EVIDENCE_NETWORKS}
    return networks | arrays | {"costs": digest(FITTED)}


def evidence_digest() -> str:
    """Of those, and of the code that makes a query and matches it."""
    sources = sorted([*MATCHERS_FOLDER.rglob("*.py"), *QUERIES_FOLDER.glob("*.py")])
    return digest([fitted_on(), list(map(_hashed, sources))])


def _hashed(file: Path) -> str:
    return digest(hashlib.sha256(file.read_bytes()).hexdigest())
