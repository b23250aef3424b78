"""Play a result."""

import io
import wave

import numpy as np

from songsearch.errors import SongsearchError


def play(wav: bytes) -> None:
    """Play 16-bit WAV through the default speaker, and return when it is over."""
    try:
        import sounddevice
    except OSError as error:
        raise SongsearchError("playing needs PortAudio (on Debian, libportaudio2)") from error
    with wave.open(io.BytesIO(wav)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        samples, rate = samples.reshape(-1, file.getnchannels()), file.getframerate()
    try:
        sounddevice.play(samples, rate, blocking=True)
    except sounddevice.PortAudioError as error:
        raise SongsearchError(f"cannot play through a speaker: {error}") from error
