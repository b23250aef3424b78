"""Commands that are killed at random moments, for a benchmark and for the tests."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pretty_midi

from songsearch import Library

ROOT = Path(__file__).parents[1]
COMMANDS = ("add", "remove", "reindex", "copy")
TUNE_NOTES = 14
NOTE_SECONDS = 0.5
SEARCH_STRIDE = 23  # after a kill, one tune in so many is searched for
# It loads its code first, and says when it starts and ends, so that the kill falls within its work.
SCRIPT = """
import sys
from songsearch import Library
verb, db, folder, other = sys.argv[1:]
with Library(db) as library:
    library.add(folder + "/even 0.mid", jobs=1)  # it is there already
    print("started", flush=True)
    if verb == "add": library.add(folder, jobs=1)
    if verb == "remove": library.remove(where="title:odd")
    if verb == "reindex": library.reindex(everything=True, jobs=1)
    if verb == "copy": library.copy_to(other)
    print("ended", flush=True)
"""


def title_of(number: int) -> str:
    return f"odd {number}" if number % 2 else f"even {number}"


def pitches_of(number: int) -> list[int]:
    return list(map(int, np.random.default_rng(number).integers(55, 80, TUNE_NOTES)))


def many_tunes(folder: Path, count: int) -> Path:
    """Fill a folder with random tunes as MIDI files: "even 0.mid", "odd 1.mid" and so on."""
    folder.mkdir(exist_ok=True)
    for number in range(count):
        piano = pretty_midi.Instrument(program=0)
        piano.notes = [
            pretty_midi.Note(80, pitch, i * NOTE_SECONDS, (i + 1) * NOTE_SECONDS)
            for i, pitch in enumerate(pitches_of(number))
        ]
        midi = pretty_midi.PrettyMIDI()
        midi.instruments.append(piano)
        midi.write(str(folder / f"{title_of(number)}.mid"))
    return folder


def finds(library: Library, number: int) -> list[str | None]:
    """The titles that an exact search for one of `many_tunes` gives."""
    notes = " ".join(map(str, pitches_of(number)))
    return [hit.title for hit in library.search(notes=notes, strict=True, log=False).results]


def killed_and_repeated(verb: str, db: str, other: str, folder: Path, delay: float) -> bool:
    """Kill one of COMMANDS after `delay` seconds, finish its work, and assert that all is whole.

    `folder` is from `many_tunes`, and `other` is the database that "copy" writes. Returns
    whether the kill came before the command's end.
    """
    titles = sorted(path.stem for path in folder.iterdir())
    with Library(db) as library:
        library.add(folder / "even 0.mid" if verb == "add" else folder, jobs=1)
        edited = library.edit(folder / "even 0.mid", {"shelf": "B12"})
        library.search(notes="C D E F G")

        was_running = _kill_after(delay, verb, db, str(folder), other)

        assert library.check().problems == []
        left = {track.title for track in library.tracks()}
        assert left >= _must_survive(verb, titles)
        for number in range(0, len(titles), SEARCH_STRIDE):
            title = title_of(number)
            assert finds(library, number) == ([title] if title in left else [])
        if verb == "copy":
            tracks, searches = library.copy_to(other)
            assert tracks == len(titles)
            assert searches == 1
        else:
            assert library.add(folder, jobs=1).added == len(titles) - len(left)
    with Library(other if verb == "copy" else db) as library:
        assert sorted(str(track.title) for track in library.tracks()) == titles
        assert library.track(edited.id) == edited
        assert len(list(library.log())) == 1
        assert library.check().problems == []
    return was_running


def _must_survive(verb: str, titles: list[str]) -> set[str]:
    if verb == "add":
        return {"even 0"}
    if verb == "remove":
        return {title for title in titles if title.startswith("even")}
    return set(titles)


def _kill_after(delay: float, *arguments: str) -> bool:
    """Whether SCRIPT was still at work."""
    command = [sys.executable, "-c", SCRIPT, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        assert process.stdout
        assert process.stdout.readline() == "started\n", "the command failed before its work"
        time.sleep(delay)
        assert not process.poll(), "the command failed by itself"
        process.kill()
        return not process.stdout.read()
