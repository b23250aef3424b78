"""Reading Guitar Pro files."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path

import guitarpro as gp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.formats import score_format
from songsearch._transcribe.io.guitar_pro import read_guitar_pro
from tests.transcribe.io.scores import score

VERSIONS = [(3, 0, 0), (4, 0, 6), (5, 0, 0), (5, 1, 0)]
TIE = "tie"
DEAD = "dead"


def format_of(data):
    Path("file").write_bytes(data)
    return score_format(Path("file"))


def song_of(*bars):
    """Each bar lists half notes on the top string, E4, by their frets. None is a rest."""
    song = gp.Song(title="Café", artist="The Band")
    for _ in bars[1:]:
        song.newMeasure()
    for measure, frets in zip(song.tracks[0].measures, bars, strict=True):
        voice = measure.voices[0]
        for fret in frets:
            status = gp.BeatStatus.rest if fret is None else gp.BeatStatus.normal
            beat = gp.Beat(voice, duration=gp.Duration(2), status=status)
            if fret in (TIE, DEAD):
                beat.notes.append(gp.Note(beat, string=1, type=gp.NoteType[fret]))
            elif fret is not None:
                beat.notes.append(gp.Note(beat, fret, string=1, type=gp.NoteType.normal))
            voice.beats.append(beat)
    return song


def saved(song, version=(5, 1, 0)):
    file = io.BytesIO()
    gp.write(song, file, version)
    return file.getvalue()


def pitches(data):
    return read_guitar_pro(data).notes["pitch"].tolist()


@pytest.mark.parametrize("version", VERSIONS)
def test_notes_ties_rests_and_tags(version):
    song = song_of([0, 3], [TIE, None], [DEAD, 5])
    song.tempo = 60
    song.tracks[0].offset = 2  # a capo
    data = saved(song, version)
    music = read_guitar_pro(data)
    assert format_of(data) == "guitar_pro"
    assert music.notes[["onset", "offset", "pitch"]].tolist() == [
        (0, 2, 66),
        (2, 6, 69),
        (10, 12, 71),
    ]
    assert music.tags == {"title": "Café", "artist": "The Band"}
    assert music.written.metres == {0: (4, 4)}
    assert music.written.part_names == {0: "Track 1"}


@pytest.mark.parametrize("version", VERSIONS)
def test_repeats_and_endings(version):
    song = song_of([0], [1], [2], [3])
    first, ending, second_ending, last = song.measureHeaders
    first.isRepeatOpen = last.isRepeatOpen = True
    ending.repeatAlternative, ending.repeatClose = 0b01, 1
    second_ending.repeatAlternative = 0b10
    last.repeatClose = 2
    assert pitches(saved(song, version)) == [64, 65, 64, 66, 67, 67, 67]


def test_da_capo_al_fine():
    song = song_of([0], [1])
    song.measureHeaders[0].direction = gp.DirectionSign("Fine")
    song.measureHeaders[1].fromDirection = gp.DirectionSign("Da Capo al Fine")
    assert pitches(saved(song)) == [64, 65, 64]


def test_a_natural_harmonic_and_a_change_of_tempo():
    song = song_of([7, 0])
    beat = song.tracks[0].measures[0].voices[0].beats[0]
    beat.notes[0].effect.harmonic = gp.NaturalHarmonic()
    beat.effect.mixTableChange = gp.MixTableChange(tempo=gp.MixTableItem(240))
    assert read_guitar_pro(saved(song)).notes[["onset", "pitch"]].tolist() == [(0, 83), (0.5, 64)]


def test_drums():
    song = song_of([36, 38])
    song.tracks[0].isPercussionTrack = True
    notes = read_guitar_pro(saved(song)).notes
    assert notes[["pitch", "is_drum"]].tolist() == [(36, True), (38, True)]


def test_lyrics_go_to_the_notes_that_are_struck():
    song = song_of([0, 0], [1, TIE], [2, 3], [None, 4])
    song.lyrics.trackChoice = 1
    song.lyrics.lines[0] = gp.LyricLine(2, "[Verse] Morn-ing walk\r\nat+dawn")
    lines = read_guitar_pro(saved(song)).written.lyrics
    assert [(line.time, line.text) for line in lines] == [(2, "Morning walk"), (7, "at dawn")]


GPIF = """<GPIF><Score><Title>Café</Title></Score>
<MasterTrack><Anacrusis/><Automations><Automation><Type>Tempo</Type><Bar>0</Bar>
<Position>0</Position><Value>30 4</Value></Automation></Automations></MasterTrack>
<Tracks><Track><Name>Lead</Name><Staves><Staff><Properties>
<Property name="CapoFret"><Fret>1</Fret></Property>
<Property name="Tuning"><Pitches>59 64</Pitches></Property></Properties></Staff></Staves></Track>
</Tracks><MasterBars>
<MasterBar><Key><AccidentalCount>-1</AccidentalCount><Mode>Minor</Mode></Key><Time>3/4</Time>
<Bars>0</Bars></MasterBar>
<MasterBar><Time>3/4</Time><Repeat start="true" end="true" count="2"/><Bars>1</Bars></MasterBar>
<MasterBar><Time>3/4</Time><Bars>2</Bars></MasterBar></MasterBars>
<Bars><Bar id="0"><Voices>0 -1</Voices></Bar><Bar id="1"><Voices>1 -1</Voices></Bar>
<Bar id="2"><SimileMark>Simple</SimileMark></Bar></Bars>
<Voices><Voice id="0"><Beats>0</Beats></Voice><Voice id="1"><Beats>3 1 2</Beats></Voice></Voices>
<Beats><Beat id="0"><Rhythm ref="0"/><Notes>0</Notes><Lyrics><Line>Oh</Line></Lyrics></Beat>
<Beat id="1"><Rhythm ref="1"/><Notes>1</Notes></Beat>
<Beat id="2"><Rhythm ref="1"/><Notes>2</Notes></Beat>
<Beat id="3"><GraceNotes>BeforeBeat</GraceNotes><Rhythm ref="0"/><Notes>0</Notes></Beat></Beats>
<Notes><Note id="0"><Properties><Property name="String"><String>1</String></Property>
<Property name="Fret"><Fret>2</Fret></Property></Properties></Note>
<Note id="1"><Properties><Property name="Midi"><Number>72</Number></Property></Properties></Note>
<Note id="2"><Tie destination="true"/><Properties><Property name="Midi"><Number>72</Number>
</Property></Properties></Note></Notes>
<Rhythms><Rhythm id="0"><NoteValue>Quarter</NoteValue></Rhythm>
<Rhythm id="1"><NoteValue>Quarter</NoteValue><AugmentationDot count="1"/></Rhythm></Rhythms>
</GPIF>"""


def archived(gpif):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("Content/score.gpif"), gpif, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def test_version_7():
    data = archived(GPIF)
    music = read_guitar_pro(data)
    assert format_of(data) == "guitar_pro"
    spans = music.notes[["onset", "offset", "pitch"]].tolist()
    assert spans == [(0, 1, 67), (1, 4, 72), (4, 7, 72), (7, 10, 72)]
    assert music.tags == {"title": "Café"}
    assert music.written.keys[0].name == "Dm"
    assert [line.text for line in music.written.lyrics] == ["Oh"]


@pytest.mark.parametrize("data", [b"BCFZ\4\xf0\x09\0", b"\x19FICHIER GUITAR PRO v2.21\0"])
def test_other_versions_are_named_with_how_to_export_them(data):
    with pytest.raises(UnreadableError, match=r"is a Guitar Pro \d.*export it as MusicXML"):
        score(data)


@pytest.mark.parametrize("data", [b"PK\3\4META-INF/container.xml", b"X:1\nT:FICHIER GUITAR PRO v3"])
def test_other_files_are_not_recognised(data):
    assert format_of(data) != "guitar_pro"


FILES = [*(saved(song_of([0, 3], [TIE, 5]), version) for version in VERSIONS), archived(GPIF)]


@given(
    st.sampled_from(FILES), st.dictionaries(st.integers(1, 400), st.integers(0, 255), max_size=3)
)
def test_a_damaged_file_is_read_or_refused(file, changes):
    data = bytearray(file)
    for from_end, byte in changes.items():
        data[-from_end] = byte
    with suppress(UnreadableError):
        notes = read_guitar_pro(bytes(data)).notes
        assert (notes["offset"] > notes["onset"]).all()


DIGITS = [place for place, letter in enumerate(GPIF) if letter.isdigit()]
VALUES = st.sampled_from(["", "0", "-1", "999999999", "nan", "inf", "1 1", "x"])


@given(st.dictionaries(st.sampled_from(DIGITS), VALUES, max_size=3))
def test_any_numbers_in_version_7_are_read_or_refused(changes):
    text = "".join(changes.get(place, letter) for place, letter in enumerate(GPIF))
    with suppress(UnreadableError):
        notes = read_guitar_pro(archived(text)).notes
        assert (notes["offset"] >= notes["onset"]).all()
