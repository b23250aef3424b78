"""A score that was read is written as it was."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.engraving.abc_writer import to_abc
from songsearch._transcribe.engraving.folding import fold
from songsearch._transcribe.engraving.layout import Source, lay_out
from songsearch._transcribe.engraving.musicxml import to_musicxml
from songsearch._transcribe.io.abc_book import abc_tags, abc_tunes
from songsearch._transcribe.io.notation import read_notation
from songsearch._transcribe.io.repeats import unfold
from songsearch.features.written_json import written_from_json, written_to_json
from tests.arrangements import general_midi
from tests.transcribe.engraving.sheets import music_lines, played, read, score

BODIES = [
    ("6/8", "Edor", "A |: B3/2c/d e2 B | (3cdef g3- | g2 z [EG]2 ^A | [1 B3 B2 A :| [2 B3 _B3 |]"),
    ("2/2", "Dmix", "|:de | fdcA (3A2 B2 c2 | d6 :| |:fg | a4 (5:4:5d/e/f/g/a/ b2 | d6 :|"),
    ("3/4", "Gm", "!segno!G2 ^F2 __B2 | !fine!G6 || [K:G][M:2/4]B4 | !D.S.!^^F4 |]"),
]


def assert_same_notes(found, music):
    ours, theirs = (np.sort(m.notes, order=["pitch", "onset"]) for m in (found, music))
    assert ours["pitch"].tolist() == theirs["pitch"].tolist()
    assert ours["onset"] == pytest.approx(theirs["onset"], abs=1e-3)
    assert ours["offset"] == pytest.approx(theirs["offset"], abs=1e-3)


def through_musicxml(sheet):
    return read_notation(to_musicxml(sheet).encode(), "musicxml")


def through_abc(sheet):
    return read(to_abc(sheet))


@pytest.mark.parametrize(("metre", "key", "body"), BODIES)
def test_metre_mode_upbeat_spelling_and_repeats_are_kept(metre, key, body):
    music = score(body, metre, key)
    sheet = lay_out(Source(music, is_score=True))
    assert f"M:{metre}\nL:1/8\nK:{key}\n" in to_abc(sheet)
    assert music_lines(music, is_score=True) == body
    again = through_musicxml(sheet)
    assert_same_notes(again, music)
    assert again.written.keys == music.written.keys
    assert again.written.metres == music.written.metres
    assert again.written.bars == music.written.bars
    assert again.written.spellings == music.written.spellings


@pytest.mark.parametrize(("metre", "key", "body"), BODIES)
def test_what_is_written_is_stored(metre, key, body):
    written = score(f"[Q:1/4=90]{body}", metre, key).written
    assert written_from_json(written_to_json(written)) == written


def test_a_play_order_becomes_repeats():
    music = read("X:1\nM:2/4\nL:1/8\nP:AAB\nK:C\nP:A\nC4|D4|\nP:B\nE4|\n")
    assert music_lines(music, is_score=True) == "|:C4 | D4 :| E4 |]"


def test_voices_with_their_own_repeats_keep_every_note():
    music = score("V:1\n|:c4|d4:|\nV:2\nC4|D4|E4|F4|G4|", "2/4")
    assert_same_notes(through_musicxml(lay_out(Source(music, is_score=True))), music)


def test_each_pass_has_its_verse():
    music = score("|:C2 D2:|\nw:hel-lo\nw:good day", "2/4")
    root = ElementTree.fromstring(to_musicxml(lay_out(Source(music, is_score=True))))
    words = [(lyric.get("number"), *lyric.itertext()) for lyric in root.iter("lyric")]
    assert words == [
        ("1", "begin", "hel"),
        ("2", "single", "good"),
        ("1", "end", "lo"),
        ("2", "single", "day"),
    ]


def syllables(music):
    lines = music.written.lyrics
    return [(line.verse, one.time, one.text.strip()) for line in lines for one in line.syllables]


def test_abc_keeps_each_syllable_under_its_note():
    words = "w:hel-lo * well\\-known~one 5\\% a\\u005fb\\u007c\\u002a * end\nw:se-cond verse"
    music = score(f"C4|D4|E4|F4|\nw:\nC2 D2-|D z E2|F2 G2|A4|B4|\n{words}", "2/4")
    again = through_abc(lay_out(Source(music, is_score=True)))
    assert syllables(again)[:2] == [(1, 4, "hel"), (1, 4.5, "lo")]
    assert syllables(again) == syllables(music)


@pytest.mark.parametrize(
    "title", ["R&B", "&lt; &amp", "50% \\'e \\", "a\\u0041", '"می\u200cخواهم" 茉莉花', "[K:D] |: A"]
)
def test_a_title_and_a_composer_read_back_as_they_were(title):
    tags = {"title": title, "composer": title}
    sheet = lay_out(Source(replace(score("c8|"), tags=tags), is_score=True))
    assert abc_tags(abc_tunes(to_abc(sheet).encode())[0]).items() >= tags.items()
    assert ElementTree.fromstring(to_musicxml(sheet)).findtext("movement-title") == title


@pytest.mark.parametrize(("note", "written"), [("=F", "=F8 |]"), ("F", "F8 |]")])
def test_a_page_that_starts_within_a_tie_has_the_right_accidental(note, written):
    sheet = lay_out(Source(score(f"{note}8-|F8|", key="G"), is_score=True, excerpt=(1, 9)))
    assert to_abc(sheet).splitlines()[-1] == written
    assert to_musicxml(sheet).count("<accidental>") == written.count("=")


def test_a_bare_signature_takes_its_mode_from_the_last_note():
    music = score("c4 B4|A8|")
    music = replace(music, written=replace(music.written, keys={0.0: KeySignature(0)}))
    assert "K:Am" in to_abc(lay_out(Source(music, is_score=True)))


@pytest.mark.parametrize(("lower", "parts"), [("E8|", 2), ("C,8|", 1)])
def test_two_unnamed_parts_are_a_keyboard_only_if_one_is_a_bass(lower, parts):
    assert len(lay_out(Source(score(f"V:1\nc8|\nV:2\n{lower}"), is_score=True)).parts) == parts


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("Acoustic grand piano", "Ac. grand piano"),
        ("Electric guitar (clean)", "El. guitar (clean)"),
        ("String ensemble 1", "String ens. 1"),
        ("Kontrabassklarinette", "Kontr."),
        ("Violin II", "Violin II"),
    ],
)
def test_a_long_name_is_abbreviated_word_by_word(name, label):
    sheet = lay_out(Source(score(f'V:1 name="{name}"\nc8|\nV:2\nE8|'), is_score=True))
    assert ElementTree.fromstring(to_musicxml(sheet)).findtext(".//part-abbreviation") == label


LENGTHS = ["", "2", "3", "/", "3/2", "/4", "7/4", "2/3", "4/5", "2/7", "4/11", "5"]
NOTES = st.tuples(
    st.sampled_from(["C", "^F", "_b", "=B", "z", "[CE]", "G,,"]),
    st.sampled_from(LENGTHS),
    st.sampled_from(["", "", "-", "|", "&"]),
)


@given(st.lists(NOTES, max_size=12), st.sampled_from(["4/4", "6/8", "7/8", "3/2", "none"]))
@pytest.mark.parametrize("read_back", [through_musicxml, through_abc])
def test_any_rhythm_reads_back(read_back, notes, metre):
    music = score("a" + " ".join(map("".join, notes)), metre)
    found = read_back(lay_out(Source(music, is_score=True))).notes
    starts = {(round(onset, 2), pitch) for onset, pitch in music.notes[["onset", "pitch"]].tolist()}
    assert len(found) <= len(music.notes)
    for onset, pitch in starts:
        assert np.abs(found["onset"][found["pitch"] == pitch] - onset).min() < 0.006


@pytest.mark.parametrize("seed", range(3))
def test_abc_and_musicxml_of_any_playing_hold_the_same_notes(seed):
    sheet = lay_out(Source(general_midi(seed), is_score=True))
    abc, xml = (music.notes for music in (read(to_abc(sheet)), through_musicxml(sheet)))
    assert abc["is_drum"].sum() == xml["is_drum"].sum() > 100
    # MusicXML has no octave below C0.
    assert sorted(abc["pitch"] % 12) == sorted(xml["pitch"] % 12)
    assert np.sort(abc["onset"]) == pytest.approx(np.sort(xml["onset"]), abs=0.01)


def test_abc_writes_out_a_third_pass():
    music = played(4 * np.arange(12), 4, [72, 74, 76, 77] * 3)
    sheet = lay_out(Source(music))
    assert len(sheet.measures) == 4
    assert_same_notes(read(to_abc(sheet)), music)
    assert_same_notes(through_musicxml(sheet), music)


@given(st.lists(st.text("ab", min_size=1, max_size=4), max_size=8), st.integers(1, 3))
def test_unfolding_undoes_folding(phrases, min_bars):
    bars = "".join(phrase * 2 + "c" * (len(phrase) % 2) for phrase in phrases)
    kept = fold(bars, min_bars)
    assert "".join(bars[list(kept)[i]] for i in unfold(list(kept.values()))) == bars
