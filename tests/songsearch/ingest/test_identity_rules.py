"""The rules of a track's identity, under any sequence of changes to its files."""

import os
import shutil
from dataclasses import dataclass, replace
from itertools import count

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from songsearch import Library
from tests.songsearch.ingest.recordings import add, record

DRIVES = ("home", "usb")
paths = st.sampled_from([f"{drive}/{name}.flac" for drive in DRIVES for name in "abc"])
choices = st.integers(0, 5)
seeds = st.integers(0, 3)
and_add = st.sampled_from([True, True, False])


@dataclass(frozen=True)
class Content:
    music: int
    seconds: float = 6
    gain: float = 1.0


class Catalogue(RuleBasedStateMachine):
    def __init__(self, library, root):
        super().__init__()
        self.library, self.root, self.clock = library, root, count(1)
        self.files = {}  # the truth, by path
        self.added = {}  # each path's content at the last `add` that could reach it
        self.contents = {}  # by id, of every track that was not removed
        self.plugged = True
        for drive in DRIVES:
            (root / drive).mkdir(parents=True)

    def teardown(self):
        if len(self.library):
            self.library.remove(where="id:*")

    def reachable(self, path):
        return self.plugged or path.parent.name != "usb"

    def pick(self, choice):
        files = sorted(filter(self.reachable, self.files))
        return files[choice % len(files)] if files else None

    def write(self, path, content, **tags):
        record(path, content.music, end=content.seconds, gain=content.gain, **tags)
        self.note(path, content)

    def note(self, path, content):
        time = next(self.clock)  # writes may follow each other within a tick of the real one
        os.utime(path, (time, time))
        self.files[path] = content

    @initialize()
    def start(self):
        self.write(self.root / "usb/a.flac", Content(0))
        self.write(self.root / "home/a.flac", Content(0))
        self.write(self.root / "home/b.flac", Content(1))
        self.add()

    @rule(choice=choices, to=paths, keep=st.booleans(), then_add=and_add)
    def copy_or_move(self, choice, to, keep, then_add):
        source, target = self.pick(choice), self.root / to
        if not source or source == target or not self.reachable(target):
            return
        (shutil.copy if keep else os.replace)(source, target)
        self.note(target, self.files[source] if keep else self.files.pop(source))
        if then_add:
            self.add()

    @rule(
        choice=choices,
        how=st.sampled_from(["retag", "edit", "trim", "cut", "replace"]),
        seed=seeds,
        then_add=and_add,
    )
    def rewrite(self, choice, how, seed, then_add):
        if not (path := self.pick(choice)):
            return
        old = self.files[path]
        new = {
            "retag": old,
            "edit": replace(old, gain=old.gain * 0.9),
            "trim": replace(old, seconds=max(old.seconds - 0.25, 2)),
            "cut": replace(old, seconds=2),
            "replace": Content(seed),
        }[how]
        self.write(path, new, **({"title": f"Title {seed}"} if how == "retag" else {}))
        if then_add:
            self.add()

    @rule()
    def plug_or_unplug(self):
        names = ("usb", "away") if self.plugged else ("away", "usb")
        os.rename(*(self.root / name for name in names))
        self.plugged = not self.plugged

    @rule(choice=choices)
    def remove(self, choice):
        path = self.pick(choice)
        if not (holders := [t for t in self.library.tracks() if str(path) in t.paths]):
            return
        [track] = holders
        removed = [gone.id for gone in self.library.remove(path)]
        assert removed == ([track.id] if track.paths == [str(path)] else [])
        if removed:
            del self.contents[track.id]
        self.added.pop(path, None)

    @rule()
    def add(self):
        before = {track.id: track for track in self.library.tracks()}
        drives = [self.root / drive for drive in DRIVES if (self.root / drive).exists()]
        report = add(self.library, drives)
        after = {track.id: track for track in self.library.tracks()}
        assert report.errors == []
        assert after.keys() - before.keys() == set(report.ids)

        reported = {change.id for change in report.changes}
        for old in before.values():
            new = after[old.id]
            if (new.paths, new.metadata) != (old.paths, old.metadata):
                assert old.id in reported

        present = {path: content for path, content in self.files.items() if self.reachable(path)}
        contents_before = dict(self.contents)
        holders = {}
        for path, content in present.items():
            [track] = [track for track in after.values() if str(path) in track.paths]
            assert holders.setdefault(content, track.id) == track.id
            assert abs(track.duration - content.seconds) < 0.05
            if track.id in report.ids:
                self.library.edit(track.id, {"music": content.music})
            elif (old := contents_before[track.id]) != content:
                assert track.id in reported
                assert old.music == content.music
                assert min(old.seconds, content.seconds) > 0.7 * max(old.seconds, content.seconds)
                assert old not in present.values()
                assert all(self.reachable(self.root / p) for p in before[track.id].paths)
            self.contents[track.id] = content
        self.check_that_edits_were_followed(before, contents_before, present, holders)
        self.added |= present

    def check_that_edits_were_followed(self, before, contents, present, holders):
        """A light edit of a track's only file keeps the track, if nothing else has a claim."""
        for path, new in present.items():
            old = self.added.get(path)
            rivals = [c for p, c in present.items() if p != path and c in (old, new)]
            if not old or rivals or new in contents.values():
                continue
            if old.music == new.music and 0.9 < old.seconds / new.seconds < 1.1:
                only = [track.id for track in before.values() if track.paths == [str(path)]]
                assert only in ([], [holders[new]])

    @invariant()
    def only_remove_removes_and_edits_stay_with_their_music(self):
        tracks = list(self.library.tracks())
        marks = {track.id: int(track.metadata["music"]) for track in tracks}
        assert marks == {track_id: content.music for track_id, content in self.contents.items()}
        assert all(track.title for track in tracks)


def test_the_rules_hold(location, tmp_path):
    runs = count()
    with Library(location) as library:
        run_state_machine_as_test(
            lambda: Catalogue(library, tmp_path / f"run {next(runs)}"),
            settings=settings(max_examples=12, stateful_step_count=20),
        )
