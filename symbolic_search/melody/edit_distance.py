"""The weighted edit distance between a query and any part of a line.

After Mongeau and Sankoff, a step may substitute, insert, delete, swap, consolidate or fragment.
Each path carries its own running key and tempo, so a singer may drift in both. Cell (i, j) of the
table has used i notes of the query and j of the line; a band and a beam prune the cells.
tests/gate/slow_edit_distance.py says the same in plain Python.
"""

from typing import Any, NamedTuple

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
NEVER = 1e9  # the cost of a cell that no path reaches
BEAM_NATS = 16.0  # behind the best path in its row, at which a path is given up
# A path ends within BAND_NOTES of where the shortlist expects, and on the way there it passes
# between these numbers of the line's notes for each of the query's.
BAND_NOTES = 5
MIN_SLOPE = 0.55
MAX_SLOPE = 1.3

LEADING_STRAY_NOTES = 3  # that a query may have before its first pair
PHRASE_OPENING = 0.3  # of OPENING, above which the note before ends a phrase
MAX_BREATH_SECONDS = 0.6
# Deleting a note costs these shares of `Costs.deletion`: always, for salience and for accent.
DELETION_BASE_SHARE = 0.5
DELETION_SALIENCE_SHARE = 0.5
DELETION_ACCENT_SHARE = 0.25
# The largest errors that one step passes on to the running key and tempo, and to their spreads.
MAX_KEY_PULL_SEMITONES = 1.5
MAX_TEMPO_PULL_DOUBLINGS = 1
MAX_KEY_SPREAD_SEMITONES = 2
MAX_TEMPO_SPREAD_DOUBLINGS = 1

# The columns of a report on a best path.
COST = 0  # nats
FIRST = 1  # the first note of the window that it uses
LAST = 2  # and the last
KEY = 3  # semitones from the line up to the query
TEMPO = 4  # the query's tempo over the line's
KEY_SPREAD = 5  # mean semitones from KEY
TEMPO_SPREAD = 6  # mean doublings from TEMPO
PAIRED = 7  # notes that have a partner
REPORT_COLUMNS = 8

# What the table holds about the best path into each cell. A pair is a step with notes on each side.
TOTAL = 0  # nats
RUNNING_KEY = 1  # semitones from the line up to the query
RUNNING_TEMPO = 2  # doublings by which the line's notes are longer
PAIRS = 3
LAST_SUNG = 4  # the query's pitch in the last pair
LAST_OFFSET = 5  # and its semitones above the line
QUERY_STEP = 6  # notes of the query in the last step
LINE_STEP = 7  # and of the line
CELL_FIELDS = 8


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
    rhythm_slack: float  # doublings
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
    swap: float  # two notes in the other order
    mid_phrase: float  # starting where no phrase does
    key_rate: float  # how fast the running key follows the singer, from 0 to 1
    tempo_rate: float  # the same for the running tempo


# For notes that were typed or played, whose slips are whole notes. Also where the fit starts.
WRITTEN_COSTS = Costs(
    interval=1.0, interval_cap=2.5, slack=0.3, step=0.4, leap=0.08, contour=0.5, rhythm=1.4,
    rhythm_cap=1.5, rhythm_slack=0.1, shortened=0.8, breath=0.5, metre=0.3, degree=0.1,
    salience=0.15, faint=0.5, insertion=4.5, stray=4.0, deletion=3.0, fragmentation=2.2, doubt=0.4,
    consolidation=1.6, passed=1.0, swap=3.0, mid_phrase=1.0, key_rate=0.3, tempo_rate=0.3,
)  # fmt: skip


@numba.njit(cache=True, nogil=True)
def align(query: Floats, notes: Floats, windows: Ints, costs: Costs) -> Floats:
    """Subsequence edit distance from the line `query` to each window of the line `notes`.

    A row of `windows` is `(first, stop, expected last)`, as indices into `notes`. The result has
    shape (windows, REPORT_COLUMNS); its COST is NEVER where no path stays in the band.
    """
    reports = np.zeros((len(windows), REPORT_COLUMNS), np.float32)
    longest = (windows[:, 1] - windows[:, 0]).max() if len(windows) else 0
    table = np.empty((len(query) + 1, longest + 1, CELL_FIELDS), np.float32)
    query_logs = _group_logs(query)
    line_logs = np.empty((longest, LONGEST_GROUP), np.float32)
    keys, tempos = np.zeros(len(query)), np.zeros(len(query))  # of each pair
    for window, (first, stop, end) in enumerate(windows):
        line, report = notes[first:stop], reports[window]
        line_logs[:, 0] = NEVER  # not yet computed
        _fill(table, query, line, end - first, query_logs, line_logs, costs)
        report[COST], steps = _trace(table, len(query), len(line))
        _, _, line_from, _ = steps[0]
        _, _, _, line_to = steps[-1]
        report[FIRST] = min(line_from, len(line) - 1)
        report[LAST] = max(line_to - 1, report[FIRST])

        pairs = 0
        sung_seconds = written_seconds = 1e-6
        for i0, i1, j0, j1 in steps:
            if i1 == i0 or j1 == j0:
                continue
            sung_log, written_log = query_logs[i0, i1 - i0 - 1], line_logs[j0, j1 - j0 - 1]
            keys[pairs] = query[i0, PITCH] - line[j0, PITCH]
            tempos[pairs] = written_log - sung_log
            if i1 < len(query) or pairs == 0:  # the last note may be cut short
                sung_seconds += 2.0**sung_log
                written_seconds += 2.0**written_log
            pairs += 1
            report[PAIRED] += min(i1 - i0, j1 - j0)
        report[KEY] = np.median(keys[: max(pairs, 1)])
        report[TEMPO] = written_seconds / sung_seconds
        tempo = np.log2(report[TEMPO])
        for k in range(pairs):
            report[KEY_SPREAD] += min(abs(keys[k] - report[KEY]), MAX_KEY_SPREAD_SEMITONES) / pairs
            report[TEMPO_SPREAD] += min(abs(tempos[k] - tempo), MAX_TEMPO_SPREAD_DOUBLINGS) / pairs
    return reports


def best_path(query: Floats, line: Floats, end: int, costs: Costs) -> tuple[float, Ints]:
    """The cost in nats and the steps of the best alignment that ends near note `end` of `line`.

    The steps are rows `(query from, query to, line from, line to)`: two half-open ranges of notes.
    """
    table = np.empty((len(query) + 1, len(line) + 1, CELL_FIELDS), np.float32)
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
    """[i, k] becomes the log2 of the seconds of note i and the k after it."""
    total = np.float32(0)
    for k in range(min(len(line) - i, LONGEST_GROUP)):
        total += line[i + k, IOI]
        logs[i, k] = np.log2(total)


@numba.njit(cache=True, fastmath=True, inline="always")
def _soft_error(error: float, slack: float, cap: float) -> float:
    """Quadratic within the slack, then linear up to the cap."""
    size = min(abs(error), cap)
    return size * size / (size + slack)


@numba.njit(cache=True, fastmath=True, inline="always")
def _clip(value: float, limit: float) -> float:
    return max(-limit, min(value, limit))


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _fill(
    table: Floats, query: Floats, line: Floats, end: int,
    query_logs: Floats, line_logs: Floats, c: Costs,
) -> None:  # fmt: skip
    """Extend each path that is still in the running by every kind of step.

    The steps are closures, which Numba inlines without passing arrays about.
    """
    m, n = len(query), len(line)
    for i in range(m + 1):
        for j in range(n + 1):
            table[i, j, TOTAL] = NEVER
    for j in range(n):
        table[0, j] = 0
        table[0, j, TOTAL] = c.mid_phrase * (1 - line[j, OPENING])
    lowest = np.full(m + 1, NEVER)  # in each row

    def relax(i: int, j: int, di: int, dj: int, cost: float) -> bool:
        """Take a step of di and dj notes from (i, j), if that is the best way into its cell."""
        i1, j1 = i + di, j + dj
        better = cost < table[i1, j1, TOTAL] and cost < lowest[i1] + BEAM_NATS
        if better:
            for field in range(RUNNING_KEY, QUERY_STEP):
                table[i1, j1, field] = table[i, j, field]
            table[i1, j1, TOTAL] = cost
            table[i1, j1, QUERY_STEP] = di
            table[i1, j1, LINE_STEP] = dj
            lowest[i1] = min(cost, lowest[i1])
        return bool(better)

    def pair(i: int, j: int, di: int, dj: int, cost: float, key: float, error: float) -> None:
        """A step that also pays for its timing, and pulls the running key and tempo its way."""
        i1, j1, pairs = i + di, j + dj, table[i, j, PAIRS]
        tempo = line_logs[j, dj - 1] - query_logs[i, di - 1]
        lag = tempo - table[i, j, RUNNING_TEMPO] if pairs else 0.0
        timing = c.rhythm * _soft_error(lag, c.rhythm_slack, c.rhythm_cap)
        if i1 == m:
            if lag >= 0:  # the query may stop in the middle of a note
                timing = 0.0
        elif j1 < n and line[j1, OPENING] > PHRASE_OPENING:
            timing *= c.shortened
        else:
            pause = query[i1 - 1, IOI] - query[i1 - 1, DURATION]
            timing += c.breath * min(max(pause, 0), MAX_BREATH_SECONDS)  # a long IOI is capped
        if relax(i, j, di, dj, cost + timing):
            # A running mean at first, then an exponential one.
            tempo_pull = max(c.tempo_rate, 1 / (pairs + 1)) * _clip(lag, MAX_TEMPO_PULL_DOUBLINGS)
            key_pull = max(c.key_rate, 1 / (pairs + 1)) * _clip(error, MAX_KEY_PULL_SEMITONES)
            table[i1, j1, RUNNING_KEY] = key + key_pull
            table[i1, j1, RUNNING_TEMPO] = tempo - lag + tempo_pull
            table[i1, j1, PAIRS] = pairs + 1
            table[i1, j1, LAST_OFFSET] = key + error
            table[i1, j1, LAST_SUNG] = key + error + line[j1 - 1, PITCH]

    def weight(i: int) -> float:
        return float(c.faint + (1 - c.faint) * query[i, SALIENCE])

    def off_key(error: float) -> float:
        return c.interval * _soft_error(error, c.slack, c.interval_cap)

    def delete(i: int, j: int, cost: float) -> None:
        share = DELETION_BASE_SHARE + DELETION_SALIENCE_SHARE * line[j, SALIENCE]
        share += DELETION_ACCENT_SHARE * max(line[j, ACCENT], 0)
        relax(i, j, 0, 1, cost + c.deletion * share)

    def with_pitch_costs(i: int, j: int, cost: float, key: float) -> float:
        """Add what note i pays as note j: against the key, by its interval and by its direction."""
        offset = query[i, PITCH] - line[j, PITCH]
        zero: Any = np.float32(0)  # a plain 0 would widen the sums to 64 bits
        sung_interval = missed_by = zero
        if table[i, j, PAIRS] > 0:
            sung_interval = query[i, PITCH] - table[i, j, LAST_SUNG]
            missed_by = offset - table[i, j, LAST_OFFSET]
        written_interval = sung_interval - missed_by
        turn = abs(_clip(sung_interval, 1) - _clip(written_interval, 1)) / 2
        strictness = weight(i) / (1 + c.leap * min(abs(sung_interval), abs(written_interval)))
        wrong = off_key(offset - key) + c.step * _soft_error(missed_by, c.slack, c.interval_cap)
        return float(cost + strictness * wrong + c.contour * turn * weight(i))

    def consolidate(i: int, j: int, cost: float, key: float, first_error: float) -> None:
        for k in range(1, min(n - j, LONGEST_GROUP)):
            error = query[i, PITCH] - line[j + k, PITCH] - key
            cost += c.consolidation + c.passed * line[j + k, SALIENCE] * off_key(error)
            if cost > lowest[i + 1] + BEAM_NATS:
                break
            pair(i, j, 1, k + 1, cost, key, (first_error + error) / 2)

    def fragment(i: int, j: int, cost: float, key: float, first_error: float) -> None:
        seconds = query[i, DURATION]
        weighted_errors = first_error * seconds
        for k in range(i + 1, min(m, i + LONGEST_GROUP)):
            error = query[k, PITCH] - line[j, PITCH] - key
            cost += c.fragmentation * query[k, CERTAINTY] + weight(k) * off_key(error)
            weighted_errors += error * query[k, DURATION]
            seconds += query[k, DURATION]
            pair(i, j, k - i + 1, 1, cost, key, weighted_errors / seconds)

    def swap(i: int, j: int, cost: float, key: float) -> None:
        ahead = query[i, PITCH] - line[j + 1, PITCH] - key
        behind = query[i + 1, PITCH] - line[j, PITCH] - key
        cost = cost + c.swap + off_key(ahead) + off_key(behind)
        pair(i, j, 2, 2, cost, key, (ahead + behind) / 2)

    for i in range(m):
        low = max(0, int(end - BAND_NOTES - MAX_SLOPE * (m - i)))
        high = int(end + BAND_NOTES - MIN_SLOPE * (m - i))
        high = min(n, max(high, i // 2 + 2))  # the query may be longer than the line up to `end`
        for j in range(low, high + 1):
            total = table[i, j, TOTAL]
            if total > min(lowest[i] + BEAM_NATS, NEVER / 2):
                continue
            has_pair = table[i, j, PAIRS] > 0
            is_stray = i == m - 1 or j == n or (i < LEADING_STRAY_NOTES and not has_pair)
            relax(i, j, 1, 0, total + (c.stray if is_stray else c.insertion) * weight(i))
            if j == n:
                continue
            if has_pair:
                delete(i, j, total)
            if line_logs[j, 0] == NEVER:  # few cells are live, so these are taken on demand
                _put_group_logs(line_logs, line, j)

            offset = query[i, PITCH] - line[j, PITCH]
            key = table[i, j, RUNNING_KEY] if has_pair else offset
            described = total + (
                c.doubt * (1 - query[i, CERTAINTY]) + _description_cost(query, line, i, j, c)
            )
            substituted = with_pitch_costs(i, j, described, key)
            pair(i, j, 1, 1, substituted, key, offset - key)
            consolidate(i, j, substituted, key, offset - key)
            fragment(i, j, substituted, key, offset - key)
            if has_pair and i + 1 < m and j + 1 < n:
                swap(i, j, described, key)


@numba.njit(cache=True, fastmath=True, inline="always")
def _description_cost(query: Floats, line: Floats, i: int, j: int, c: Costs) -> float:
    """What two notes cost by the descriptions that need no running key or tempo."""
    apart = abs(query[i, DEGREE] - line[j, DEGREE])
    cost = c.degree * min(apart, 12 - apart, 1)
    cost += c.salience * abs(query[i, SALIENCE] - line[j, SALIENCE])
    if min(query[i, ACCENT], line[j, ACCENT]) >= 0:  # both are known
        cost += c.metre * abs(query[i, ACCENT] - line[j, ACCENT])
    return float(cost)


@numba.njit(cache=True)
def _trace(table: Floats, m: int, n: int) -> tuple[float, Ints]:
    """Backtrack from the cheapest cell of the last row; see `best_path`."""
    i, j = m, np.argmin(table[m, : n + 1, TOTAL])
    cost = table[i, j, TOTAL]
    if cost > NEVER / 2:  # the line is too short for the query
        return NEVER, np.array([[0, m, 0, 0]])
    steps = np.empty((m + n, 4), np.int64)
    at = len(steps)
    while i:
        at -= 1
        i0, j0 = i - int(table[i, j, QUERY_STEP]), j - int(table[i, j, LINE_STEP])
        steps[at, 0], steps[at, 1], steps[at, 2], steps[at, 3] = i0, i, j0, j
        i, j = i0, j0
    return cost, steps[at:]
