"""The Store contract, on both back ends, and through a router to two shards."""

import json
import random
import re
import sqlite3
import uuid
from collections import Counter
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pymongo
import pytest

from benchmarks.mongod import free_port, mongod
from songsearch._db import StoreError, TooLargeError, open_store
from songsearch._db.store import CHECKSUM_MODULUS, DETAILS, MAX_TRACK_BYTES

START = datetime(2026, 1, 1, tzinfo=UTC)


MANUAL = (Path(__file__).parents[2] / "docs" / "operations.md").read_text("utf-8")
SHARD_KEYS = re.findall(r'sh.shardCollection\("songsearch.(\w+)", (.*)\)', MANUAL)


@pytest.fixture(scope="module")
def mongos(tmp_path_factory):
    """A router before two shards, of which one also keeps the configuration."""
    folder, (config, shard, router) = (
        tmp_path_factory.mktemp("shards"),
        (free_port() for _ in range(3)),
    )
    with ExitStack() as servers:
        for name, port, role in (("config", config, "--configsvr"), ("shard", shard, "--shardsvr")):
            servers.enter_context(mongod(folder / name, port, role, "--replSet", name))
            with pymongo.MongoClient("127.0.0.1", port, directConnection=True) as client:
                members = [{"_id": 0, "host": f"127.0.0.1:{port}"}]
                client.admin.command("replSetInitiate", {"_id": name, "members": members})
        options = "--configdb", f"config/127.0.0.1:{config}"
        servers.enter_context(mongod(folder, router, *options, program="mongos"))
        with pymongo.MongoClient("127.0.0.1", router) as client:
            client.admin.command("addShard", f"shard/127.0.0.1:{shard}")
            client.admin.command("transitionFromDedicatedConfigServer")
            yield client, f"mongodb://127.0.0.1:{router}"


@pytest.fixture(params=["sqlite", "mongodb", "mongos"])
def store(request, tmp_path):
    name = f"t{uuid.uuid4().hex}"
    if request.param == "mongos":
        client, address = request.getfixturevalue("mongos")
        opened = open_store(f"{address}/{name}")
        for collection, key in SHARD_KEYS:
            client.admin.command("shardCollection", f"{name}.{collection}", key=json.loads(key))
        assert len(SHARD_KEYS) == 3
    elif request.param == "mongodb":
        opened = open_store(f"{request.getfixturevalue('mongo_server')}/{name}")
    else:
        opened = open_store(str(tmp_path / name))
    yield opened
    opened.close()


def track(number, **fields):
    return {
        "id": f"id{number}", "content_hash": f"hash{number}", "stamp": (1 << 62) + number,
        "revision": 0, "added": START + timedelta(seconds=number),
        "strings": [{"intervals": "+2 0"}], "sections": [],
        "metadata": {"title": "Für $Elise"}, **fields,
    }  # fmt: skip


def query(number, time, **fields):
    counted = {"mode": "hum", "outcome": "no match", "feedback": None, "found": None}
    return {"id": f"q{number:03}", "time": time, **counted, **fields}


def test_a_track_comes_back_as_it_went_in(store):
    assert store.insert_track(track(1), b"notes")
    assert store.track("id1") == store.track_with_content("hash1") == track(1)
    assert list(store.tracks()) == [{k: v for k, v in track(1).items() if k not in DETAILS}]
    assert store.track("other") is None


def test_content_is_stored_once(store):
    store.insert_track(track(1), b"first")
    assert not store.insert_track(track(2, content_hash="hash1"), b"second")
    assert dict(store.features([track(1)["stamp"], track(2)["stamp"]])) == {
        track(1)["stamp"]: b"first"
    }


def test_features_may_exceed_a_mongodb_document(store):
    features = random.Random(0).randbytes(17 << 20)
    store.insert_track(track(1), features)
    assert dict(store.features([track(1)["stamp"]]))[track(1)["stamp"]] == features


def test_a_stale_update_changes_nothing(store):
    store.insert_track(track(1), b"old")
    assert store.update_track(track(1, metadata={"title": "first"}))
    assert not store.update_track(track(1, stamp=5, metadata={"title": "second"}), b"new")
    revision = store.revisions()
    assert store.track("id1") == track(1, revision=revision, metadata={"title": "first"})
    assert list(store.features([5])) == []


def test_random_changes_agree_with_a_dictionary(store):
    rng, expected, stamps = random.Random(1), {}, []
    for step in range(120):
        number, action = rng.randrange(8), rng.choice(["insert", "insert", "update", "delete"])
        name, data = f"id{number}", rng.randbytes(rng.randrange(20))
        stamps.append(rng.getrandbits(63))
        if action == "insert":
            is_new = name not in expected
            assert store.insert_track(track(number, stamp=stamps[step]), data) == is_new
            expected.setdefault(name, (stamps[step], data))
        elif action == "update" and name in expected:
            assert store.update_track(store.track(name) | {"stamp": stamps[step]}, data)
            expected[name] = stamps[step], data
        else:
            store.delete_track(name)
            expected.pop(name, None)
        assert store.stamps() == {stamp: name for name, (stamp, _) in expected.items()}
        count, total = store.checksum()
        assert count == len(expected)
        assert total == sum(stamp % CHECKSUM_MODULUS for stamp in store.stamps())
    assert dict(store.features(stamps)) == dict(expected.values())


def test_sightings_replace_each_other(store):
    for size in (1, 2):
        store.put_sighting({"path": "/a.b/$c", "size": size})
    assert store.sighting("/a.b/$c") == {"path": "/a.b/$c", "size": 2}
    assert store.sighting("/other") is None


def test_queries_come_newest_first_and_are_pruned(store):
    queries = [query(i, START + timedelta(seconds=i // 2)) for i in range(600)]
    store.log_queries(queries[:400])
    store.log_queries(queries[300:])
    assert list(store.queries()) == queries[::-1]
    assert list(store.queries(queries[590]["time"])) == queries[:589:-1]
    assert store.prune_queries(queries[10]["time"]) == 10
    assert list(store.queries()) == queries[:9:-1]


def test_queries_are_counted_as_python_counts_them(store):
    rng, since = random.Random(2), START + timedelta(hours=30)
    queries = [
        query(
            i, START + timedelta(hours=i / 2), mode=rng.choice(["hum", "$clip"]),
            found=rng.choice([None, "a", "b", "b"]),
        )
        for i in range(200)
    ]  # fmt: skip
    store.log_queries(queries)
    store.amend_query("q150", {"feedback": "first"})
    queries[150]["feedback"] = "first"
    assert store.query("q150") == queries[150]
    assert store.query("none") is None
    assert store.first_query_time() == START
    for until, some in ((None, queries[60:]), (queries[151]["time"], queries[60:151])):
        for field, value in (("mode", "$clip"), ("feedback", "first"), ("outcome", "matched")):
            assert store.count_queries(field, value, since, until) == sum(
                q[field] == value for q in some
            )
    for among, some in ((1000, queries[60:]), (50, queries[150:])):
        assert (
            store.most_found(5, since, among)
            == Counter(q["found"] for q in some if q["found"]).most_common()
        )


def test_tracks_are_paged_and_their_revisions_summed(store):
    for number in range(5):
        store.insert_track(track(number), b"")
    store.update_track(track(3))
    assert [each["id"] for each in store.tracks(3)] == ["id3", "id4"]
    assert store.count() == 5
    assert store.revisions() == store.track("id3")["revision"] > 0
    assert store.damage() == []
    assert store.sweep() == 0


def test_another_programs_file_is_left_alone(tmp_path):
    sqlite3.connect("other.db").execute("CREATE TABLE tracks (x)").connection.close()
    before = (tmp_path / "other.db").read_bytes()
    with pytest.raises(StoreError, match="other program"):
        open_store("other.db")
    assert (tmp_path / "other.db").read_bytes() == before


@pytest.mark.parametrize(
    "uri",
    [
        "mongodb://me:hunter2@{}/x",
        "mongodb://me:hun@ter2@{}",
        "mongo://me:hunter2@{}",
        "me:hunter2@{}/x",
        "mongodb://me:hun@127.0.0.1:9/ter2@{}",
        "MongoDB://me:hunter2@{}",
    ],
)
def test_a_bad_server_is_one_line_without_the_password(uri, run, tmp_path):
    status, out, err = run("list", "--db", uri.format(f"127.0.0.1:{free_port()}"))
    assert status == 2
    assert out == ""
    assert len(err.splitlines()) == 1
    assert "ter2" not in err
    assert not any(tmp_path.iterdir())


def test_analyses_are_found_by_stamp(store):
    analysis = {"version": 1, "model": None, "notes": 3, "made_by": {"score": "0a"}}
    store.insert_track(track(1, stamp=2**62 + 1) | {"analysis": analysis}, b"")
    store.insert_track(track(2, stamp=2) | {"analysis": analysis}, b"")
    store.insert_track(track(3, stamp=3) | {"analysis": "damaged"}, b"")
    assert dict(store.analyses([2**62 + 1, 3, 4])) == {2**62 + 1: analysis}


@pytest.mark.parametrize("letter", ["x", "é"])
def test_a_track_past_the_limit_is_refused_and_one_under_it_is_stored(store, letter):
    def sized(number, size, **fields):
        return track(number, metadata={"note": letter * (size // len(letter.encode()))}, **fields)

    largest = sized(1, MAX_TRACK_BYTES - 1000)
    assert store.insert_track(largest, b"old")
    with pytest.raises(TooLargeError, match=r"^track id1 was not saved: .* 16 MB$"):
        store.update_track(sized(1, MAX_TRACK_BYTES, stamp=5), b"new")
    with pytest.raises(TooLargeError):
        store.insert_track(sized(2, MAX_TRACK_BYTES, stamp=6), b"new")
    assert store.track("id1") == largest
    assert store.count() == 1
    assert dict(store.features([largest["stamp"], 5, 6])) == {largest["stamp"]: b"old"}


def test_mongodb_notices_a_writer_that_does_not_raise_the_counter(mongo_server, monkeypatch):
    monkeypatch.setattr("songsearch._db.mongo.TRUSTED_SECONDS", 0)
    address = f"{mongo_server}/t{uuid.uuid4().hex}"
    with closing(open_store(address)) as store, pymongo.MongoClient(address) as client:
        store.insert_track(track(1), b"")
        assert store.state().revisions == 0
        client.get_default_database().tracks.update_one({}, {"$inc": {"revision": 1}})
        assert store.state().revisions == 1
