"""Sound lies at the time that a player shows, whatever befell its file."""

import wave
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.errors import TooLongError, UnreadableError
from songsearch._transcribe.io.audio import BLOCK_SECONDS, identify_audio, read_audio, read_excerpt
from songsearch._transcribe.io.timeline import MAX_GAP_SECONDS, Timeline
from tests.media import Pipe, gap, media_file, noise
from tests.music import audio_file

SOUND = noise(0, 4)
OTHER = noise(1, 4)
LAST_SECOND = SOUND[-SAMPLE_RATE:]
CLOSE_SECONDS = 0.06  # a coder's delay


def decoded(source):
    return np.concatenate(list(read_audio(source)))


def second_of(part, samples):
    size = 1 << (len(samples) + len(part)).bit_length()
    correlation = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(part, size).conj())
    assert correlation.max() > 0.5 * (part @ part)
    return correlation.argmax() / SAMPLE_RATE


def assert_plays_at(path, part, second, piped=True, within=CLOSE_SECONDS):
    """In the file, in a pipe, and in excerpts with and without seeking."""
    expected = pytest.approx(second, abs=within)
    samples = decoded(path)
    assert second_of(part, samples) == expected
    if piped:
        assert second_of(part, decoded(Pipe(path.read_bytes()))) == expected
    for duration in (None, len(samples) / SAMPLE_RATE):
        stereo, rate = read_excerpt(path, second - 0.5, 2, duration)
        times = np.arange(0, len(stereo), rate / SAMPLE_RATE)
        excerpt = np.interp(times, np.arange(len(stereo)), stereo.sum(axis=1))
        assert second - 0.5 + second_of(part, excerpt) == expected


def joined(name, *paths):
    Path(name).write_bytes(b"".join(path.read_bytes() for path in paths))
    return Path(name)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.webm", "libopus"), ("a.m4a", "aac"), ("a.ts", "mp2"), ("a.flv", "aac")]
)
@pytest.mark.parametrize("seconds", [0.5, 12])
def test_a_gap_is_silence(name, codec, seconds):
    path = media_file(Path(name), SOUND, codec=codec, retime=gap(1, seconds))
    assert_plays_at(path, LAST_SECOND, 3 + seconds, piped=name != "a.m4a")


def test_a_gap_counts_towards_the_limit():
    with pytest.raises(TooLongError):
        identify_audio(media_file(Path("a.webm"), SOUND, retime=gap(1, 100)), 60)


def test_blocks_keep_their_size_around_gaps():
    path = media_file(Path("a.webm"), SOUND, retime=lambda second: second + 2 * int(2 * second))
    sizes = [len(block) / SAMPLE_RATE for block in read_audio(path)]
    assert sum(sizes) > 15
    assert min(sizes[:-2]) > 0.8 * BLOCK_SECONDS


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_sound_that_starts_after_the_picture(name):
    path = media_file(Path(name), SOUND, codec="aac", video=True, retime=lambda second: second + 5)
    assert_plays_at(path, LAST_SECOND, 8, piped=False)
    assert not read_excerpt(path, 0, 2)[0].any()


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.m4a", "aac")])
def test_a_wild_timestamp_makes_no_silence(name, codec):
    path = media_file(Path(name), SOUND, codec=codec, retime=gap(1, 36_000))
    assert len(decoded(path)) / SAMPLE_RATE == pytest.approx(4, abs=CLOSE_SECONDS)
    assert_plays_at(path, LAST_SECOND, 3, piped=False)


def placed(stamps):
    """The starts of packets of 20 ms with these timestamps."""
    container = SimpleNamespace(format=SimpleNamespace(name="matroska"))
    stream = SimpleNamespace(container=container, time_base=0.001)
    packets = (SimpleNamespace(pts=stamp, duration=20) for stamp in stamps)
    return [timed.start for timed in Timeline().place(stream, packets, 0)]


@pytest.mark.parametrize("error_ms", [-50_000, 5_000, 600_000, 10**12])
def test_timestamps_that_stray_and_come_back_are_ignored(error_ms):
    stamps = 20 * np.arange(4000)
    stamps[3000:3100] += error_ms
    assert placed(stamps.tolist()) == pytest.approx(0.02 * np.arange(4000), abs=1e-3)


@given(st.lists(st.integers(-(10**7), 10**7), min_size=1, max_size=50))
def test_no_timestamps_make_hours_of_silence(steps):
    assert max(placed(np.cumsum(steps).tolist())) <= MAX_GAP_SECONDS + 2 * len(steps)


@pytest.mark.parametrize(
    ("container", "first", "second"),
    [
        ("ogg", "libopus", "libopus"), ("ogg", "flac", "libopus"), ("ogg", "libopus", "flac"),
        ("adts", "aac", "aac"), ("mp3", "mp3", "mp3"), ("mpegts", "mp2", "mp2"),
    ],
)  # fmt: skip
def test_joined_streams_may_differ_in_codec_rate_and_channels(container, first, second):
    opening = audio_file(Path("1"), OTHER, first, 24_000, container)
    path = joined("both", opening, audio_file(Path("2"), [SOUND, SOUND], second, 48_000, container))
    assert_plays_at(path, LAST_SECOND, 7, within=0.15)
    assert identify_audio(path).content_hash != identify_audio(opening).content_hash
    assert not identify_audio(path).truncated


def test_chained_vorbis_with_another_quality():
    path = Path(__file__).parent / "samples" / "chained-quality.ogg"
    data = path.read_bytes()
    second_link = decoded(Pipe(data[data.rindex(b"OggS\0\2") :]))
    assert_plays_at(path, second_link[SAMPLE_RATE : 2 * SAMPLE_RATE], 7)


@pytest.mark.parametrize("most_bytes", [1, 5, 7, 4096])
def test_links_are_found_however_a_pipe_cuts_them(most_bytes):
    link = audio_file(Path("a.ogg"), SOUND[:4000], "libopus", 48_000).read_bytes()
    assert len(decoded(Pipe(3 * link, most_bytes))) == 3 * len(decoded(Path("a.ogg")))


@pytest.mark.parametrize(("container", "codec"), [("adts", "aac"), ("ac3", "ac3"), ("mp3", "mp3")])
@pytest.mark.parametrize("seed", range(3))
def test_a_capture_that_starts_within_a_frame_and_has_a_bad_sector(container, codec, seed):
    sound = np.concatenate([OTHER, OTHER, SOUND])
    data = bytearray(audio_file(Path("a"), sound, codec, 44_100, container).read_bytes())
    at = len(data) // 4 + 100 * seed
    data[at : at + 512] = np.random.default_rng(seed).bytes(512)
    path = Path(f"capture.{codec}")
    path.write_bytes(data[1000 + 37 * seed :])
    for source in (path, Pipe(path.read_bytes())):
        assert 9 < second_of(LAST_SECOND, decoded(source)) < 11.2


@pytest.mark.parametrize("channels", [32, 128])
def test_many_channels(channels):
    with wave.open("a.wav", "w") as file:
        file.setparams((channels, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(np.repeat(np.int16(32_767 * SOUND[: 2 * SAMPLE_RATE]), channels).tobytes())
    assert_plays_at(Path("a.wav"), SOUND[SAMPLE_RATE : 2 * SAMPLE_RATE], 1)


def test_the_default_sound_track_is_read():
    path = media_file(Path("a.mka"), OTHER, SOUND, default=1)
    assert_plays_at(path, LAST_SECOND, 3)
    alone = media_file(Path("b.mka"), SOUND)
    assert identify_audio(path).content_hash == identify_audio(alone).content_hash


def test_an_unknown_codec_is_named():
    path = media_file(Path("a.m4a"), SOUND, codec="aac")
    path.write_bytes(path.read_bytes().replace(b"mp4a", b"zzzz").replace(b"esds", b"free"))
    with pytest.raises(UnreadableError, match="the codec 'zzzz'"):
        identify_audio(path)
