"""Covers, beside Essentia's Qmax: `python -m benchmarks.versions DATA WORK`."""

import json
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import plain_qmax
from benchmarks.copies import add_copies
from benchmarks.harness import Bench
from songsearch import Library
from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.matcher import CoverMatcher
from songsearch._symbolic_search.cover.shortlist import ChromaProfile, nearest, null_score
from songsearch._symbolic_search.segments import starts_of
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chroma import VIEWS, pooled
from songsearch._transcribe.core.notes import Floats
from songsearch.display.synthesis import write_wav
from training.data.workspace import (
    load,
    read_rows,
    rendered,
    report,
    run_parts,
    segments_of,
    stems_of,
)

EXCERPT_SAMPLES = 30 * SAMPLE_RATE
PRUNED_TRACKS = 8
FINE_HPCP_FRAMES = 2  # gives 10 frames a second
COARSE_HPCP_FRAMES = 5  # of those, which gives 2
NULL_SCORE_WEIGHT = 0.3
PEER_PAIRS = 20
RENDERED_SONGS = 10
CONCERT_SONGS = 12
APPLAUSE_SECONDS = 15
APPLAUSE_LEVEL = 0.03
LARGE_TRACKS = 10_000


def _covers(bench: Bench) -> tuple[Library, dict[Path, str]]:
    folder = bench.data / "covers80"
    works = {folder / row["file"]: row["work"] for row in read_rows(folder / "versions.csv")}
    return bench.library("covers", folder / "recordings"), works


def _average_precision(own: Path, ranked: list[str], works: dict[Path, str]) -> float:
    right = {path.stem for path, work in works.items() if work == works[own]} - {own.stem}
    ranks = [i for i, stem in enumerate((s for s in ranked if s != own.stem), 1) if stem in right]
    return sum(i / rank for i, rank in enumerate(ranks, 1)) / len(right)


def _average_precisions(scores: Floats, works: dict[Path, str]) -> list[float]:
    stems = np.array([path.stem for path in works])
    return [
        _average_precision(p, stems[np.argsort(-row)].tolist(), works)
        for p, row in zip(works, scores, strict=True)
    ]


def accuracy(bench: Bench) -> None:
    library, works = _covers(bench)
    run = bench.command("evaluate", bench.data / "covers80" / "versions.csv", "--json", db="covers")
    scores, stems = json.loads(run.out), stems_of(library)
    tops = {f"top-{k}": scores["top"][k] for k in ("1", "10")}
    report(
        "whole",
        MAP=scores["map"],
        MR1=scores["mean_rank"],
        MRR=scores["mrr"],
        **tops,
        confident=scores["confident"],
    )
    rng, precisions = np.random.default_rng(1), []
    for path in works:
        sound = load(path)
        cut = sound[rng.integers(len(sound) - EXCERPT_SAMPLES) :][:EXCERPT_SAMPLES]
        hits = library.search(
            write_wav(bench.work / "cut.wav", cut), mode="version", top=len(works), log=False
        ).results
        precisions.append(_average_precision(path, [stems[hit.id] for hit in hits], works))
    report("30 s excerpts, through search", MAP=precisions)

    by_stem = {path.stem: work for path, work in works.items()}
    pairs = [
        by_stem[stems[a.id]] == by_stem[stems[b.id]]
        for w in library.versions()
        for a, b in combinations(w, 2)
    ]
    true_pairs = sum(a == b for a, b in combinations(works.values(), 2))
    report("grouping", precision=pairs, recall=sum(pairs) / true_pairs)


def whole_searches(bench: Bench) -> None:
    library, works = _covers(bench)
    stems, precisions, seconds = stems_of(library), [], []
    for path in works:
        result = library.search(path, mode="version", top=len(works), log=False)
        precisions.append(
            _average_precision(path, [stems[hit.id] for hit in result.results], works)
        )
        seconds.append(result.milliseconds["total"] / 1000)
    report("whole files, through search", MAP=precisions, seconds=seconds)


def pruning(bench: Bench) -> None:
    library, works = _covers(bench)
    [segment], stems = segments_of(CoverMatcher.index_name, library), stems_of(library)
    work_of = {path.stem: work for path, work in works.items()}
    stored = [ChromaProfile.stored(segment, track) for track in range(len(segment.ids))]
    fourier = [plain_qmax.fourier_vectors(each.contrasts) for each in stored]
    vectors = np.concatenate(fourier) - np.concatenate(fourier).mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    baseline = segment.arrays | {"vectors": vectors, "shingles": starts_of(list(map(len, fourier)))}
    for name, own in (("network", segment), ("2-D Fourier", replace(segment, arrays=baseline))):
        found = []
        for track, track_id in enumerate(own.ids):
            others = replace(own, mask=own.ids != track_id)
            top = {
                c.track_id
                for c in nearest(ChromaProfile.stored(own, track), [others], PRUNED_TRACKS)
            }
            found += [
                i in top
                for i in own.ids
                if i != track_id and work_of[stems[i]] == work_of[stems[track_id]]
            ]
        report(f"{name}, top {PRUNED_TRACKS}", recall=found)


def baselines(bench: Bench) -> None:
    library, works = _covers(bench)
    fine = [plain_qmax.hpcp(load(path), FINE_HPCP_FRAMES) for path in works]
    profiles = [pooled(profile, COARSE_HPCP_FRAMES) for profile in fine]
    views = [qmax.contrasts(np.repeat(p[:, None], VIEWS, axis=1)) for p in profiles]
    plain_scores, our_scores = np.zeros((2, len(works), len(works)))
    for i, j in combinations(range(len(works)), 2):
        keys = qmax.optimal_transpositions(views[i], views[j])
        our_scores[i, j], _ = qmax.best_key(views[i], views[j], keys)
        plain_scores[i, j] = plain_qmax.qmax(profiles[i], profiles[j])
    plain_scores = (plain_scores + plain_scores.T) / np.sqrt(list(map(len, profiles)))
    null_scores = np.array(list(map(null_score, views)))
    our_scores = np.log1p(our_scores + our_scores.T) - NULL_SCORE_WEIGHT * null_scores
    report("HPCP and plain Qmax", MAP=_average_precisions(plain_scores, works))
    report("HPCP and our alignment", MAP=_average_precisions(our_scores, works))

    order = np.argsort(list(works.values()), kind="stable")
    pairs = list(zip(order[:PEER_PAIRS], order[1:], strict=False))  # versions and others in turn
    [segment], stems = segments_of(CoverMatcher.index_name, library), stems_of(library)
    stored = {
        stems[i]: ChromaProfile.stored(segment, track).contrasts
        for track, i in enumerate(segment.ids)
    }
    started = time.process_time()
    for a, b in ((stored[list(works)[i].stem], stored[list(works)[j].stem]) for i, j in pairs):
        qmax.best_key(a, b, qmax.optimal_transpositions(a, b))
    report("ours", ms_a_pair=1000 * (time.process_time() - started) / len(pairs))
    for name, arrays in (("10 frames a second", fine), ("2 frames a second", profiles)):
        files = [bench.folder("hpcp") / f"{i}.npy" for pair in pairs for i in pair]
        for file in files:
            np.save(file, arrays[int(file.stem)])
        answers = bench.peer("essentia", "essentia_qmax.py", files)
        mine = [plain_qmax.qmax(arrays[i], arrays[j]) for i, j in pairs]
        agreement = np.corrcoef(mine, [answer["qmax"] for answer in answers])[0, 1]
        report(
            f"Essentia, {name}", ms_a_pair=[1000 * a["cpu"] for a in answers], correlation=agreement
        )


def scores_and_audio(bench: Bench) -> None:
    """Synthetic: POP909's MIDI and its renders. Real: the works that two data sets share."""
    midis = sorted((bench.data / "structure-pop909").glob("*.mid"))
    audio = [rendered(midi, bench.folder("pop909")) for midi in midis[:RENDERED_SONGS]]
    written, heard = bench.library("pop-scores", *midis), bench.library("pop-audio", *audio)
    for name, library, queries in (
        ("audio finds scores", written, audio),
        ("scores find audio", heard, midis[:RENDERED_SONGS]),
    ):
        results = [library.search(query, mode="version", log=False) for query in queries]
        right = [r.results[0].title == q.stem for r, q in zip(results, queries, strict=True)]
        report(name, top_1=right, confident=[result.matched for result in results])
    library, works = _covers(bench)
    hums = read_rows(bench.data / "hum-pop" / "queries.csv")
    arrangements = read_rows(bench.data / "hum-arrangements" / "queries.csv")
    real = {
        h["work"]: a["targets"]
        for h, a in zip(hums, arrangements, strict=True)
        if h["work"] in works.values()
    }
    scores = bench.library("hum-arrangements", bench.data / "hum-arrangements" / "catalogue")
    firsts = [
        scores.search(path, mode="version", log=False).results[0].title == real[work]
        for path, work in works.items()
        if work in real
    ]
    report("real recordings find their arrangement among 500", recordings=len(firsts), top_1=firsts)


def concert(bench: Bench) -> None:
    """Synthetic: one version each of twelve works, with noise between them, against the rest."""
    library, works = _covers(bench)
    played = list({work: path for path, work in works.items()}.values())[:CONCERT_SONGS]
    rng = np.random.default_rng(0)
    parts = [
        np.append(load(path), rng.normal(0, APPLAUSE_LEVEL, APPLAUSE_SECONDS * SAMPLE_RATE))
        for path in played
    ]
    path = write_wav(bench.work / "concert.wav", np.concatenate(parts))
    edges = starts_of(list(map(len, parts))) / SAMPLE_RATE
    where = " ".join(f"title!={path.stem}" for path in played)
    run = bench.command("scan", path, "--json", "--where", where, db="covers")
    lines = [line for line in map(json.loads, run.out.splitlines()) if line["id"]]
    middles = [(line["start"] + line["end"]) / 2 for line in lines]
    songs = [played[i] for i in np.searchsorted(edges, middles) - 1]
    right = [
        works[song] == works[Path(line["path"])] for song, line in zip(songs, lines, strict=True)
    ]
    report(
        "concert",
        songs=len(played),
        found=len({s for s, r in zip(songs, right, strict=True) if r}),
        lines=len(lines),
        wrong_lines=len(lines) - sum(right),
        audio_a_second=edges[-1] / run.seconds,
        peak_MB=run.peak_mb,
    )


def growth(bench: Bench) -> None:
    (library, works), large = _covers(bench), bench.library("covers-10000")
    if not len(large):
        library.copy_to(large.name)
        add_copies(library, large, LARGE_TRACKS - len(library), chroma_only=True)
    stems, seconds, precisions = stems_of(large), [], []
    large.versions_of(next(iter(works)))
    for path in works:
        started = time.perf_counter()
        hits = large.versions_of(path)
        seconds.append(time.perf_counter() - started)
        precisions.append(_average_precision(path, [stems[hit.id] for hit in hits], works))
    report(
        f"against {LARGE_TRACKS:,} tracks", median_seconds=np.median(seconds), MAP_at_10=precisions
    )


if __name__ == "__main__":
    run_parts(
        Bench, accuracy, whole_searches, pruning, baselines, scores_and_audio, concert, growth
    )
