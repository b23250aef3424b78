"""Reading ABC tunes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc
from tests.transcribe.io.scores import score

ABC = "X:1\nT:Für\nM:2/4\nL:1/4\nK:G\n|:F^c|c2-|c2:|\n"


@pytest.mark.parametrize(
    "data", [ABC.encode(), ABC.replace("\n", "\r\n").encode("utf-8-sig"), ABC.encode("utf-16")]
)
def test_abc_follows_key_and_repeats(data):
    music = score(data)
    assert music.tags["title"] == "Für"
    assert list(music.notes["pitch"]) == [66, 73, 72] * 2


@pytest.mark.parametrize(
    ("written", "played"),
    [
        ("C:|D:|", "C C D D"),
        ("|:C::D:|E", "C C D D E"),
        ("|:C|1D:|2E||F:|", "C D C E F F"),
        ("|:C|[1,2 D:|[3 E|]", "C D C D C E"),
        ('HC">"D+accent+E!trill!{ga}F', "C D E F"),
        ("^F-|FF", "^F2 | F"),
        ("[CE]-[CE] Z C", "[C2E2] z4 C"),
        ("F|[K:D][L:1/8]Fc|\nK:Dphr ^f\nEF", "F ^F/ ^c/ _E/ ^F/"),
        ("C>D (3EFG A//", "C3/2 D1/2 E2/3 F2/3 G2/3 A1/4"),
        ("V:S\nc|\nV:A\nE|\n[V:S]d|\n[V:A]F&G|", "[Ec] [FGd]"),
        ("M:6/8 9/8\nQ:slow\nM:\nC\n\nD\n\nA good dance, bars 1|2 faded\nE", "C D"),
    ],
)
def test_abc_as_tune_books_write_it(written, played):
    notes = [
        score(f"X:1\nM:4/4\nL:1/4\nK:C\n{music}\n".encode()).notes for music in (written, played)
    ]
    for column in ("onset", "offset", "pitch"):
        assert list(notes[0][column]) == pytest.approx(list(notes[1][column]))


def test_abc_titles_tempo_and_upbeat():
    music = score(b'X:1\nT:Sl\\"ang fr\\aan\nT:Other\nM:3/4\nQ:3/8=40\nK:Ador\nF2|f6|')
    assert music.tags["title"] == "Släng från"
    assert music.tags["other_titles"] == "Other"
    assert music.notes[["onset", "offset", "pitch"]].tolist() == [(0, 1, 66), (1, 4, 78)]
    assert music.beats.tolist() == [(0, 3), (1, 1), (2, 2), (3, 3)]


@given(
    st.lists(
        st.sampled_from([*"CFcz^_,'/02([]|:1-<>&\"\n Z", "[K:", "[M:", "V:", "L:"]), max_size=40
    )
)
def test_any_abc_is_read(symbols):
    music = read_abc(abc_tunes(("X:1\nK:G\n" + "".join(symbols)).encode())[0])
    assert (music.notes["offset"] > music.notes["onset"]).all()
    assert (np.diff(music.beats["time"]) >= 0).all()
