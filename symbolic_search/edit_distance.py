"""The weighted edit distance between a query and any part of a line.

After Mongeau and Sankoff, a step may substitute, insert, delete, swap, consolidate or fragment.
Each path carries its own running key and tempo, so a singer may drift in both.
"""

from typing import NamedTuple

import numba
import numpy as np

from symbolic_search.lines import ACCENT, DEGREE, OPENING, PITCH, SALIENCE, SPAN
from transcribe.notes import Floats, Ints

LONGEST_GROUP = 4  # notes that one note may stand for
BAND = 7  # notes by which a path may stray from the diagonal that the shortlist found
# What `align` reports about each best path.
COST, FIRST, LAST, KEY, TEMPO, KEY_SPREAD, TEMPO_SPREAD, PAIRED = range(8)


class Costs(NamedTuple):
    """In nats, roughly. training/fit_melody.py fits them."""

    interval: float  # a semitone off the running key
    interval_cap: float  # semitones
    step: float  # a semitone off the interval from the note before
    contour: float  # going the other way
    rhythm: float  # a doubling off the running tempo
    rhythm_cap: float  # doublings
    shortened: float  # the share of `rhythm` paid for cutting a phrase's last note short
    metre: float  # a downbeat against an off-beat
    degree: float  # another degree of the scale
    salience: float  # the most against the least salient note
    faint: float  # the share of pitch costs paid by the least salient note
    insertion: float  # a query note that the line lacks
    deletion: float  # a note of the line that the query lacks
    fragmentation: float  # each further query note that stands for one note
    consolidation: float  # each further note that one query note stands for
    swap: float
    mid_phrase: float  # starting where no phrase does
    key_rate: float  # how fast the running key follows the singer, from 0 to 1
    tempo_rate: float


@numba.njit(cache=True, nogil=True)
def align(query: Floats, notes: Floats, windows: Ints, costs: Costs) -> Floats:
    """A report on the best path in each window `(first, last, expected end)` of `notes`."""
    reports = np.zeros((len(windows), 8), np.float32)
    for w, (first, last, end) in enumerate(windows):
        line, report = notes[first:last], reports[w]
        report[COST], steps = best_path(query, line, end - first, costs)
        report[FIRST], report[LAST] = steps[0, 2], max(steps[-1, 3] - 1, steps[0, 2])
        keys, tempos = np.zeros(len(steps)), np.zeros(len(steps))
        n, sung, written = 0, 0.0, 0.0
        for i0, i1, j0, j1 in steps:
            if i1 > i0 and j1 > j0:
                a, b = query[i0:i1, SPAN].sum(), line[j0:j1, SPAN].sum()
                keys[n], tempos[n] = query[i0, PITCH] - line[j0, PITCH], np.log2(b / a)
                counts = i1 < len(query) or n == 0
                n, sung, written = n + 1, sung + a * counts, written + b * counts
                report[PAIRED] += min(i1 - i0, j1 - j0)
        report[KEY], report[TEMPO] = np.median(keys[: max(n, 1)]), (written + 1e-6) / (sung + 1e-6)
        report[KEY_SPREAD] = np.minimum(np.abs(keys[:n] - report[KEY]), 2).sum() / max(n, 1)
        report[TEMPO_SPREAD] = np.minimum(np.abs(tempos[:n] - np.log2(report[TEMPO])), 1).sum()
        report[TEMPO_SPREAD] /= max(n, 1)
    return reports


@numba.njit(cache=True, fastmath=True)
def _group_logs(line: Floats) -> Floats:
    """[i, k] is the log length of the k notes before note i."""
    logs = np.zeros((len(line) + 1, LONGEST_GROUP + 1), np.float32)
    for i in range(1, len(line) + 1):
        total = 0.0
        for k in range(1, min(i, LONGEST_GROUP) + 1):
            total += line[i - k, SPAN]
            logs[i, k] = np.log2(total)
    return logs


@numba.njit(cache=True, fastmath=True, nogil=True)
def best_path(query: Floats, line: Floats, end: int, c: Costs) -> tuple[float, Ints]:
    """The lowest cost, and its steps as rows `(query from, query to, line from, line to)`."""
    m, n, never = len(query), len(line), 1e9
    total = np.full((m + 1, n + 1), never)
    key, tempo, paired = (
        np.zeros((m + 1, n + 1)),
        np.zeros((m + 1, n + 1)),
        np.zeros((m + 1, n + 1)),
    )
    came = np.zeros((m + 1, n + 1, 2), np.int8)
    query_logs, line_logs = _group_logs(query), _group_logs(line)
    total[0, :n] = c.mid_phrase * (1 - line[:, OPENING])

    for i in range(1, m + 1):
        q, diagonal = query[i - 1], end + 1 - (m - i)
        band = BAND + (m - i) // 3
        weight = c.faint + (1 - c.faint) * q[SALIENCE]
        for j in range(max(0, diagonal - band), min(n, diagonal + band) + 1):
            best, a, b, new_key, new_tempo = total[i - 1, j] + c.insertion * weight, 1, 0, 0.0, 0.0
            if j:
                t = line[j - 1]
                importance = 0.5 + 0.5 * t[SALIENCE] + 0.25 * max(t[ACCENT], 0)
                if total[i, j - 1] + c.deletion * importance < best:
                    best, a, b = total[i, j - 1] + c.deletion * importance, 0, 1
            for move in range(2 * LONGEST_GROUP):
                # One to one, one to several, several to one; last, two to two: the swap.
                di = 1 if move < LONGEST_GROUP else move - LONGEST_GROUP + 2
                dj = move + 1 if move < LONGEST_GROUP else 1
                if di > LONGEST_GROUP:
                    di = dj = 2
                if di > i or dj > j:
                    continue
                i0, j0 = i - di, j - dj
                cost = total[i0, j0]
                if di == dj == 2:
                    cost += c.swap
                else:
                    cost += c.fragmentation * (di - 1) + c.consolidation * (dj - 1)
                if cost >= best:
                    continue

                count = paired[i0, j0]
                offset = query[i0, PITCH] - line[j0 + (di == dj == 2), PITCH]
                running = key[i0, j0] if count else offset
                drift = 0.0
                for k in range(max(di, dj)):
                    sung = query[i0 + min(k, di - 1)]
                    written = line[j - 1 - k if di == dj else j0 + min(k, dj - 1)]
                    error = sung[PITCH] - written[PITCH] - running
                    heard = min(sung[SALIENCE], written[SALIENCE] if dj > di else 1)
                    heard = c.faint + (1 - c.faint) * heard
                    cost += c.interval * heard * min(abs(error), c.interval_cap)
                    drift += max(-1.5, min(error, 1.5)) / max(di, dj)

                pace = line_logs[j, dj] - query_logs[i, di]
                lag = pace - tempo[i0, j0] if count else 0.0
                timing = c.rhythm * min(abs(lag), c.rhythm_cap)
                if lag > 0 and i == m:
                    timing = 0.0  # the query may stop in the middle of a note
                elif j < n and line[j, OPENING] > 0.3:
                    timing *= c.shortened
                cost += timing + _described(query, line, i0, j0, count > 0, c)
                if cost < best:
                    best, a, b = cost, di, dj
                    new_key = running + drift * max(c.key_rate, 1 / (count + 1))
                    rate = max(c.tempo_rate, 1 / (count + 1))
                    new_tempo = tempo[i0, j0] + rate * max(-1, min(lag, 1)) if count else pace
            total[i, j], came[i, j, 0], came[i, j, 1] = best, a, b
            pairs = a > 0 and b > 0
            key[i, j] = new_key if pairs else key[i - a, j - b]
            tempo[i, j] = new_tempo if pairs else tempo[i - a, j - b]
            paired[i, j] = paired[i - a, j - b] + pairs

    i, j = m, np.argmin(total[m])
    cost, steps, at = total[i, j], np.zeros((m + n, 4), np.int64), m + n
    while i:
        at -= 1
        a, b = max(came[i, j, 0], came[i, j, 1] == 0), came[i, j, 1]
        steps[at, 0], steps[at, 1], steps[at, 2], steps[at, 3] = i - a, i, j - b, j
        i, j = i - a, j - b
    return cost, steps[at:]


@numba.njit(cache=True, fastmath=True, inline="always")
def _described(query: Floats, line: Floats, i: int, j: int, follows: bool, c: Costs) -> float:
    """What two notes cost by the descriptions that need no running key or tempo."""
    apart = abs(query[i, DEGREE] - line[j, DEGREE])
    cost = c.degree * min(apart, 12 - apart, 1)
    cost += c.salience * abs(query[i, SALIENCE] - line[j, SALIENCE])
    if min(query[i, ACCENT], line[j, ACCENT]) >= 0:
        cost += c.metre * abs(query[i, ACCENT] - line[j, ACCENT])
    if follows:
        sung, written = query[i, PITCH] - query[i - 1, PITCH], line[j, PITCH] - line[j - 1, PITCH]
        cost += c.step * min(abs(sung - written), c.interval_cap)
        cost += c.contour * abs(max(-1, min(sung, 1)) - max(-1, min(written, 1))) / 2
    return float(cost)
