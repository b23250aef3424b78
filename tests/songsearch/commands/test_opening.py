"""A mistyped database is an error; a new user's catalogue is merely empty."""

from pathlib import Path

import pymongo
import pytest

NEED_TRACKS = [
    ["search", "--notes", "C D E"],
    ["list"],
    ["show", "abcd"],
    ["remove", "abcd"],
    ["log"],
    ["log", "--prune", "1d"],
    ["scan", "tape.wav"],
    ["versions"],
    ["patterns"],
    ["evaluate", "queries.csv"],
    ["edit", "abcd", "title=x"],
    ["serve", "--port", "0", "--read-only"],
    ["serve", "--port", "0", "--where", "genre:folk"],
    ["db", "check"],
    ["db", "reindex"],
    ["db", "copy", "backup.db"],
]


@pytest.mark.parametrize("command", NEED_TRACKS, ids=" ".join)
def test_a_mistyped_database_is_an_error(run, location, command, monkeypatch):
    by_option = run(*command, "--db", location)
    monkeypatch.setenv("SONGSEARCH_DB", location)
    assert run(*command) == by_option

    status, out, err = by_option
    assert status == 2
    assert out == ""
    assert err.startswith("songsearch: there is no ")
    assert not any(Path().iterdir())
    if location.startswith("mongodb"):
        with pymongo.MongoClient(location) as client:
            assert client.get_default_database().list_collection_names() == []


def test_a_new_user_is_told_that_the_catalogue_is_empty(run, tmp_path, monkeypatch):
    monkeypatch.delenv("SONGSEARCH_DB")
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / name)
    status, _, err = run("search", "--notes", "C D E F G")
    assert status == 1
    assert "is empty: add music with" in err
