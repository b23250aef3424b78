"""The melody matcher among 100,000 tunes: `python -m benchmarks.scale DATA WORK`.

WORK is the folder that training.prepare filled: its arrangements supply most of the tunes.
"""

import json
import secrets
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, main, report
from db import open_store
from songsearch.features import Reading, pack
from songsearch.tracks import new_id, new_stamp, now
from training.distractors import distinct_tunes
from transcribe.beats import Music

TUNES, EVERY = 100_000, 4


def _fill(bench: Bench, db: Path) -> None:
    """Straight into the store, to spare writing and reading 100,000 files."""
    store = open_store(str(db))
    for notes in distinct_tunes(bench.work, TUNES - store.checksum()[0]):
        track = {"id": new_id(), "content_hash": secrets.token_hex(), "stamp": new_stamp()}
        track |= {"revision": 0, "added": now(), "files": [], "metadata": {}, "strings": []}
        track |= {"type": "score", "duration": float(notes["offset"][-1])}
        store.insert_track(track, pack(Reading(Music(notes), [notes], 0)))
    store.close()


def scale(bench: Bench) -> None:
    folder = bench.data / "hum-mirqbsh"
    rows = [line.split(",") for line in (folder / "queries.csv").read_text().split()[1::EVERY]]
    for db in ("small", "large"):
        bench.command("add", folder / "catalogue", db=db)
        if db == "large":
            _fill(bench, bench.work / "large.db")
        first = bench.command("search", folder / rows[0][0], db=db)
        cold = bench.command("search", folder / rows[0][0], db=db)
        queries = [folder / query for query, _ in rows]
        run = bench.command("search", *queries, "--json", "--mode", "hum", db=db)
        results = [json.loads(line) for line in run.out.splitlines()]
        ranks = [
            next(
                (i for i, hit in enumerate(result["results"], 1) if hit["title"] == target), np.inf
            )
            for result, (_, target) in zip(results, rows, strict=True)
        ]
        stages = {
            f"{stage}_ms": np.median([result["milliseconds"][stage] for result in results])
            for stage in ("melody", "index", "transcribe", "total")
        }
        report(
            db,
            MRR=1 / np.array(ranks),
            **stages,
            peak_MB=run.peak_mb,
            first_seconds=first.seconds,
            cold_seconds=cold.seconds,
        )


if __name__ == "__main__":
    main(scale)
