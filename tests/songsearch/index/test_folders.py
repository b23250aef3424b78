import hashlib
import shutil
from importlib import import_module
from pathlib import Path

import pytest

from songsearch import Library
from songsearch.index import folders

SEGMENT = "0123456789abcdef.segment"


def search(db=None):
    """Returns the index's folder."""
    with Library(db) as library:
        assert library.search(notes="E E F G G F E D", log=False).results
        return library._index._folder


def released_folder(library):
    return Path("cache", hashlib.sha256(f"1 {library.name}".encode()).hexdigest()[:16])


def filled(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).write_text("something")
    return folder


@pytest.mark.parametrize(
    ("name", "builder"),
    [
        ("_symbolic_search", "cover/embedding.npz"),
        ("_symbolic_search", "matchers.py"),
        ("_transcribe.core", "notes.py"),
        ("features", "packing.py"),
    ],
)
def test_the_key_follows_a_package_wherever_it_lies(name, builder, tmp_path, monkeypatch):
    package, copy = import_module(f"songsearch.{name}"), tmp_path / "copy"
    before = folders.builders_digest()
    shutil.copytree(package.__path__[0], copy, ignore=shutil.ignore_patterns("__py*"))
    monkeypatch.setattr(package, "__path__", [str(copy)])
    assert folders.builders_digest.__wrapped__() == before
    with (copy / builder).open("ab") as file:
        file.write(b"#")
    assert folders.builders_digest.__wrapped__() != before


def test_older_folders_of_that_database_alone_are_deleted(tunes, monkeypatch):
    tunes.copy_to("other.db")
    older, of_another = search(), search("other.db")
    filled(released_folder(tunes), SEGMENT, "gone", "0123456789abcdef.partial")
    strangers = filled(Path("cache/0123456789abcdef"), SEGMENT), filled(Path("cache"), "gone")
    kept = [file for folder in (of_another, strangers[0]) for file in folder.iterdir()]

    monkeypatch.setattr(folders, "builders_digest", lambda: "of other code")
    assert search() != older
    assert not older.exists()
    assert not released_folder(tunes).exists()
    assert all(file.exists() for file in [*kept, Path("cache/gone")])


def test_files_that_no_index_wrote_stay(tunes):
    both = filled(search(), "mine.segment"), filled(released_folder(tunes), "mine.segment", SEGMENT)
    tunes.reindex()
    assert all((folder / "mine.segment").exists() for folder in both)
    assert not (released_folder(tunes) / SEGMENT).exists()


def test_a_link_is_not_followed(tunes, tmp_path):
    released_folder(tunes).symlink_to(filled(tmp_path / "elsewhere", SEGMENT))
    search()
    assert (tmp_path / "elsewhere" / SEGMENT).exists()


def test_a_segment_that_another_process_is_writing_stays(tunes):
    folder = filled(search(), ".0123456789abcdef.partial.segment")
    search()
    assert (folder / ".0123456789abcdef.partial.segment").exists()
