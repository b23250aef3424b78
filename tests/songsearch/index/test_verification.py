"""A damaged segment is noticed, and built again."""

import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch import Library
from songsearch.index import verification
from songsearch.index.array_file import is_intact, map_arrays, save_arrays

NOTES = "E E F G G F E D C C D E"


def finds_it(library):
    return library.search(notes=NOTES, log=False).results[0].title == "Ode to Joy"


def overwrite(segment, unnoticed=False):
    """`unnoticed` is as a failing disk does it, which changes none of the file's times."""
    status = segment.stat()
    with segment.open("r+b") as file:
        file.seek(status.st_size // 4)
        file.write(bytes(status.st_size // 2))
    os.utime(segment, ns=(status.st_atime_ns, status.st_mtime_ns))
    if unnoticed:
        verification.mark_of(segment).write_text(verification.version(segment))


@pytest.fixture
def segment(tunes, tmp_path):
    assert finds_it(tunes)
    [file] = tmp_path.glob("cache/*/*.segment")
    return file


def test_any_changed_byte_fails_the_checksum(tmp_path):
    file, arrays = tmp_path / "arrays", {"a": np.arange(99), "b": np.ones((3, 5), bool)}
    save_arrays(file, arrays)
    data = file.read_bytes()
    assert is_intact(file)
    assert all(np.array_equal(map_arrays(file)[name], arrays[name]) for name in arrays)

    @given(st.integers(0, len(data) - 1), st.integers(1, 255))
    def check(place, change):
        file.write_bytes(data[:place] + bytes([data[place] ^ change]) + data[place + 1 :])
        assert not is_intact(file)

    check()


def test_an_overwritten_segment_is_built_again_however_large_the_index(segment, monkeypatch):
    monkeypatch.setattr(verification, "SCRUB_BYTES", 0)
    overwrite(segment)
    with Library() as again:
        assert finds_it(again)
    assert list(segment.parent.glob(f"{segment.stem}.*")) == []


def test_a_running_process_notices_too(tunes, segment, caplog):
    overwrite(segment)
    assert finds_it(tunes)
    assert "damaged" in caplog.text


def test_decay_is_found_by_scrubbing(segment):
    overwrite(segment, unnoticed=True)
    with Library() as again:
        assert finds_it(again)
    assert not segment.exists()


def test_scrubbing_goes_round_a_large_index(tmp_path, monkeypatch):
    files = [tmp_path / f"{number}.segment" for number in range(3)]
    for number, file in enumerate(files):
        save_arrays(file, {"a": np.arange(9)})
        verification.verify(file)
        os.utime(verification.mark_of(file), (number, number))
    monkeypatch.setattr(verification, "SCRUB_BYTES", 1)
    for file in files:
        assert verification.due_for_scrubbing(files) == [file]
        verification.verify(file)


def test_check_verifies_every_segment(segment, run, monkeypatch):
    monkeypatch.setattr(verification, "SCRUB_BYTES", 0)
    overwrite(segment, unnoticed=True)
    status, _, err = run("db", "check")
    assert status == 2
    assert segment.name in err
    with Library() as again:
        assert finds_it(again)
        assert again.check().problems == []
