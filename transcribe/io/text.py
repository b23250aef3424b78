"""Bytes to text."""

from charset_normalizer import from_bytes

from songsearch._transcribe.core.errors import UnreadableError

ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def decode_text(data: bytes) -> str:
    # A wider choice of code pages misreads short files silently.
    best = from_bytes(data, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False).best()
    if best is None:
        raise UnreadableError("not text in a known encoding: save it as UTF-8")
    return str(best)
