"""Audio and score files."""

import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from music21 import converter

from songsearch._transcribe.core.chunks import chunks
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.features.spectrogram import spectrogram, spectrogram_blocks
from songsearch._transcribe.io import audio
from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.sources import list_pieces
from songsearch.display.synthesis import hum
from tests.music import audio_file, melody, midi_file

TONE = hum(melody([69], 2.0))


def decoded(path):
    return np.concatenate(list(audio.read_audio(Path(path))))


def score(data):
    Path("score").write_bytes(data)
    return list_pieces(Path("score"))[0].read_score()


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("wav", "pcm_u8", 8000), ("wav", "pcm_s24le", 96000), ("wav", "pcm_f32le", 44100),
        ("flac", "flac", 22050), ("mp3", "mp3", 44100), ("ipod", "aac", 44100),
        ("ogg", "libopus", 48000), ("webm", "libopus", 48000), ("aiff", "pcm_s16be", 11025),
        ("au", "pcm_mulaw", 8000),
    ],
)  # fmt: skip
def test_audio_is_known_by_content(container, codec, rate):
    samples = decoded(audio_file("sound.mid", TONE, codec, rate, container))
    assert list_pieces(Path("sound.mid"))[0].read_score is None
    assert np.corrcoef(samples[:30000], TONE[:30000])[0, 1] > 0.95


@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (1, 1)])
def test_no_pair_of_channels_cancels(gains):
    samples = decoded(audio_file("a.wav", np.outer(gains, TONE)))
    assert samples.std() > 0.45 * TONE.std()


def test_a_playlist_opens_no_other_file():
    audio_file("a.wav", TONE)
    Path("list.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    with pytest.raises(UnreadableError):
        decoded("list.wav")


def test_audio_past_the_limit_is_refused():
    path = audio_file(Path("a.wav"), TONE)
    for read in (
        lambda: list(audio.read_audio(path, 0.6)),
        lambda: audio.identify_audio(path, 0.6),
    ):
        with pytest.raises(UnreadableError, match="limit of 0.01 minutes"):
            read()


def test_a_tag_that_is_not_utf_8():
    path = audio_file(Path("a.wav"), TONE, title="caf~")
    path.write_bytes(path.read_bytes().replace(b"caf~", b"caf\xe9", 1))
    assert audio.identify_audio(path)[1]["title"] == "caf\ufffd"


@given(st.lists(st.integers(0, 30), min_size=1, max_size=8), st.integers(1, 12), st.integers(1, 6))
def test_chunks_are_slices_of_the_padded_stream(sizes, length, margin):
    stream = np.arange(1.0, sum(sizes) + 1)
    found = list(chunks(np.split(stream, np.cumsum(sizes)[:-1]), length, margin))
    assert [chunk.start for chunk in found] == list(range(0, len(stream), length))
    for data, start, size in found:
        assert size == min(length, len(stream) - start)
        assert list(data) == list(np.pad(stream, margin)[start : start + size + 2 * margin])


def test_a_streamed_spectrogram_has_no_seams():
    samples = np.random.default_rng(0).normal(size=40 * 16000).astype(np.float32)
    streamed = np.concatenate(list(spectrogram_blocks(np.array_split(samples, 7))))
    np.testing.assert_allclose(streamed[60:-60], spectrogram(samples)[60:-60], atol=1e-3)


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
        assert (notes["offset"] >= notes["onset"]).all() and (notes["pitch"] < 128).all()


ABC = "X:1\nT:Für\nM:2/4\nL:1/4\nK:G\n|:F^c|c2-|c2:|\n"


@pytest.mark.parametrize(
    "data", [ABC.encode(), ABC.replace("\n", "\r\n").encode("utf-8-sig"), ABC.encode("utf-16")]
)
def test_abc_follows_key_and_repeats(data):
    music = score(data)
    assert (music.tags["title"], list(music.notes["pitch"])) == ("Für", [66, 73, 72] * 2)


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
    assert (music.tags["title"], music.tags["other_titles"]) == ("Släng från", "Other")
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


def test_kern():
    notes = score(b"**kern\n*M2/4\n4c\n8d\n8r\n=\n2e-\n*-\n").notes
    assert notes[["onset", "offset", "pitch"]].tolist() == [
        (0, 0.5, 60),
        (0.5, 0.75, 62),
        (1, 2, 63),
    ]


@pytest.mark.parametrize("kind", ["musicxml", "mxl"])
def test_musicxml_joins_ties(kind):
    path = converter.parse("tinyNotation: 2/4 c4 d4~ d4 e4").write(kind, f"a.{kind}")
    notes = score(Path(path).read_bytes()).notes
    assert notes[["onset", "offset", "pitch"]].tolist() == [
        (0, 0.5, 60),
        (0.5, 1.5, 62),
        (1.5, 2, 64),
    ]


def test_an_archive_that_expands_enormously_is_refused():
    with zipfile.ZipFile("a.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/container.xml", bytes(65 << 20))
    with pytest.raises(UnreadableError, match="limit"):
        score(Path("a.mxl").read_bytes())
