import numpy as np
import pytest

from songsearch._transcribe.io.audio import identify_audio
from tests.music import audio_file

NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, 64_000)


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        ("wav", "pcm_s16le"), ("aiff", "pcm_s16be"), ("au", "pcm_mulaw"), ("flac", "flac"),
        ("mp3", "mp3"), ("adts", "aac"), ("ogg", "libopus"), ("webm", "libopus"),
    ],
)  # fmt: skip
def test_a_file_that_is_cut_short_is_known(tmp_path, container, codec):
    path = audio_file(tmp_path / "sound", NOISE, codec, 48_000, container)
    assert not identify_audio(path).truncated
    data = path.read_bytes()
    path.write_bytes(data[: len(data) * 3 // 5])
    assert identify_audio(path).truncated


def test_a_wav_written_to_a_pipe_is_whole(tmp_path):
    path = audio_file(tmp_path / "a.wav", NOISE)
    head, _, rest = path.read_bytes().partition(b"data")
    path.write_bytes(head + b"data\xff\xff\xff\xff" + rest[4:])
    assert not identify_audio(path).truncated
