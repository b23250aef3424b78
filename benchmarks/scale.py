"""Large catalogues and logs: `python -m benchmarks.scale DATA WORK`.

WORK is the folder that training.prepare filled: its arrangements supply most of the tunes. The
MongoDB parts start a `mongod` of their own.
"""

import json
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.copies import add_copies
from benchmarks.harness import Bench
from benchmarks.mongod import free_port, mongod
from songsearch import Library
from songsearch._db import (
    TrackDocument,
)
from songsearch._transcribe.core.beats import Music
from songsearch.catalogue.documents import new_id, new_stamp, now
from songsearch.display.synthesis import write_wav
from songsearch.features.extraction import ANALYSIS_VERSION
from songsearch.features.packing import Reading, pack
from training.data.distractors import distinct_tunes
from training.data.workspace import load, read_rows, report, run_parts

TUNES = 100_000
RECORDINGS = 10_000
LOGGED_QUERIES = 1_000_000
LOG_BATCH = 10_000
HUM_STRIDE = 4  # one hum in so many is asked
PORT = 27_117  # fixed, because an index is kept under its database's address


def _small(bench: Bench) -> Library:
    return bench.library("hum-mirqbsh", bench.data / "hum-mirqbsh" / "catalogue")


def _large(bench: Bench) -> Library:
    """Straight into the store, to spare writing and analysing so many files."""
    large = Library(bench.work / "large.db", cache=bench.work / "cache")
    if len(large):
        return large
    _small(bench).copy_to(large.name)
    for i, notes in enumerate(distinct_tunes(bench.work, TUNES - len(large))):
        tags = {"title": f"tune {i}", "year": str(1900 + i % 120)}
        track: TrackDocument = {
            "id": new_id(),
            "content_hash": secrets.token_hex(),
            "stamp": new_stamp(),
            "revision": 0,
            "added": now(),
            "type": "score",
            "duration": float(notes["offset"][-1]),
            "files": [{"path": f"tunes/{i}.mid", "place": None}],
            "tags": tags,
            "imported": {},
            "edits": {},
            "metadata": tags,
            "ranges": {},
            "analysis": {"version": ANALYSIS_VERSION, "model": None, "notes": len(notes)},
        }
        notes["offset"] -= notes["onset"][0]
        notes["onset"] -= notes["onset"][0]
        packed = pack(Reading(Music(notes), [notes], 0))
        large._store.insert_track(track | {"strings": [], "sections": []}, packed)
    add_copies(bench.library("gtzan", bench.data / "clips-gtzan" / "catalogue"), large, RECORDINGS)
    started = time.perf_counter()
    large.add([])
    size = sum(file.stat().st_size for file in large._index._folder.iterdir())
    report("the large index", seconds=time.perf_counter() - started, MB=size / 1e6)
    return large


@contextmanager
def _server(bench: Bench) -> Iterator[str]:
    with mongod(bench.folder("mongod"), PORT):
        yield f"mongodb://127.0.0.1:{PORT}"


def hums(bench: Bench) -> None:
    folder = bench.data / "hum-mirqbsh"
    rows = read_rows(folder / "queries.csv")[::HUM_STRIDE]
    for library in (_small(bench), _large(bench)):
        queries = [folder / row["query"] for row in rows]
        run = bench.command("search", *queries, "--json", "--db", library.name)
        results = [json.loads(line) for line in run.out.splitlines()]
        ranks = [
            next((i for i, h in enumerate(r["results"], 1) if h["title"] == row["targets"]), np.inf)
            for r, row in zip(results, rows, strict=True)
        ]
        stages = {
            f"{stage}_ms": np.median([result["milliseconds"][stage] for result in results])
            for stage in ("melody", "total")
        }
        report(f"{len(library)} tracks", MRR=1 / np.array(ranks), **stages, peak_MB=run.peak_mb)


def _time_commands(bench: Bench, name: str, db: str) -> None:
    folder = bench.folder("cold")
    hum = write_wav(folder / "hum.wav", load(bench.data / "hum-mirqbsh" / "queries" / "q0100.opus"))
    clip = write_wav(
        folder / "clip.wav", load(bench.data / "clips-gtzan" / "queries" / "q0001.opus")
    )
    tune = min((bench.data / "structure-pop909").glob("*.mid"))
    rounds: list[dict[str, float]] = []
    for _ in range(4):
        commands: dict[str, list[object]] = {
            "search_hum": ["search", hum],
            "search_clip": ["search", clip],
            "search_notes": ["search", "--notes", "C4 C4 G4 G4 A4 A4 G4 F4 F4 E4"],
            "list_where": ["list", "--where", "year=1964 AND title:7"],
            "add_one": ["add", tune],
            "show": ["show", tune],
            "edit": ["edit", tune, "shelf=B12"],
            "remove": ["remove", tune],
        }
        rounds.append({k: bench.command(*c, "--db", db).seconds for k, c in commands.items()})
    report(name, **{key: median(each[key] for each in rounds[1:]) for key in rounds[0]})
    with Library(db, cache=bench.work / "cache") as library:
        library.search(hum, log=False)
        warm = [library.search(hum, log=False).milliseconds["total"] for _ in range(5)]
        report(f"{name}, warm", search_hum_ms=median(warm))


def commands(bench: Bench) -> None:
    """Whole processes: the median seconds of three, after a first round."""
    for library in (_small(bench), _large(bench)):
        _time_commands(bench, f"SQLite, {len(library)} tracks", library.name)


def commands_on_mongodb(bench: Bench) -> None:
    with _server(bench) as address:
        for source in (_small(bench), _large(bench)):
            with Library(
                db := f"{address}/{Path(source.name).stem}", cache=bench.work / "cache"
            ) as target:
                if not len(target):
                    report("db copy", seconds=bench.command("db", "copy", source.name, db).seconds)
                    # The stamps are the same, so the index need not be built again.
                    shutil.copytree(
                        source._index._folder, target._index._folder, dirs_exist_ok=True
                    )
                _time_commands(bench, f"MongoDB, {len(target)} tracks", db)


def log(bench: Bench) -> None:
    """A year of searches, with one result each, spread over 20,000 tracks."""
    small, rng = _small(bench), np.random.default_rng(0)
    small.search(notes="C4 C4 G4 G4 A4 A4 G4 F4 F4 E4", top=1)
    model, modes = next(small.log()), ("hum", "clip", "version")
    with _server(bench) as address:
        for name, db in (("SQLite", str(bench.work / "log.db")), ("MongoDB", f"{address}/log")):
            with Library(db) as library:
                for first in range(library.log_summary()["queries"], LOGGED_QUERIES, LOG_BATCH):
                    batch = []
                    tracks = rng.integers(-5000, 20_000, LOG_BATCH)  # a fifth find nothing
                    for i, found in enumerate(tracks.tolist(), first):
                        when = model["time"] - timedelta(days=365 * (1 - i / LOGGED_QUERIES))
                        query = {"id": f"{i:012x}", "time": when}
                        query |= {
                            "mode": modes[i % 3],
                            "found": f"{found:012x}" if found > 0 else None,
                        }
                        batch.append(
                            model | query | {"outcome": "matched" if found > 0 else "no match"}
                        )
                    library._store.log_queries(batch)
            seconds = [bench.command("log", "--db", db).seconds for _ in range(4)]
            report(f"log of a million, {name}", seconds=median(seconds[1:]))


def cores(bench: Bench) -> None:
    songs = sorted((bench.data / "covers80" / "recordings").iterdir())[:40]
    for name, files in (
        ("40 songs", songs),
        ("500 arrangements", [bench.data / "hum-arrangements" / "catalogue"]),
    ):
        one, two = (
            bench.command("add", *files, "--jobs", jobs, db=f"cores-{free_port()}").seconds
            for jobs in (1, 2)
        )
        report(name, one_core_seconds=one, two_cores_seconds=two, gain=one / two)


if __name__ == "__main__":
    run_parts(Bench, hums, commands, commands_on_mongodb, log, cores)
