import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch import Library, compare
from songsearch._symbolic_search.cover import embedding, qmax
from songsearch._symbolic_search.cover.works import group_works
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chroma import CHROMA_RATE, SOUNDING, chroma_from_notes
from songsearch._transcribe.core.notes import join_notes, make_notes
from songsearch.display.synthesis import strike
from tests.music import TUNES, audio_file, band, melody, midi_file, performed, song_form

seeds = st.integers(0, 10_000)


@pytest.fixture
def scores(tmp_path):
    with Library() as library:
        library.add([midi_file(tmp_path / f"{i}.mid", song_form("ABAC", i)) for i in range(6)])
        yield library


@given(seeds, st.integers(2, 14), st.integers(2, 14))
def test_the_alignment_agrees_with_a_plain_one(seed, height, width):
    alike = np.random.default_rng(seed).normal(size=(height, width)).astype(np.float32)
    stacked = alike[:-1, :-1] + alike[1:, 1:]
    standing = sum(
        (stacked - stacked.mean(axis, keepdims=True))
        / (stacked.std(axis, keepdims=True) + 2e-3)
        / 2
        for axis in (0, 1)
    )
    earned = np.maximum(standing - qmax.THRESHOLD, qmax.WORST)
    assert qmax._gains(alike) == pytest.approx(earned, abs=0.02)

    earned, totals = (earned + 1).astype(np.float32), np.zeros((height + 1, width + 1))
    for i, j in np.ndindex(earned.shape):
        aside = max(totals[i + 1, j], totals[i, j + 1]) - qmax.SIDE_STEP
        totals[i + 2, j + 2] = max(max(totals[i + 1, j + 1], aside) + earned[i, j], 0)
    passage = qmax.best_passage(earned, 0)
    assert passage.score == pytest.approx(totals.max(), abs=1e-4) == qmax._best_score(earned)
    side_steps = (np.diff(passage.path, axis=0).sum(axis=1) == 3).sum()
    walked = earned[*passage.path.T].sum() - side_steps * qmax.SIDE_STEP
    assert max(walked, 0) == pytest.approx(passage.score, abs=1e-4)


@given(seeds, st.integers(20, 800), st.integers(1, 11))
def test_shingles_are_the_same_in_any_key_and_place(seed, frames, key):
    contrasts = np.random.default_rng(seed).normal(size=(frames, 4, 12)).astype(np.float32) / 7
    vectors = embedding.shingle_vectors(contrasts)
    assert embedding.shingle_vectors(np.roll(contrasts, key, 2)) == pytest.approx(vectors, abs=1e-4)
    last = contrasts[(len(vectors) - 1) * embedding.HOP :][: embedding.SHINGLE]
    assert embedding.shingle_vectors(last)[0] == pytest.approx(vectors[-1], abs=1e-4)


def test_a_written_note_covers_its_frames():
    notes = make_notes([0.5 / CHROMA_RATE], [2.25 / CHROMA_RATE], [62])
    assert chroma_from_notes(notes, notes)[:, SOUNDING, 2] == pytest.approx([0.5, 1, 0.25])


def test_a_cover_with_its_sections_in_another_order(scores, tmp_path):
    cover = audio_file(tmp_path / "cover.wav", band(performed(song_form("CAB", 3), -4, 1.2)))
    for query in (cover, audio_file("part.wav", band(performed(song_form("AB", 3), -4, 1.2)))):
        result = scores.search(query, using="harmony", explain=True)
        best = result.results[0]
        assert (result.matched, result.mode, best.title, best.kind) == (
            True,
            "version",
            "3",
            "piece",
        )
        assert (best.transposition, best.tempo_ratio) == pytest.approx((-4, 1.2), abs=0.06)
        assert best.alignment
    assert not scores.search(audio_file("other.wav", band(song_form("AB", 77)))).matched

    scores.add(cover)
    result = scores.search(
        midi_file("q.mid", song_form("AB", 3)), mode="version", where="type:audio"
    )
    assert (result.matched, result.results[0].title) == (True, "cover")
    kinds = [(hit.title, hit.kind) for hit in scores.search(cover, mode="version").results[:2]]
    assert sorted(kinds) == [("3", "piece"), ("cover", "recording")]


def test_versions_groups_and_evaluates(scores, run, tmp_path):
    others = {"1a": ("ABAC", 1, 2), "1b": ("BAC", 1, -3), "4a": ("CABA", 4, 5)}
    for name, (form, seed, key) in others.items():
        scores.add(midi_file(tmp_path / f"{name}.mid", performed(song_form(form, seed), key, 0.9)))
    works = [json.loads(line) for line in run("versions", "--json")[1].splitlines()]
    assert [sorted(t["title"] for t in w["tracks"]) for w in works] == [
        ["1", "1a", "1b"],
        ["4", "4a"],
    ]
    assert [t["central"] for t in works[0]["tracks"]] == [True, False, False]
    assert scores.versions_of(tmp_path / "4.mid")[0].title == "4a"

    (tmp_path / "versions.csv").write_text(
        "File;Work\n1.mid;x\n1a;X\n1b.mid;x\n4.mid;y\n4a.mid;y\n0.mid;z\n"
    )
    figures = scores.evaluate("versions.csv")
    assert (figures.queries, figures.map, figures.mean_rank, figures.errors) == (5, 1, 1, [])


def test_the_network_outvotes_a_lone_link_and_joins_a_chain():
    network = {a: {b: 0.95 for b in group if b != a} for group in ("abc", "xyz") for a in group}
    network["a"]["x"] = network["x"]["a"] = 0.8
    network["c"]["d"], network["b"]["d"], network["d"] = 0.9, 0.9, {"c": 0.9, "b": 0.9, "a": 0.2}
    network["q"] = {"a": 0.1}
    works = group_works(network)
    assert [sorted(work) for work in works] == [list("abcd"), list("xyz")]
    assert next(iter(works[0])) in "bc"


def test_scan_lists_a_concerts_songs_from_their_scores(scores):
    songs = [
        strike(performed(song_form("ABAC", seed), key, 1.1)) for seed, key in ((2, 1), (5, -2))
    ]
    applause = np.random.default_rng(0).normal(0, 0.05, 20 * SAMPLE_RATE)
    timeline = scores.scan(
        audio_file("concert.wav", np.concatenate([songs[0], applause, songs[1]]))
    )
    found = [(p.title, p.kind, p.transposition, p.start, p.end) for p in timeline if p.id]
    assert [row[:3] for row in found] == [("2", "piece", 1), ("5", "piece", -2)]
    assert [t for row in found for t in row[3:]] == pytest.approx([0, 59, 79, 138], abs=8)


def test_compare_finds_a_borrowed_section(run, tmp_path):
    borrowed = performed(song_form("B", 1), 3, 1.25, start=32)
    midi_file(tmp_path / "a.mid", join_notes([song_form("AC", 2), borrowed]))
    audio_file(tmp_path / "b.wav", band(song_form("ABC", 1)))
    status, out, _ = run("compare", "a.mid", "b.wav", "--json", "--picture", "plot.svg")
    [passage] = json.loads(out)["passages"]
    times = [passage[name] for name in ("a_start", "a_end", "b_start", "b_end")]
    assert (status, times) == (0, pytest.approx([32, 44.8, 16, 32], abs=3))
    assert (passage["transposition"], passage["tempo_ratio"]) == pytest.approx((3, 1.25), abs=0.1)
    assert (
        passage["chance"] < 0.05 < compare(midi_file("c.mid", song_form("ABC", 9)), "b.wav").chance
    )
    assert "b.wav" in (tmp_path / "plot.svg").read_text()


def test_compare_finds_a_quoted_phrase(tmp_path):
    rng, source = np.random.default_rng(0), TUNES["Greensleeves"].notes
    own = melody(np.cumsum(rng.choice([-2, -1, 1, 2], 40)) + 70, 0.3)
    quoting = join_notes([own, performed(source[:22], 2, 2.0, start=12)])
    [passage] = compare(midi_file("a.mid", quoting), midi_file("b.mid", source)).passages
    assert (passage.transposition, passage.a_start) == (2, pytest.approx(12.5, abs=1.5))
    assert compare(midi_file("c.mid", melody([60, 62])), "b.mid").passages == []


def test_compare_finds_a_sample():
    source, own = band(song_form("AB", 1), 1), band(song_form("A", 2), 2)
    sampled = np.concatenate(
        [own[: 9 * SAMPLE_RATE], source[20 * SAMPLE_RATE :][: 7 * SAMPLE_RATE]]
    )
    [passage] = compare(audio_file("a.wav", sampled), audio_file("b.wav", source)).passages
    times = passage.a_start, passage.a_end, passage.b_start, passage.b_end
    assert (passage.kind, times) == ("recording", pytest.approx((9, 16, 20, 27), abs=0.7))
