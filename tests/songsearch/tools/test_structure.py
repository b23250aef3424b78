import importlib.util
import itertools
import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch import Library, structure
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import counted_beats, make_beats
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.structure import block_matching, labelling
from songsearch._transcribe.structure.bars import STEPS, HeardBars, bar_edges
from songsearch._transcribe.structure.compression import tucker, tucker_kl
from songsearch.display.synthesis import strike
from tests.music import audio_file, drum_loop, melody, midi_file, performed, song_form

seeds = st.integers(0, 10_000)
FORM = "ABCACBDB"
HAS_TENSORFLOW = importlib.util.find_spec("tensorflow") is not None


@given(seeds, st.integers(1, 8))
def test_block_chances_agree_with_listing_every_tiling(seed, bars):
    scores, weights = np.random.default_rng(seed).normal(size=(bars, 3)), np.zeros((bars, 3))
    for inner in itertools.product((False, True), repeat=bars - 1):
        cuts = np.flatnonzero([True, *inner, True])
        if np.diff(cuts).max() <= 3:
            weights[cuts[:-1], np.diff(cuts) - 1] += np.exp(
                scores[cuts[:-1], np.diff(cuts) - 1].sum()
            )
    logarithm, chances = block_matching.block_chances(scores)
    assert logarithm == pytest.approx(np.log(weights[0].sum()))
    assert chances == pytest.approx(weights / weights[0].sum())


@given(seeds, st.integers(0, 14), st.integers(1, 12))
def test_a_blocks_evidence_agrees_with_its_definition(seed, first, size):
    similarity = np.random.default_rng(seed).uniform(-1, 1, (26, 26)).astype(np.float32)
    similarity = (similarity + similarity.T) / 2
    features = block_matching.block_features(similarity, 2.0 * np.arange(27))
    bars = range(first, first + size)
    block = sum(similarity[i, j] for i in bars for j in bars if 0 < abs(i - j) <= 7) / size
    stripes = [
        np.trace(similarity[first : first + size, j:]) for j in range(26) if abs(j - first) >= size
    ]
    assert features["block"][first, size - 1] == pytest.approx(block, abs=1e-4)
    assert features["repeat"][first, size - 1] == pytest.approx(
        max([0, *stripes]) ** 2 / size, abs=1e-4
    )


@given(st.lists(st.floats(0, 300), max_size=60), st.floats(0, 300))
def test_bars_tile_any_piece(downbeats, duration):
    edges = bar_edges(make_beats(sorted(downbeats), 1), duration)
    assert (edges[0], edges[-1]) == pytest.approx((0, duration), abs=2e-3)
    assert (np.diff(edges) >= 0).all() and len(edges) < 2000


def test_a_step_of_a_bar_is_the_mean_of_its_frames():
    activity = np.random.default_rng(0).integers(256, size=(70, 3, 88)).astype(np.uint8)
    tensor = HeardBars(activity).tensor(np.array([2, 34, 66]) / 12.5)
    assert tensor == pytest.approx(
        activity[2:66].reshape(2, STEPS, 2, 3, 88).mean(2) / 255, abs=1e-4
    )


@pytest.mark.parametrize("fit", [tucker, tucker_kl])
def test_tucker_recovers_a_few_patterns(fit):
    rng = np.random.default_rng(0)
    patterns = (rng.random((3, 16, 4)) ** 4 @ rng.random((4, 60)) ** 4).astype(np.float32)
    found = fit(tensor := patterns[rng.integers(3, size=30)])
    assert np.abs(np.tensordot(found.bars, found.patterns, 1) - tensor).mean() < 0.3 * tensor.mean()
    assert min(factor.min() for factor in vars(found).values()) >= 0


@pytest.mark.parametrize(
    "method",
    ["none", "pca", "nmf", "ntd", "ntd-kl"] + ["autoencoder", "ntd-autoencoder"] * HAS_TENSORFLOW,
)
def test_every_method_finds_the_form_of_a_score(method):
    found = structure(midi_file("song.mid", song_form(FORM)), method=method)
    assert (found.tempo, found.downbeats[:2]) == (120, [0, 2])
    assert [(s.start, s.label) for s in found.sections] == [(16 * i, x) for i, x in enumerate(FORM)]


def test_an_autoencoder_says_how_to_get_tensorflow(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "songsearch._transcribe.structure.autoencoders", None)
    status, _, err = run("structure", "song.mid", "--method", "autoencoder")
    assert (status, 'pip install "songsearch[tensorflow]"' in err) == (2, True)


def test_a_recording_in_every_output(run, tmp_path):
    sound, drums = strike(performed(song_form("ABACBC"))), drum_loop(48)[0]
    path = audio_file(tmp_path / "song.wav", 0.6 * sound[: len(drums)] + 0.4 * drums[: len(sound)])
    status, out, _ = run(
        "structure", path, "--json", "-o", "s.lab", "-o", "s.png", "--patterns", "p"
    )
    found = json.loads(out)
    assert (status, found["tempo"]) == (0, pytest.approx(120, abs=1))
    labels = [section["label"] for section in found["sections"]]
    assert "".join(labels) == "ABACBC"
    assert sum(section["preview"] for section in found["sections"]) == 1
    assert [line.split("\t")[2] for line in (tmp_path / "s.lab").read_text().splitlines()] == labels
    assert (tmp_path / "s.png").read_bytes()[:4] == (tmp_path / "p/patterns.png").read_bytes()[:4]
    loop = np.concatenate(list(read_audio(tmp_path / "p/pattern-05.wav")))
    assert (len(loop) / SAMPLE_RATE, np.abs(loop).max()) == pytest.approx((8, 0.8), rel=0.16)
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


def test_a_hit_names_its_section_and_the_repeats(tmp_path):
    with Library() as library:
        library.add(path := midi_file(tmp_path / "song.mid", song_form(FORM)))
        tune = song_form("B")
        best = library.search(midi_file("q.mid", tune[tune["pitch"] > 66][3:20])).results[0]
        assert [vars(s) for s in library.track(path).sections] == structure(path).to_json()[
            "sections"
        ]
    assert (best.section, best.section_name) == ("B", "first B")
    assert [(p.start - best.start, p.section) for p in best.elsewhere] == [(64, "B"), (96, "B")]


def test_a_sequencers_bars_of_one_beat_count_as_four():
    assert counted_beats({0: (1, 4)}, 6)[1].tolist() == [1, 2, 3, 4, 1, 2]
    assert counted_beats({0: (1, 4), 1: (3, 4)}, 5)[1].tolist() == [1, 1, 2, 3, 1]
