"""Reading kern and MusicXML."""

import zipfile
from pathlib import Path

import pytest
from music21 import converter

from songsearch._transcribe.core.errors import UnreadableError
from tests.transcribe.io.scores import score


def test_kern():
    notes = score(b"**kern\n*M2/4\n4c\n8d\n8r\n=\n2e-\n*-\n").notes
    assert notes[["onset", "offset", "pitch"]].tolist() == [
        (0, 0.5, 60),
        (0.5, 0.75, 62),
        (1, 2, 63),
    ]


@pytest.mark.parametrize("kind", ["musicxml", "mxl"])
def test_musicxml_joins_ties(kind):
    path = converter.parse("tinyNotation: 2/4 c4 d4~ d4 e4").write(kind, f"a.{kind}")
    notes = score(Path(path).read_bytes()).notes
    assert notes[["onset", "offset", "pitch"]].tolist() == [
        (0, 0.5, 60),
        (0.5, 1.5, 62),
        (1.5, 2, 64),
    ]


def test_an_archive_that_expands_enormously_is_refused():
    with zipfile.ZipFile("a.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/container.xml", bytes(65 << 20))
    with pytest.raises(UnreadableError, match="limit"):
        score(Path("a.mxl").read_bytes())
