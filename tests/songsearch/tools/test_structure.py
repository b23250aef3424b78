import importlib.util
import json
import sys

import numpy as np
import pytest

from songsearch import Library, structure
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.io.audio import read_audio
from songsearch.display.synthesis import strike
from tests.music import audio_file, drum_loop, melody, midi_file, performed, song_form

FORM = "ABCACBDB"
HAS_TENSORFLOW = importlib.util.find_spec("tensorflow") is not None


@pytest.mark.parametrize(
    "method",
    ["none", "pca", "nmf", "ntd", "ntd-kl"] + ["autoencoder", "ntd-autoencoder"] * HAS_TENSORFLOW,
)
def test_every_method_finds_the_form_of_a_score(method):
    found = structure(midi_file("song.mid", song_form(FORM)), method=method)
    assert found.tempo == 120
    assert found.downbeats[:2] == [0, 2]
    assert [(s.start, s.label) for s in found.sections] == [(16 * i, x) for i, x in enumerate(FORM)]


def test_an_autoencoder_says_how_to_get_tensorflow(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "songsearch._transcribe.structure.autoencoders", None)
    status, _, err = run("structure", "song.mid", "--method", "autoencoder")
    assert status == 2
    assert 'pip install "songsearch[tensorflow]"' in err


def test_a_recording_in_every_output(run, tmp_path):
    sound, drums = strike(performed(song_form("ABACBC"))), drum_loop(48)[0]
    path = audio_file(tmp_path / "song.wav", 0.6 * sound[: len(drums)] + 0.4 * drums[: len(sound)])
    status, out, _ = run(
        "structure", path, "--json", "-o", "s.lab", "-o", "s.png", "--patterns", "p"
    )
    found = json.loads(out)
    assert status == 0
    assert found["tempo"] == pytest.approx(120, abs=1)
    labels = [section["label"] for section in found["sections"]]
    assert "".join(labels) == "ABACBC"
    assert sum(section["preview"] for section in found["sections"]) == 1
    assert [line.split("\t")[2] for line in (tmp_path / "s.lab").read_text().splitlines()] == labels
    assert (tmp_path / "s.png").read_bytes()[:4] == (tmp_path / "p/patterns.png").read_bytes()[:4]
    loop = np.concatenate(list(read_audio(tmp_path / "p/pattern-05.wav")))
    assert len(loop) / SAMPLE_RATE == pytest.approx(8, rel=0.16)
    assert np.abs(loop).max() == pytest.approx(0.8, rel=0.16)
    assert run("structure", path, "-o", "s.lab")[0] == 2


def test_short_beatless_and_long_music_is_covered_from_end_to_end():
    rng = np.random.default_rng(0)
    hour = np.concatenate([performed(song_form(FORM, i), start=128 * i) for i in range(28)])
    for path, seconds, fewest, most in (
        (midi_file("short.mid", melody([60, 62, 64, 65, 67])), 2.5, 1, 1),
        (audio_file("silent.wav", np.zeros(40 * SAMPLE_RATE)), 40, 1, 1),
        (audio_file("wind.wav", rng.normal(0, 0.1, 60 * SAMPLE_RATE)), 60, 1, 5),
        (midi_file("hour.mid", hour), 3584, 28 * 4, 28 * 10),
    ):
        sections = structure(path).sections
        assert [s.start for s in sections] == [0, *(s.end for s in sections[:-1])]
        assert sections[-1].end == pytest.approx(seconds, abs=0.1)
        assert fewest <= len(sections) <= most


def test_a_hit_names_its_section_and_the_repeats(tmp_path):
    with Library() as library:
        library.add(path := midi_file(tmp_path / "song.mid", song_form(FORM)))
        tune = song_form("B")
        best = library.search(midi_file("q.mid", tune[tune["pitch"] > 66][3:20])).results[0]
        assert [vars(s) for s in library.track(path).sections] == structure(path).to_json()[
            "sections"
        ]
    assert best.section == "B"
    assert best.section_name == "first B"
    assert [(p.start - best.start, p.section) for p in best.elsewhere] == [(64, "B"), (96, "B")]
