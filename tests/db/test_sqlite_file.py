"""SQLite files in read-only folders, in shared folders and on network drives."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from songsearch import Library
from songsearch._db import StoreError, drives, open_store, sqlite_file
from songsearch._db.drives import Drive, drive_of
from songsearch._db.sqlite_reader import Reader
from tests.conftest import CLI
from tests.db.test_stores import track
from tests.released.samples import FIRST_RELEASE, everything
from tests.users import (
    ROOT,
    STRANGER,
    as_stranger,
    needs_root,
    open_folder,
    read_only,
    run_unprivileged,
)

# Counts the tracks once for each line that it is sent.
COUNTER = """
import sys
from songsearch._db import open_store
store = open_store(sys.argv[1], create=False)
for _ in sys.stdin:
    print(store.count(), flush=True)
store.close()
"""


def counter(path, *start):
    command = [*start, sys.executable, "-c", COUNTER, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes)


def count(process):
    print(file=process.stdin, flush=True)
    return int(process.stdout.readline())


def insert(path, *numbers):
    with closing(open_store(str(path))) as store:
        for number in numbers:
            assert store.insert_track(track(number), b"")


def released_catalogue(path):
    """In WAL mode, as the release leaves its catalogues and backups."""
    shutil.copy(FIRST_RELEASE, path)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")
    return path


def journal_mode(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


def test_a_released_backup_in_a_read_only_folder_is_listed_and_restored(tmp_path):
    backups, restored = open_folder(tmp_path / "my #1 backups?"), open_folder(tmp_path / "new")
    backup = released_catalogue(backups / "backup.db")
    with read_only(backups):
        listed = run_unprivileged(*CLI, "list", "--json", "--db", backup)
        copied = run_unprivileged(*CLI, "db", "copy", backup, restored / "catalogue.db")
        refused = run_unprivileged(*CLI, "remove", "--where", "type=score", "--db", backup)
    assert listed.returncode == 0
    assert len(listed.stdout.splitlines()) == 5
    assert copied.returncode == 0
    assert refused.returncode == 2
    assert refused.stderr.endswith("its folder is read-only\n")
    assert os.listdir(backups) == ["backup.db"]
    assert everything(restored / "catalogue.db") == everything(backup)


def test_a_copy_made_while_it_was_open_is_read_with_its_log(tmp_path):
    backups = open_folder(tmp_path / "backups")
    with closing(open_store("live.db")) as store:
        store.insert_track(track(1), b"")
        for suffix in ("", "-wal"):
            subprocess.check_call(["cp", f"live.db{suffix}", backups])
    with closing(Reader(backups / "live.db", is_local=True)) as reader:
        assert reader.rows("SELECT id FROM tracks", ()) == [("id1",)]
    assert sorted(os.listdir(backups)) == ["live.db", "live.db-wal"]


@needs_root
def test_another_user_sees_every_change_and_leaves_nothing(tmp_path):
    shared = open_folder(tmp_path / "shared")
    path = shared / "catalogue.db"
    insert(path, 1)
    with counter(path, *as_stranger()) as stranger:
        assert count(stranger) == 1
        assert os.listdir(shared) == ["catalogue.db"]
        insert(path, 2)
        assert count(stranger) == 2
        with closing(open_store(str(path))) as owner:
            for number in (3, 4):
                owner.insert_track(track(number), b"")
                assert count(stranger) == number
        insert(path, 5)
        assert count(stranger) == 5
    assert {file.stat().st_uid for file in shared.iterdir()} == {0}


@needs_root
def test_side_files_get_the_group_that_shares_the_catalogue(tmp_path):
    path, group = open_folder(tmp_path / "shared") / "catalogue.db", STRANGER + 1
    insert(path, 1)
    os.chown(path, 0, group)
    path.chmod(0o664)
    member = [f"--groups={group}" if word == "--clear-groups" else word for word in as_stranger()]
    with counter(path, *member) as stranger:
        assert count(stranger) == 1
        assert [file.stat().st_gid for file in path.parent.iterdir()] == [group] * 3


@needs_root
def test_side_files_that_another_user_left_are_named(tmp_path):
    path = open_folder(tmp_path / "shared") / "catalogue.db"
    released_catalogue(path)
    os.chown(path, STRANGER, STRANGER)
    for suffix in ("-wal", "-shm"):
        Path(f"{path}{suffix}").touch(0o644)
    done = run_unprivileged(*CLI, "remove", "--where", "type=score", "--db", path)
    assert done.stderr.endswith("catalogue.db-wal is read-only or another user's\n")


def test_a_read_that_a_writer_disturbs_is_repeated(tmp_path):
    insert("live.db", 1)
    with closing(Reader(tmp_path / "live.db", is_local=True)) as reader:
        reader._connection().create_function("disturb", 0, lambda: insert("live.db", 2))
        with pytest.raises(sqlite3.OperationalError, match="no such function"):  # a new connection
            reader.rows("SELECT disturb()", ())
        assert reader.rows("SELECT count(*) FROM tracks", ()) == [(2,)]


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """Makes the system's table of mounts say that a folder is on a file system of some type."""

    def mounted(fstype, opts="rw"):
        folder = tmp_path / "drive"
        folder.mkdir(exist_ok=True)
        table = [
            SimpleNamespace(mountpoint="/", fstype="overlay", opts="rw"),
            SimpleNamespace(mountpoint=str(folder), fstype="autofs", opts="rw"),
            SimpleNamespace(mountpoint=str(folder), fstype=fstype, opts=opts),
        ]
        monkeypatch.setattr(psutil, "disk_partitions", lambda _all: table)
        monkeypatch.setattr(drives, "_is_on_a_disk", lambda _folder: False)
        return folder

    return mounted


@pytest.mark.parametrize(
    "fstype, options, drive",
    [
        ("btrfs", "rw", Drive.LOCAL),
        ("fuse.gocryptfs", "rw", Drive.LOCAL),
        ("nfs4", "rw,local_lock=none", Drive.NETWORK),
        ("nfs", "rw,nolock,local_lock=all", Drive.NO_LOCKS),
        ("cifs", "rw", Drive.NETWORK),
        ("cifs", "rw,nobrl", Drive.NO_LOCKS),
        ("fuse.sshfs", "rw", Drive.NO_LOCKS),
    ],
)
def test_drives_are_told_apart(mount, tmp_path, fstype, options, drive):
    assert drive_of(mount(fstype, options) / "a.db") is drive
    assert drive_of(tmp_path / "drive 2.db") is Drive.LOCAL


def test_a_network_drive_gets_a_rollback_journal(mount):
    folder, expected = mount("nfs4"), everything(released_catalogue("local.db"))
    released = released_catalogue(folder / "released.db")
    assert journal_mode(released) == "wal"
    with Library(released) as library, Library(released) as second:
        library.copy_to(folder / "new.db")
        assert len(second) == 5
        assert sorted(os.listdir(folder)) == ["new.db", "released.db"]
    for path in folder.iterdir():
        assert journal_mode(path) == "delete"
        assert everything(path) == expected


def test_a_file_that_its_server_has_open_is_refused_over_the_network(mount, monkeypatch):
    path = mount("cifs") / "catalogue.db"
    released_catalogue(path)
    monkeypatch.setattr(sqlite_file, "SOLE_USE_SECONDS", 0)
    with counter(path) as on_the_server:
        assert count(on_the_server) == 5
        with pytest.raises(StoreError, match="locked"):
            open_store(str(path))


def test_another_programs_file_on_a_network_drive_keeps_its_journal(mount):
    path = mount("nfs4") / "other.db"
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = WAL; CREATE TABLE tracks (x)")
    with pytest.raises(StoreError, match="other program"):
        open_store(str(path))
    assert journal_mode(path) == "wal"


def test_a_drive_without_locks_is_only_read(mount, run):
    folder = mount("fuse.sshfs")
    path = released_catalogue(folder / "backup.db")
    before = path.read_bytes()
    first = json.loads(run("list", "--json", "--db", path)[1].splitlines()[0])
    for command in (["edit", first["id"], "title=New"], ["db", "copy", folder / "new.db"]):
        status, _, err = run("--db", path, *command)
        assert status == 2
        assert "has no locks" in err
    assert os.listdir(folder) == ["backup.db"]
    assert path.read_bytes() == before


def test_an_old_sqlite_is_named(run, monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    status, _, err = run("add", tmp_path)
    assert status == 2
    assert "SQLite 3.7.17, and songsearch needs 3.24 or later" in err
    assert not any(tmp_path.iterdir())
