"""`Library(only=…)` gives no hidden track away, and changes none."""

import inspect
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from songsearch import Library, SongsearchError
from songsearch._db import Store, open_store
from songsearch.catalogue.restricted import RestrictedStore
from songsearch.display.synthesis import hum
from tests.music import TUNES, audio_file, midi_file, performed

ONLY = "NOT private:yes"
ODE = "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4 E4 D4 D4"
UNKNOWN_TUNE = "60 71 61 70 62 69 63 68"
FUTURE = datetime(2999, 1, 1, tzinfo=UTC)


def catalogue_copy(library, target):
    counts = library.copy_to(target)
    store = open_store(target)
    try:
        return counts, list(store.tracks()), list(store.sightings()), list(store.queries())
    finally:
        store.close()


# For each public name of Library, attempts to reach the hidden track through it.
ATTEMPTS = {
    "add": [lambda library, s: library.add(s.path)],
    "address": [lambda library, s: library.address],
    "check": [lambda library, s: library.check()],
    "close": [],
    "copy_to": [lambda library, s: catalogue_copy(library, "copy.db")],
    "duplicates": [lambda library, s: library.duplicates()],
    "edit_all": [
        lambda library, s: library.edit_all({"private": ""}, where="private:yes"),
        lambda library, s: library.edit_all({"shelf": "B"}, s.path.parent, pretend=True),
    ],
    "edit": [lambda library, s: library.edit(s.id, {"private": ""})],
    "evaluate": [lambda library, s: library.evaluate("queries.csv")],
    "excerpt": [lambda library, s: library.excerpt(s.id)],
    "feedback": [lambda library, s: library.feedback(s.query_id, s.id)],
    "find": [
        lambda library, s: library.find(s.id),
        lambda library, s: library.find(s.id[:6]),
        lambda library, s: library.find(s.path),
        lambda library, s: library.find(s.path.parent),
    ],
    "log": [lambda library, s: library.log()],
    "log_summary": [lambda library, s: library.log_summary()],
    "logged_search": [lambda library, s: library.logged_search(s.query_id)],
    "name": [lambda library, s: library.name],
    "notes": [lambda library, s: library.notes(s.id)],
    "page": [
        lambda library, s: library.page(0, 50),
        lambda library, s: library.page(0, 50, "private:yes"),
    ],
    "patterns": [
        lambda library, s: library.patterns(length=6, top=100),
        lambda library, s: library.patterns(s.id, length=6),
    ],
    "ping": [lambda library, s: library.ping()],
    "prune_log": [lambda library, s: library.prune_log(FUTURE)],
    "reindex": [lambda library, s: library.reindex(everything=True)],
    "remove": [
        lambda library, s: library.remove(s.id),
        lambda library, s: library.remove(where="private:yes"),
        lambda library, s: library.remove(s.path.parent, pretend=True),
    ],
    "scan": [lambda library, s: library.scan("hum.wav")],
    "search": [
        lambda library, s: library.search(notes=ODE, log=False).results,
        lambda library, s: library.search(notes=ODE, where="private:yes", log=False).results,
        lambda library, s: library.search(text="ode to joy", log=False).results,
        lambda library, s: library.search(notes=ODE, text="ode to joi", log=False).results,
    ],
    "track": [lambda library, s: library.track(s.id)],
    "tracks": [lambda library, s: library.tracks(), lambda library, s: library.tracks("joy")],
    "unanswered": [lambda library, s: library.unanswered()],
    "unknown_fields": [lambda library, s: library.unknown_fields("privat:yes")],
    "versions": [lambda library, s: library.versions()],
    "versions_of": [
        lambda library, s: library.versions_of(s.id),
        lambda library, s: library.versions_of(s.path.with_name("Greensleeves.mid")),
    ],
    "warm_up": [],  # it only searches, and returns nothing
    "watch": [lambda library, s: library.watch(s.path.parent)],
}


@pytest.fixture
def secret(library, folder):
    """A hidden track, which the owner has searched for."""
    shutil.copy(folder / "Ode to Joy.mid", folder / "Ode to Joy copy.mid")
    library.add(folder)
    track = library.edit(path := folder / "Ode to Joy.mid", {"private": "yes"})
    found = library.search(notes=ODE)
    assert found.results[0].id == track.id
    return SimpleNamespace(id=track.id, path=path, query_id=found.query_id)


def outcomes(library, secret):
    """What each attempt returns or raises, as text."""
    for name, attempts in ATTEMPTS.items():
        for attempt in attempts:
            try:
                result = attempt(library, secret)
                yield name, repr(list(result) if isinstance(result, Iterator) else result)
            except SongsearchError as error:
                yield name, f"error: {error}"
    yield "len", repr(len(library))


def test_every_public_name_is_attempted():
    assert set(ATTEMPTS) == {name for name in dir(Library) if not name.startswith("_")}


def test_it_answers_as_if_the_hidden_track_were_not_there(library, location, secret):
    notes = TUNES["Ode to Joy"].notes
    audio_file("hum.wav", hum(performed(notes[:30], -10)))
    midi_file("query.mid", notes[:15])
    Path("queries.csv").write_text(f"query,targets\nquery.mid,{secret.id}\n")
    library.search(notes=UNKNOWN_TUNE)
    library.search(notes=f"{UNKNOWN_TUNE} C4")
    assert library.unanswered()
    tracks, log = list(library.tracks()), list(library.log())

    with Library(location, only=ONLY) as restricted:
        while_hidden = list(outcomes(restricted, secret))
    assert list(library.tracks()) == tracks
    assert list(library.log()) == log

    library.remove(secret.id)
    library.prune_log(FUTURE)
    Path("copy.db").unlink()
    with Library(location, only=ONLY) as restricted:
        assert while_hidden == list(outcomes(restricted, secret))


def test_it_does_its_work_on_the_other_tracks(library, location, secret, folder):
    with Library(location, only=ONLY) as restricted:
        found = restricted.search(folder / "Greensleeves.mid")
        restricted.feedback(found.query_id, found.results[0].id)
        assert found.results[0].title == "Greensleeves"
        assert [query["feedback"] for query in restricted.log()] == ["first"]
        assert restricted.copy_to("copy.db") == (len(TUNES) - 1, 1)
        assert restricted.check().tracks == len(TUNES) - 1

        restricted.edit(found.results[0].id, {"private": "yes"})
        assert len(restricted) == len(TUNES) - 2
        assert list(restricted.log()) == []


def test_a_hidden_id_makes_no_prefix_ambiguous(folder):
    ids = (f"abcd{number:08}" for number in range(len(TUNES)))
    with Library() as whole:
        whole.add(folder)
        store = open_store("prefixes.db")
        for track in whole.tracks():
            store.insert_track(whole._store.track(track.id) | {"id": next(ids)}, b"")
        store.close()
    with Library("prefixes.db", only="title:greensleeves") as restricted:
        assert restricted.track("abcd").title == "Greensleeves"


def test_a_damaged_hidden_track_is_not_counted(tunes, folder):
    hidden = tunes.edit(folder / "Ode to Joy.mid", {"private": "yes"})
    document = tunes._store.track(hidden.id)
    tunes._store.delete_track(hidden.id)
    tunes._store.insert_track(document | {"stamp": 1}, b"damaged")
    assert tunes.search(notes=ODE).uncovered == 1
    with Library(only=ONLY) as restricted:
        assert restricted.search(notes=ODE).uncovered == 0
        assert restricted.check().problems == []


def test_the_shared_index_stays_whole(library, location, secret):
    def cached():
        return {file: file.read_bytes() for file in Path("cache").rglob("*") if file.is_file()}

    before = cached()
    with Library(location, only="title:greensleeves") as restricted:
        restricted.search(notes=ODE)
        with pytest.raises(SongsearchError, match="whole catalogue"):
            restricted.reindex()
    assert before
    assert cached() == before


def test_a_store_method_that_the_view_does_not_know_is_refused():
    whole = SimpleNamespace(added_later=lambda: "hidden tracks")
    with pytest.raises(SongsearchError, match="whole catalogue"):
        RestrictedStore(whole, ONLY).added_later()


def test_the_view_defines_only_methods_that_stores_have():
    defined = {name for name, _ in inspect.getmembers(RestrictedStore) if name[0] != "_"}
    assert defined - set(dir(Store)) == {"ids"}
