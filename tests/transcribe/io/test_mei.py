import pytest

from songsearch._transcribe.core.errors import UnreadableError
from tests.transcribe.io.scores import score


def note(letter, extra="", dur=4, content=""):
    return f'<note pname="{letter}" oct="4" dur="{dur}" {extra}>{content}</note>'


def bar(layer, extra="", events=""):
    return f'<measure {extra}><staff n="1"><layer>{layer}</layer></staff>{events}</measure>'


def document(*movements, staff="", head=""):
    definition = f'<scoreDef meter.count="2" meter.unit="4"><staffDef n="1" {staff}/></scoreDef>'
    body = "".join(
        f"<mdiv><score>{definition}<section>{bars}</section></score></mdiv>" for bars in movements
    )
    root = '<mei xmlns="http://www.music-encoding.org/ns/mei">'
    return f"{root}<meiHead>{head}</meiHead><music><body>{body}</body></music></mei>"


def read(*movements, **options):
    return score(document(*movements, **options).encode())


C, D, E, F = map(note, "cdef")
NAMED = note("c", 'xml:id="a"') + note("c", 'xml:id="b"')
SPAN = '<tupletSpan num="3" numbase="2" startid="#a" endid="#b"/>'
FIRST, MIDDLE, LAST = (note("c", f'tuplet="{mark}1"', dur=8) for mark in "imt")
INNER = "".join(note("c", f'tuplet="{marks}"', dur=16) for marks in ("m1 i2", "m1 m2", "t1 t2"))
REPEAT = 'right="rptend"'


@pytest.mark.parametrize(
    ("bars", "pitches"),
    [
        (
            f'{bar(C)}<ending n="1">{bar(D, REPEAT)}</ending><ending n="2">{bar(E)}</ending>',
            [60, 62, 60, 64],
        ),
        (
            bar(C, events="<dir>Fine</dir>") + bar(D, events='<repeatMark func="daCapo"/>'),
            [60, 62, 60],
        ),
        (
            f'<expansion plist="#b #a #b"/><section xml:id="a">{bar(C, REPEAT)}</section>'
            f'<section xml:id="b">{bar(D)}</section>',
            [62, 60, 62],
        ),
        (bar(f"<app><rdg>{C}</rdg><lem>{D}</lem></app><del>{E}</del>"), [62]),
        (bar(C + D, 'xml:id="a"') + '<measure copyof="#a"/>' + bar("<mRpt/>"), [60, 62] * 3),
        (bar(C, events=f'<staff n="1"><layer>{E}</layer></staff>'), [60, 64]),
        (bar(note("g", 'grace="acc"') + C + "<beatRpt/>"), [60, 60]),
        (bar(NAMED, events='<tie startid="#a" endid="#b"/>'), [60]),
        (bar(note("c", 'accid="s"') + C) + bar(C), [61, 61, 60]),
        (bar(note("c", 'accid="s" tie="i"')) + bar(note("c", 'tie="t"') + C), [61, 60]),
        (bar(NAMED + C, events='<octave dis="8" startid="#a" endid="#b"/>'), [72, 72, 60]),
    ],
)
def test_what_is_played(bars, pitches):
    assert read(bars).notes["pitch"].tolist() == pitches


@pytest.mark.parametrize(
    ("bars", "onset"),
    [
        (bar(f'<tuplet num="3" numbase="2"><beam>{C}{D}{E}</beam></tuplet>{F}'), 1),
        (bar(NAMED + F, events='<tupletSpan num="2" numbase="3" startid="#a" endid="#b"/>'), 1.5),
        (bar('<chord dur="4" dots="1"><note pname="c" oct="4"/></chord>' + F), 0.75),
        (bar(f'<tuplet num="3">{NAMED}{D}</tuplet>{F}', events=SPAN), 1),
        (bar(f"<beam>{FIRST}{MIDDLE}{LAST}</beam>{F}"), 0.5),
        (bar(FIRST + MIDDLE + LAST), 1 / 3),
        (bar(FIRST + MIDDLE * 3 + LAST + F), 1),
        (bar('<rest dur="4" tuplet="i1"/>' + LAST + F), 0.5),
        (bar(FIRST + MIDDLE + INNER + F), 0.5),
        (bar(f'<tuplet num="3">{FIRST}{MIDDLE}{LAST}</tuplet>{F}'), 0.5),
        (bar(FIRST + MIDDLE + F), 0.5),
        (bar("<mRest/>") + bar('<multiRest num="2"/>') + bar(F), 3),
        (bar(C + F, events='<tempo mm="30" mm.unit="2"/>'), 1),
    ],
)
def test_when_the_last_note_starts(bars, onset):
    assert read(bars).notes["onset"][-1] == pytest.approx(onset)


def test_key_signatures_and_transposition():
    staff = 'keysig="1s" key.mode="major" trans.semi="-2" trans.diat="-1" label="Clarinet"'
    music = read(bar(F + note("f", 'accid="n"')), staff=staff)
    assert music.notes["pitch"].tolist() == [64, 63]
    assert music.tags["key"] == "F"
    assert music.written.part_names == {0: "Clarinet"}


def test_a_change_of_the_scores_key_is_transposed_for_each_staff():
    music = read('<scoreDef keysig="3s"/>' + bar(C), staff='trans.semi="-3" trans.diat="-2"')
    assert music.notes["pitch"].tolist() == [57]


def test_each_movement_has_its_own_repeats():
    assert read(bar(C), bar(D, REPEAT)).notes["pitch"].tolist() == [60, 62, 62]


def test_tags():
    head = "<fileDesc><titleStmt><title>Dawn</title><composer>Ann</composer></titleStmt></fileDesc>"
    first = note("c", content='<verse><syl wordpos="i">Morn</syl></verse>')
    music = read(bar(first + note("d", 'syl="ing"')), head=head)
    assert music.tags == {"title": "Dawn", "composer": "Ann", "metre": "2/4", "lyrics": "Morning"}


def test_a_copy_of_itself_is_refused():
    with pytest.raises(UnreadableError, match="copies itself"):
        read(bar(f'<beam xml:id="a">{C}<beam copyof="#a"/></beam>'))


def test_mensural_notation_is_named():
    with pytest.raises(UnreadableError, match="mensural"):
        read(bar(note("c", dur="brevis")))
