import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pytest

from songsearch import Library, SongsearchError
from songsearch._db import open_store
from songsearch.demo import TUNES as DEMO_ABC
from songsearch.display.synthesis import strike
from tests.conftest import CLI
from tests.music import TUNES, audio_file, melody, midi_file, random_piece

ODE = "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4"


def test_adding_again_changes_nothing(library, folder):
    assert library.add(folder).added == len(TUNES)
    before = list(library.tracks())
    report = library.add(folder)
    assert report.added == 0
    assert report.unchanged == len(TUNES)
    assert list(library.tracks()) == before


def test_clutter_is_passed_over_and_bad_music_is_named(library, folder):
    (folder / "cover.jpg").write_bytes(b"\xff\xd8\xff" + bytes(500))
    (folder / "list.m3u").write_text("#EXTM3U\nOde to Joy.mid\n")
    (folder / "._Ode to Joy.mid").write_bytes(bytes(80))
    with zipfile.ZipFile(folder / "notes.docx", "w") as document:
        document.writestr("[Content_Types].xml", "<Types/>")
    (folder / "loop").symlink_to(folder)
    (folder / "broken.mp3").write_bytes(b"not sound")
    report = library.add(folder)
    assert report.added == len(TUNES)
    assert report.ignored == 3
    assert [error.split(":")[0] for error in report.errors] == [str(folder / "broken.mp3")]


def test_a_moved_folder_keeps_its_ids_and_edits(library, folder):
    library.add(folder)
    edited = library.edit(folder / "Ode to Joy.mid", {"Artist": "Beethoven"})
    moved = folder.rename(folder.with_name("elsewhere"))
    assert library.add(moved).moved == len(library) == len(TUNES)
    track = library.track(edited.id)
    assert track.path == str(moved / "Ode to Joy.mid")
    assert track.artist == "Beethoven"


def test_swapped_files_stay_with_their_sound(library, folder):
    a, b, spare = folder / "Ode to Joy.mid", folder / "Greensleeves.mid", folder / "spare"
    library.add(folder)
    ode = library.edit(a, {"note": "mine"})
    a.rename(spare), b.rename(a), spare.rename(b)
    library.add(folder)
    assert library.track(b).id == ode.id == library.search(notes=ODE).results[0].id


def test_an_edited_score_keeps_its_track_in_every_copy(library, tmp_path):
    notes = TUNES["Greensleeves"].notes.copy()
    paths = [midi_file(tmp_path / name, notes) for name in ("a.mid", "b.mid")]
    library.add(paths)
    before = library.edit(paths[0], {"title": "Mine"})
    notes["pitch"][1] += 2
    assert library.add([midi_file(path, notes) for path in paths]).changed == len(library) == 1
    after = library.track(before.id)
    assert after.title == "Mine"
    assert len(after.paths) == 2
    assert after.strings != before.strings


def test_other_music_at_a_path_does_not_take_over_its_track(library, tmp_path):
    path = midi_file(tmp_path / "take1.mid", TUNES["Ode to Joy"].notes)
    library.add(path)
    library.edit(path, {"title": "Wedding"})
    library.add(midi_file(path, TUNES["Greensleeves"].notes))
    assert library.track(path).title == "take1"
    assert library.search(notes=ODE).results[0].title == "Wedding"


def test_a_bad_tune_does_not_stop_its_neighbours_being_followed(library, tmp_path):
    path, book = tmp_path / "book.abc", DEMO_ABC.read_text("utf-8") + "\nX:9\nT:Empty\nK:C\n"
    path.write_text(book, "utf-8")
    assert len(library.add(path).errors) == 1
    ode = library.edit(next(library.tracks("ode")).id, {"note": "mine"})
    path.write_text(book.replace("T:Ode to Joy", "T:An die Freude"), "utf-8")
    library.add(path)
    assert len(library) == len(TUNES)
    assert library.track(ode.id).title == "An die Freude"


def test_a_damaged_analysis_is_counted_and_made_again(library, location, folder):
    library.add(folder)
    store = open_store(location)
    store.update_track(
        store.track(library.track(folder / "Ode to Joy.mid").id) | {"stamp": 1}, b"?"
    )
    store.close()
    assert library.search(notes=ODE).uncovered == library.add(folder).changed == 1
    assert library.search(notes=ODE).results[0].title == "Ode to Joy"


def test_remove_takes_no_more_than_was_meant(tunes, folder):
    with pytest.raises(SongsearchError, match="titel"):
        tunes.remove(where="NOT titel:ode")
    tunes.add(folder.rename(folder.with_name("new")))
    assert tunes.remove(folder) == []
    assert [len(track.paths) for track in tunes.tracks()] == [1] * len(TUNES)


def test_a_csv_row_stays_with_its_own_folder(tunes, tmp_path):
    (disc := tmp_path / "B" / "CD1").mkdir(parents=True)
    path = midi_file(disc / "01.mid", melody([60, 61, 70]))
    (tmp_path / "m.csv").write_text("file,title\nA/CD1/01.mid,First\nB/CD1/01.mid,Second\n")
    assert tunes.add(disc, metadata="m.csv").errors == []
    assert tunes.track(path).title == "Second"


def test_retagging_updates_tags_but_not_edits(library, tmp_path):
    sound, path = strike(random_piece(0, 4)), tmp_path / "a.flac"
    library.add(audio_file(path, sound, "flac", title="Old", artist="Old", date="1959-08-17"))
    edited = library.edit(path, {"artist": "Mine"})
    assert edited.title == "Old"
    assert edited.metadata["year"] == "1959"
    report = library.add(audio_file(path, sound, "flac", title="Newer", artist="Newer"))
    assert report.unchanged == 1
    assert library.track(path).metadata == {"title": "Newer", "artist": "Mine"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode(library, folder):
    path = (folder / "Ode to Joy.mid").rename(folder / os.fsdecode(b"caf\xe9.mid"))
    assert library.add(path).added == 1
    assert library.add(path).unchanged == 1
    assert library.search(notes=ODE).results[0].path == library.track(path).path == str(path)


def test_each_tune_of_an_abc_file_is_a_track(library, tmp_path):
    path = shutil.copy(DEMO_ABC, tmp_path / "book.txt")
    library.add(path)
    assert [(t.place, t.title) for t in library.tracks()] == list(enumerate(TUNES, 1))
    with pytest.raises(SongsearchError, match="holds 8 tracks"):
        library.track(path)


def test_a_track_whose_file_is_gone_can_be_removed_and_added_again(library, folder):
    path = folder / "Ode to Joy.mid"
    library.add(folder)
    hidden = path.rename(folder.parent / "hidden")
    assert [track.title for track in library.remove(path)] == ["Ode to Joy"]
    assert "Ode to Joy" not in [hit.title for hit in library.search(notes=ODE).results]
    hidden.rename(path)
    assert library.add(folder).added == 1
    assert library.search(notes=ODE).results[0].title == "Ode to Joy"


def test_the_index_follows_another_writer_and_survives_damage(library, location, folder, tmp_path):
    assert library.search(notes=ODE).results == []
    with Library(location, cache=tmp_path / "other machine") as other:
        other.add(folder)
    assert library.search(notes=ODE).results[0].title == "Ode to Joy"
    segment = next((tmp_path / "cache").rglob("*.segment"))
    half = segment.read_bytes()[:5000]
    segment.unlink(), segment.write_bytes(half)
    with Library(location) as reopened:
        assert reopened.search(notes=ODE).results[0].title == "Ode to Joy"


def test_tracks_added_one_at_a_time_share_few_segments(tmp_path):
    rng = np.random.default_rng(0)
    with Library() as library:
        for i in range(20):
            library.add(midi_file(tmp_path / f"{i}.mid", melody(rng.integers(55, 75, 20))))
        for i in range(20):
            assert library.search(tmp_path / f"{i}.mid").results[0].title == str(i)
    assert len(list((tmp_path / "cache").glob("*/*.segment"))) < 10


@pytest.mark.parametrize(
    "data",
    [
        "file,Artist\nOde to Joy.mid,Müller\n".encode(),
        "My list\r\n\r\nFILE;artist\r\n;\r\nmusic\\ode to joy.MID; Müller\r\n".encode("cp1252"),
        "artist\tfile\nMüller\tOde to Joy\n".encode("utf-16"),
    ],
)
def test_metadata_csv_as_people_save_it(tunes, folder, tmp_path, data):
    (tmp_path / "m.csv").write_bytes(data)
    assert tunes.add(folder, metadata="m.csv").errors == []
    assert [track.title for track in tunes.tracks("artist=müller")] == ["Ode to Joy"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,artist\na,b\n", "'file' column"),
        ('file,a\nx,"b\ny,c\n', "quotation"),
        ("file,a\nx,b,c\n", "line 2"),
    ],
)
def test_a_bad_metadata_csv_names_the_cause(tunes, folder, tmp_path, text, cause):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(SongsearchError, match=cause):
        tunes.add(folder, metadata="m.csv")


def test_a_killed_add_resumes(library, location, tmp_path):
    (music := tmp_path / "recordings").mkdir()
    for seed in range(10):
        audio_file(music / f"{seed}.wav", strike(random_piece(seed, 10)))
    command = [*CLI, "add", music, "--jobs", "2", "--db", location]
    with subprocess.Popen(command, start_new_session=True) as process:
        while process.poll() is None and not len(library):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    report = library.add(music, jobs=1)
    assert 0 < report.added < 10
    assert sorted(track.title for track in library.tracks()) == list("0123456789")
