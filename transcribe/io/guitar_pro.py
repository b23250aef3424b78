"""Read Guitar Pro files as they would be played, without grace notes, bends and dead notes.

Versions 3 to 5 are parsed by PyGuitarPro, and 7 and 8 in gpif.py.
"""

import io
from typing import Any

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.written import Metre, Signs
from songsearch._transcribe.io.embedded_text import decode_strings
from songsearch._transcribe.io.formats import ZIP_START
from songsearch._transcribe.io.gpif import read_gpif
from songsearch._transcribe.io.performance import play
from songsearch._transcribe.io.score import Bar, Note, Part, Score
from songsearch._transcribe.io.tablature import Track, fretted_pitch, join_endings, mark_direction

TICKS_A_QUARTER = 960
MAX_ENDINGS = 8
MAX_PROGRAM = 127
MAX_VELOCITY = 127
RAW_TEXT = "latin-1"  # keeps the bytes, for `decode_strings`


def read_guitar_pro(data: bytes) -> Music:
    """Each track is an instrument. Raises UnreadableError."""
    return play(read_gpif(data) if data.startswith(ZIP_START) else _read_song(data))


def _read_song(data: bytes) -> Score:
    import guitarpro

    try:
        song = guitarpro.parse(io.BytesIO(data), encoding=RAW_TEXT)
    except Exception as error:  # it raises every kind of error on bad input
        raise UnreadableError("is a damaged Guitar Pro file, or one that is cut short") from error
    signatures = [header.timeSignature for header in song.measureHeaders]
    if any(min(each.numerator, each.denominator.value) < 1 for each in signatures):
        raise UnreadableError("is a damaged Guitar Pro file: it has an impossible time signature")
    tracks = [_read_track(track) for track in song.tracks]
    if tracks and (bars := tracks[0].part.bars):
        bars[0].tempi.setdefault(0.0, song.tempo)
        for bar, header in zip(bars, song.measureHeaders, strict=True):
            bar.signs = _signs(header)
        join_endings(bars)
    if song.lyrics and 0 < song.lyrics.trackChoice <= len(tracks):
        singer = tracks[song.lyrics.trackChoice - 1]
        for verse, line in enumerate(song.lyrics.lines, 1):
            singer.set_lyrics(_text(line.lyrics), line.startingMeasure - 1, verse)
    tags = {"title": song.title, "artist": song.artist, "album": song.album, "composer": song.music}
    tags = {name: _text(value).strip() for name, value in tags.items()}
    return Score([track.part for track in tracks], {name: v for name, v in tags.items() if v})


def _text(raw: str) -> str:
    return decode_strings([raw.encode(RAW_TEXT)])[0]


def _signs(header: Any) -> Signs:
    signs = Signs(
        repeat_start=header.isRepeatOpen,
        repeat_end=header.repeatClose + 1 if header.repeatClose > 0 else 0,
        ending=frozenset(i + 1 for i in range(MAX_ENDINGS) if header.repeatAlternative >> i & 1),
    )
    for direction in filter(None, (header.direction, header.fromDirection)):
        mark_direction(signs, direction.name)
    return signs


def _read_track(source: Any) -> Track:
    program = source.channel.instrument if source.channel else 0
    part = Part([], _text(source.name).strip(), min(program, MAX_PROGRAM), source.isPercussionTrack)
    track = Track(part)
    for measure in source.measures:
        signature = measure.header.timeSignature
        metre = Metre(signature.numerator, signature.denominator.value)
        sharps, is_minor = measure.header.keySignature.value
        key = KeySignature(sharps, "minor" if is_minor else "major")
        part.bars.append(Bar(quarters=metre.quarters, metre=metre, key=key))
        for voice, content in enumerate(measure.voices):
            for beat in content.beats:
                _read_beat(beat, voice, track, source)
    return track


def _read_beat(beat: Any, voice: int, track: Track, source: Any) -> None:
    start = float(beat.startInMeasure / TICKS_A_QUARTER)
    quarters = float(beat.duration.time / TICKS_A_QUARTER)
    if (change := beat.effect.mixTableChange) and change.tempo:
        track.part.bars[-1].tempi[start] = change.tempo.value
    chord = []
    for written in beat.notes:
        if written.type.name not in ("normal", "tie"):
            continue
        pitch = written.value
        if not source.isPercussionTrack:
            is_natural = type(written.effect.harmonic).__name__ == "NaturalHarmonic"
            open_string = source.strings[written.string - 1].value + source.offset
            pitch = fretted_pitch(open_string, written.value, is_natural_harmonic=is_natural)
        velocity = min(max(written.velocity, 1), MAX_VELOCITY)
        note = Note(start, quarters, pitch, ends_tie=written.type.name == "tie", velocity=velocity)
        track.add(note, (voice, written.string))
        chord.append(note)
    if not voice:
        track.offer_syllable(chord)
