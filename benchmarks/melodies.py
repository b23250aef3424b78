"""Melodies against recordings, and played tunes against scores: `python -m benchmarks.melodies`.

It takes DATA and WORK, with the two clones in WORK/sources that the decision's fit needs.
"""

import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.search import MIRQBSH_TARGETS
from songsearch import Library
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import write_wav
from songsearch.search.results import CONFIDENT
from training.data import melody_questions
from training.data.collections import gather, irish_tunes
from training.data.melody_questions import LabelledQuery
from training.data.workspace import Workspace, load, read_rows, report, run_parts, stems_of

PHRASE_SEED = 0  # the fits have another
RECORDINGS = ("gtzan", "covers", "karaoke", "charted")
SET_TUNES = 3
SETS = 15
TUNE_SECONDS = 50  # of each recording in a set


def _ask(name: str, library: Library, questions: Iterable[LabelledQuery]) -> None:
    """In mode `auto`. The first fold chose the alignment's constants."""
    stems, folds = stems_of(library), []
    ids = {stem: track_id for track_id, stem in stems.items()}
    is_right, is_confident, seconds = [], [], []
    for asked in questions:
        where = asked.own_recording and f"NOT id={ids[_stem(asked.own_recording)]}"
        started = time.process_time()
        hits = library.search(asked.path, where=where, log=False).results
        seconds.append(time.process_time() - started)
        is_right.append(bool(hits) and stems[hits[0].id] in map(_stem, asked.targets))
        is_confident.append(bool(hits) and hits[0].confidence >= CONFIDENT)
        folds.append(asked.fold)
    right, confident = np.array(is_right), np.array(is_confident)
    report(
        f"{name}, {len(right)} queries",
        top_1=right,
        second_fold=right[np.array(folds) == 1],
        confident_when_right=confident[right],
        wrong_and_confident=confident & ~right,
        median_CPU_seconds=median(seconds),
    )


def _stem(name: str) -> str:
    return name.rpartition("/")[2]


def _tunes(workspace: Workspace) -> Library:
    files = gather(workspace).files
    essen = [path for name, path in files.items() if name.startswith("hum-mirqbsh/")]
    return workspace.library("irish", workspace.folder("irish-tunes"), *essen[MIRQBSH_TARGETS:])


def played(workspace: Workspace) -> None:
    with _tunes(workspace) as library:
        for kind in ("plain", "transposed", "noisy"):
            _ask(
                f"Irish excerpts, {kind}", library, melody_questions.irish_excerpts(workspace, kind)
            )


def recordings(workspace: Workspace) -> None:
    files = gather(workspace).only(RECORDINGS).files
    with workspace.library("recordings", *files.values()) as library:
        _ask("chart phrases", library, melody_questions.chart_phrases(workspace, PHRASE_SEED))
        _ask("MIR-1K sung queries", library, melody_questions.sung_queries(workspace))
        _ask("real hums", library, _hums_of_covers(workspace))


def _hums_of_covers(workspace: Workspace) -> Iterable[LabelledQuery]:
    versions = read_rows(workspace.data / "covers80" / "versions.csv")
    for row in read_rows(workspace.data / "hum-pop" / "queries.csv"):
        if targets := [Path(v["file"]).stem for v in versions if v["work"] == row["work"]]:
            yield LabelledQuery(workspace.data / "hum-pop" / row["query"], targets, fold=1)


def sets(workspace: Workspace) -> None:
    """`scan` of the openings of Wellington recordings, joined in threes."""
    recorded = [(title, path) for title, path in irish_tunes(workspace).items() if path]
    order = np.random.default_rng(0).permutation(len(recorded))[: SETS * SET_TUNES]
    is_named, wrong_lines, seconds_off = [], [], []
    with _tunes(workspace) as library:
        stems = stems_of(library)
        for chosen in order.reshape(SETS, SET_TUNES):
            titles = [recorded[i][0] for i in chosen]
            sounds = [load(recorded[i][1])[: TUNE_SECONDS * SAMPLE_RATE] for i in chosen]
            starts = np.cumsum([0, *map(len, sounds)]) / SAMPLE_RATE
            timeline = library.scan(write_wav(workspace.work / "set.wav", np.concatenate(sounds)))
            found = {stems[line.id]: line.start for line in reversed(list(timeline)) if line.id}
            is_named += [title in found for title in titles]
            wrong_lines += sorted(found.keys() - set(titles))
            seconds_off += [
                abs(found[t] - at) for t, at in zip(titles, starts, strict=False) if t in found
            ]
    report("sets", named=is_named, wrong_lines=len(wrong_lines), start_error=median(seconds_off))
    print("wrong lines:", *wrong_lines)


if __name__ == "__main__":
    run_parts(Workspace, played, sets, recordings)
