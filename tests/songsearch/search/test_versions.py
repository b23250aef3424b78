import json

import pytest

from songsearch import Library
from songsearch.search.results import plausible
from tests.music import (
    audio_file,
    band,
    melody,
    midi_file,
    performed,
    song_form,
)
from tests.tunes import ornamented, tune


def test_a_cover_with_its_sections_in_another_order(scores, tmp_path):
    cover = audio_file(tmp_path / "cover.wav", band(performed(song_form("CAB", 3), -4, 1.2)))
    for query in (cover, audio_file("part.wav", band(performed(song_form("AB", 3), -4, 1.2)))):
        result = scores.search(query, using="harmony", explain=True)
        best = result.results[0]
        assert result.matched
        assert result.mode == "version"
        assert best.title == "3"
        assert best.kind == "piece"
        assert best.transposition == pytest.approx(-4, abs=0.06)
        assert best.tempo_ratio == pytest.approx(1.2, abs=0.06)
        assert best.alignment
    assert not scores.search(audio_file("other.wav", band(song_form("AB", 77)))).matched

    scores.add(cover)
    result = scores.search(
        midi_file("q.mid", song_form("AB", 3)), mode="version", where="type:audio"
    )
    assert result.matched
    assert result.results[0].title == "cover"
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
    assert figures.queries == 5
    assert figures.map == 1
    assert figures.mean_rank == 1
    assert figures.errors == []


def test_settings_of_a_tune_and_its_arrangement_are_one_work(tmp_path):
    setting = performed(ornamented(tune("BA")), -5, 2)
    bass = melody([38, 45, 43, 45] * 12, 1.0)
    with Library() as library:
        library.add(midi_file(tmp_path / "plain.mid", tune("AABB")))
        assert library.versions() == []
        assert library.versions_of("plain.mid") == []

        library.add(midi_file(tmp_path / "setting.mid", setting))
        library.add(midi_file(tmp_path / "arranged.mid", tune("ABAB"), bass))
        library.add(midi_file(tmp_path / "other.mid", tune("AABB", 1)))
        [work] = library.versions()
        hits = {hit.title: hit for hit in plausible(library.versions_of("plain.mid"))}
    assert {version.title for version in work} == {"plain", "setting", "arranged"}
    assert hits["setting"].matcher == "melody"
    assert hits["setting"].confidence > 0.95
    assert hits["setting"].transposition == 5
    assert hits["arranged"].confidence > 0.95
