"""Small scores that use much of each format, and a hash of what the readers make of them.

`python -m tests.songsearch.features.probes` records the hash, which makes stored scores outdated.
When a reader learns something that no probe shows, add it to a probe.
"""

import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import mido

from songsearch._transcribe.io.sources import list_pieces
from songsearch._transcribe.models.manifests import digest
from songsearch.features.extraction import read_piece
from songsearch.features.kinds import SCORE_READERS
from songsearch.features.written_json import written_to_json

ABC = """X:1
T:Probe
M:6/8
L:1/8
Q:3/8=80
K:Dmix
V:1
A|:d>ef {a}g2e|(3cde =f ~A3-|1 A2z [DF]2^c:|2 c3 "G"B3||
w: one two three four
[M:2/4][K:Gm][Q:1/4=90] B,2 e'/_a/ .b|Hg4|]
V:2
z|:D,3 G,3|A,6|1 D,6:|2 A,3 G,3||
[M:2/4][K:Gm] E,4|G,4|]
"""
KERN = """!!!OTL: Grüße
**kern\t**kern
*k[f#]\t*k[f#]
*M3/4\t*M3/4
*MM100\t*MM100
4r\t4d
=1!|:\t=1!|:
2.G\t8qa
.\t4.g
.\t8a
.\t[4b
=2\t=2
4C 4E\t4b]
2D\t12cc
.\t12dd
.\t12ee-
.\t4f#
=3:|!\t=3:|!
2.GG\t2.g;
==\t==
*-\t*-
"""


def _note(step, duration, before="", after=""):
    pitch = f"<pitch><step>{step}</step><octave>4</octave></pitch>"
    length = f"<duration>{duration}</duration>" if duration else ""
    return f"<note>{before}{pitch}{length}{after}</note>"


MUSICXML = f"""<?xml version="1.0"?><score-partwise version="4.0">
<part-list><score-part id="P"><part-name>Flûte</part-name></score-part></part-list><part id="P">
<measure number="1"><attributes><divisions>2</divisions>
<time><beats>2</beats><beat-type>4</beat-type></time>
<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose></attributes>
<direction><direction-type><dynamics><p/></dynamics></direction-type><sound tempo="72"/></direction>
{_note("B", 0, "<grace/>")}{_note("C", 1, after="<lyric><text>la</text></lyric>")}{_note("E", 1)}
{_note("G", 2, after='<tie type="start"/>')}</measure>
<measure number="2">{_note("G", 2, after='<tie type="stop"/>')}{_note("D", 2)}
{_note("F", 2, "<chord/>")}<barline><repeat direction="backward"/></barline></measure>
<measure number="3">{_note("A", 4)}</measure></part></score-partwise>
"""
MEI = """<mei xmlns="http://www.music-encoding.org/ns/mei"><meiHead><fileDesc><titleStmt>
<title>Grüße</title></titleStmt></fileDesc></meiHead><music><body><mdiv><score>
<scoreDef meter.count="2" meter.unit="4" keysig="1s" midi.bpm="90"><staffGrp>
<staffDef n="1" trans.semi="-2" trans.diat="-1"/></staffGrp></scoreDef><section>
<measure><staff n="1"><layer><tuplet num="3" numbase="2"><note pname="f" oct="4" dur="4" syl="la"/>
<note pname="c" oct="5" dur="8" accid="s"/></tuplet><note xml:id="a" pname="g" oct="4" dur="4"/>
</layer></staff><tie startid="#a" endid="#b"/><octave dis="8" tstamp="1" tstamp2="0m+1"/></measure>
<ending n="1"><measure right="rptend"><staff n="1"><layer><chord dur="4" dots="1">
<note xml:id="b" pname="g" oct="4"/><note pname="b" oct="4"/></chord><rest dur="8"/></layer></staff>
<tempo mm="60" tstamp="2"/></measure></ending>
<ending n="2"><measure><staff n="1"><layer><mRpt/></layer></staff></measure></ending>
</section></score></mdiv></body></music></mei>
"""


def _midi():
    conductor = [
        mido.MetaMessage("time_signature", numerator=3, denominator=4),
        mido.MetaMessage("set_tempo", tempo=400_000, time=960),
    ]
    tracks = [mido.MidiTrack(conductor)]
    for channel, keys in {0: [72, 74, 74, 79, 77], 1: [48, 55, 52, 50], 9: [36, 42, 38]}.items():
        track = mido.MidiTrack([mido.Message("program_change", channel=channel, program=channel)])
        track.append(mido.Message("control_change", channel=channel, control=64, value=127))
        for key in keys:
            track.append(mido.Message("note_on", channel=channel, note=key, velocity=key))
            track.append(mido.Message("pitchwheel", channel=channel, pitch=40 * key, time=100))
            track.append(mido.Message("note_off", channel=channel, note=key, time=380))
        tracks.append(track)
    buffer = io.BytesIO()
    mido.MidiFile(tracks=tracks).save(file=buffer)
    return buffer.getvalue()


def _rounded(records):
    return {name: records[name].astype(float).round(4).tolist() for name in records.dtype.names}


def _rounded_json(data):
    return json.loads(data, parse_float=lambda text: round(float(text), 4))


def probes_digest():
    found = []
    with TemporaryDirectory() as folder:
        path = Path(folder, "probe")
        for data in (ABC.encode(), KERN.encode(), MUSICXML.encode(), MEI.encode(), _midi()):
            path.write_bytes(data)
            for piece in list_pieces(path):
                read = read_piece(path, piece)
                beats = read.music.beats[["time", "position"]]  # `written` has the metres
                found += map(_rounded, [read.music.notes, beats, *read.lines])
                found += [read.music.tags, _rounded_json(written_to_json(read.music.written))]
    return digest(found)


if __name__ == "__main__":
    SCORE_READERS.write_text(json.dumps({"probes": probes_digest()}) + "\n", encoding="utf-8")
