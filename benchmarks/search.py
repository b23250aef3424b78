"""Search through the command: `python -m benchmarks.search DATA WORK`."""

import csv
import json
import shutil
import subprocess
import wave
from pathlib import Path
from statistics import median

from benchmarks.harness import Bench, Run, timed
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import write_wav
from training.data.workspace import load, read_rows, report, run_parts

MIRQBSH_TARGETS = 48  # its first files; the Essen tunes follow
SPEECH_VOICES = ["en-us+m2", "en+f3", "de+m4", "it+f2", "en-gb-scotland"] * 4
SPEECH_WORDS = 22
SPEECH_HOP_WORDS = 7
TIMED_RUNS = 3  # after a first one, which fills the caches
LONG_SECONDS = 7200
CUT_START_SECONDS = 7000
CUT_SECONDS = 10


def _evaluate(
    bench: Bench, name: str, db: str, queries: Path | list[tuple[Path, str]], *options: str
) -> None:
    if isinstance(queries, list):
        with (path := bench.work / f"{db}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("query", "targets"), *queries])
        queries = path
    scores = json.loads(bench.command("evaluate", queries, "--json", *options, db=db).out)
    tops = {f"top-{k}": share for k, share in scores["top"].items()}
    report(
        name, MRR=scores["mrr"], MAP=scores["map"], **tops, confident_when_right=scores["confident"]
    )


def hums(bench: Bench) -> None:
    essen = sorted((bench.data / "hum-mirqbsh" / "catalogue").iterdir())[MIRQBSH_TARGETS:]
    for name, more in (("hum-mirqbsh", []), ("hum-ioacas", essen), ("hum-arrangements", [])):
        bench.command("add", bench.data / name / "catalogue", *more, db=name)
        _evaluate(bench, name, name, bench.data / name / "queries.csv")


def recordings(bench: Bench) -> None:
    bench.command("add", bench.data / "covers80" / "recordings", db="covers")
    versions, queries = read_rows(bench.data / "covers80" / "versions.csv"), []
    for row in read_rows(bench.data / "hum-pop" / "queries.csv"):
        if targets := [Path(v["file"]).stem for v in versions if v["work"] == row["work"]]:
            queries.append((bench.data / "hum-pop" / row["query"], "|".join(targets)))
    _evaluate(bench, "hums against covers80", "covers", queries)


def not_music(bench: Bench) -> None:
    noise, speech = sorted((bench.data / "noise").glob("*.opus")), []
    words = (Path(__file__).parents[1] / "LICENSE").read_text().split()
    for i, voice in enumerate(SPEECH_VOICES):
        path = bench.folder("speech") / f"{i}.wav"
        text = " ".join(words[i * SPEECH_HOP_WORDS :][:SPEECH_WORDS])
        subprocess.run(["espeak-ng", "-v", voice, "-w", path, text], check=True)
        speech.append(path)
    for db, name in (("hum-mirqbsh", "hum-mirqbsh"), ("gtzan", "clips-gtzan")):
        bench.command("add", bench.data / name / "catalogue", db=db)
        lines = bench.command("search", *noise, *speech, "--json", db=db).out.splitlines()
        matched = [json.loads(line)["matched"] for line in lines]
        report(
            f"confident matches in {name}",
            noise=matched[: len(noise)],
            synthetic_speech=matched[len(noise) :],
        )


def _report_runs(name: str, runs: list[Run]) -> None:
    report(
        name,
        seconds=median(run.seconds for run in runs),
        CPU_seconds=median(run.cpu_seconds for run in runs),
        peak_MB=median(run.peak_mb for run in runs),
    )


def cold(bench: Bench) -> None:
    """Whole processes: the median of TIMED_RUNS."""
    db, folder = "hum-mirqbsh", bench.folder("cold")
    bench.command("add", bench.data / db / "catalogue", db=db)
    hum = write_wav(folder / "hum.wav", load(bench.data / db / "queries" / "q0100.opus"))
    commands: dict[str, list[object]] = {
        "--help": ["--help"],
        "list": ["list"],
        "search hum.wav": ["search", hum],
        "search --notes": ["search", "--notes", "C4 C4 G4 G4 A4 A4 G4 F4 F4 E4"],
        "transcribe hum.wav": ["transcribe", hum, "-o", folder, "--overwrite"],
        "patterns": ["patterns"],
    }
    for name, arguments in commands.items():
        _report_runs(name, [bench.command(*arguments, db=db) for _ in range(1 + TIMED_RUNS)][1:])
    for runtime in ("tf", "onnx"):
        runs = []
        for _ in range(1 + TIMED_RUNS):
            shutil.rmtree(bench.folder("peer-out"))
            program = bench.peer_program("basic-pitch", "basic-pitch")
            runs.append(
                timed([program, bench.folder("peer-out"), hum, "--model-serialization", runtime])
            )
        _report_runs(f"basic-pitch hum.wav ({runtime})", runs[1:])


def long_recording(bench: Bench) -> None:
    songs = iter(sorted((bench.data / "covers80" / "recordings").iterdir()))
    with wave.open(str(path := bench.folder("long") / "two hours.wav"), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        while file.getnframes() < LONG_SECONDS * SAMPLE_RATE:
            file.writeframes((load(next(songs)).clip(-1, 1) * 32767).astype("<i2").tobytes())
    (bench.work / "long.db").unlink(missing_ok=True)
    _report_runs("add two hours", [bench.command("add", path, db="long")])
    sound = load(path)[CUT_START_SECONDS * SAMPLE_RATE :][: CUT_SECONDS * SAMPLE_RATE]
    cut = write_wav(path.with_name("cut.wav"), sound)
    found = json.loads(bench.command("search", cut, "--json", db="long").out)["results"][0]
    report(f"a cut from second {CUT_START_SECONDS:,}", found_at=found["start"])


if __name__ == "__main__":
    run_parts(Bench, hums, recordings, not_music, cold, long_recording)
