"""Search by words: where they come from, and how they go together with music."""

import json
import shutil
from pathlib import Path

import mido
import numpy as np
import pytest

from songsearch import Library, SongsearchError
from songsearch.index import words
from tests.music import TUNES, audio_file, melody, midi_file, performed
from tests.songs import song

ODE = "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4 E4 D4 D4"
LRC = """[ar:Ann]
[00:02.50]Put the purple kettle on
[00:06.00]and wait
[00:09.25]Put the purple kettle on
"""
BOOK = """X:41
T:First
T:The Café Reel
L:1/4
Q:1/4=60
K:C
CDEF|
w:ear-ly in the
GABc|
w:sil-ver mor-ning
W:Nobody sings this verse

X:7
T:Second
L:1/4
K:C
cGEC|DFAd|
"""


def best(library, text, **options):
    result = library.search(text=text, **options)
    return result.results[0] if result.matched else None


def test_lyrics_files_are_followed_as_they_come_change_and_go(library, folder):
    library.add(folder)
    lrc, txt = folder / "ode to joy.LRC", folder / "Ode to Joy.txt"
    lrc.write_text(LRC, "utf-16")
    txt.write_text("Plain words of thanks")
    report = library.add(folder)
    assert report.ignored == 0
    assert [change.fields for change in report.changes] == [["lyrics"]]
    hit = best(library, "purple ketle")
    assert hit.title == "Ode to Joy"
    assert hit.line == "Put the purple kettle on"
    assert hit.line_start == hit.start == 2.5
    assert [place.start for place in hit.elsewhere] == [9.25]
    assert len(list(library.tracks('lyrics:"kettle on and wait"'))) == 1
    assert library.add(folder).changes == []
    assert library.check().problems == []

    lrc.unlink()
    library.add(folder)
    assert best(library, "purple kettle") is None
    assert best(library, "words of thanks").line_start is None
    txt.unlink()
    library.add(folder)
    assert best(library, "words of thanks") is None


def test_an_emptied_lyrics_file_hides_no_other(tunes, folder):
    (folder / "Ode to Joy.txt").write_text("Plain words of thanks")
    for text, found in ((LRC, "purple kettle"), ("[ar:Ann]\n", "words of thanks")):
        (folder / "Ode to Joy.lrc").write_text(text)
        tunes.add(folder)
        assert best(tunes, found).title == "Ode to Joy"


def test_a_lyrics_file_may_name_its_language(tunes, folder):
    (folder / "Ode to Joy.en-GB.lrc").write_text(LRC)
    tunes.add(folder)
    assert best(tunes, "purple kettle").title == "Ode to Joy"
    [error] = tunes.add(folder / "Ode to Joy.en-GB.lrc").errors
    assert "add the music file" in error


def test_a_file_that_moves_without_its_lyrics_keeps_them(tunes, folder):
    (folder / "Ode to Joy.lrc").write_text(LRC)
    tunes.add(folder / "Ode to Joy.mid")
    tunes.add(shutil.move(folder / "Ode to Joy.mid", "moved.mid"))
    assert best(tunes, "purple kettle").title == "moved"


def test_a_tune_saved_as_txt_is_no_lyrics(tunes, folder):
    (folder / "Ode to Joy.txt").write_text(BOOK, "utf-8")
    assert tunes.add(folder).added == 2
    assert "lyrics" not in tunes.track(folder / "Ode to Joy.mid").metadata


def test_a_scores_lyrics_other_titles_and_number(library, run, location):
    Path("book.abc").write_text(BOOK, "utf-8")
    library.add("book.abc")
    assert best(library, "silver morning").line_start == 4
    assert best(library, "sings this verse").line_start is None
    assert best(library, "cafe reel").line_field == "other_titles"
    assert best(library, "second").number == 7
    assert "book.abc X:41" in run("search", "--notes", "C D E F G A B C", "--db", location)[1]


def test_karaoke_lyrics_are_timed(tunes):
    track = mido.MidiTrack([mido.MetaMessage("text", text="@KMIDI KARAOKE FILE")])
    for pitch, syllable in enumerate(["/Put ", "it ", "on", "/pur", "ple ", "ket", "tle"], 60):
        track.append(mido.MetaMessage("text", text=syllable))
        track.append(mido.Message("note_on", note=pitch))
        track.append(mido.Message("note_off", note=pitch, time=480))
    mido.MidiFile(tracks=[track], ticks_per_beat=480).save("song.kar")
    tunes.add("song.kar")
    hit = best(tunes, "purple ketle")
    assert hit.line == "purple kettle"
    assert hit.line_start == 1.5


@pytest.mark.parametrize(("name", "codec"), [("a.flac", "flac"), ("a.mp3", "libmp3lame")])
def test_lyrics_in_tags(name, codec):
    with Library() as library:
        library.add(audio_file(name, song(0), codec, **{"lyrics-eng": LRC}), fingerprints_only=True)
        assert best(library, "and wait").line_start == 6
        library.edit(name, {"lyrics": "other words"})
        assert len(list(library.tracks('lyrics:"kettle on and wait"'))) == 1
        assert len(list(library.tracks('"kettle on and wait"'))) == 1


def test_the_index_follows_another_writer(library, location, folder, monkeypatch):
    monkeypatch.setattr(words, "MAX_SINGLE_READS", 2)
    library.add(folder)
    ode = best(library, "ode to joy").id
    with Library(location) as other:
        for title in ("Freude schöner", "Götterfunken"):
            other.edit(ode, {"title": title})
            assert best(library, title).id == ode
        assert best(library, "freude schoner") is None
        assert best(library, "gotterfunken", where="NOT title:funken") is None
        other.remove(ode)
        assert best(library, "gotterfunken") is None


def test_the_index_follows_a_restored_backup(folder):
    with Library("a.db") as library:
        library.add(folder)
    shutil.copy("a.db", "backup.db")
    for title in ("Undone", "Kept"):
        with Library(shutil.copy("backup.db", "a.db")) as library:
            library.edit(folder / "Ode to Joy.mid", {"title": title})
            assert best(library, title).title == title


def test_scores_whose_lyrics_the_release_did_not_read_are_counted(tunes):
    assert tunes.search(text="purple kettle").outdated == 0
    sample = Path(__file__).parents[2] / "released" / "format-1.db"
    with Library(shutil.copy(sample, "old.db")) as library:
        scores = len(list(library.tracks("type=score")))
        assert library.search(text="purple kettle").outdated == scores > 0


def test_words_choose_between_two_settings_of_a_tune(tunes):
    tunes.add(midi_file("Evening Hymn.mid", performed(TUNES["Ode to Joy"].notes, 2)))
    for text, title in (("evening", "Evening Hymn"), ("joy", "Ode to Joy")):
        hit = best(tunes, text, notes=ODE)
        assert hit.title == hit.line == title
        assert hit.matcher == "melody"


def test_a_tune_chooses_between_tracks_with_the_same_words(tunes, folder):
    for name in ("Greensleeves", "Ode to Joy", "Amazing Grace"):
        tunes.edit(folder / f"{name}.mid", {"artist": "The Lanterns"})
    first, second, *_ = tunes.search(text="lanterns", notes=ODE).results
    assert first.title == "Ode to Joy"
    assert second.confidence < 0.1


def test_weak_words_and_weak_notes_add_up(tunes):
    rng = np.random.default_rng(0)
    tunes.add([midi_file(f"Ode {i}.mid", melody(rng.integers(55, 75, 20))) for i in range(3)])
    alone, together = (tunes.search(notes=ODE[:17], text=t).results[0] for t in (None, "ode"))
    assert together.title == "Ode to Joy"
    assert together.confidence > alone.confidence


def test_words_that_fit_nothing_leave_the_music_as_it_was(tunes):
    assert tunes.search(notes=ODE, text="xylophone").results == tunes.search(notes=ODE).results


def test_strict_takes_no_typo(tunes):
    assert best(tunes, "ode to joy", strict=True).title == "Ode to Joy"
    assert tunes.search(text="ode to jyo", strict=True).results == []


@pytest.mark.parametrize(
    "asked",
    [
        {"text": ""},
        {"text": "?!"},
        {"text": "a" * 501},
        {"text": "a", "using": "melody"},
        {"text": "a", "using": "text,bogus"},
        {"notes": ODE, "text": "a", "using": "baseline"},
        {"notes": ODE, "using": "text"},
    ],
)
def test_bad_words_are_refused(tunes, asked):
    with pytest.raises(SongsearchError, match="words"):
        tunes.search(**asked)


def test_an_unknown_mode_is_refused_with_words_too(tunes):
    with pytest.raises(SongsearchError, match="the mode must be"):
        tunes.search(text="joy", mode="nonsense")


def test_the_table_gives_the_lines_time_beside_the_musics(tunes, folder, run):
    (folder / "Ode to Joy.lrc").write_text(LRC)
    tunes.add(folder)
    assert "lyrics at 0:06: and wait" in run("search", "--text", "and wait", "--notes", ODE)[1]


def test_the_command(tunes, run):
    status, out, _ = run("search", "--text", "amazing garce", "--json")
    assert status == 0
    assert json.loads(out)["mode"] == "text"
    assert run("search", "--text", "xylophone")[0] == 1
    assert "use --text 'amazing grace'" in run("search", "amazing", "grace")[2]
    assert "--text" not in run("search", "gone.wav")[2]
