import pytest

from songsearch._transcribe.core.errors import UnreadableError
from tests.transcribe.io.scores import score

FOUR_FOUR = "<time><beats>4</beats><beat-type>4</beat-type></time>"
FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACKWARD = '<barline location="right"><repeat direction="backward"/></barline>'


def note(step, duration=4, extra="", octave=4, alter=0):
    pitch = f"<pitch><step>{step}</step><alter>{alter}</alter><octave>{octave}</octave></pitch>"
    return f"<note>{pitch}<duration>{duration}</duration>{extra}</note>"


def direction(content="", sound=""):
    return f"<direction><direction-type>{content}</direction-type><sound {sound}/></direction>"


def words(text):
    return direction(f"<words>{text}</words>")


def ending(number):
    return f'<barline location="left"><ending type="start" number="{number}"/></barline>'


def lyric(text, syllabic="single", verse=1):
    return f'<lyric number="{verse}"><syllabic>{syllabic}</syllabic><text>{text}</text></lyric>'


def document(*parts, attributes="", head="", entry="<part-name>Voice</part-name>"):
    """Each part is a list of its bars."""
    opening = f"<attributes><divisions>1</divisions>{attributes}{FOUR_FOUR}</attributes>"
    body = "".join(
        f'<part id="P{i}"><measure>{opening}{"</measure><measure>".join(bars)}</measure></part>'
        for i, bars in enumerate(parts)
    )
    listed = f'<part-list><score-part id="P0">{entry}</score-part></part-list>'
    return f"<score-partwise>{head}{listed}{body}</score-partwise>"


def read(*parts, **options):
    return score(document(*parts, **options).encode())


C, D, E, F = map(note, "CDEF")
LETTERS = {60: "C", 62: "D", 64: "E", 65: "F"}


@pytest.mark.parametrize(
    ("bars", "expected"),
    [
        ([C + BACKWARD, D + BACKWARD, E + BACKWARD], "CCDDEE"),
        ([FORWARD + C + BACKWARD, FORWARD + D, E], "CCDE"),
        ([C + BACKWARD.replace("/>", ' times="3"/>'), D], "CCCD"),
        ([C, BACKWARD.replace("right", "left") + D], "CCD"),
        ([C, ending("1, 3") + D + BACKWARD, ending(2) + E + BACKWARD, ending(4) + F], "CDCECDCF"),
        ([C + words("Fine"), D + words("D.C. al Fine")], "CDC"),
        ([C + direction(sound='fine="yes"'), D + direction(sound='dacapo="yes"')], "CDC"),
        ([C, direction("<segno/>") + D + words("To Coda"), E + words("D.S. al Coda"), F], "CDEDF"),
        ([C + direction("<coda/>"), D + words("D.C."), direction("<coda/>") + E], "CDCE"),
        ([C + words("cresc. al fine"), D + words("D.C.")], "CDCD"),
        ([C, note("G", extra="<cue/>"), D], "CD"),
        ([note("G", 0, "<grace/>") + C], "C"),
    ],
)
def test_what_is_played(bars, expected):
    assert "".join(LETTERS[pitch] for pitch in read(bars).notes["pitch"]) == expected


def test_a_note_without_a_staff_stays_on_that_of_its_voice():
    lower = note("D", 2, "<voice>2</voice><staff>2</staff>") + note("E", 2, "<voice>2</voice>")
    notes = read([C + "<backup><duration>4</duration></backup>" + lower]).notes
    assert notes[["onset", "pitch", "instrument"]].tolist() == [(0, 60, 0), (0, 62, 1), (1, 64, 1)]


def test_a_tie_across_staves():
    start = note("C", extra='<tie type="start"/>')
    stop = note("C", extra='<tie type="stop"/><staff>2</staff>')
    assert read([start, stop]).notes[["onset", "offset"]].tolist() == [(0, 4)]


def test_a_whole_bar_rest_is_as_long_as_the_other_parts():
    rest = '<note><rest measure="yes"/><duration>4</duration></note>'
    assert read([note("C", 1), rest, D], [rest, "", E]).notes["onset"].tolist() == [0, 2.5, 2.5]


def test_a_rest_that_is_longer_than_its_bar_delays_nothing():
    breve = "<note><rest/><duration>8</duration></note>"
    assert read([C, D, E], [C, breve, E]).notes["onset"].max() == 4


def test_a_transposing_instrument_is_at_concert_pitch():
    clarinet = "<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>"
    music = read([C], attributes=f"<key><fifths>0</fifths><mode>major</mode></key>{clarinet}")
    assert music.notes["pitch"].tolist() == [58]
    assert music.written.spellings[0].sharps == -1
    assert music.tags["key"] == "Bb"


@pytest.mark.parametrize(("last", "key"), [("G", "G"), ("E", "Em")])
def test_a_bare_signature_takes_its_mode_from_the_last_note(last, key):
    assert read([C, note(last)], attributes="<key><fifths>1</fifths></key>").tags["key"] == key


def test_a_dotted_metronome_mark():
    mark = "<beat-unit>quarter</beat-unit><beat-unit-dot/><per-minute>c. 40</per-minute>"
    assert read([direction(f"<metronome>{mark}</metronome>") + C]).notes["offset"].tolist() == [4]


def test_drums():
    entry = '<midi-instrument id="snare"><midi-unpitched>39</midi-unpitched></midi-instrument>'
    hit = '<note><unpitched/><duration>4</duration><instrument id="snare"/></note>'
    assert read([hit], entry=entry).notes[["pitch", "is_drum"]].tolist() == [(38, True)]


def test_titles_names_and_lyrics():
    head = "<work><work-title>Songs</work-title></work><movement-title>Dawn</movement-title>"
    bars = [
        note("C", extra=lyric("Morn", "begin") + lyric("Night", verse=2)),
        note("D", extra=lyric("ing", "end") + lyric("falls", verse=2)),
    ]
    music = read(bars, bars, head=head)
    assert music.tags == {
        "title": "Songs",
        "movement": "Dawn",
        "metre": "4/4",
        "lyrics": "Morning\n\nNight falls",
    }
    assert music.written.part_names == {0: "Voice"}
    assert music.written.lyrics[0].syllables == ((0, "Morn"), (2, "ing "))


def test_timewise():
    bars = f'<measure><part id="a">{C}</part></measure>'
    bars += f'<measure><part id="b">{E}</part><part id="a">{D}</part></measure>'
    notes = score(f"<score-timewise>{bars}</score-timewise>".encode()).notes
    assert notes[["onset", "pitch", "instrument"]].tolist() == [(0, 60, 0), (2, 62, 0), (2, 64, 1)]


def test_endless_repeats_are_refused():
    with pytest.raises(UnreadableError, match="limit of 200,000 bars"):
        read([C + BACKWARD.replace("/>", ' times="999999999"/>')])


def test_an_accidental_stands_in_for_a_missing_alteration():
    sharp = note("C", extra="<accidental>sharp</accidental>").replace("<alter>0</alter>", "")
    assert read([sharp, note("D", alter=-1.5)]).notes["pitch"].tolist() == [61, 61]
