"""`db check`."""

from contextlib import closing

from songsearch._db import open_store
from songsearch.catalogue.documents import new_stamp


def test_check_finds_damage_and_reindex_mends_it(library, location, folder, run):
    library.add(folder)
    track = library.edit(folder / "Ode to Joy.mid", {"title": "Mine"})
    with closing(open_store(location)) as store:
        store.update_track(store.track(track.id) | {"stamp": new_stamp()}, b"PK damaged")
    (folder / "Greensleeves.mid").unlink()
    status, out, err = run("db", "check", "--db", location)
    assert status == 2
    assert track.id in err
    assert "1 whose file is not there" in out
    assert run("db", "reindex", "--db", location)[0] == 0
    assert run("db", "check", "--db", location)[0] == 0
    assert library.search(notes="E E F G G F E D C C D E").results[0].title == "Mine"
    assert library.reindex(everything=True).unchanged == 1


def test_a_damaged_document_is_named_and_the_rest_is_backed_up(tunes, run):
    victim = next(tunes.tracks()).id
    tunes._store._rows("UPDATE tracks SET document = substr(document, 1, 40) WHERE id = ?", victim)
    assert tunes.check().problems == [f"{victim}: its document in tracks is damaged"]
    status, out, err = run("db", "copy", "backup.db")
    assert status == 0
    assert f"{len(tunes) - 1} tracks" in out
    assert "damaged" in err
    assert tunes.reindex().errors == []
