import numpy as np

from songsearch._transcribe.structure import labelling


def test_a_song_has_verses_and_choruses_and_other_music_has_letters():
    labels = ["A", "B", "C", "C", "B'", "C", "D", "C", "E"]
    loudness = np.array([1, 2, 3, 3, 2, 3, 2, 3, 1.0])
    assert labelling.names(labels, loudness, np.array([0, 1, 1, 1, 1, 1, 1, 1, 0.0])) == [
        "intro", "first verse", "first chorus", "first chorus", "second verse", "second chorus",
        "D", "third chorus", "outro",
    ]  # fmt: skip
    assert labelling.names(labels, loudness, np.zeros(9))[:4] == [
        "A",
        "first B",
        "first C",
        "second C",
    ]
