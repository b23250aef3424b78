"""Kills, and files that expand enormously: `python -m benchmarks.bad_days DATA WORK`."""

import random
import shutil
import subprocess
import time
import zipfile
from itertools import cycle, islice, product
from pathlib import Path

import mido

from benchmarks.harness import SONGSEARCH, Bench
from benchmarks.kills import COMMANDS, killed_and_repeated, many_tunes
from benchmarks.mongod import free_port, mongod
from training.data.workspace import report, run_parts

ROUNDS = 100
TUNES = 60
WORK_SECONDS = {"add": 0.3, "remove": 0.03, "reindex": 0.5, "copy": 0.1}  # roughly
MAX_MEMORY_BYTES = 3 << 30  # of address space


def kills(bench: Bench) -> None:
    shutil.rmtree(bench.folder("kills"))
    folder, port, rng = bench.folder("kills"), free_port(), random.Random(0)
    tunes = many_tunes(folder / "tunes", TUNES)
    cases = cycle(product(COMMANDS, ("SQLite", "MongoDB")))
    in_time = []
    with mongod(folder / "mongod", port):
        for i, (verb, store) in enumerate(islice(cases, ROUNDS)):
            file, address = str(folder / f"{i}.db"), f"mongodb://127.0.0.1:{port}/k{i}"
            db, other = (file, address) if store == "SQLite" else (address, file)
            delay = rng.uniform(0, WORK_SECONDS[verb])
            in_time.append(killed_and_repeated(verb, db, other, tunes, delay))
    report("kills with nothing lost or doubled", rounds=len(in_time), before_the_end=sum(in_time))


def _bombs(folder: Path) -> list[Path]:
    with zipfile.ZipFile(folder / "bomb.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "META-INF/container.xml", '<container><rootfile full-path="a.xml"/></container>'
        )
        with archive.open("a.xml", "w", force_zip64=True) as inner:
            for _ in range(4000):
                inner.write(b" " * (1 << 20))
    for name, gap, count in (("years.mid", (1 << 28) - 1, 400), ("two days.mid", 480_000, 340)):
        track = mido.MidiTrack()
        for i in range(count):
            track += [
                mido.Message(kind, note=60 + i * 5 % 12, time=t)
                for kind, t in (("note_on", gap), ("note_off", 480))
            ]
        mido.MidiFile(tracks=[track]).save(folder / name)
    if not (silence := folder / "three days.flac").exists():
        source = ["-f", "lavfi", "-i", "anullsrc=r=8000:cl=mono:n=65535", "-t", str(72 * 3600)]
        subprocess.run(
            ["ffmpeg", "-v", "error", *source, "-frame_size", "65535", silence], check=True
        )
    return sorted(folder.iterdir())


def bombs(bench: Bench) -> None:
    for path, verb in product(_bombs(bench.folder("bombs")), ("add", "search", "structure")):
        options = [] if verb == "structure" else ["--db", bench.work / "bombs.db"]
        command = ["prlimit", f"--as={MAX_MEMORY_BYTES}", *SONGSEARCH, verb, path, *options]
        started = time.perf_counter()
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        said = done.stderr.strip().split(": ")[-1]
        seconds = time.perf_counter() - started
        print(f"{verb} {path.name}: status {done.returncode} in {seconds:.1f} s", said)


if __name__ == "__main__":
    run_parts(Bench, kills, bombs)
