"""Tell the score formats apart by their content."""

import re
from pathlib import Path

from songsearch._transcribe.core.errors import UnreadableError

PROBE_BYTES = 1 << 16
TEXT_PROBE_BYTES = 4096
MAX_CONTROL_BYTES = 40  # among those, in a text file
NOT_IN_TEXT = re.compile(rb"[\x01-\x08\x0e-\x12]")
ZIP_START = b"PK\x03\x04"
BYTE_ORDER_MARK_BYTES = b"\xef\xbb\xbf\xfe\xff"

# Formats that only their own program reads, and how to get one that we read.
EXPORT_STEPS = {
    "MuseScore": "export it as MusicXML (File > Export, or `mscore -o score.mxl FILE`)",
    "LilyPond": r"add `\midi { }` to its `\score` and run `lilypond FILE` to get a MIDI file",
    "Guitar Pro 6": "export it as MusicXML from Guitar Pro, TuxGuitar or MuseScore",
    "Guitar Pro 1 or 2": "export it as MusicXML from Guitar Pro, TuxGuitar or MuseScore",
    "Sibelius": "export it as MusicXML (File > Export)",
    "Finale": "export it as MusicXML (File > Export)",
    "Dorico": "export it as MusicXML (File > Export)",
}
BINARY_SIGNATURES = {
    "Guitar Pro 6": re.compile(rb"BCF[ZS]"),
    "Guitar Pro 1 or 2": re.compile(rb".FICHIER GUITARE? PRO v[12]", re.DOTALL),
    "guitar_pro": re.compile(rb".FICHIER GUITARE? PRO ", re.DOTALL),
    "midi": re.compile(rb".{0,512}MThd\0\0\0", re.DOTALL),
    "Sibelius": re.compile(rb"\x0fSIBELIUS"),
    "Finale": re.compile(rb"ENIGMA BINARY FILE"),
}
# What an archive's first members or its directory hold. The first that fits is taken.
ZIP_SIGNATURES = {
    None: b"application/epub",
    "guitar_pro": b"Content/score.gpif",
    "Finale": b"NotationMetadata.xml",
    "Dorico": b"score.dtn",
    "MuseScore": b".mscx",
    "mxl": b"META-INF/container.xml",
}
XML_ROOTS = {
    b"score-partwise": "musicxml",
    b"score-timewise": "musicxml",
    b"mei": "mei",
    b"meiCorpus": "mei",
    b"museScore": "MuseScore",
}
XML_COMMENT = re.compile(rb"<!--.*?(-->|\Z)", re.DOTALL)
XML_TAG = re.compile(rb"<(?:\w+:)?([\w-]+)")
KERN_SPINES = re.compile(rb"^ *(\*\*[^\t\n]*\t+)*\*\*kern\b", re.MULTILINE)
ABC_HEADER = re.compile(rb"^[ \t]*[XTML]:", re.MULTILINE)
ABC_KEY = re.compile(rb"\n[ \t]*K:")
LILYPOND = re.compile(rb'\\version\s*"[0-9]|\\score\s*\{|\\relative\b|\\new Staff\b')


def score_format(path: Path) -> str | None:
    """A score's format, or None for audio and anything else.

    It is "midi", "mxl", "musicxml", "mei", "kern", "abc", "guitar_pro", or a key of EXPORT_STEPS.
    """
    if not path.is_file():
        path.stat()
        raise UnreadableError("is a folder" if path.is_dir() else "is not a regular file")
    with path.open("rb") as file:
        head = file.read(PROBE_BYTES)
        if head.startswith(ZIP_START):
            file.seek(max(path.stat().st_size - PROBE_BYTES, 0))
            ends = head + file.read(PROBE_BYTES)
            return next((kind for kind, sign in ZIP_SIGNATURES.items() if sign in ends), None)
    if not head:
        raise UnreadableError("is empty")
    for kind, signature in BINARY_SIGNATURES.items():
        if signature.match(head):
            return kind
    control_bytes = len(NOT_IN_TEXT.findall(head[:TEXT_PROBE_BYTES]))
    if head.startswith(b"ID3") or control_bytes >= MAX_CONTROL_BYTES:
        return None
    narrow = head.replace(b"\0", b"")  # UTF-16 pads every ASCII letter
    return _text_format(narrow.lstrip(BYTE_ORDER_MARK_BYTES).replace(b"\r", b"\n"))


def _text_format(text: bytes) -> str | None:
    if text.lstrip().startswith(b"<"):
        root = XML_TAG.search(XML_COMMENT.sub(b"", text))
        if root and root[1] in XML_ROOTS:
            return XML_ROOTS[root[1]]
    if KERN_SPINES.search(text):
        return "kern"
    if (header := ABC_HEADER.search(text)) and ABC_KEY.search(text, header.end()):
        return "abc"
    return "LilyPond" if LILYPOND.search(text) else None
