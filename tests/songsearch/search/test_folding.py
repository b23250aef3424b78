import json

import pytest

from songsearch import Library
from tests.music import midi_file, performed, song_form
from tests.songsearch.web.test_api import serving
from tests.tunes import ornamented, tune

SETTINGS = 12


@pytest.fixture
def book(tmp_path):
    """Many settings of one tune, and three other tunes."""
    tunes = {f"setting {i}": performed(ornamented(tune("AB"), i), i) for i in range(SETTINGS)}
    tunes |= {f"other {seed}": tune("AB", seed) for seed in (1, 2, 3)}
    with Library() as library:
        library.add([midi_file(tmp_path / f"{name}.mid", notes) for name, notes in tunes.items()])
        midi_file(tmp_path / "query.mid", tune("A")[:20])
        yield library


def test_top_counts_works_however_many_versions_come_first(book):
    plain = book.search("query.mid", top=2)
    assert [hit.title[:7] for hit in plain.results] == ["setting", "setting"]
    assert plain.results[0].versions == []

    best, second = book.search("query.mid", top=2, fold=True).results
    assert best.confidence == plain.results[0].confidence
    assert {hit.title for hit in (best, *best.versions)} == {
        f"setting {i}" for i in range(SETTINGS)
    }
    assert second.title.startswith("other")
    assert second.versions == []


def test_words_and_conditions_fold_too(book):
    [hit] = book.search(text="setting", fold=True, where='title!="setting 0"').results
    titles = {each.title for each in (hit, *hit.versions)}
    assert titles == {f"setting {i}" for i in range(1, SETTINGS)}
    assert book.search(text="zzzzzz", fold=True).results == []


def test_a_folded_version_may_be_the_right_answer(book):
    result = book.search("query.mid", fold=True)
    chosen = result.results[0].versions[-1].id
    book.feedback(result.query_id, chosen)
    assert next(book.log())["chosen"] == chosen


def test_the_command_lists_the_versions(book, run):
    table = run("search", "query.mid", "--fold", "--top", 1)[1]
    marks = [line.split()[0] for line in table.splitlines() if "% " in line]
    assert marks == ["1", "=", "="]
    [hit] = json.loads(run("search", "query.mid", "--fold", "--top", 1, "--json")[1])["results"]
    assert len(hit["versions"]) == 2


def test_arrangements_fold(scores, tmp_path):
    scores.add(midi_file(tmp_path / "1a.mid", performed(song_form("CAB", 1), 2, 0.9)))
    best = scores.search(midi_file("q.mid", song_form("AB", 1)), fold=True).results[0]
    assert {hit.title for hit in (best, *best.versions)} == {"1", "1a"}


def test_the_server_folds(book, tmp_path):
    with serving(tmp_path) as client:
        found = client.post("/api/search", data={"text": "setting", "fold": True}).json()
    [hit] = found["results"]
    assert len(hit["versions"]) == SETTINGS - 1
