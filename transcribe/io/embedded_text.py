"""Decode the short strings inside a binary file, which does not name their encoding."""

from charset_normalizer import from_bytes

ENCODINGS = ["ascii", "utf_8", "cp1252"]  # a few accented letters would also pass for UTF-16
CONTROL_BYTES = bytes(byte for byte in range(32) if byte not in b"\r\n")


def decode_strings(strings: list[bytes]) -> list[str]:
    """Decoded together, since one is too short to tell by. All are empty if no encoding fits."""
    joined = b"\t".join(string.translate(None, CONTROL_BYTES) for string in strings)
    best = from_bytes(
        joined, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    return str(best).split("\t") if best and strings else [""] * len(strings)
