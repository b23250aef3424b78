"""Read MusicXML, kern and MEI, as they would be played."""

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.io.kern import read_kern
from songsearch._transcribe.io.mei import read_mei
from songsearch._transcribe.io.musicxml import read_musicxml
from songsearch._transcribe.io.performance import play
from songsearch._transcribe.io.score import Score
from songsearch._transcribe.io.text import decode_text
from songsearch._transcribe.io.xml_files import parse_xml, unpack_mxl


def read_notation(data: bytes, kind: str) -> Music:
    """`kind` is "musicxml", "mxl", "kern" or "mei". Raises UnreadableError."""
    return play(written_score(data, kind))


def written_score(data: bytes, kind: str) -> Score:
    """What `read_notation` plays."""
    if kind == "kern":
        return read_kern(decode_text(data))
    if kind == "mei":
        return read_mei(parse_xml(data, "MEI"))
    return read_musicxml(parse_xml(unpack_mxl(data) if kind == "mxl" else data, "MusicXML"))
