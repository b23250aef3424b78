"""Share notes out among parts and staves, and give each staff its written events."""

from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from songsearch._transcribe.core.instruments import family_name, program_name
from songsearch._transcribe.core.keys import C_MAJOR
from songsearch._transcribe.core.notes import Bools, Ints, Notes
from songsearch._transcribe.engraving import expression
from songsearch._transcribe.engraving.clefs import (
    MELODY_CLEFS,
    USUAL_CLEFS,
    choose_clefs,
    clefs_for,
    ledger_lines,
)
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.hands import MIDDLE_C, in_right_hand
from songsearch._transcribe.engraving.heard_parts import MIN_PART_SHARE, heard_parts, main_program
from songsearch._transcribe.engraving.lengths import likeliest_ends
from songsearch._transcribe.engraving.quantising import Starts, quantise_onsets, written_ends
from songsearch._transcribe.engraving.sheet import PERCUSSION, Clef, Head, PedalMark
from songsearch._transcribe.engraving.voices import Event, in_voices

PIANOS = range(8)  # General MIDI programs
KEYBOARDS = (*PIANOS, *range(16, 22), 46)  # and the harp, which all have two staves
GUITARS = range(24, 40)  # and basses, whose strings ring on without being written so
ONE_LINE_FAMILIES = ("voice", "bass")
MAX_STRAY_CHORD_SHARE = 0.2  # of such a part's heard notes; with more, it does have chords
MAX_LEADER_SHARE = 0.85  # of a part's heard notes, below which no one instrument names it
ENSEMBLE = "Ensemble"
MIN_HAND_SHARE = 0.08  # of a part's notes, which earn a second staff
MIN_OVERLAP_SHARE = 0.15  # of notes that start early in the one before, or it is only a tune
MAX_LEDGER_LINES = 2  # beyond the first; a note that needs more earns one too
FAR_NOTE_SHARE = 0.02
PLAYED_VOICES = 2
WRITTEN_VOICES = 4


@dataclass(frozen=True)
class Staff:
    events: list[Event]
    clefs: list[Clef]  # of each bar
    instruments: set[int]  # whose notes it has
    dynamics: list[str] = field(default_factory=list)  # of each bar, or none
    pedal: dict[int, PedalMark] = field(default_factory=dict)  # by tick


@dataclass(frozen=True)
class Player:
    name: str
    program: int
    is_drum: bool
    staves: list[Staff]


@dataclass(frozen=True)
class Arranger:
    """Its methods take `rows`, which are indices into `notes`."""

    notes: Notes
    sharps: Ints  # of each note
    grid: Grid
    names: dict[int, str]  # by instrument
    is_score: bool
    is_melody: bool

    def players(self) -> list[Player]:
        """A score's parts keep their order. Others go from the highest down to the keyboards."""
        is_drum = self.notes["is_drum"]
        parts = self._parts(np.flatnonzero(~is_drum))
        if self.grid.is_exact:
            players = self._as_written(parts)
        else:
            players = [self._as_played(rows, is_alone=len(parts) == 1) for rows in parts]
            players.sort(key=_place_in_score)
        if is_drum.any() and (self.is_score or is_drum.mean() >= MIN_PART_SHARE):
            players.append(self._drums(np.flatnonzero(is_drum)))
        return players or [Player("", 0, False, [Staff([], self._all_bars(USUAL_CLEFS[0]), set())])]

    def _parts(self, rows: Ints) -> list[Ints]:
        if self.is_melody or not len(rows):
            return [rows] if len(rows) else []
        labels = self.notes[["instrument", "program"]][rows]
        owner: Ints = np.unique(labels, return_inverse=True)[1]
        if not self.is_score:
            owner = heard_parts(self.notes[rows], owner)
        order = np.argsort(owner, kind="stable")
        return np.split(rows[order], np.flatnonzero(np.diff(owner[order])) + 1)

    def _name_and_program(self, rows: Ints) -> tuple[str, int]:
        """A name and a program. A transcription's programs only stand for families."""
        program = main_program(self.notes[rows])
        name = (program_name if self.is_score else family_name)(program).capitalize()
        if self.grid.is_exact:  # where program 0 may only mean that the score names none
            name = self.names.get(int(self.notes["instrument"][rows[0]]), name if program else "")
        return name, program

    def _as_written(self, parts: list[Ints]) -> list[Player]:
        """The readers make a part of each staff, so a pair of like keyboards is one player."""
        players = []
        for (name, program), alike in groupby(parts, self._name_and_program):
            hands = list(alike)
            is_pair = program in KEYBOARDS and len(hands) == len(USUAL_CLEFS)
            # Two unnamed parts in the treble are a duet.
            if is_pair and (name or np.median(self.notes["pitch"][hands[1]]) < MIDDLE_C):
                staves = [
                    self._written_staff(rows, clefs, may_change=True)
                    for rows, clefs in zip(hands, (USUAL_CLEFS, USUAL_CLEFS[::-1]), strict=True)
                ]
                players.append(Player(name, program, False, staves))
                continue
            for rows in hands:
                staff = self._written_staff(rows, clefs_for(program), may_change=False)
                players.append(Player(name, program, False, [staff]))
        return players

    def _written_staff(self, rows: Ints, clefs: tuple[Clef, ...], *, may_change: bool) -> Staff:
        start, end = (self._exact_ticks(rows, edge) for edge in ("onset", "offset"))
        events = self._events(rows, start, np.maximum(end, start + 1), WRITTEN_VOICES)
        return Staff(events, self._clefs(rows, start, clefs, may_change), self._instruments(rows))

    def _exact_ticks(self, rows: Ints, edge: str) -> Ints:
        return self.grid.place(self.notes[edge][rows]).round().astype(int)

    def _as_played(self, rows: Ints, *, is_alone: bool) -> Player:
        name, program = self._name_and_program(rows)
        is_mixed = np.mean(self.notes["program"][rows] == program) < MAX_LEADER_SHARE
        is_ensemble = is_alone and is_mixed and program not in KEYBOARDS and not self.is_melody
        if is_ensemble:  # a short score
            name, is_alone = ENSEMBLE, False
        if (program in KEYBOARDS or is_ensemble) and not self.is_melody:
            is_right = in_right_hand(self.notes[rows])
            if self._needs_two_staves(rows, is_right, is_alone):
                return Player(name, program, False, self._two_hands(rows, is_right, is_alone))
        starts = quantise_onsets(self.notes["onset"][rows], self.grid)
        if self.is_melody or self._is_one_line(program, starts):
            rows, starts = self._one_at_a_time(rows, starts)
        may_hold = not self.is_melody and program not in GUITARS and (is_alone or self.is_score)
        end = written_ends(self.notes[rows], starts, self.grid, np.full(len(rows), may_hold))
        clefs = MELODY_CLEFS if self.is_melody or is_ensemble else clefs_for(program)
        staff = Staff(
            self._events(rows, starts.ticks, end, PLAYED_VOICES if may_hold else 1),
            self._clefs(rows, starts.ticks, clefs, may_change=clefs == USUAL_CLEFS),
            self._instruments(rows),
            [] if self.is_melody else self._dynamics(rows, starts.ticks),
        )
        return Player(name, program, False, [staff])

    def _is_one_line(self, program: int, starts: Starts) -> bool:
        """A singer's or a bassist's few chords are slides, or notes of other players."""
        if self.is_score or family_name(program) not in ONE_LINE_FAMILIES:
            return False
        return bool(np.mean(np.diff(starts.ticks, prepend=-1) == 0) <= MAX_STRAY_CHORD_SHARE)

    def _needs_two_staves(self, rows: Ints, is_right: Bools, is_alone: bool) -> bool:
        """If one clef cannot hold the notes, or if a soloist has work for both hands."""
        notes = self.notes[rows]
        lesser_share = min(is_right.mean(), 1 - is_right.mean())
        lines = (ledger_lines(notes["pitch"], clef) for clef in USUAL_CLEFS)
        if min(np.mean(needed > MAX_LEDGER_LINES) for needed in lines) > FAR_NOTE_SHARE:
            return bool(lesser_share)
        overlaps = notes["onset"][1:] < (notes["onset"] + notes["offset"])[:-1] / 2
        is_tune = overlaps.sum() < MIN_OVERLAP_SHARE * len(notes)
        return bool(
            lesser_share >= MIN_HAND_SHARE and not is_tune and (is_alone or not self.is_score)
        )

    def _two_hands(self, rows: Ints, is_right: Bools, is_alone: bool) -> list[Staff]:
        """Under the pedal, and within a heard band, no note is written to outlast the next."""
        notes, grid = self.notes[rows], self.grid
        starts = quantise_onsets(notes["onset"], grid)
        pedalled = np.zeros(len(grid.metres), bool)
        is_solo_piano = is_alone and not self.is_score and self._name_and_program(rows)[1] in PIANOS
        if is_solo_piano:
            pedalled = expression.pedalled_bars(notes, starts.ticks, is_right, grid)
        bar = grid.bar_of(starts.ticks)
        may_hold = ~pedalled[bar] & (is_alone or self.is_score)
        # The pedal fills the silences in its bar, and needs no tie into the next.
        sustained = notes.copy()
        sustained["offset"] = np.where(pedalled[bar], grid.bar_times[bar + 1], notes["offset"])
        is_cut = pedalled[bar] & np.isin(starts.ticks, grid.ticks)
        limit = np.where(is_cut, grid.bar_lines[bar + 1], grid.bar_lines[-1])
        staves = []
        for hand, clefs in ((is_right, USUAL_CLEFS), (~is_right, USUAL_CLEFS[::-1])):
            own = Starts(starts.ticks[hand], starts.step[hand])
            end = written_ends(sustained[hand], own, grid, may_hold[hand])
            if is_solo_piano:
                end = np.where(may_hold[hand], likeliest_ends(notes[hand], own, end, grid), end)
            end = np.minimum(end, limit[hand])
            events = self._events(
                rows[hand], own.ticks, end, PLAYED_VOICES if may_hold.any() else 1
            )
            clef_of_bar = self._clefs(rows[hand], own.ticks, clefs, may_change=True)
            staves.append(Staff(events, clef_of_bar, self._instruments(rows)))
        staves[0].dynamics.extend(self._dynamics(rows, starts.ticks))
        staves[1].pedal.update(
            expression.pedal_marks(notes, starts.ticks[~is_right], pedalled, grid)
        )
        return staves

    def _one_at_a_time(self, rows: Ints, starts: Starts) -> tuple[Ints, Starts]:
        """Of notes that fall on one place, the longest is the note and the others ornament it."""
        length = self.notes["offset"][rows] - self.notes["onset"][rows]
        order = np.lexsort((-length, starts.ticks))
        kept = order[np.unique(starts.ticks[order], return_index=True)[1]]
        return rows[kept], Starts(starts.ticks[kept], starts.step[kept])

    def _drums(self, rows: Ints) -> Player:
        notes = self.notes[rows]
        if self.grid.is_exact:
            start, end = (self._exact_ticks(rows, edge) for edge in ("onset", "offset"))
        else:
            starts = quantise_onsets(notes["onset"], self.grid)
            start, end = starts.ticks, written_ends(notes, starts, self.grid, notes["is_drum"])
        events = self._events(rows, start, np.maximum(end, start + 1), 1)
        for event in events:
            event.stem = "up"
            event.is_hit = not self.grid.is_exact
            event.heads = tuple(Head(key, C_MAJOR.spell(key).sharps) for key, _ in event.heads)
        staff = Staff(events, self._all_bars(PERCUSSION), set())
        return Player("Drums", int(notes["program"][0]), True, [staff])

    def _events(self, rows: Ints, start: Ints, end: Ints, most_voices: int) -> list[Event]:
        pitch = self.notes["pitch"][rows].round().astype(int)
        columns = np.column_stack([start, end, pitch, self.sharps[rows]]).tolist()
        return in_voices([Event(a, b, (Head(*head),)) for a, b, *head in columns], most_voices)

    def _clefs(
        self, rows: Ints, start: Ints, clefs: tuple[Clef, ...], may_change: bool
    ) -> list[Clef]:
        pitch, bar = self.notes["pitch"][rows], self.grid.bar_of(start)
        return choose_clefs(pitch, bar, len(self.grid.metres), clefs, may_change=may_change)

    def _dynamics(self, rows: Ints, start: Ints) -> list[str]:
        velocity, bar = self.notes["velocity"][rows], self.grid.bar_of(start)
        return expression.dynamics(velocity, bar, len(self.grid.metres))

    def _instruments(self, rows: Ints) -> set[int]:
        return set(np.unique(self.notes["instrument"][rows]).tolist())

    def _all_bars(self, clef: Clef) -> list[Clef]:
        return [clef] * len(self.grid.metres)


def _place_in_score(player: Player) -> tuple[int, float]:
    """Voices, other instruments, keyboards, and then the bass, each from the highest down."""
    family = family_name(player.program)
    rank = {"voice": 0, "bass": 3}.get(family, 2 if len(player.staves) > 1 else 1)
    return rank, -float(np.mean([event.mean_pitch for event in player.staves[0].events]))
