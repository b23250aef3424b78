"""Ordinary mishaps must neither lose nor misplace what a person typed."""

import json
import os
import shutil
from contextlib import closing

import pytest

from songsearch import Library
from songsearch._db import open_store
from tests.music import TUNES, midi_file, performed
from tests.songsearch.ingest.recordings import SECONDS, add, book, corrected, record, reel

CUE = 'FILE "side.wav" WAVE\nTRACK 01 AUDIO\nTITLE "Opening"\nINDEX 01 00:00:00\n'
REELS = [(f"Reel {seed}", reel(seed)) for seed in range(30)]


@pytest.fixture
def library():
    """One store: test_identity_rules.py covers both."""
    with Library() as opened:
        yield opened


def mark_tunes(library):
    for track in list(library.tracks()):
        library.edit(track.id, {"mark": track.place})


def marks(library, path):
    """For each tune of a book, the place that it had when it was marked."""
    tracks = sorted(library.find(path), key=lambda track: track.place or 1)
    return [int(track.metadata.get("mark", 0)) for track in tracks]


def as_first_released(library):
    """Strip the fields that format 1 did not have at first."""
    with closing(open_store(library.address[0])) as store:
        for track in map(store.track, store.stamps().values()):
            for name in ("former_files", "named_after", "truncated"):
                del track[name]
            track["files"] = [{"path": f["path"], "place": f["place"]} for f in track["files"]]
            store.update_track(track)
        for sighting in list(store.sightings()):
            del sighting["tags"]
            store.put_sighting(sighting)


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("header", ["O:Boston", "L:1/16", "M:2/4\nR:reel"])
def test_a_new_header_leaves_each_edit_on_its_tune(library, tmp_path, header, released):
    settings = [("Reel 0", corrected(reel(0))), ("Alias", reel(1))]
    path = book(tmp_path / "book.abc", REELS + settings)
    library.add(path)
    mark_tunes(library)
    if released:
        as_first_released(library)
    report = library.add(book(path, (REELS + settings)[::-1], header))
    assert marks(library, path) == list(range(32, 0, -1))
    assert report.changed == len(library) == 32


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([("A", reel(0)), ("B", corrected(reel(1), 3))], [1, 3]),  # a setting cut, a tune corrected
        ([("A", corrected(reel(0))), ("Renamed", reel(1))], [2, 3]),
        ([("A", corrected(corrected(reel(0)), 20)), ("A", corrected(reel(0), 40))], [2, 1]),
        ([("A", reel(0)), ("B", reel(7))], [1, 0]),  # other music under the title
        ([("A", reel(0)), ("C", corrected(reel(1)))], [1, 0]),  # another setting
        ([("A", reel(0)), ("B", f"|:{reel(1)[:-1]}:|")], [1, 3]),  # its repeat was missing
        ([("B", corrected(reel(1)))], [3]),
    ],
)
def test_tunes_are_followed_only_on_evidence(library, tmp_path, after, expected):
    before = [("A", reel(0)), ("A", corrected(reel(0))), ("B", reel(1))]
    library.add(path := book(tmp_path / "book.abc", before))
    mark_tunes(library)
    library.add(book(path, after, "O:Boston"))
    assert marks(library, path) == expected
    assert len(list(library.tracks("mark:*"))) == 3


def test_a_tune_with_a_slip_in_it_waits_for_its_correction(library, tmp_path):
    library.add(path := book(tmp_path / "book.abc", REELS[:2]))
    mark_tunes(library)
    assert len(library.add(book(path, [REELS[0], ("Reel 1", "")])).errors) == 1
    library.add(book(path, [REELS[0], ("Reel 1", corrected(reel(1)))]))
    assert marks(library, path) == [1, 2]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_tune_that_goes_to_another_book_has_moved(library, tmp_path, names):
    source, target = (tmp_path / f"{name}.abc" for name in names)
    library.add([book(source, REELS[:2]), book(target, REELS[2:4])])
    report = library.add([book(source, REELS[:1]), book(target, [*REELS[2:4], REELS[1]])])
    [change] = [change for change in report.changes if change.title == "Reel 1"]
    assert change.kind == "moved"
    assert change.old_path == str(source)
    assert library.track(change.id).paths == [str(target)]
    assert report.displaced == 0


def test_a_cut_tune_gets_its_track_back_under_a_new_header(library, tmp_path):
    library.add(path := book(tmp_path / "book.abc", REELS[:2]))
    mark_tunes(library)
    library.add(book(path, REELS[:1]))
    assert library.add(book(path, REELS[:2], "O:Boston")).added == 0
    assert marks(library, path) == [1, 2]


@pytest.mark.parametrize("how", ["renamed", "folder renamed", "saved anew", "cut and pasted"])
def test_tunes_keep_their_tracks_at_a_new_path_under_a_new_header(library, tmp_path, how):
    (folder := tmp_path / "books").mkdir()
    library.add(old := book(folder / "old.abc", REELS[:2]))
    mark_tunes(library)
    new = folder / "new.abc"
    if how == "renamed":
        old.rename(new)
    elif how == "folder renamed":
        new = folder.rename(tmp_path / "tunes") / old.name
    book(new, REELS[:2], "O:Boston")
    if how == "saved anew":
        old.unlink()
    elif how == "cut and pasted":
        book(old, REELS[2:3])
    report = library.add(new.parent)
    assert marks(library, new) == [1, 2]
    assert [track.paths for track in library.tracks("mark:*")] == [[str(new)]] * 2
    assert {change.old_path for change in report.changes if change.kind == "edited"} == {str(old)}
    assert report.displaced == 0


@pytest.mark.parametrize("how", ["kept", "new header", "renamed", "unplugged"])
def test_a_copy_under_another_header_takes_no_track(library, tmp_path, how):
    (drive := tmp_path / "drive").mkdir()
    library.add(master := book(drive / "master.abc", REELS[:2]))
    mark_tunes(library)
    library.add(copy := book(tmp_path / "copy.abc", REELS[2:3]))
    paths = [book(copy, REELS[:3], "O:Boston")]
    if how == "new header":
        paths.append(book(master, REELS[:2], "O:Cork"))
    elif how == "renamed":
        paths.append(master := master.rename(drive / "renamed.abc"))
    elif how == "unplugged":
        drive.rename(tmp_path / "away")
    library.add(paths, jobs=1)
    assert marks(library, copy) == [0, 0, 0]
    assert marks(library, master) == [1, 2]


def test_a_track_without_a_path_is_listed_found_and_removed(library, tmp_path, run):
    library.add(path := midi_file(tmp_path / "ode.mid", TUNES["Ode to Joy"].notes))
    ode = library.track(path)
    assert library.add(midi_file(path, TUNES["Greensleeves"].notes)).displaced == 1
    [orphan] = library.tracks("NOT path:*")
    assert orphan.id == ode.id
    assert orphan.title == "ode"
    assert orphan.path is None
    assert library.search(notes="E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4").results[0].id == ode.id
    assert ode.id in run("list")[1]
    assert ode.id in run("show", ode.id)[1]
    assert library.check().problems == []
    assert library.remove(where="NOT path:*") == [orphan]


def test_a_transposed_and_slower_score_keeps_its_track(library, tmp_path):
    notes = TUNES["Greensleeves"].notes
    [track_id] = library.add(path := midi_file(tmp_path / "a.mid", notes)).ids
    library.add(midi_file(path, performed(notes, 5, 0.8)))
    assert library.track(path).id == track_id


@pytest.fixture
def copies(library, tmp_path):
    """An edited track, its master on a drive, and a working copy."""
    master = record(tmp_path / "drive" / "master.wav", 0)
    (tmp_path / "work").mkdir()
    working = tmp_path / "work" / "copy.wav"
    shutil.copy2(master, working)
    add(library, [master, working])
    return library.edit(master, {"note": "mine"}), master, working


def put_away(master, how):
    if how == "touched":
        return os.utime(master, (1, 1))
    master.parent.rename(master.parent.with_name("unplugged"))
    if how == "empty mount point":
        master.parent.mkdir()
    if how == "other disc":
        record(master, 1)


AWAY = ["unplugged", "empty mount point", "other disc", "touched"]


@pytest.mark.parametrize("how", AWAY)
def test_removing_one_path_spares_a_copy_out_of_reach(library, copies, tmp_path, how):
    track, master, working = copies
    put_away(master, how)
    add(library, master.parent)
    assert library.remove(working) == []
    assert library.track(track.id).metadata == track.metadata
    assert str(working) not in library.track(track.id).paths
    assert [gone.id for gone in library.remove(track.id)] == [track.id]


@pytest.mark.parametrize("how", AWAY)
@pytest.mark.parametrize("end", [4, SECONDS - 0.5])
def test_a_cut_does_not_take_the_masters_track(library, copies, how, end):
    track, master, working = copies
    put_away(master, how)
    assert add(library, record(working, 0, end=end)).added == 1
    assert "note" not in library.track(working).metadata
    assert library.track(track.id).paths == [str(master)]
    assert library.track(track.id).duration == track.duration


@pytest.mark.parametrize("history", ["moved", "folder moved", "copy deleted", "copied after"])
def test_an_only_copy_keeps_its_track_when_edited(library, tmp_path, history):
    [track_id] = add(library, path := record(tmp_path / "a" / "1.wav", 0)).ids
    if history == "moved":
        path = path.rename(tmp_path / "2.wav")
    elif history == "folder moved":
        path = path.parent.rename(tmp_path / "b") / path.name
    elif history == "copy deleted":
        add(library, copy := shutil.copy(path, path.with_name("2.wav")))
        copy.unlink()
    add(library, path)
    paths = [record(path, 0, start=0.5, gain=0.5)]
    if history == "copied after":
        paths.insert(0, shutil.copy(path, tmp_path / "0.wav"))
    assert add(library, paths).changed == 1
    assert [track.id for track in library.tracks()] == [track_id]


def test_another_encoding_keeps_the_track(library, tmp_path):
    [track_id] = add(library, path := record(tmp_path / "a.wav", 0)).ids
    add(library, record(tmp_path / "a.mp3", 0).replace(path))
    assert library.track(path).id == track_id


def test_ranges_stay_on_their_sound_when_the_start_is_trimmed(library, tmp_path):
    (tmp_path / "parts.csv").write_text("start,end,title\n0,4,First\n5,,Second\n")
    add(library, path := record(tmp_path / "a.wav", 0), ranges="parts.csv")
    [change] = add(library, record(path, 0, start=1.5)).changes
    first, second = library.track(path).ranges
    assert [first.start, first.end, second.start] == pytest.approx([0, 2.5, 3.5], abs=0.07)
    assert change.fields == ["ranges"]


def test_an_old_cue_sheet_does_not_undo_a_trim(library, tmp_path):
    (tmp_path / "side.cue").write_text(CUE.replace("00:00:00", "00:05:00"))
    add(library, path := record(tmp_path / "side.wav", 0))
    assert "cue sheet" in add(library, record(path, 0, start=1.5)).warnings[0]
    assert library.track(path).ranges[0].start == pytest.approx(3.5, abs=0.07)


def test_a_copy_added_with_its_original_does_not_name_it(library, tmp_path):
    original = record(tmp_path / "music" / "track01.mp3", 0)
    shutil.copy(original, original.with_stem("track01 copy"))
    add(library, original.parent)
    assert library.track(original).title == "track01"


def test_a_second_disc_leaves_the_first_discs_track(library, tmp_path):
    (tmp_path / "m.csv").write_text("file,shelf\ntrack01,B12\n")
    path = record(tmp_path / "disc" / "track01.wav", 0)
    [first] = add(library, path, metadata="m.csv").ids
    path.parent.rename(tmp_path / "first")
    report = add(library, record(path, 1))
    assert [change.kind for change in report.changes] == ["added", "displaced"]
    assert library.track(first).metadata == {"title": "track01", "shelf": "B12"}
    assert "shelf" not in library.track(path).metadata
    path.parent.rename(tmp_path / "second")
    (tmp_path / "first").rename(path.parent)
    assert add(library, path).added == 0
    assert library.track(path).id == first
    assert len(library) == 2


def test_other_music_inherits_no_id_or_cue_titles(library, tmp_path):
    (sheet := tmp_path / "side.cue").write_text(CUE)
    [old] = add(library, path := record(tmp_path / "side.wav", 0)).ids
    record(path, 1)
    for _ in range(2):
        assert "cue sheet" in add(library, path).warnings[0]
        assert library.track(path).ranges == []
    assert library.track(path).id != old
    assert library.track(old).ranges[0].title == "Opening"
    sheet.write_text(CUE.replace("Opening", "Another"))
    assert add(library, path).changes[0].fields == ["ranges"]


@pytest.mark.parametrize("how", ["folder renamed", "file renamed", "copied", "converted"])
def test_a_cue_sheet_stays_stale_wherever_the_track_goes(library, tmp_path, how):
    path = record(tmp_path / "old" / "side.wav", 0)
    path.with_suffix(".cue").write_text(CUE)
    add(library, path)
    add(library, record(path, 1))
    if how == "folder renamed":
        path = path.parent.rename(tmp_path / "new") / path.name
    elif how == "file renamed":
        path = path.rename(path.with_suffix(".flac"))
    elif how == "copied":
        path = shutil.copytree(path.parent, tmp_path / "new") / path.name
    else:
        path.unlink()
        path = record(path.with_suffix(".mp3"), 1)
    assert "cue sheet" in add(library, path.parent).warnings[0]
    assert library.track(path).ranges == []
    add(library, record(path, 2))
    assert library.track(path).ranges == []


def test_a_cue_sheet_stays_stale_through_trims_and_moves(library, tmp_path):
    path = record(tmp_path / "old" / "side.wav", 0)
    path.with_suffix(".cue").write_text(CUE.replace("00:00:00", "00:05:00"))
    add(library, path)
    add(library, record(path, 0, start=1))
    add(library, path := path.parent.rename(tmp_path / "new") / path.name)
    add(library, record(path, 0, start=2))
    assert library.track(path).ranges[0].start == pytest.approx(3, abs=0.1)
    add(library, record(path, 1))
    assert library.track(path).ranges == []


def test_a_rewritten_cue_sheet_is_stale_for_the_next_music(library, tmp_path):
    (sheet := tmp_path / "side.cue").write_text(CUE)
    add(library, path := record(tmp_path / "side.wav", 0))
    add(library, record(path, 1))
    sheet.write_text(CUE.replace("Opening", "Another"))
    add(library, path)
    add(library, record(path, 2))
    assert library.track(path).ranges == []


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize("tags", [{}, {"title": "Blue in Green", "artist": "Miles Davis"}])
def test_a_copy_changes_no_title_or_artist(library, tmp_path, tags, released):
    add(library, original := record(tmp_path / "track01.mp3", 0, **tags))
    before = library.track(original)
    if released:
        as_first_released(library)
    poorer = {"title": "Track 1", "artist": "Unknown"} if tags else {}
    copy = record(tmp_path / "track01 copy.mp3", 0, genre="Jazz", **poorer)
    for time in (1, 2):
        os.utime(copy, (time, time))
        add(library, [original, copy])
        assert library.track(copy).metadata == before.metadata | {"genre": "Jazz"}
    library.remove(original)
    assert library.track(copy).title == before.title


def test_retagging_a_copy_changes_only_what_was_retagged(library, tmp_path):
    add(library, record(tmp_path / "a.mp3", 0, title="Right", artist="Right"))
    add(library, copy := record(tmp_path / "b.mp3", 0, title="Poor", artist="Poor"))
    [change] = add(library, record(copy, 0, title="Better", artist="Poor")).changes
    assert library.track(copy).metadata == {"title": "Better", "artist": "Right"}
    assert change.old_title == "Right"


def test_the_command_reports_each_change(library, folder, run):
    library.add(folder)
    ode, green = (library.track(folder / f"{name}.mid") for name in ("Ode to Joy", "Greensleeves"))
    (folder / "Ode to Joy.mid").rename(folder / "Freude.mid")
    [change] = json.loads(run("add", folder, "--json")[1])["changes"]
    assert change == {
        "id": ode.id,
        "kind": "moved",
        "path": str(folder / "Freude.mid"),
        "title": "Freude",
        "old_path": ode.path,
        "old_title": "Ode to Joy",
        "fields": ["title"],
    }
    book(folder / "Greensleeves.mid", REELS[:1])
    out = run("add", folder)[1]
    assert f"{green.id}  displaced  Greensleeves  no longer at {green.path}" in out
    assert "1 added, 1 displaced but kept, 7 unchanged." in out


def truncate(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return data


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".m4a", ".ogg"])
@pytest.mark.parametrize("share", [0.2, 0.93])
def test_a_truncated_file_never_replaces_an_analysis(library, tmp_path, suffix, share):
    assert add(library, path := record(tmp_path / f"a{suffix}", 0)).warnings == []
    before = library.track(path)
    whole = truncate(path, share)
    for _ in range(2):
        [error] = add(library, path).errors
        assert error.startswith(str(path))
    assert library.track(path) == before
    path.write_bytes(whole)
    assert add(library, path).unchanged == len(library) == 1


def test_new_truncated_audio_is_named_and_can_be_completed(library, tmp_path, run):
    whole = truncate(path := record(tmp_path / "a.mp3", 0), 0.4)
    assert f"{path}: is cut short" in run("add", path, "--fingerprints-only")[2]
    partial = library.edit(path, {"note": "mine"})
    path.write_bytes(whole)
    assert add(library, path).warnings == []
    assert library.track(partial.id).duration == pytest.approx(SECONDS, abs=0.1)
