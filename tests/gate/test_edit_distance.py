"""The edit distance's kernel against its slow twin, on seeded performances with every slip."""

from dataclasses import dataclass

import numpy as np
import pytest

from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.lines import describe
from songsearch._transcribe.core.beats import make_beats
from tests.gate.slow_edit_distance import Aligner, Path
from tests.music import melody

CASES = 300
SLIPS = ("wrong", "added", "dropped", "split", "joined", "swapped")
SLIP_SHARE = 0.3  # of notes
TOLERANCE = 1e-3  # the kernel keeps float32


@dataclass(frozen=True)
class Case:
    query: np.ndarray
    line: np.ndarray
    end: int
    costs: edit.Costs
    twin: Aligner
    path: Path | None


def with_slips(pitches, lengths, rng):
    """Pitches and lengths as sung."""
    sung = []
    for pitch, length in zip(pitches, lengths, strict=True):
        slip = rng.choice(SLIPS) if sung and rng.random() < SLIP_SHARE else None
        if slip == "wrong":
            sung.append((pitch + rng.normal(0, 3), length))
        elif slip == "added":
            sung += [(pitch + 9, 0.1), (pitch, length)]
        elif slip == "dropped":
            continue
        elif slip == "joined":
            joined = [*sung[-3:], (pitch, length)]
            sung[-3:] = [(pitch, sum(held for _, held in joined))]
        elif slip == "split":
            parts = rng.integers(2, 6)
            sung += [(pitch, length / parts)] * parts
        elif slip == "swapped":
            sung.insert(-1, (pitch, length))
        else:
            sung.append((pitch, length))
    return np.array(sung).T


def described(pitches, lengths, rng):
    """With rests, doubtful onsets and, mostly, known beats."""
    notes = melody(pitches, lengths)
    notes["offset"] -= lengths * rng.uniform(0, 0.7, len(notes))
    beats = make_beats(np.arange(80) / 2, np.arange(80) % 3 + 1) if rng.random() < 0.7 else None
    return describe(notes, beats, rng.uniform(0.3, 1, len(notes)))


def make_case(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(5, 30)
    pitches = 60 + np.cumsum(rng.choice([-5, -2, -1, 0, 0, 1, 2, 5], size))
    lengths = rng.choice([0.25, 0.25, 0.5, 1.5], size) * rng.uniform(0.95, 1.05, size)
    first = rng.integers(size - 4)
    last = min(first + rng.integers(5, 16), size)

    sung, held = with_slips(pitches[first:last], lengths[first:last], rng)
    sung += rng.uniform(-12, 12) + np.cumsum(rng.normal(0, 0.2, len(sung)))
    held *= 2 ** (rng.uniform(-1, 1) + np.cumsum(rng.normal(0, 0.1, len(held))))
    query, line = described(sung, held, rng), described(pitches, lengths, rng)

    # Dear mistakes put paths out of the beam, and a misplaced end puts them out of the band.
    scale = rng.lognormal(rng.choice([0, 0, 1, 2]), 0.6, len(edit.WRITTEN_COSTS))
    costs = edit.Costs(*(edit.WRITTEN_COSTS * scale).tolist())
    shares = ("faint", "shortened", "key_rate", "tempo_rate")
    costs = costs._replace(**{name: rng.uniform(0.1, 0.9) for name in shares})
    end = int(last - 1 + rng.choice([0, 0, rng.integers(-10, 11)]))
    twin = Aligner(query, line, costs)
    return Case(query, line, end, costs, twin, twin.best_path(end))


@pytest.fixture(scope="module")
def cases():
    return [make_case(seed) for seed in range(CASES)]


def test_costs_and_steps_agree(cases):
    for seed, case in enumerate(cases):
        cost, steps = edit.best_path(case.query, case.line, case.end, case.costs)
        if case.path is None:
            assert cost == edit.NEVER, f"seed {seed}"
            continue
        assert cost == pytest.approx(case.path.cost, abs=TOLERANCE), f"seed {seed}"
        # An insertion and a deletion side by side cost the same in either order.
        ranges = [(range(i0, i1), range(j0, j1)) for i0, i1, j0, j1 in steps.tolist()]
        expected = [(step.sung, step.written) for step in case.path.steps]
        assert list(filter(all, ranges)) == list(filter(all, expected)), f"seed {seed}"


def test_reports_agree_after_another_window(cases):
    """`align` keeps its tables from one window to the next."""
    for seed, (other, case) in enumerate(zip(cases, cases[1:], strict=False), 1):
        if case.path is None or not case.path.pairs:
            continue
        notes, first = np.concatenate([other.line, case.line]), len(other.line)
        windows = np.array([[0, first, other.end], [first, len(notes), first + case.end]])
        _, report = edit.align(case.query, notes, windows, case.costs)
        expected = case.twin.report(case.path)
        reported = {name: report[getattr(edit, name)] for name in expected}
        assert reported == pytest.approx(expected, abs=TOLERANCE), f"seed {seed}"


def test_the_cases_take_every_operation(cases):
    steps = [step for case in cases if case.path for step in case.path.steps]
    assert {step.operation for step in steps} == {
        "substitution", "insertion", "stray", "deletion", "swap", "consolidation", "fragmentation",
    }  # fmt: skip
    assert max(len(step.sung) for step in steps) == edit.LONGEST_GROUP
    assert max(len(step.written) for step in steps) == edit.LONGEST_GROUP
    assert any(case.path is None for case in cases)


@pytest.mark.parametrize("limit", ["beam", "band"])
def test_the_cases_meet_the_limit(cases, limit):
    assert any(case.twin.best_path(case.end, **{limit: 1000}) != case.path for case in cases)
