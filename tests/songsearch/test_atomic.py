import pytest

from songsearch.atomic import atomic_write


def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "notes.CSV"
    path.write_text("old")
    with atomic_write(path) as partial:
        partial.write_text("new")
        assert partial.suffix == ".csv"
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_nothing(tmp_path):
    path = tmp_path / "new folder" / "notes.csv"
    with pytest.raises(OSError, match="disk full"), atomic_write(path) as partial:
        partial.write_text("half")
        raise OSError("disk full")
    assert list(path.parent.iterdir()) == []
