from contextlib import closing

from songsearch import Library
from songsearch._db import open_store
from songsearch._transcribe.structure import block_matching
from songsearch.index.index import Index
from tests.music import midi_file, song_form


def test_outdated_tracks_are_counted_among_those_asked_for(
    library, location, folder, tmp_path, monkeypatch
):
    old = library.add(folder).ids
    monkeypatch.setitem(block_matching.WEIGHTS, "another", 1.0)
    new = library.add(midi_file("new.mid", song_form("A")[:40])).ids
    with closing(open_store(location)) as store:
        index, some = Index(store, tmp_path / "cache"), {*old[:2], *new}
        index.refresh()
        assert index.outdated() == len(old)
        assert index.outdated(set(new)) == 0
        assert index.outdated(some) == 2

        library.remove(old[0])
        index.refresh()
        assert index.outdated(some) == 1
        searched = {i for s in index.segments("melody", some) for i in s.ids[s.mask]}
        assert searched == {old[1], *new}


def test_a_restricted_library_counts_no_hidden_track(tunes, monkeypatch):
    monkeypatch.setitem(block_matching.WEIGHTS, "another", 1.0)
    with Library(only="title=Greensleeves") as library:
        library._index.refresh()
        assert library._index.outdated() == 1
        assert library.check().outdated == 1
