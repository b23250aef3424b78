"""Reading ABC tunes."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io import abc_notation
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
        # Bar lines, repeats and jumps
        ("|:C|[1,3D:|[2E:|[4F|]", "C D C E C D C F"),
        ("|:C[1D:|[2E|]", "C D C E"),
        ("|:C|1-3D:|4E|]", "C D C D C D C E"),
        ("|:C[|]:|D", "C C D"),
        ("|:C:[|]D", "C C D"),
        ("|::C::|D", "C C C D"),
        ("C1:][:D: |E", "C C D D E"),
        ("C||\\\n:D:|", "C D D"),
        ("C||D:|", "C D C D"),
        ("C|]D:|", "C D D"),
        ("C!fine!|D!D.C.!|]", "C D C"),
        ("C|!fine!D|E|] !D.C. al Fine!", "C D E C D"),
        ("C|SD|E!dacoda!|F+D.S.+||OG|]", "C D E F D E G"),
        ("U:J=!D.C.!\nC|DJ|]", "C D C D"),
        # Decorations and text
        ('["Am"CE]D[!fermata!E+accent+G]F', "[CE] D [EG] F"),
        ("C|\nkG2 kA2|\nB", "C G2 A2 B"),
        ("U:k=!accent!\nU:t=!trill!\nktG tka\nB", "G a B"),
        ('!8va(!C!D.S.alcoda x!.D~E"caf\\"e"F!>!G[r:a bad edge]yA', "C D E F G A"),
        ("CD|!EF|!\nG", "C D E F G"),
        ("+CE+D+ff+E", "[CE] D E"),
        ("CD|EF|] repeat ad lib", "C D E F"),
        ("CD twice|EF|GA|", "C D E F G A"),
        ("C|\n%%begintext\nA B\n%%endtext\nD|", "C D"),
        ("C|\n\nDE|\n\nV:1\nF", "C D E F"),
        ("CD|\nw:|bad ace", "C D"),
        # Lengths
        ("M:6/8\n(5CDEFG A", "C3/5 D3/5 E3/5 F3/5 G3/5 A"),
        ("M:3/4\n(5CDEFG A", "C2/5 D2/5 E2/5 F2/5 G2/5 A"),
        ("(3:2:2C2D (3::2E2F (2GA", "C4/3 D2/3 E4/3 F2/3 G3/2 A3/2"),
        ("(3:2:5C(3DEFG", "C2/3 D4/9 E4/9 F4/9 G2/3"),
        ("(3(3CDE F", "C2/3 D2/3 E2/3 F"),
        ("(3z[CE]D", "z2/3 [CE]2/3 D2/3"),
        ("C<{g}D [CE]>>z F", "C/ D3/2 [CE]7/4 z/4 F"),
        ("M:3/4\nZ2|X|C", "z9 C"),
        ("L:1\nC", "C4"),
        ("Q:1/4 1/8=40\nC", "C2"),
        ('Q:"in 3/4" 1/2=30\nC', "C2"),
        ("L:1/8\nQ:C=60\nC", "C2"),
        # Keys and clefs
        ("K:C ^f^c\nCDEF", "^C D E ^F"),
        ("K:D exp _b\nFB", "F _B"),
        ("K:D=c\nFc", "^F c"),
        ("K:F# Minor\nGD", "^G D"),
        ("K:D\nK:bass middle=d\nFd", "^F d"),
        ("K:D\nK:none\nF", "F"),
        ("K:C clef=treble-8\nc[K:G]c[K:treble]c", "C C c"),
        ("K:C bass+8 transpose=-2\nC", "_B"),
        ("V:1 name=Tenor clef=treble-8\nc", "C"),
        ("V:1 octave=-2\nc", "C,"),
        ("{^f}gf|f", "g ^f | f"),
        # Voices and overlays
        ("V:1\nK:D\nV:2\nK:C\nV:1\nF|\nV:2\nF,|", "[F,^F]"),
        ("V:1\nL:1/8\nc2|\nV:2\nC|", "[Cc]"),
        ("c|\nV:2\nC|\nV:1\nd|\nV:2\nD|", "[Cc] [Dd]"),
        ("V:1\nc:|d|\nV:2\nC|D|", "[Cc] [Cc] [Dd]"),
        ("V:1\nc!fine!|d|e!D.C.!|\nV:2\nC|DE|", "[Cc] [Dd] [Ee] [Cc]"),
        ("^c-&E-|c&E|d", "[^cE]2 d"),
        ("c|d&&C|D|e", "[Cc] [Dd] e"),
        ("c(&d|e&D|E&)f|g", "c [Dd] [Ee] f g"),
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
    assert music.beats[["time", "position"]].tolist() == [(0, 3), (1, 1), (2, 2), (3, 3)]


def read(text):
    return read_abc(abc_tunes(f"X:1\n{text}\n".encode())[0])


def letters(music):
    return "".join("C.D.EF.G.A.B"[int(pitch) % 12] for pitch in music.notes["pitch"])


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\n\n% a comment\n"])
@pytest.mark.parametrize(
    "text",
    [
        "Page 2",
        "PAGE 2",
        "(c) 2004",
        "Trad.",
        "D.C.",
        "Fine",
        "THE END",
        "Play AABB",
        "Café",
        "Coda",
    ],
)
def test_text_after_a_tune_is_not_played(gap, text):
    assert letters(read(f"K:C\nCD|EF|]{gap}{text}")) == "CDEF"


@pytest.mark.parametrize("text", ["Face", "A bad egg", "ABBA"])
def test_words_of_note_letters_after_a_tunes_end_are_not_played(text):
    assert letters(read(f"K:C\nCD|EF|]\n\n{text}")) == "CDEF"


@pytest.mark.parametrize(
    ("order", "played"),
    [
        ("ABA", "GCCDCC"),
        ("B2.A", "GDDCC"),
        ("(B(A)2)2", "GDCCCCDCCCC"),
        ("Play it twice", "GCCD"),
        ("XY", "GCCD"),
    ],
)
def test_order_of_parts(order, played):
    assert letters(read(f"P:{order}\nK:C\nG|\nP:A\nC:|[P:B]D|]")) == played


def test_a_part_label_before_the_voices_is_for_all_of_them():
    music = read("L:1/4\nP:BAB\nK:C\nP:A\nV:1\nc|\nP:B\nV:1\nd|\nV:2\nD|")
    notes = music.notes[["onset", "pitch"]].tolist()
    assert notes == [(0, 62), (0, 74), (0.5, 72), (1, 62), (1, 74)]


def test_voices_that_the_header_declares():
    music = read('V:S name="Soprano"\nV:T clef=treble-8\nV:D perc\nK:C\nc\n[V:D]D,,\n[V:T]e')
    assert music.notes[["pitch", "instrument", "is_drum"]].tolist() == [
        (38, 2, True),
        (64, 1, False),
        (72, 0, False),
    ]
    assert music.written.part_names == {0: "Soprano"}


def test_a_later_metre_leaves_the_default_unit():
    assert read("M:2/4\nK:C\nM:4/4\nCD").notes["onset"][1] == 0.125


def test_the_files_unit_holds_until_a_tune_changes_it():
    tune = abc_tunes(b"L:1/4\n\nX:1\nK:C\nC|\nL:1/8\nDE")[0]
    assert read_abc(tune).notes["onset"].tolist() == [0, 0.5, 0.75]


def test_metre_key_and_spelling_are_kept_at_concert_pitch():
    written = read("M:C|\nL:1\nK:Ddor transpose=-2\nF|[M:(2+3)/8]^G").written
    assert written.metres == {0: (2, 2), 2: (5, 8)}
    assert written.keys[0].name == "C dorian"
    assert [(each.pitch, each.sharps) for each in written.spellings] == [(63, -1), (66, 1)]


def test_no_metre_is_made_up():
    assert read("K:C\nCDEF").written.metres == {}


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("CDzE|\nw:Morn-ing walk", [[(0, "Morn"), (1, "ing"), (3, "walk")]]),
        ("CDEF|GA|\nw:* at~the_ | d\\'ej\\-a", [[(1, "at the"), (4, "déj-a")]]),
        ("CD|EF|\nw:a b | c", [[(0, "a"), (1, "b"), (2, "c")]]),
        ("CD|\nEF|\nw:a b", [[(2, "a"), (3, "b")]]),
        ("CD|\nEF|\nw:a b\n+:c d", [[(0, "a"), (1, "b"), (2, "c"), (3, "d")]]),
        ("C:|\nw:1.~one\nw:2.~two", [[(0, "one")], [(1, "two")]]),
        ("C|\nW:All the words\nW:\nW:at the end", [[(0, "All the words")], [(0, "at the end")]]),
    ],
)
def test_lyrics(body, lines):
    lyrics = read(f"L:1/2\nK:C\n{body}").written.lyrics
    assert [[(time, text.strip()) for time, text in line.syllables] for line in lyrics] == lines


@pytest.mark.parametrize(
    "text", ["P:((A999)999)999\nK:C\nP:A\nC", "K:C\n" + "Z99|" * 2, "K:C\nz&" + "C" * 101]
)
def test_a_few_bytes_that_stand_for_too_much_music_are_refused(text, monkeypatch):
    monkeypatch.setattr(abc_notation, "MAX_PLAYED_BARS", 100)
    monkeypatch.setattr(abc_notation, "MAX_SCORE_NOTES", 100)
    with pytest.raises(UnreadableError, match="more than the limit"):
        read(text)


SYMBOLS = [
    *"CFczkSO^_,'/023()[]|:1-<>&\"!+{}\\\n Z",
    *["[K:", "[M:", "[Q:", "[V:2]", "[V:1]", "[P:A]", "[P:B]", "\nL:", "\nw:", "\n+:", "\nU:"],
    *["!D.C.!", "!D.S.!", "!fine!", " octave=", " transpose=", "|:", ":|", "(&", "&)", "(3"],
]


@given(st.sampled_from(["", "P:BA2\n"]), st.lists(st.sampled_from(SYMBOLS), max_size=40))
def test_any_abc_is_read_or_refused(header, symbols):
    with suppress(UnreadableError):
        music = read(f"{header}K:G\n{''.join(symbols)}")
        assert (music.notes["offset"] > music.notes["onset"]).all()
        assert (music.notes["onset"] >= 0).all()
        assert (np.diff(music.beats["time"]) >= 0).all()


@pytest.mark.parametrize(
    ("field", "key"),
    [
        ("C clef=treble-8", "C"),
        ("Emin", "Em"),
        ("DMaj", "D"),
        ("Ador", "A dorian"),
        ("Bb transpose=-2", "Bb"),
        ("D exp _b_e^f", "D"),
        ("none", ""),
        ("bass", ""),
    ],
)
def test_the_key_is_named_as_in_other_formats(field, key):
    assert read_abc(f"K:{field}\nABcd|\n").tags["key"] == key
