"""Tracks that release 0.1 made of ABC tunes with lines that it took for prose."""

import os
import shutil
from pathlib import Path

import pytest

from songsearch._transcribe.io import abc_book
from songsearch.catalogue.documents import change_track

HEAD = "X:1\nT:Accents\nL:1/4\nK:C\nCDEF|\n"
TUNE = HEAD + "kGkA kBkc|kdke kfkg|\n"  # the release dropped this line, and so most of the notes
OTHER = "X:2\nT:Plain\nL:1/4\nK:C\ncBAG|FEDC|\n"


def add_as_the_release_did(library, path, monkeypatch):
    split_book = abc_book.split_book

    def released(data):
        return [abc_book.Tune("", tune.former_text, tune.former_text) for tune in split_book(data)]

    with monkeypatch.context() as patch:
        patch.setattr(abc_book, "split_book", released)
        ids = library.add(path, jobs=1).ids
    for track_id in ids:
        analysis = library._store.track(track_id)["analysis"]
        del analysis["made_by"]
        change_track(library._store, track_id, lambda _, kept=analysis: {"analysis": kept})
    return ids


@pytest.fixture
def misread(library, monkeypatch):
    """The id of the first tune in books/book.abc, which has an edit."""
    Path("books").mkdir()
    Path("books/book.abc").write_text(TUNE + OTHER)
    track_id, _ = add_as_the_release_did(library, "books", monkeypatch)
    library.edit(track_id, {"artist": "Me"})
    assert len(library.notes(track_id).notes) == 4
    return track_id


def assert_upgraded(library, track_id):
    assert len(library) == 2
    assert len(library.notes(track_id).notes) == 12
    assert [track.id for track in library.tracks("artist:Me")] == [track_id]
    assert library.check().problems == []


def test_reindex(library, misread):
    library.reindex(jobs=1)
    assert_upgraded(library, misread)
    assert library.add("books", jobs=1).unchanged == 2


def test_a_correction_after_reindex(library, misread):
    library.reindex(jobs=1)
    Path("books/book.abc").write_text(TUNE.replace("kg", "ka") + OTHER)
    assert library.add("books", jobs=1).changed == 1
    assert_upgraded(library, misread)


def test_add_of_a_touched_file(library, misread):
    os.utime("books/book.abc", (1, 1))
    library.add("books", jobs=1)
    assert_upgraded(library, misread)


def test_add_corrects_the_tags_of_a_tune_that_it_reads_again(library, misread):
    change_track(library._store, misread, lambda _: {"tags": {"title": "Misread"}})
    os.utime("books/book.abc", (1, 1))
    library.add("books", jobs=1)
    assert library.track(misread).title == "Accents"


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_add_of_a_moved_or_copied_folder(library, misread, transfer):
    transfer("books", "elsewhere")
    library.add("elsewhere", jobs=1)
    assert_upgraded(library, misread)


def test_a_tune_that_really_lacks_the_line_keeps_its_track(library, monkeypatch):
    Path("short.abc").write_text(HEAD)
    Path("long.abc").write_text(TUNE)
    (short,) = add_as_the_release_did(library, "short.abc", monkeypatch)
    assert library.add("long.abc", jobs=1).added == 1
    assert len(library.notes(short).notes) == 4
