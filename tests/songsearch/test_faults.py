"""Failures and recovery. Nothing that was acknowledged may be lost, and nothing counted twice."""

import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import pymongo
import pytest

from benchmarks.kills import COMMANDS, ROOT, finds, killed_and_repeated, many_tunes
from benchmarks.mongod import free_port, mongod
from songsearch import Library, SongsearchError, StoreError
from songsearch.catalogue.files import FileJob
from songsearch.index import array_file
from songsearch.ingest.workers import Workers
from tests.conftest import CLI
from tests.tasks import troubled


@pytest.mark.parametrize("verb", COMMANDS)
def test_a_kill_at_a_random_moment(location, mongo_server, tmp_path, verb):
    other = (
        str(tmp_path / "copy.db") if "://" in location else f"{mongo_server}/c{uuid.uuid4().hex}"
    )
    delay = random.Random(verb).uniform(0, 0.004 if verb == "remove" else 0.03)
    tunes = many_tunes(tmp_path / "tunes", 300 if verb == "remove" else 200)
    assert killed_and_repeated(verb, location, other, tunes, delay)


def test_two_adds_at_once_with_searches_running(library, location, tmp_path):
    folder = many_tunes(tmp_path / "tunes", 150)
    library.add(folder / "even 0.mid")
    command = [*CLI, "add", folder, "--db", location, "--json", "--jobs", "1"]
    adds = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    while any(add.poll() is None for add in adds):
        assert finds(library, 0) == ["even 0"]
        time.sleep(0.05)
    reports = [json.loads(add.communicate()[0]) for add in adds]
    assert sum(report["added"] for report in reports) == 149
    assert len(library) == 150
    assert finds(library, 149) == ["odd 149"]
    assert library.check().problems == []


def test_mongod_killed_and_restarted_in_the_middle_of_an_add(tmp_path):
    port, folder, reports = free_port(), many_tunes(tmp_path / "tunes", 80), []
    halfway = threading.Event()
    with (
        mongod(tmp_path / "data", port) as first,
        Library(f"mongodb://127.0.0.1:{port}/x") as library,
    ):

        def progress(done, total):
            if done == 20:
                first.kill()
                halfway.set()

        adding = threading.Thread(
            target=lambda: reports.append(library.add(folder, jobs=1, progress=progress))
        )
        adding.start()
        assert halfway.wait(60)
        assert first.wait() != 0
        with mongod(tmp_path / "data", port):
            adding.join()
            assert reports[0].added == 80
            assert reports[0].errors == []
            assert len(library) == 80
            assert library.check().problems == []
            assert library.add(folder).unchanged == 80


def test_a_full_disk_is_one_line_and_loses_nothing(library, location, tmp_path):
    folder = many_tunes(tmp_path / "tunes", 40)
    library.add(folder / "even 0.mid")
    if "://" in location:  # the server's own way to fail a write, with the code for a full disk
        client = pymongo.MongoClient(f"{location}?appName=admin")
        data = {
            "failCommands": ["insert"],
            "errorCode": 14031,
            "namespace": f"{location.split('/')[-1]}.tracks",
        }
        client.admin.command("configureFailPoint", "failCommand", mode={"skip": 9}, data=data)
    else:
        [(pages,)] = library._store._rows("PRAGMA page_count")
        library._store._rows(f"PRAGMA max_page_count = {pages + 4}")
    try:
        with pytest.raises(StoreError, match=r"^cannot use .*$"):
            library.add(folder, jobs=1)
    finally:
        if "://" in location:
            client.admin.command("configureFailPoint", "failCommand", mode="off")
            client.close()
    with Library(location) as again:
        before = len(again)
        assert 1 < before < 40
        assert again.check().problems == []
        assert finds(again, 0) == ["even 0"]
        assert again.add(folder, jobs=1).added == 40 - before
        assert len(again) == 40


def test_a_cache_that_cannot_be_written(library, location, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    library.add(many_tunes(tmp_path / "tunes", 5))
    with Library(location, cache=tmp_path / "a file" / "cache") as unwritable:
        assert finds(unwritable, 3) == ["odd 3"]

    def full(file, *_, **__):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(
        array_file, "npy", SimpleNamespace(**vars(array_file.npy) | {"write_array": full})
    )
    assert library.add(many_tunes(tmp_path / "tunes", 8)).added == 3
    assert finds(library, 7) == ["odd 7"]
    assert list(tmp_path.glob("cache/*/.*.partial*")) == []


@pytest.mark.parametrize("harm", ["deleted", "cut short", "emptied", "another database's"])
def test_a_harmed_index_is_rebuilt(library, location, tmp_path, harm):
    library.add(many_tunes(tmp_path / "tunes", 6))
    [segment] = tmp_path.glob("cache/*/*.segment")
    data = segment.read_bytes()
    segment.unlink()
    if harm == "another database's":
        with Library(tmp_path / "other.db", cache=tmp_path / "other") as other:
            other.add(many_tunes(tmp_path / "more", 9))
        shutil.copy(next(tmp_path.glob("other/*/*.segment")), segment)
    elif harm == "cut short":
        segment.write_bytes(data[: len(data) // 2])
    elif harm == "emptied":
        segment.touch()
    with Library(location) as again:
        assert finds(again, 5) == ["odd 5"]
        assert finds(again, 8) == []


@pytest.mark.parametrize("trouble", ["dies", "hangs"])
def test_a_worker_that_dies_or_hangs_costs_one_file(library, location, tmp_path, trouble):
    files = sorted(many_tunes(tmp_path / "tunes", 5).iterdir())
    jobs = [FileJob(path, True) for path in (*files[:2], tmp_path / trouble, *files[2:])]
    workers = Workers(library._store, location, 2, patience=6 if trouble == "hangs" else 100)
    reports = list(workers.run(troubled, jobs))
    assert [e for report in reports for e in report.errors] == [
        f"{tmp_path / trouble}: the process that read it died or hung"
    ]
    assert len(reports) == 6
    assert sum(report.added + report.unchanged for report in reports) == 5
    assert len(library) == 5


def test_a_newer_format_is_refused_untouched(library, location, folder, run, tmp_path):
    library.add(folder)
    library.close()

    def contents():
        if "://" not in location:
            return Path(location).read_bytes()
        with pymongo.MongoClient(location) as client:
            return client.get_default_database().command("dbHash")["md5"]

    if "://" in location:
        with pymongo.MongoClient(location) as client:
            client.get_default_database().songsearch.update_one({}, {"$set": {"version": 99}})
    else:
        sqlite3.connect(location).execute("PRAGMA user_version = 99").connection.close()
    before = contents()
    for command in (
        ["add", folder],
        ["search", "--notes", "C D E"],
        ["db", "reindex"],
        ["db", "copy", "to.db"],
    ):
        status, out, err = run("--db", location, *command)
        assert status == 2
        assert out == ""
        assert "newer songsearch" in err
    assert contents() == before
    assert not (tmp_path / "to.db").exists()


def test_a_cluster_outlasts_a_killed_worker(mongo_server, tmp_path, run):
    from distributed import Client

    address, db = f"tcp://127.0.0.1:{free_port()}", f"{mongo_server}/d{uuid.uuid4().hex}"
    dask, folder = [sys.executable, "-m", "dask"], many_tunes(tmp_path / "tunes", 120)
    quiet = {"stderr": subprocess.DEVNULL, "env": os.environ | {"PYTHONPATH": str(ROOT)}}
    private = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [
        *dask,
        "worker",
        address,
        "--host",
        "127.0.0.1",
        "--nthreads",
        "1",
        "--no-nanny",
        *private,
    ]
    processes = [subprocess.Popen([*dask, "scheduler", "--host", address, *private], **quiet)]
    processes += [subprocess.Popen(worker, **quiet) for _ in range(2)]
    try:
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, 60)
        with Library(db) as library:
            report = library.add(
                folder, cluster=address, progress=lambda done, _: done == 30 and processes[1].kill()
            )
            assert processes[1].wait() != 0
            assert report.errors == []
            assert report.added + report.unchanged == 120
            assert len(library) == 120
            assert library.check().problems == []
            assert library.reindex(everything=True, cluster=address).changed == 120
            assert finds(library, 119) == ["odd 119"]
        assert "share a MongoDB" in run("add", folder, "--cluster", address)[2]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_an_edit_past_the_limit_is_one_line_and_changes_nothing(library, location, folder, run):
    [track_id] = library.add(folder / "Ode to Joy.mid").ids
    before = library.track(track_id)
    fields = [f"field{number}={'x' * 20_000}" for number in range(500)]
    status, _, err = run("edit", track_id, *fields, "--db", location)
    assert status == 2
    assert err.endswith("was not saved: its fields and ranges would pass the limit of 16 MB\n")
    assert len(err.splitlines()) == 1
    with pytest.raises(SongsearchError, match="16 MB"):
        library.edit(track_id, dict(field.split("=") for field in fields))
    assert library.track(track_id) == before
