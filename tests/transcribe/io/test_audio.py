"""Reading audio files."""

from pathlib import Path

import numpy as np
import pytest

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io import audio
from songsearch._transcribe.io.sources import list_pieces
from songsearch.display.synthesis import hum
from tests.music import audio_file, melody

TONE = hum(melody([69], 2.0))


def decoded(path):
    return np.concatenate(list(audio.read_audio(Path(path))))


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
    assert audio.identify_audio(path).tags["title"] == "caf\ufffd"
