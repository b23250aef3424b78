"""What holds for MusicXML, kern and MEI alike."""

import io
import re
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from music21 import converter

from songsearch._transcribe.core.errors import NeedsExportError, UnreadableError
from songsearch._transcribe.io.formats import score_format
from songsearch._transcribe.io.notation import read_notation
from tests.songsearch.features import probes
from tests.transcribe.io.scores import score

SAMPLES = {"musicxml": probes.MUSICXML, "kern": probes.KERN, "mei": probes.MEI}
CONTAINER = '<container><rootfiles><rootfile full-path="ä.xml"/></rootfiles></container>'


def archive(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return buffer.getvalue()


def mxl(content, **options):
    return archive({"ä.xml": content, "META-INF/container.xml": CONTAINER}, **options)


@pytest.mark.parametrize("kind", ["musicxml", "mxl"])
def test_what_music21_writes(kind):
    path = converter.parse("tinyNotation: 2/4 c4 d4~ d4 e4").write(kind, f"a.{kind}")
    notes = score(Path(path).read_bytes()).notes
    assert notes[["onset", "offset", "pitch"]].tolist() == [
        (0, 0.5, 60),
        (0.5, 1.5, 62),
        (1.5, 2, 64),
    ]


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_as_editors_save_it(kind, encoding, line_end):
    clean = score(SAMPLES[kind].encode())
    saved = score(f"\n{SAMPLES[kind]}".replace("\n", line_end).encode(encoding))
    assert np.array_equal(saved.notes, clean.notes)
    assert saved.tags == clean.tags


def test_reading_in_threads_leaves_stderr_alone():
    stderr = sys.stderr
    with ThreadPoolExecutor(4) as pool:
        readings = list(pool.map(read_notation, [probes.MUSICXML.encode()] * 40, ["musicxml"] * 40))
    assert sys.stderr is stderr
    assert all(np.array_equal(music.notes, readings[0].notes) for music in readings)


@pytest.mark.parametrize(
    "declarations",
    [
        '<!ENTITY a "ha"><!ENTITY b "&a;&a;">',
        f'<!ENTITY b "{"ha" * 100}">',
        '<!ATTLIST note filler CDATA "ha">',
    ],
)
def test_declarations_that_multiply_text_are_refused(declarations):
    text = f"<!DOCTYPE score-partwise [{declarations}]><score-partwise>&b;</score-partwise>"
    with pytest.raises(UnreadableError, match="not allowed"):
        score(text.encode())


def test_another_file_is_not_read_through_an_entity():
    Path("secret").write_text("hidden")
    text = '<!DOCTYPE mei [<!ENTITY b SYSTEM "secret">]><mei>&b;</mei>'
    with pytest.raises(UnreadableError, match="not valid MEI"):
        score(text.encode())


def test_bad_archives():
    assert len(score(mxl(probes.MUSICXML)).notes)
    with pytest.raises(UnreadableError, match="limit of 64 MB"):
        score(mxl(bytes(65 << 20)))
    with pytest.raises(UnreadableError, match="DEFLATE"):
        score(mxl(probes.MUSICXML, compression=zipfile.ZIP_BZIP2))
    with pytest.raises(UnreadableError, match="not valid MXL"):
        score(mxl(probes.MUSICXML)[:-30])


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (archive({"META-INF/container.xml": "", "a.mscx": ""}), "MuseScore.*MusicXML"),
        (b'<?xml version="1.0"?>\n<museScore version="4.20"/>', "MuseScore.*MusicXML"),
        (archive({"META-INF/container.xml": "", "NotationMetadata.xml": ""}), "Finale.*MusicXML"),
        (b"\\version \"2.24.0\"\n{ c' d' }", "LilyPond.*MIDI"),
        (b"BCFZ\0\1", "Guitar Pro 6.*MusicXML"),
    ],
    ids=["mscz", "mscx", "musx", "ly", "gpx"],
)
def test_a_format_that_needs_exporting_is_named(data, advice):
    with pytest.raises(NeedsExportError, match=advice):
        score(data)


@pytest.mark.parametrize(
    "data",
    [
        archive({"a.musicxml": probes.MUSICXML}),
        archive({"mimetype": "application/epub+zip", "META-INF/container.xml": ""}, 0),
        b"<html><!-- <score-partwise> --></html>",
        b"Scores start with <score-partwise>.",
    ],
    ids=["zip", "epub", "html", "prose"],
)
def test_what_only_mentions_a_score_is_none(data):
    Path("file").write_bytes(data)
    assert score_format(Path("file")) is None


ODD_VALUES = ["", "0", "-1", "1e-300", "1e308", "nan", "99999999", "x", "²", "*v", "*^", "=", "."]


@pytest.mark.parametrize("kind", SAMPLES)
@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD_VALUES)), max_size=4))
def test_odd_values_give_sound_notes_or_one_clear_error(kind, changes):
    pieces = re.split(r"(\S+)" if kind == "kern" else r'((?<=[">])[\w#.-]+(?=["<]))', SAMPLES[kind])
    for place, value in changes:
        pieces[1 + 2 * (place % (len(pieces) // 2))] = value
    with suppress(UnreadableError):
        notes = read_notation("".join(pieces).encode(), kind).notes
        assert np.isfinite(notes["offset"]).all()
        assert (notes["onset"] >= 0).all()
        assert (notes["onset"] <= notes["offset"]).all()
