"""Living with a collection: `python -m benchmarks.collection DATA WORK`.

Search by words, conditions, exports, watching, duplicates, unanswered hums and the baseline.
"""

import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import psutil
import pymongo

from benchmarks.harness import Bench
from benchmarks.mongod import free_port, mongod
from songsearch import AddReport, Library, to_csv
from songsearch._db import TrackDocument
from songsearch.catalogue.documents import new_id, new_stamp, now
from songsearch.ingest.watching import Watcher
from training.data.texts import Fields, folded, has_words, phrase_of, real_texts, with_typo
from training.data.workspace import read_rows, report, run_parts

TRACKS = 100_000
QUERIES = 400  # of each kind
ABSENT_STRIDE = 10  # one real track in so many is left out of the catalogue
EDITED_SONGS = 12
EDIT_SECONDS = ("41.3", "60")  # its start and length
# The first hums of these sets chose the threshold of the groups.
TUNING_HUMS = {"hum-mirqbsh": 300, "hum-ioacas": 250}
HELD_OUT_HUMS = 118  # of each
BASELINE_STRIDE = 5


def _documents(tracks: list[Fields]) -> Iterator[TrackDocument]:
    """Tracks without features, which a search by words never reads."""
    for i, fields in enumerate(tracks):
        yield {
            "id": new_id(), "content_hash": secrets.token_hex(), "stamp": new_stamp(),
            "added": now(), "type": "audio", "duration": 200.0, "tags": fields, "imported": {},
            "files": [{"path": f"/music/{i // 10}/{i}.flac", "place": None}], "edits": {},
            "metadata": fields, "ranges": {}, "strings": [], "sections": [], "revision": 0,
            "analysis": {"version": 1, "model": None, "notes": 0},
        }  # fmt: skip


def _worded(bench: Bench) -> Library:
    library = Library(bench.work / "words.db", cache=bench.work / "cache")
    if not len(library):
        library._store._rows("PRAGMA synchronous = OFF")  # type: ignore[attr-defined]
        texts, rng = real_texts(bench), Random(1)
        real = [track for i, track in enumerate(texts.tracks) if i % ABSENT_STRIDE]
        tracks = [*real, *texts.made(TRACKS - len(real), rng)]
        rng.shuffle(tracks)
        for document in _documents(tracks):
            library._store.insert_track(document, b"")
    return library


def _cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _process_ms(pid: int | None) -> float:
    times = psutil.Process(pid).cpu_times() if pid else None
    return 1000 * (times.user + times.system) if times else 0.0


def _ask_words(
    bench: Bench, library: Library, store: str, count: int, server: int | None = None
) -> None:
    """`server` is the id of the database's process, whose CPU time is reported too."""
    texts, rng = real_texts(bench), Random(2)
    left_out = {track["title"] for track in texts.tracks[::ABSENT_STRIDE]}
    present = [track for track in texts.half(held_out=True) if track["title"] not in left_out]
    absent = [track for track in texts.half(held_out=True) if track["title"] in left_out]
    sung = [track["lyrics"] for track in present if "lyrics" in track]
    meant = {
        "titles": [track["title"] for track in rng.sample(present, count)],
        "phrases of lyrics": [phrase_of(rng.choice(sung), rng) for _ in range(count)],
        "absent titles": [track["title"] for track in rng.sample(absent, count)],
    }
    credited = [track for track in present if "artist" in track]
    titles_by_query = {f"{t['artist']} {t['title']}": t["title"] for t in credited}
    meant["artists and titles"] = rng.choices(list(titles_by_query), k=count)
    meant["artists and absent titles"] = [
        f"{rng.choice(credited)['artist']} {title}" for title in meant["absent titles"]
    ]
    report(f"{store}, first search", cpu_seconds=_cpu_seconds(lambda: library.search(text="a")))
    for kind, wanted in meant.items():
        right, matched, wall_ms, cpu_ms = [], [], [], []
        served = _process_ms(server)
        for text in filter(folded, wanted):
            wall, cpu = time.perf_counter(), time.process_time()
            result = library.search(text=typed if folded(typed := with_typo(text, rng)) else text)
            wall_ms.append(1000 * (time.perf_counter() - wall))
            cpu_ms.append(1000 * (time.process_time() - cpu))
            first = library.track(result.results[0].id).metadata if result.results else {}
            if kind in ("titles", "artists and titles"):
                title = titles_by_query.get(text, text)
                right.append(folded(first.get("title", "")) == folded(title))
            else:
                credit = f"{first.get('artist', '')} {first.get('title', '')}"
                right.append(has_words(first | {"credit": credit}, text))
            matched.append(result.matched)
        report(
            f"{store}, {kind} with a typo", top_1=right, matched=matched,
            matched_wrongly=np.array(matched) & ~np.array(right), median_cpu_ms=np.median(cpu_ms),
            p90_cpu_ms=np.percentile(cpu_ms, 90), median_ms=np.median(wall_ms),
            least_ms=min(wall_ms), mean_server_cpu_ms=(_process_ms(server) - served) / len(right),
        )  # fmt: skip


def words(bench: Bench) -> None:
    with _worded(bench) as library:
        _ask_words(bench, library, "SQLite", QUERIES)


def words_on_mongodb(bench: Bench) -> None:
    with (
        _worded(bench) as source,
        mongod(bench.folder(f"mongod-{new_id()}"), port := free_port()) as server,
    ):
        address = f"mongodb://127.0.0.1:{port}/words"
        client: pymongo.MongoClient[Any] = pymongo.MongoClient(address)
        with Library(address, cache=bench.work / "cache") as library, client:
            tracks = ({"_id": track["id"], **track} for track in source._store.tracks())
            client.words.tracks.insert_many(tracks)
            _ask_words(bench, library, "MongoDB", QUERIES // 4, server.pid)


def commands(bench: Bench) -> None:
    """On the same tracks. The first two are whole processes."""
    with _worded(bench) as library:
        library.search(text="a")
        for arguments in (
            ["search", "--text", "purple kettle"],
            ["list", "--where", "title:céline"],
        ):
            run = bench.command(*arguments, db="words")
            report(" ".join(arguments), cpu_seconds=run.cpu_seconds, peak_MB=run.peak_mb)
        report(
            "in Python, CPU seconds",
            where_missing=_cpu_seconds(lambda: library.page(0, 1, "missing:yes")),
            csv=_cpu_seconds(lambda: to_csv(library.tracks())),
            edit_where=_cpu_seconds(
                lambda: library.edit_all({"shelf": new_id()}, where="title:joy")
            ),
            search_after_it=_cpu_seconds(lambda: library.search(text="joy")),
        )


def watching(bench: Bench) -> None:
    folder = bench.data / "hum-mirqbsh" / "catalogue"
    watcher = Watcher([folder], lambda is_due: AddReport())
    watcher.look()
    report(f"a look at {len(list(folder.iterdir()))} files", cpu_seconds=_cpu_seconds(watcher.look))


def _duplicate_pairs(library: Library, name: str) -> set[frozenset[str]]:
    started = time.process_time()
    groups = library.duplicates()
    report(f"duplicates of {name}", tracks=len(library), cpu_seconds=time.process_time() - started)
    stems = ([Path(file.path).stem for file in files] for files in groups)
    return {frozenset(pair) for group in stems for pair in combinations(group, 2)}


def duplicates(bench: Bench) -> None:
    songs = sorted((bench.data / "covers80" / "recordings").iterdir())
    made, truth = bench.folder("encodings"), set()
    for song in songs[:EDITED_SONGS]:
        forms = {
            f"{song.stem} whole.mp3": ["-b:a", "32k"],
            f"{song.stem} edit.m4a": ["-b:a", "32k", "-ss", EDIT_SECONDS[0], "-t", EDIT_SECONDS[1]],
        }
        for name, options in forms.items():
            if not (made / name).exists():
                command = ["ffmpeg", "-v", "error", "-i", str(song), "-ar", "16000", *options]
                subprocess.run([*command, made / name], check=True)
        truth |= set(map(frozenset, combinations([song.stem, *(Path(n).stem for n in forms)], 2)))
    with Library(bench.work / "duplicates.db", cache=bench.work / "cache") as library:
        library.add([*songs, made], fingerprints_only=True, jobs=1)
        found = _duplicate_pairs(library, "covers80")
    report("its pairs", made=len(truth), found=len(found & truth), others=len(found - truth))


def duplicates_in_gtzan(bench: Bench) -> None:
    rows = read_rows(bench.data / "clips-gtzan" / "tracks.csv")
    same, named_alike = (
        {
            frozenset([Path(row["file"]).stem, other])
            for row in rows
            for other in row[column].split("|")
            if other
        }
        for column in ("same_recording", "duplicates")
    )
    same = {pair for pair in same if len(pair) == 2}
    with Library(bench.work / "gtzan.db", cache=bench.work / "cache") as library:
        if not len(library):
            library.add(bench.data / "clips-gtzan" / "catalogue", fingerprints_only=True)
        found = _duplicate_pairs(library, "GTZAN")
    report(
        "its pairs", labelled=len(same), found=len(found & same),
        others_named_alike=len(found & named_alike - same), others=len(found - same - named_alike),
    )  # fmt: skip


def unanswered(bench: Bench) -> None:
    """Hums and noises are asked of an empty catalogue."""
    asked = {path: path.stem for path in (bench.data / "noise").glob("*.opus")}
    noises = set(asked.values())
    for name, tuning in TUNING_HUMS.items():
        for row in read_rows(bench.data / name / "queries.csv")[tuning:][:HELD_OUT_HUMS]:
            asked[bench.data / name / row["query"]] = row["targets"]
    with Library(bench.work / "unanswered.db", cache=bench.work / "cache") as library:
        if not any(library.log()):
            for path in asked:
                library.search(path, mode="hum")
        tunes = {query["id"]: asked[Path(query["query"])] for query in library.log()}
        library.unanswered()
        seconds = _cpu_seconds(library.unanswered)
        groups = [[tunes[i] for i in group["query_ids"]] for group in library.unanswered()]
    every = list(tunes.values())
    repeated = [tune for tune in every if every.count(tune) > 1]
    grouped = [tune for group in groups for tune in group if group.count(tune) > 1]
    report(
        f"{len(groups)} groups of unanswered hums", of_one_tune=[len(set(g)) == 1 for g in groups],
        repeated_hums_grouped=len(grouped) / len(repeated), cpu_seconds=seconds,
        noises_grouped=sum(tune in noises for group in groups for tune in group),
    )  # fmt: skip


def baseline(bench: Bench) -> None:
    folder, queries = bench.data / "hum-mirqbsh", bench.work / "some-hums.csv"
    rows = read_rows(folder / "queries.csv")[::BASELINE_STRIDE]
    lines = (f"{folder / row['query']},{row['targets']}" for row in rows)
    queries.write_text("\n".join(["query,targets", *lines]), encoding="utf-8")
    with Library(bench.work / "hum-mirqbsh.db", cache=bench.work / "cache") as library:
        if not len(library):
            library.add(folder / "catalogue")
        for name, is_plain in (("the baseline", True), ("the melody matcher", False)):
            scores = library.evaluate(queries, mode="hum", baseline=is_plain)
            report(f"{name}, {scores.queries} hums", MRR=scores.mrr, top_1=scores.top[1])


if __name__ == "__main__":
    run_parts(
        Bench, words, words_on_mongodb, commands, watching, duplicates, duplicates_in_gtzan,
        unanswered, baseline,
    )  # fmt: skip
