import pytest

from songsearch._transcribe.core.errors import UnreadableError
from tests.transcribe.io.scores import score


def kern(text):
    """Lines are separated by " / ", and fields by ", "."""
    return text.replace(" / ", "\n").replace(", ", "\t").encode()


def read(text):
    return score(kern(text))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("4c / 8d / 8r / = / 2e-", [(0, 60), (0.5, 62), (1, 63)]),
        ("4.CC# / 8qd / 3%2ccn / 0B / 4c", [(0, 37), (0.75, 72), (25 / 12, 59), (73 / 12, 60)]),
        ("[4c 4e / 4c_ / = / 4c] / 4d", [(0, 60), (0, 64), (1.5, 62)]),
        ("[8c / [8e / 4c] 4e]", [(0, 60), (0.25, 64)]),
        ("=1 / 1c / =:|! / 1d / ==", [(0, 60), (2, 60), (4, 62)]),
        ("*>[A,B,A] / *>norep[A,B] / *>A / 4c / *>B / 4d / =:|!", [(0, 60), (0.5, 62), (1, 60)]),
        ("*>A / 4c / *>A1 / 4d / =:|! / *>A2 / 4e", [(0, 60), (0.5, 62), (1, 60), (1.5, 64)]),
        ("4c / !LO:TX:a:t=Fine / = / 4d / !LO:TX:a:t=D.C. / ==", [(0, 60), (0.5, 62), (1, 60)]),
        ("*MM60 / 4c / 4d", [(0, 60), (1, 62)]),
        (
            "*^ / *, *^ / 2c, 2e, 2g / *v, *v, *v / = / 2d / = / 2f",
            [(0, 60), (0, 64), (0, 67), (1, 62), (2, 65)],
        ),
        ("*+ / *, **dynam / 4c, f / *x, *x / p, 4d / *-, *", [(0, 60), (0.5, 62)]),
        (
            "4c / =:|! / *- / **kern / *>[A,A] / *>A / 4d",
            [(0, 60), (0.5, 60), (1, 62), (1.5, 62)],
        ),
    ],
)
def test_what_is_played(lines, expected):
    notes = read(f"**kern / {lines} / *-").notes
    assert notes["onset"] == pytest.approx([onset for onset, _ in expected])
    assert notes["pitch"].tolist() == [pitch for _, pitch in expected]


def test_parts_keys_and_lyrics():
    music = read(
        '**kern, **kern, **text / *Icello, *I"Soprano, * / *k[], *k[], * / *d:dor, *d:dor, *'
        " / *M6/8, *M6/8, * / 2.D, 4.d, Gr&uuml;- / ., 4.e-, -ne / *-, *-, *-"
    )
    assert music.tags == {"metre": "6/8", "key": "D dorian", "lyrics": "Grüne"}
    assert music.written.part_names == {0: "Soprano"}
    assert music.notes[["instrument", "program"]].tolist() == [(1, 42), (0, 53), (0, 53)]


@pytest.mark.parametrize(
    "records",
    [
        "!!!OTL: Gr&uuml;ne Wiese / !!!title: @{OTL}",
        "!!!OTL@EN: Green Meadow / !!!OTL@@DE: Grüne Wiese",
        "!!!XEN: Wiese / !!!title: Grüne @{XEN}",
    ],
)
def test_the_title(records):
    assert read(f"{records} / **kern / 1c / *-").tags["title"] == "Grüne Wiese"


def test_a_line_with_a_missing_field_is_named():
    with pytest.raises(UnreadableError, match="line 3 has 1 fields"):
        read("**kern, **kern / 4c, 4d / 4e / *-, *-")
