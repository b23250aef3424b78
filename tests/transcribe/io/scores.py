"""Scores as the catalogue reads them."""

from pathlib import Path

from songsearch._transcribe.io.sources import list_pieces


def score(data):
    """The first piece in these bytes, from a file whose name tells nothing."""
    Path("score").write_bytes(data)
    return list_pieces(Path("score"))[0].read_score()
