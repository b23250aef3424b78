"""The weighted edit distance between a query and any part of a line.

After Mongeau and Sankoff, a step may substitute, insert, delete, swap, consolidate or fragment.
Each path carries its own running key and tempo, so a singer may drift in both.
"""

from typing import NamedTuple

import numba
import numpy as np

from songsearch._symbolic_search.melody.lines import (
    ACCENT,
    CERTAINTY,
    DEGREE,
    DURATION,
    IOI,
    OPENING,
    PITCH,
    SALIENCE,
)
from songsearch._transcribe.core.notes import Floats, Ints

LONGEST_GROUP = 4  # notes that one note may stand for
BEAM = 16.0  # nats behind the best path so far at which another is given up
# A path ends within BAND notes of where the shortlist expects, and on the way there it passes
# between these numbers of the line's notes for each of the query's.
BAND, SLOWEST, FASTEST = 5, 0.55, 1.3
NEVER = 1e9
# What `align` reports about each best path.
COST, FIRST, LAST, KEY, TEMPO, KEY_SPREAD, TEMPO_SPREAD, PAIRED = range(8)
# What the table holds about the best path into each cell.
TOTAL, RUNNING_KEY, RUNNING_TEMPO, PAIRS, LAST_SUNG, LAST_OFFSET, QUERY_STEP, LINE_STEP = range(8)


class Costs(NamedTuple):
    """In nats, roughly. training/fitting/melody.py fits them."""

    interval: float  # a semitone off the running key
    interval_cap: float  # semitones
    slack: float  # semitones within which an error counts for less
    step: float  # a semitone off the interval from the note before
    leap: float  # how much each semitone of a leap excuses missing it
    contour: float  # going the other way
    rhythm: float  # a doubling off the running tempo
    rhythm_cap: float  # doublings
    rhythm_slack: float
    shortened: float  # the share of `rhythm` paid on a phrase's last note
    breath: float  # breathing where the line has no pause
    metre: float  # a downbeat against an off-beat
    degree: float  # another degree of the scale
    salience: float  # the most against the least salient note
    faint: float  # the share of pitch costs paid by the least salient note
    insertion: float  # a query note that the line lacks
    stray: float  # the same, before the first note or after the last
    deletion: float  # a note of the line that the query lacks
    fragmentation: float  # each further query note that stands for one note
    doubt: float  # taking a query note's doubtful start for a real one
    consolidation: float  # each further note that one query note stands for
    passed: float  # the share of pitch costs paid by those further notes
    swap: float
    mid_phrase: float  # starting where no phrase does
    key_rate: float  # how fast the running key follows the singer, from 0 to 1
    tempo_rate: float


# For notes that were typed or played, whose slips are whole notes. Also where the fit starts.
WRITTEN_COSTS = Costs(
    interval=1.0, interval_cap=2.5, slack=0.3, step=0.4, leap=0.08, contour=0.5, rhythm=1.4,
    rhythm_cap=1.5, rhythm_slack=0.1, shortened=0.8, breath=0.5, metre=0.3, degree=0.1,
    salience=0.15, faint=0.5, insertion=4.5, stray=4.0, deletion=3.0, fragmentation=2.2, doubt=0.4,
    consolidation=1.6, passed=1.0, swap=3.0, mid_phrase=1.0, key_rate=0.3, tempo_rate=0.3,
)  # fmt: skip


@numba.njit(cache=True, nogil=True)
def align(query: Floats, notes: Floats, windows: Ints, costs: Costs) -> Floats:
    """A report on the best path in each window `(first, last, expected end)` of `notes`."""
    reports = np.zeros((len(windows), 8), np.float32)
    longest = (windows[:, 1] - windows[:, 0]).max() if len(windows) else 0
    table = np.empty((len(query) + 1, longest + 1, 8), np.float32)
    query_logs, line_logs = _group_logs(query), np.empty((longest, LONGEST_GROUP), np.float32)
    keys, tempos = np.zeros(len(query)), np.zeros(len(query))
    for w, (first, last, end) in enumerate(windows):
        line, report = notes[first:last], reports[w]
        line_logs[:, 0] = NEVER
        _fill(table, query, line, end - first, query_logs, line_logs, costs)
        report[COST], steps = _trace(table, len(query), len(line))
        report[FIRST] = min(steps[0, 2], len(line) - 1)
        report[LAST] = max(steps[-1, 3] - 1, report[FIRST])
        n, sung, written = 0, 1e-6, 1e-6
        for i0, i1, j0, j1 in steps:
            if i1 > i0 and j1 > j0:
                a, b = query_logs[i0, i1 - i0 - 1], line_logs[j0, j1 - j0 - 1]
                keys[n], tempos[n] = query[i0, PITCH] - line[j0, PITCH], b - a
                if i1 < len(query) or n == 0:  # the last note may be cut short
                    sung, written = sung + 2.0**a, written + 2.0**b
                n += 1
                report[PAIRED] += min(i1 - i0, j1 - j0)
        report[KEY], report[TEMPO] = np.median(keys[: max(n, 1)]), written / sung
        tempo = np.log2(report[TEMPO])
        for k in range(n):
            report[KEY_SPREAD] += min(abs(keys[k] - report[KEY]), 2) / n
            report[TEMPO_SPREAD] += min(abs(tempos[k] - tempo), 1) / n
    return reports


def best_path(query: Floats, line: Floats, end: int, costs: Costs) -> tuple[float, Ints]:
    """The lowest cost, and its steps as rows `(query from, query to, line from, line to)`."""
    table = np.empty((len(query) + 1, len(line) + 1, 8), np.float32)
    _fill(table, query, line, end, _group_logs(query), _group_logs(line), costs)
    return _trace(table, len(query), len(line))


@numba.njit(cache=True)
def _group_logs(line: Floats) -> Floats:
    logs = np.zeros((len(line), LONGEST_GROUP), np.float32)
    for i in range(len(line)):
        _put_group_logs(logs, line, i)
    return logs


@numba.njit(cache=True, fastmath=True, inline="always")
def _put_group_logs(logs: Floats, line: Floats, i: int) -> None:
    """[i, k] becomes the log length of note i and the k after it."""
    total = np.float32(0)
    for k in range(min(len(line) - i, LONGEST_GROUP)):
        total += line[i + k, IOI]
        logs[i, k] = np.log2(total)


@numba.njit(cache=True, fastmath=True, inline="always")
def _priced(error: float, slack: float, cap: float) -> float:
    """Quadratic within the slack, then linear up to the cap."""
    size = min(abs(error), cap)
    return size * size / (size + slack)


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _fill(
    table: Floats, query: Floats, line: Floats, end: int,
    query_logs: Floats, line_logs: Floats, c: Costs,
) -> None:  # fmt: skip
    """Extend each path that is still in the running by every kind of step."""
    m, n = len(query), len(line)
    for i in range(m + 1):
        for j in range(n + 1):
            table[i, j, TOTAL] = NEVER
    for j in range(n):
        table[0, j] = 0
        table[0, j, TOTAL] = c.mid_phrase * (1 - line[j, OPENING])
    lowest = np.full(m + 1, NEVER)

    def reach(i: int, j: int, di: int, dj: int, cost: float) -> bool:
        better = cost < table[i + di, j + dj, TOTAL] and cost < lowest[i + di] + BEAM
        if better:
            for field in range(RUNNING_KEY, QUERY_STEP):
                table[i + di, j + dj, field] = table[i, j, field]
            table[i + di, j + dj, TOTAL], lowest[i + di] = cost, min(cost, lowest[i + di])
            table[i + di, j + dj, QUERY_STEP], table[i + di, j + dj, LINE_STEP] = di, dj
        return bool(better)

    def pair(i: int, j: int, di: int, dj: int, cost: float, key: float, error: float) -> None:
        i1, j1, count = i + di, j + dj, table[i, j, PAIRS]
        pace = line_logs[j, dj - 1] - query_logs[i, di - 1]
        lag = pace - table[i, j, RUNNING_TEMPO] if count else 0.0
        timing = c.rhythm * _priced(lag, c.rhythm_slack, c.rhythm_cap)
        if i1 == m:
            timing *= lag < 0  # the query may stop in the middle of a note
        elif j1 < n and line[j1, OPENING] > 0.3:
            timing *= c.shortened
        else:
            timing += c.breath * min(query[i1 - 1, IOI] - query[i1 - 1, DURATION], 0.6)
        if reach(i, j, di, dj, cost + timing):
            pace = pace - lag + max(c.tempo_rate, 1 / (count + 1)) * max(-1, min(lag, 1))
            drift = max(c.key_rate, 1 / (count + 1)) * max(-1.5, min(error, 1.5))
            table[i1, j1, RUNNING_KEY], table[i1, j1, RUNNING_TEMPO] = key + drift, pace
            table[i1, j1, PAIRS], table[i1, j1, LAST_OFFSET] = count + 1, key + error
            table[i1, j1, LAST_SUNG] = key + error + line[j1 - 1, PITCH]

    def weight(i: int) -> float:
        return float(c.faint + (1 - c.faint) * query[i, SALIENCE])

    def off_key(error: float) -> float:
        return c.interval * _priced(error, c.slack, c.interval_cap)

    for i in range(m):
        low = max(0, int(end - BAND - FASTEST * (m - i)))
        high = min(n, max(int(end + BAND - SLOWEST * (m - i)), i // 2 + 2))
        for j in range(low, high + 1):
            total = table[i, j, TOTAL]
            if total > min(lowest[i] + BEAM, NEVER / 2):
                continue
            follows = table[i, j, PAIRS] > 0
            outside = i == m - 1 or j == n or (i < 3 and not follows)
            reach(i, j, 1, 0, total + (c.stray if outside else c.insertion) * weight(i))
            if j == n:
                continue
            if follows:
                importance = 0.5 + 0.5 * line[j, SALIENCE] + 0.25 * max(line[j, ACCENT], 0)
                reach(i, j, 0, 1, total + c.deletion * importance)
            if line_logs[j, 0] == NEVER:  # few cells are live, so these are taken on demand
                _put_group_logs(line_logs, line, j)

            offset = query[i, PITCH] - line[j, PITCH]
            key = table[i, j, RUNNING_KEY] if follows else offset
            total += c.doubt * (1 - query[i, CERTAINTY]) + _described(query, line, i, j, c)
            sung = (query[i, PITCH] - table[i, j, LAST_SUNG]) * follows
            missed = (offset - table[i, j, LAST_OFFSET]) * follows
            turn = abs(max(-1, min(sung, 1)) - max(-1, min(sung - missed, 1))) / 2
            strictness = weight(i) / (1 + c.leap * min(abs(sung), abs(sung - missed)))
            wrong = off_key(offset - key) + c.step * _priced(missed, c.slack, c.interval_cap)
            first = total + strictness * wrong + c.contour * turn * weight(i)
            pair(i, j, 1, 1, first, key, offset - key)

            cost = first
            for k in range(1, min(n - j, LONGEST_GROUP)):
                error = query[i, PITCH] - line[j + k, PITCH] - key
                cost += c.consolidation + c.passed * line[j + k, SALIENCE] * off_key(error)
                if cost > lowest[i + 1] + BEAM:
                    break
                pair(i, j, 1, k + 1, cost, key, (offset - key + error) / 2)

            cost, errors, length = first, (offset - key) * query[i, DURATION], query[i, DURATION]
            for k in range(i + 1, min(m, i + LONGEST_GROUP)):
                error = query[k, PITCH] - line[j, PITCH] - key
                cost += c.fragmentation * query[k, CERTAINTY] + weight(k) * off_key(error)
                errors, length = errors + error * query[k, DURATION], length + query[k, DURATION]
                pair(i, j, k - i + 1, 1, cost, key, errors / length)

            if follows and i + 1 < m and j + 1 < n:
                ahead = query[i, PITCH] - line[j + 1, PITCH] - key
                behind = query[i + 1, PITCH] - line[j, PITCH] - key
                cost = total + c.swap + off_key(ahead) + off_key(behind)
                pair(i, j, 2, 2, cost, key, (ahead + behind) / 2)


@numba.njit(cache=True, fastmath=True, inline="always")
def _described(query: Floats, line: Floats, i: int, j: int, c: Costs) -> float:
    """What two notes cost by the descriptions that need no running key or tempo."""
    apart = abs(query[i, DEGREE] - line[j, DEGREE])
    cost = c.degree * min(apart, 12 - apart, 1)
    cost += c.salience * abs(query[i, SALIENCE] - line[j, SALIENCE])
    if min(query[i, ACCENT], line[j, ACCENT]) >= 0:
        cost += c.metre * abs(query[i, ACCENT] - line[j, ACCENT])
    return float(cost)


@numba.njit(cache=True)
def _trace(table: Floats, m: int, n: int) -> tuple[float, Ints]:
    i, j = m, np.argmin(table[m, : n + 1, TOTAL])
    cost, steps, at = table[i, j, TOTAL], np.empty((m + n, 4), np.int64), m + n
    if cost > NEVER / 2:  # the line is too short for the query
        return NEVER, np.array([[0, m, 0, 0]])
    while i:
        at -= 1
        i0, j0 = i - int(table[i, j, QUERY_STEP]), j - int(table[i, j, LINE_STEP])
        steps[at, 0], steps[at, 1], steps[at, 2], steps[at, 3] = i0, i, j0, j
        i, j = i0, j0
    return cost, steps[at:]
