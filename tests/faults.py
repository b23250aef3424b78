"""Commands that are killed at random moments, for the tests and for a longer benchmark."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from songsearch import Library
from tests.music import melody, midi_file

ROOT = Path(__file__).parents[1]
COMMANDS = ("add", "remove", "reindex", "copy")
# It says when it is loaded and how far it is, so that the kill falls within its work.
SCRIPT = """
import sys, songsearch.adding, songsearch.resemblance, songsearch.index
from songsearch import Library
verb, db, folder, other = sys.argv[1:]
with Library(db) as library:
    len(library)
    print(flush=True)
    if verb == "add": library.add(folder, jobs=1)
    if verb == "remove": library.remove(where="title:odd")
    if verb == "reindex": library.reindex(everything=True, jobs=1)
    if verb == "copy": library.copy_to(other)
    print(flush=True)
"""


def pitches_of(number):
    return np.random.default_rng(number).integers(55, 80, 14)


def many_tunes(folder, count):
    folder.mkdir(exist_ok=True)
    for i in range(count):
        midi_file(folder / f"{('even', 'odd')[i % 2]} {i}.mid", melody(pitches_of(i)))
    return folder


def finds(library, number):
    notes = " ".join(map(str, pitches_of(number)))
    return [hit.title for hit in library.search(notes=notes, strict=True, log=False).results]


def killed_and_repeated(verb, db, other, folder, delay):
    """Checks that nothing is lost or doubled. Returns whether the kill came before the end."""
    names = sorted(path.stem for path in folder.iterdir())
    with Library(db) as library:
        library.add(folder / "even 0.mid" if verb == "add" else folder, jobs=1)
        kept = library.edit(folder / "even 0.mid", {"shelf": "B12"})
        library.search(notes="C D E F G")
        command = [sys.executable, "-c", SCRIPT, verb, db, str(folder), other]
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=ROOT) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.kill()
            was_running = not process.stdout.read()

        assert library.check().problems == []
        left = {track.title for track in library.tracks()}
        assert verb == "add" or left >= {
            name for name in names if "even" in name or verb != "remove"
        }
        for number in range(0, len(names), 23):
            name = f"{('even', 'odd')[number % 2]} {number}"
            assert finds(library, number) == [name] * (name in left)
        if verb == "copy":
            assert library.copy_to(other) == (len(names), 1)
        else:
            assert library.add(folder, jobs=1).added == len(names) - len(left)
    with Library(other if verb == "copy" else db) as library:
        assert sorted(track.title for track in library.tracks()) == names
        assert (library.track(kept.id), len(list(library.log()))) == (kept, 1)
        assert library.check().problems == []
    return was_running
