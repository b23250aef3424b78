"""The whole edit distance in plain Python: the slow twin of melody/edit_distance.py.

It shares only the columns of a line, and the costs, with the kernel. Its numbers are its own.
"""

from dataclasses import dataclass, replace
from math import inf, log2
from statistics import mean, median
from typing import NamedTuple

from songsearch._symbolic_search.melody import lines

BEAM = 16
BAND = 5
SLOWEST = 0.55
FASTEST = 1.3
LONGEST_GROUP = 4


class Note(NamedTuple):
    pitch: float
    ioi: float
    duration: float
    accent: float
    degree: float
    salience: float
    opening: float
    certainty: float


class Step(NamedTuple):
    operation: str
    sung: range  # notes of the query
    written: range  # notes of the line


@dataclass(frozen=True)
class Path:
    cost: float
    steps: tuple[Step, ...] = ()
    pairs: int = 0  # steps that had notes on both sides
    key: float = 0  # semitones from the line up to the query
    tempo: float = 0  # doublings by which the line's notes are longer
    last_sung: float = 0  # the pitch of the last pair
    last_offset: float = 0  # and its semitones above the line


def notes_of(line):
    columns = [getattr(lines, name.upper()) for name in Note._fields]
    return [Note(*row) for row in line[:, columns].tolist()]


def clip(value, limit):
    return max(-limit, min(value, limit))


def priced(error, slack, cap):
    size = min(abs(error), cap)
    return size**2 / (size + slack)


class Aligner:
    def __init__(self, query, line, costs):
        self.query, self.line, self.c = notes_of(query), notes_of(line), costs

    def best_path(self, end, beam=BEAM, band=BAND):
        """None if no path stays in the band. Cell (i, j) has used i sung and j written notes."""
        m, n = len(self.query), len(self.line)
        rows = [{} for _ in range(m + 1)]
        rows[0] = {j: Path(self.c.mid_phrase * (1 - self.line[j].opening)) for j in range(n)}

        def limit(i):
            return beam + min((path.cost for path in rows[i].values()), default=inf) if i else inf

        for i in range(m):
            low = int(end - band - FASTEST * (m - i))
            high = max(int(end + band - SLOWEST * (m - i)), i // 2 + 2)
            for j in range(n + 1):
                if j not in rows[i] or not low <= j <= high or rows[i][j].cost > limit(i):
                    continue
                for path in self.extensions(rows[i][j], i, j):
                    row, column = path.steps[-1].sung.stop, path.steps[-1].written.stop
                    if path.cost < min(rows[row].get(column, Path(inf)).cost, limit(row)):
                        rows[row][column] = path
        return min((rows[m][j] for j in sorted(rows[m])), key=lambda p: p.cost, default=None)

    def extensions(self, path, i, j):
        sung_left, written_left = len(self.query) - i, len(self.line) - j
        yield self.insertion(path, i, j)
        if not written_left:
            return
        if path.pairs:
            yield self.deletion(path, i, j)
        else:  # the first pair sets the key
            path = replace(path, key=self.query[i].pitch - self.line[j].pitch)
        yield self.substitution(path, i, j)
        for size in range(2, min(written_left, LONGEST_GROUP) + 1):
            yield self.consolidation(path, i, j, size)
        for size in range(2, min(sung_left, LONGEST_GROUP) + 1):
            yield self.fragmentation(path, i, j, size)
        if path.pairs and sung_left >= 2 and written_left >= 2:
            yield self.swap(path, i, j)

    def insertion(self, path, i, j):
        before_the_first = i < 3 and not path.pairs
        after_the_last = i == len(self.query) - 1 or j == len(self.line)
        operation = "stray" if before_the_first or after_the_last else "insertion"
        cost = getattr(self.c, operation) * self.weight(i)
        step = Step(operation, range(i, i + 1), range(j, j))
        return replace(path, cost=path.cost + cost, steps=(*path.steps, step))

    def deletion(self, path, i, j):
        note = self.line[j]
        cost = self.c.deletion * (0.5 + note.salience / 2 + max(note.accent, 0) / 4)
        step = Step("deletion", range(i, i), range(j, j + 1))
        return replace(path, cost=path.cost + cost, steps=(*path.steps, step))

    def substitution(self, path, i, j):
        step = Step("substitution", range(i, i + 1), range(j, j + 1))
        return self.paired(path, step, self.first_notes(path, i, j), self.error(path, i, j))

    def consolidation(self, path, i, j, size):
        c, cost = self.c, self.first_notes(path, i, j)
        for k in range(j + 1, j + size):
            off_key = self.off_key(self.error(path, i, k))
            cost += c.consolidation + c.passed * self.line[k].salience * off_key
        error = mean([self.error(path, i, j), self.error(path, i, j + size - 1)])
        step = Step("consolidation", range(i, i + 1), range(j, j + size))
        return self.paired(path, step, cost, error)

    def fragmentation(self, path, i, j, size):
        cost, sung = self.first_notes(path, i, j), range(i, i + size)
        for k in sung[1:]:
            cost += self.c.fragmentation * self.query[k].certainty
            cost += self.weight(k) * self.off_key(self.error(path, k, j))
        error = sum(self.error(path, k, j) * self.query[k].duration for k in sung)
        error /= sum(self.query[k].duration for k in sung)
        return self.paired(path, Step("fragmentation", sung, range(j, j + 1)), cost, error)

    def swap(self, path, i, j):
        errors = [self.error(path, i, j + 1), self.error(path, i + 1, j)]
        cost = self.c.swap + self.descriptions(i, j) + sum(map(self.off_key, errors))
        return self.paired(path, Step("swap", range(i, i + 2), range(j, j + 2)), cost, mean(errors))

    def weight(self, i):
        return self.c.faint + (1 - self.c.faint) * self.query[i].salience

    def error(self, path, i, j):
        return self.query[i].pitch - self.line[j].pitch - path.key

    def off_key(self, error):
        return self.c.interval * priced(error, self.c.slack, self.c.interval_cap)

    def descriptions(self, i, j):
        c, sung, written = self.c, self.query[i], self.line[j]
        degrees = abs(sung.degree - written.degree)
        cost = c.doubt * (1 - sung.certainty) + c.degree * min(degrees, 12 - degrees, 1)
        cost += c.salience * abs(sung.salience - written.salience)
        if lines.UNKNOWN not in (sung.accent, written.accent):
            cost += c.metre * abs(sung.accent - written.accent)
        return cost

    def first_notes(self, path, i, j):
        """What the first sung and the first written note of a step cost, but for their timing."""
        c, sung, written = self.c, 0, 0  # the intervals that lead to them
        if path.pairs:
            sung = self.query[i].pitch - path.last_sung
            written = self.line[j].pitch - (path.last_sung - path.last_offset)
        pitch = self.off_key(self.error(path, i, j))
        pitch += c.step * priced(sung - written, c.slack, c.interval_cap)
        pitch /= 1 + c.leap * min(abs(sung), abs(written))
        contour = c.contour * abs(clip(sung, 1) - clip(written, 1)) / 2
        return self.descriptions(i, j) + self.weight(i) * (pitch + contour)

    def seconds(self, step):
        """Of its sung notes, and of its written ones."""
        sung = sum(self.query[i].ioi for i in step.sung)
        return sung, sum(self.line[j].ioi for j in step.written)

    def tempo(self, step):
        sung, written = self.seconds(step)
        return log2(written / sung)

    def timing(self, step, lag):
        c, last = self.c, self.query[step.sung[-1]]
        cost = c.rhythm * priced(lag, c.rhythm_slack, c.rhythm_cap)
        if step.sung.stop == len(self.query):
            return cost if lag < 0 else 0  # the last note may be short, but not long
        if step.written.stop < len(self.line) and self.line[step.written.stop].opening > 0.3:
            return cost * c.shortened
        return cost + c.breath * min(max(last.ioi - last.duration, 0), 0.6)

    def paired(self, path, step, cost, error):
        """Add the step's timing, and move the running key and tempo towards the step's own."""
        tempo = path.tempo if path.pairs else self.tempo(step)
        lag, pairs = self.tempo(step) - tempo, path.pairs + 1
        return Path(
            cost=path.cost + cost + self.timing(step, lag),
            steps=(*path.steps, step),
            pairs=pairs,
            key=path.key + max(self.c.key_rate, 1 / pairs) * clip(error, 1.5),
            tempo=tempo + max(self.c.tempo_rate, 1 / pairs) * clip(lag, 1),
            last_sung=self.line[step.written[-1]].pitch + path.key + error,
            last_offset=path.key + error,
        )

    def report(self, path):
        """By the names of the columns of `edit_distance.align`, for a path with a pair."""
        pairs = [step for step in path.steps if step.sung and step.written]
        keys = [self.query[s.sung[0]].pitch - self.line[s.written[0]].pitch for s in pairs]
        whole = [step for step in pairs if step.sung.stop < len(self.query)] or pairs
        sung, written = map(sum, zip(*map(self.seconds, whole), strict=True))
        tempo = written / sung
        return {
            "COST": path.cost,
            "FIRST": path.steps[0].written.start,
            "LAST": path.steps[-1].written.stop - 1,
            "KEY": median(keys),
            "TEMPO": tempo,
            "KEY_SPREAD": mean(min(abs(key - median(keys)), 2) for key in keys),
            "TEMPO_SPREAD": mean(min(abs(self.tempo(step) - log2(tempo)), 1) for step in pairs),
            "PAIRED": sum(min(len(step.sung), len(step.written)) for step in pairs),
        }
