"""Each fast kernel against a plain, slow twin."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.melody import contour, rabin_karp
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.linear_scan import BLOCK, ScanCosts, best_of_each, scan
from songsearch._symbolic_search.melody.lines import IOI, OPENING, PITCH, describe
from songsearch._transcribe.core.viterbi import cheapest_path
from tests.music import melody

seeds = st.integers(0, 10_000)
PITCHES = [60, 62, 64, 67, 65, 64, 72, 71, 69, 65, 62, 59, 60]


@given(st.lists(st.integers(-1, 1), max_size=80), st.integers(0, 70), st.integers(1, 9))
def test_occurrences_are_those_of_a_plain_search(text, start, size):
    pattern, symbols = text[start : start + size] or [0], np.array(text, np.int8)
    found = rabin_karp.occurrences(
        np.array(pattern, np.int8), symbols, rabin_karp.build_table(symbols)
    )
    assert sorted(found) == [i for i in range(len(text)) if text[i : i + len(pattern)] == pattern]


def test_a_hash_collision_is_no_match():
    symbols = np.random.default_rng(0).integers(-100, 100, 200_000).astype(np.int8)
    table = rabin_karp.build_table(symbols)
    pairs = (table[1, [i, i + 1]] for i in np.flatnonzero(np.diff(table[0]) == 0))
    a, _ = next((a, b) for a, b in pairs if (symbols[a : a + 5] != symbols[b : b + 5]).any())
    assert list(rabin_karp.shared_grams(symbols[a : a + 5], symbols, table, 99)[1]) == [a]


def slow_scan(query, steps, openings, c):
    def gap(a, b, cap, weight):
        return min(abs(a - b), cap) * weight // 8

    @cache
    def cost(i, j):
        if i <= 0:
            inside = 16 - openings[j]
            return 8000 if i else inside * c.mid_phrase // 16 + c.later_phrase * (inside > 0)
        if j < 2:
            return cost(i - 1, j) + c.wrong_note
        one, two = query[0][i], query[0][i] + query[0][i - 1]
        step, both = steps[0][j], steps[0][j] + steps[0][j - 1]
        timing = gap(query[1][i], steps[1][j], c.rhythm_cap, c.rhythm) * (i < len(query[0]) - 1)
        extra = c.extra_note + min(abs(one), abs(two - one), 8) // 2
        return min(
            cost(i - 1, j - 1) + timing + gap(one, step, c.pitch_cap, c.pitch),
            cost(i - 2, j - 1) + extra + gap(two, step, c.pitch_cap, c.pitch),
            cost(i - 1, j - 2) + c.missed_note + gap(one, both, c.pitch_cap, c.pitch),
            cost(i - 2, j - 2) + c.wrong_note + gap(two, both, c.pitch_cap, c.pitch),
        )

    return [cost(len(query[0]) - 1, j) for j in range(len(openings))]


@pytest.mark.parametrize(("notes", "size"), [(3, 3), (3, 40), (9, BLOCK + 60), (14, 2 * BLOCK + 1)])
def test_scan(notes, size):
    rng, costs = np.random.default_rng(size), ScanCosts(8, 5, 24, 20, 13, 11, 19, 19, 4, 4)
    query, steps = (rng.integers(-30, 30, (2, n)).astype(np.int16) for n in (notes, size))
    openings = rng.integers(0, 17, size).astype(np.int8)
    fast = scan(query, steps, openings, costs)
    assert fast.tolist() == slow_scan(query.tolist(), steps.tolist(), openings.tolist(), costs)
    lowest, places = best_of_each(fast, np.array([0, 2, size]))
    assert (list(lowest), list(places)) == (
        [min(fast[:2]), min(fast[2:])],
        [fast[:2].argmin(), 2 + fast[2:].argmin()],
    )


def slow_edit(query, line, c):
    """Without running key and tempo, the distance is that of a plain recursion over contours."""

    def turn(i, j, di, dj):
        sung, written = query[i + di, PITCH] - query[i, PITCH], line[j + dj, PITCH] - line[j, PITCH]
        return c.contour * abs(np.clip(sung, -1, 1) - np.clip(written, -1, 1)) / 2

    @cache
    def rest(i, j):
        return 0 if i == len(query) - 1 else turn(i, j, 1, 1) + rest(i + 1, j + 1)

    starts = range(len(line) - len(query) + 1)
    return min(c.mid_phrase * (1 - line[j, OPENING]) + rest(0, j) for j in starts)


@given(seeds)
def test_edit_distance_by_substitutions_alone(seed):
    rng = np.random.default_rng(seed)
    query, line = (
        describe(melody(rng.integers(60, 66, n), rng.choice([0.3, 0.6], n))) for n in (6, 10)
    )
    barred = dict.fromkeys(
        ("insertion", "stray", "deletion", "fragmentation", "consolidation", "swap"), 99.0
    )
    free = dict.fromkeys(("interval", "step", "rhythm", "breath", "degree", "salience"), 0.0)
    costs = edit.WRITTEN_COSTS._replace(**barred, **free, faint=1.0, contour=1.0)
    cost, _ = edit.best_path(query, line, 7, costs)
    assert cost == pytest.approx(slow_edit(query, line, costs), abs=1e-4)


@given(st.floats(-20, 20), st.floats(0.5, 2), st.integers(0, 5))
def test_edit_distance_ignores_key_and_tempo(key, speed, start):
    lengths = np.resize([0.5, 0.25, 0.25, 0.75], len(PITCHES))
    line = describe(melody(PITCHES, lengths))
    query = describe(
        melody(np.add(PITCHES, key)[start : start + 8], lengths[start : start + 8] / speed)
    )
    [report] = edit.align(query, line, np.array([[0, len(line), start + 7]]), edit.WRITTEN_COSTS)
    expected = [start, start + 7, key, speed]
    assert report[[edit.FIRST, edit.LAST, edit.KEY, edit.TEMPO]] == pytest.approx(
        expected, abs=1e-3
    )


@pytest.mark.parametrize(
    ("middle", "lengths", "shape"),
    [
        ([64, 64, 72], [0.25, 0.25, 0.5], (2, 1)),
        ([72, 64], [0.5, 0.5], (2, 2)),
        ([64, 50, 72], [0.5, 0.1, 0.5], (1, 0)),
        ([72], [0.5], (0, 1)),
    ],
)
def test_each_slip_is_one_step(middle, lengths, shape):
    query = describe(melody(PITCHES[:5] + middle + PITCHES[7:], [0.5] * 5 + lengths + [0.5] * 6))
    _, steps = edit.best_path(query, describe(melody(PITCHES)), 12, edit.WRITTEN_COSTS)
    shapes = [(i1 - i0, j1 - j0) for i0, i1, j0, j1 in steps.tolist()]
    assert [found for found in shapes if found != (1, 1)] == [shape]


@given(seeds)
def test_warping(seed):
    rng = np.random.default_rng(seed)
    pitch, written = (rng.normal(0, 2, n).astype(np.float32) for n in (12, 40))
    sung = (rng.random(12) < 0.8).astype(np.float32)

    @cache
    def cost(t, j):
        if t < 0 or j < 0:
            return 0 if 0 <= j < 2 * contour.SLACK else np.inf
        bend = contour.BEND * (0.3 + 0.7 * sung[t])
        before = min(cost(t - 1, j - 1), cost(t - 1, j) + bend, cost(t - 1, j - 2) + bend)
        return before + sung[t] * min(abs(pitch[t] - written[j]), contour.CAP)

    assert contour._warp(pitch, sung, written) == pytest.approx(
        min(cost(11, j) for j in range(40)), abs=1e-3
    )


def test_a_contour_is_no_distance_from_its_own_line():
    line = describe(melody(PITCHES))
    sung = np.repeat(line[2:9, PITCH] + 3, round(line[0, IOI] * contour.CONTOUR_RATE))
    assert contour.contour_distances(sung, line, 2, 3.0, 1.0).max() < 0.01
    assert contour.contour_distances(sung[::-1].copy(), line, 2, 3.0, 1.0).min() > 0.5


@given(seeds)
def test_viterbi(seed):
    rng = np.random.default_rng(seed)
    costs, moves = rng.random((5, 3)), rng.random((3, 3))
    best = min(
        product(range(3), repeat=5),
        key=lambda p: costs[range(5), p].sum() + moves[p[1:], p[:-1]].sum(),
    )
    assert tuple(cheapest_path(costs, moves)[1]) == best
