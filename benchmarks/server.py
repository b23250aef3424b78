"""The HTTP API, with 2,048 tunes: `python -m benchmarks.server DATA WORK`."""

import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from tempfile import TemporaryDirectory
from typing import NamedTuple

import httpx
import numpy as np
import psutil

from benchmarks.harness import SONGSEARCH, Bench
from songsearch.display.synthesis import wav_bytes
from training.data.workspace import load, report, run_parts

CLIENTS = 16
LOAD_SECONDS = 300
HUM_STRIDE = 7  # one hum in so many is asked


class Answer(NamedTuple):
    status: int
    milliseconds: float


@contextmanager
def _served(bench: Bench) -> Iterator[tuple[httpx.Client, psutil.Process]]:
    library = bench.library("hum-mirqbsh", bench.data / "hum-mirqbsh" / "catalogue")
    with TemporaryDirectory(dir=bench.work) as folder:
        library.copy_to(db := f"{folder}/served.db")
        options = ["serve", "--port", "0", "--db", db, "--uploads", folder]
        command, env = [*map(str, SONGSEARCH), *options], psutil.Process().environ()
        env["SONGSEARCH_CACHE"] = folder
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as process:
            assert process.stderr
            address = process.stderr.readline().split()[-1]
            ThreadPoolExecutor(1).submit(process.stderr.read)
            try:
                with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                    while not client.get("api/health").json()["ready"]:
                        time.sleep(0.2)
                    yield client, psutil.Process(process.pid)
            finally:
                process.terminate()


def _hums(bench: Bench) -> list[bytes]:
    paths = sorted((bench.data / "hum-mirqbsh" / "queries").iterdir())
    return [wav_bytes(load(path)) for path in paths[::HUM_STRIDE]]


def _ask(client: httpx.Client, hum: bytes) -> Answer:
    started = time.perf_counter()
    response = client.post("api/search", files={"file": ("hum.wav", hum)}, data={"explain": "true"})
    return Answer(response.status_code, 1000 * (time.perf_counter() - started))


def latency(bench: Bench) -> None:
    hums, song = _hums(bench), sorted((bench.data / "covers80" / "recordings").iterdir())[:4]
    with _served(bench) as (client, _):
        idle, busy = [_ask(client, hum).milliseconds for hum in hums], []
        job = client.post(
            "api/tracks", files=[("files", (p.name, p.read_bytes())) for p in song]
        ).json()
        for hum in cycle(hums):
            busy.append(_ask(client, hum).milliseconds)
            if client.get(f"api/jobs/{job['id']}").json()["state"] in ("done", "failed"):
                break
        for name, times in (("an 8 s hum", idle), ("the same during an upload", busy)):
            report(
                name,
                median_ms=np.median(times),
                p90_ms=np.percentile(times, 90),
                searches=len(times),
            )


def crowd(bench: Bench) -> None:
    hums = _hums(bench)
    with _served(bench) as (client, process), ThreadPoolExecutor(CLIENTS) as clients:
        before = client.get("api/log/summary").json()["queries"]
        end = time.monotonic() + LOAD_SECONDS

        def keep_asking(first: int) -> list[Answer]:
            answers: list[Answer] = []
            while time.monotonic() < end:
                answers.append(_ask(client, hums[(first + len(answers)) % len(hums)]))
            return answers

        running, memory = clients.map(keep_asking, range(CLIENTS)), []
        for _ in range(5):
            time.sleep(LOAD_SECONDS / 5)
            memory.append(round(process.memory_info().rss / 1e6))
        answers = [answer for own in running for answer in own]
        logged = client.get("api/log/summary").json()["queries"] - before
        print(
            "statuses:",
            dict(Counter(answer.status for answer in answers)),
            "MB each minute:",
            memory,
        )
        report(
            "crowd",
            searches=len(answers),
            logged=logged,
            median_ms=np.median([answer.milliseconds for answer in answers]),
        )


def fuzzing(bench: Bench) -> None:
    program = bench.peer_program("schemathesis", "schemathesis")
    with _served(bench) as (client, _):
        query = client.post("api/search", data={"notes": "C C G G A A G"}).json()
        known = f'track_id = "{query["results"][0]["id"]}"\nquery_id = "{query["query_id"]}"'
        run = [
            "run",
            f"{client.base_url}openapi.json",
            "--checks",
            "not_a_server_error",
            "--seed",
            "1",
        ]
        # With ids that exist, and then with any.
        for ids, options in ((known, ["--exclude-method", "DELETE"]), ("", [])):
            (bench.folder("fuzzing") / "schemathesis.toml").write_text(f"[parameters]\n{ids}")
            subprocess.run(
                [program, *run, "-n", "50", *options], cwd=bench.folder("fuzzing"), check=True
            )


if __name__ == "__main__":
    run_parts(Bench, latency, crowd, fuzzing)
