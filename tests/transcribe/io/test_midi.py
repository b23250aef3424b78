"""Reading MIDI files, sound and damaged."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.midi import read_midi
from tests.music import melody, midi_file
from tests.transcribe.io.scores import score


@given(st.lists(st.tuples(st.integers(21, 108), st.integers(1, 8)), min_size=1, max_size=30))
def test_midi_reads_what_pretty_midi_wrote(tmp_path_factory, rows):
    notes = melody([pitch for pitch, _ in rows], [eighths / 8 for _, eighths in rows])
    read = read_midi(midi_file(tmp_path_factory.getbasetemp() / "a.mid", notes).read_bytes()).notes
    for column in ("onset", "offset", "pitch"):
        np.testing.assert_allclose(read[column], notes[column], atol=1e-3)


WEB_MIDI = (
    b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk\0\0\0\5"  # the length is wrong
    b"\0\xff\x59\2\x20\x09"  # no such key
    b"\0\x90\x3c\xc8\x60\x3c\0\0\x3e\x40\x60\x3e\0\0\x40\x40\x60\x40\0"  # velocity 200; no end
)


@pytest.mark.parametrize("wrapper", [b"", b"RIFF\0\0\0\0RMIDdata\0\0\0\0", bytes(128)])
def test_midi_that_strict_parsers_refuse(wrapper):
    notes = score(wrapper + WEB_MIDI).notes
    assert notes[["onset", "pitch"]].tolist() == [(0, 60), (0.5, 62), (1, 64)]


@given(st.lists(st.tuples(st.integers(0, len(WEB_MIDI) - 1), st.integers(0, 255)), max_size=6))
def test_damaged_midi_is_read_or_refused(changes):
    data = bytearray(WEB_MIDI)
    for place, byte in changes:
        data[place] = byte
    with suppress(UnreadableError):
        notes = read_midi(bytes(data)).notes
        assert (notes["offset"] >= notes["onset"]).all()
        assert (notes["pitch"] < 128).all()


def smf(*tracks, form=1, division=100):
    """A file of these tracks, in which a tick is 5 ms until a tempo says otherwise."""
    data = b"MThd\0\0\0\6" + form.to_bytes(2) + len(tracks).to_bytes(2) + division.to_bytes(2)
    for track in tracks:
        data += b"MTrk" + (len(track) + 4).to_bytes(4) + track + b"\0\xff\x2f\0"
    return data


def played(*pitches, channel=0):
    """Half a second each."""
    on, off = 0x90 + channel, 0x80 + channel
    return b"".join(bytes([0, on, pitch, 90, 100, off, pitch, 0]) for pitch in pitches)


def meta(kind, data, delta=0):
    return bytes([delta, 0xFF, kind, len(data)]) + data


def sysex(digits):
    data = bytes.fromhex(digits) + b"\xf7"
    return bytes([0, 0xF0, len(data)]) + data


def bank(channel, number):
    return bytes([0, 0xB0 + channel, 0, number, 0, 0xC0 + channel, 0])


def spans(data):
    return read_midi(data).notes[["onset", "offset", "pitch"]].tolist()


def test_the_tracks_of_format_2_are_played_in_turn():
    notes = read_midi(smf(played(60, 62), played(64), form=2)).notes
    assert notes[["onset", "pitch"]].tolist() == [(0, 60), (0.5, 62), (1, 64)]
    assert set(notes["instrument"]) == {0}


@pytest.mark.parametrize("message", ["f8", "fe", "fa", "f6", "f17f", "f27f7f", "f301", "f7020102"])
def test_system_messages_are_passed_over(message):
    track = played(60) + b"\0" + bytes.fromhex(message) + played(62)
    assert spans(smf(track)) == [(0, 0.5, 60), (0.5, 1, 62)]


@pytest.mark.parametrize("name", [b"MTrk 1 piano", b"MTrk", b"MThd"])
def test_a_chunk_name_in_a_text_starts_no_chunk(name):
    assert spans(smf(meta(3, name) + played(60))) == [(0, 0.5, 60)]


def test_an_unknown_chunk_is_passed_over():
    data = smf(played(60), played(64))
    second = data.rindex(b"MTrk")
    assert len(spans(data[:second] + b"XFIH\0\0\0\4\0\x90\x30\x40" + data[second:])) == 2


@pytest.mark.parametrize(("frame_rate", "seconds"), [(25, 1), (29, 1.001 * 25 / 30), (30, 25 / 30)])
def test_smpte_time(frame_rate, seconds):
    music = read_midi(smf(played(60, 62, 64), division=(256 - frame_rate) << 8 | 4))
    assert music.notes["onset"][1] == pytest.approx(seconds)
    assert music.beats["time"][1] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        # No note-off: until the key is struck again, all notes are turned off, or the file ends.
        (b"\0\x90\x3c\x40\x64\xb0\7\1" + played(60, 60), [(0, 0.5), (0.5, 1), (1, 1.5)]),
        (b"\0\x90\x3c\x40\x64\xb0\x7b\0\x64\xb0\7\1", [(0, 0.5)]),
        (b"\0\x90\x3c\x40\x64\xb0\7\1", [(0, 0.5)]),
        # Struck twice at once, and lifted once.
        (b"\0\x90\x3c\x40" + played(60, 60), [(0, 0.5), (0, 0.5), (0.5, 1)]),
        # The next note-on is written before the note-off.
        (b"\0\x90\x3c\x40\x64\x3c\x40\0\x3c\0\x64\x3c\0", [(0, 0.5), (0.5, 1)]),
        # Overlapping notes end in the order that they began.
        (b"\0\x90\x3c\x40\x64\x3c\x40\x64\x3c\0\x64\x3c\0", [(0, 1), (0.5, 1.5)]),
    ],
)
def test_when_a_note_ends(track, expected):
    assert [note[:2] for note in spans(smf(track))] == expected


GS_RESET = sysex("41 10 42 12 40 00 7f 00 41")
XG_RESET = sysex("43 10 4c 00 00 7e 00")
GS_KIT_ON_11 = sysex("41 10 42 12 40 1a 15 02 0f")


@pytest.mark.parametrize(
    ("setup", "channel", "is_drum"),
    [
        (b"", 9, True),
        (GS_KIT_ON_11, 10, True),
        (GS_KIT_ON_11 + bank(10, 0), 10, True),
        (GS_KIT_ON_11 + GS_RESET, 10, False),
        (sysex("41 10 42 12 40 11 15 01 19"), 0, True),
        (sysex("41 10 42 12 40 10 15 00 1b"), 9, False),
        (sysex("43 10 4c 08 03 07 02"), 3, True),
        (XG_RESET + bank(8, 127), 8, True),
        (XG_RESET + bank(8, 127) + bank(8, 0), 8, False),
        (XG_RESET + bank(9, 127) + bank(9, 0), 9, True),
        (GS_RESET + bank(8, 127), 8, False),
        (bank(2, 120), 2, True),
        (bank(9, 121), 9, False),
    ],
)
def test_which_channels_are_drums(setup, channel, is_drum):
    notes = read_midi(smf(setup + played(36, channel=channel))).notes
    assert notes["is_drum"].tolist() == [is_drum]


def test_metres_keys_and_names():
    conductor = meta(0x58, b"\6\3\x18\x08") + meta(0x59, b"\xfd\1") + meta(0x58, b"\x21\2", 100)
    written = read_midi(smf(conductor, meta(3, "Flûte ".encode("cp1252")) + played(60))).written
    assert written.metres == {0: (6, 8), 0.5: (33, 4)}
    assert written.keys == {0: (-3, "minor")}
    assert written.part_names == {0: "Flûte"}


def test_a_sequencers_default_key_is_no_key():
    assert read_midi(smf(meta(0x59, b"\0\0") + played(60))).written.keys == {}


def words(kind, texts, encoding="utf-8"):
    return b"".join(meta(kind, text.encode(encoding), 100) for text in texts)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_karaoke(encoding):
    header = b"".join(meta(1, text) for text in (b"@LENGL", b"@TMorning Walk", b"@TThe Band"))
    sung = words(1, ["\\Ca", "fé", " at", "/dawn"], encoding)
    chords = meta(1, b"@KMIDI KARAOKE FILE") + words(1, "CFGCFG")
    music = read_midi(smf(chords, header + sung, played(60)))
    assert music.tags == {"title": "Morning Walk", "artist": "The Band"}
    assert [(line.time, line.text) for line in music.written.lyrics] == [
        (0.5, "Café at"),
        (2, "dawn"),
    ]


@pytest.mark.parametrize(
    ("texts", "lines"),
    [
        (["Morn", "ing ", "walk ", "\r", "at ", "dawn"], ["Morning walk", "at dawn"]),
        (["Morn", "ing ", "walk\r\n", "at ", "dawn"], ["Morning walk", "at dawn"]),
        (["Morn-", "ing", "walk"], ["Morning walk"]),
        (["Morn-", "ing ", "", "walk "], ["Morning walk"]),
        (["la", "la"], ["la la"]),
    ],
)
def test_lyric_events(texts, lines):
    music = read_midi(smf(played(48), played(60) + words(5, texts), played(55) + words(5, texts)))
    assert [line.text for line in music.written.lyrics] == lines
    assert music.written.lyrics[0].instrument == 1


def test_other_text_is_neither_title_nor_lyrics():
    music = read_midi(smf(meta(3, b"untitled") + words(1, ["Made by", "someone"]) + played(60)))
    assert music.tags == {}
    assert music.written.lyrics == []


FRAGMENTS = [played(60), b"\0\x90\x3c\x40", b"\5\x80\x3c\0", GS_KIT_ON_11, XG_RESET, bank(0, 127)]
EVENTS = st.one_of(
    st.sampled_from([*FRAGMENTS, meta(1, b"@T"), b"MTrk"]),
    st.builds(meta, st.sampled_from([1, 3, 5, 0x51, 0x58, 0x59]), st.binary(max_size=4)),
    st.binary(max_size=3),
)


@given(
    st.lists(st.lists(EVENTS, max_size=12).map(b"".join), max_size=3),
    st.integers(0, 2),
    st.integers(0, 0xFFFF),
)
def test_any_events_are_read_or_refused(tracks, form, division):
    with suppress(UnreadableError):
        music = read_midi(smf(*tracks, form=form, division=division))
        assert (music.notes["offset"] > music.notes["onset"]).all()
        assert (np.diff(music.beats["time"]) >= 0).all()
