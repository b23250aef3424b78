"""Record a query."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from songsearch.display.synthesis import write_wav
from songsearch.errors import SongsearchError


@contextmanager
def recording(seconds: float) -> Iterator[Path]:
    """A file of what the default microphone hears, which is deleted afterwards."""
    try:
        import sounddevice
    except OSError as error:
        raise SongsearchError(
            "the microphone needs PortAudio (on Debian, libportaudio2)"
        ) from error
    try:
        rate = int(sounddevice.query_devices(kind="input")["default_samplerate"])
        samples = sounddevice.rec(int(seconds * rate), rate, channels=1, blocking=True)
    except sounddevice.PortAudioError as error:
        raise SongsearchError(f"cannot record from a microphone: {error}") from error
    with TemporaryDirectory(prefix="songsearch-") as scratch:
        yield write_wav(Path(scratch, "microphone.wav"), samples[:, 0], rate)
