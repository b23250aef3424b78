import pytest

from songsearch import Library
from tests.music import (
    audio_file,
    midi_file,
    song_form,
)
from tests.songs import song


@pytest.fixture
def recordings(tmp_path):
    """The default catalogue, with the fingerprints of four songs."""
    with Library() as library:
        files = [audio_file(tmp_path / f"{seed}.wav", song(seed)) for seed in range(4)]
        library.add(files, fingerprints_only=True, jobs=1)
        yield library


@pytest.fixture
def scores(tmp_path):
    """The default catalogue, with six scores of one form."""
    with Library() as library:
        library.add([midi_file(tmp_path / f"{i}.mid", song_form("ABAC", i)) for i in range(6)])
        yield library
