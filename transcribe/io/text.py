"""Bytes to text."""

from charset_normalizer import from_bytes

from songsearch._transcribe.core.errors import UnreadableError

ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
# Any bytes can be read as these, but real text in them has zero bytes, if only in its line breaks.
UNMARKED_UTF_16 = ["utf_16_le", "utf_16_be"]


def decode_text(data: bytes) -> str:
    # A wider choice of code pages misreads short files silently.
    encodings = ENCODINGS + UNMARKED_UTF_16 if b"\0" in data else ENCODINGS
    best = from_bytes(data, cp_isolation=encodings, threshold=1, preemptive_behaviour=False).best()
    if best is None:
        raise UnreadableError("not text in a known encoding: save it as UTF-8")
    return str(best)
