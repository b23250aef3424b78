"""The examples in the manual, run as they stand."""

import json
import re
import shlex
from pathlib import Path

import pymongo
import uvicorn

from songsearch import Library
from songsearch.display.synthesis import hum
from tests.music import TUNES, audio_file, performed

DOCS = Path(__file__).parents[1] / "docs"
TRACK_ID = re.compile(r"\b[0-9a-f]{12}\b")
# What differs from run to run, or with the calibration, and what is compared in its place.
VARYING = {
    TRACK_ID: "ID",
    r"(?<=http://127\.0\.0\.1:)\d+": "PORT",
    r"(?m)^[-\d]{10} [:\d]{8}(.*? (?:hum|text)) +\d+": r"TIME\1 MILLISECONDS",
    r"(?m)^(\w+)( +\d+\.\d){3}$": r"\1 PERCENTILES",
    r"\d{4}-\d\d-\d\d \d\d:\d\d": "TIME",
    r"(?m)^1 +\d+%": "1 CONFIDENCE",
    # Unlikely results are listed or not, by their confidence.
    r"(?m)^[2-9] +\d+% .*\n": "",
    r"(?s); the nearest are\n.*": "",
}


def comparable(output, folder):
    """Lines of words, since a column's width depends on what varies."""
    output = output.replace(str(folder), "FOLDER")
    for pattern, replacement in VARYING.items():
        output = re.sub(pattern, replacement, output)
    return [line.split() for line in output.strip().splitlines()]


def test_the_tutorial(run, monkeypatch):
    # The server opens its port and says so, but then returns. The web tests make requests.
    monkeypatch.setattr(uvicorn.Server, "run", lambda _server, sockets: sockets[0].close())
    tutorial = (DOCS / "tutorial.md").read_text("utf-8")
    real_ids = {}  # by the tutorial's ids
    commands_run = set()

    def check(command, shown):
        program, *arguments = (real_ids.get(word, word) for word in shlex.split(command))
        if program == "export":
            monkeypatch.setenv(*arguments[0].split("="))
            return
        assert program == "songsearch"
        if arguments[0] == "serve":
            arguments += ["--port", "0"]
        status, out, err = run(*arguments)
        assert comparable(out + err, Path.cwd()) == comparable(shown, "/home/you/tutorial"), command
        assert status == (1 if "no confident match" in shown.partition("\n")[0] else 0)
        if arguments[0] == "list":
            real_ids.update(zip(TRACK_ID.findall(shown), TRACK_ID.findall(out), strict=True))
        commands_run.add(arguments[0])

    for language, block in re.findall(r"(?s)```(\w+)\n(.*?)```", tutorial):
        if language == "abc":
            Path("tunes.abc").write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, {})
        else:
            assert language == "console"
            for step in re.split(r"(?m)^\$ ", block)[1:]:
                check(*step.split("\n", 1))
    assert commands_run == {"add", "list", "search", "edit", "transcribe", "log", "serve"}
    assert Path("query.musicxml").stat().st_size


def test_the_python_example(folder, capsys):
    audio_file("hum.wav", hum(performed(TUNES["Ode to Joy"].notes[:15], -10)))
    [example] = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"))
    exec(example, {})
    assert capsys.readouterr().out == "Ode to Joy 0.0\n"
    assert Path("hum.musicxml").stat().st_size


def test_the_log_examples(mongo_server, folder, run, capsys):
    manual = (DOCS / "log.md").read_text("utf-8")
    with Library(db := f"{mongo_server}/manual") as library, pymongo.MongoClient(db) as client:
        library.add(folder)
        found = library.search(notes="E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4")
        library.feedback(found.query_id, found.results[0].id)
        library.search(notes="60 71 61 70 62 69 63 68")
        # They are written as strict JSON, so that they can be run without the shell.
        pipelines = re.findall(r"(?s)```js\ndb.queries.aggregate\((.*?)\)\n```", manual)
        answers = [list(client.manual.queries.aggregate(json.loads(text))) for text in pipelines]
    assert answers == [[{"_id": "hum", "missed": 0.5}], [{"_id": "melody", "right": 1}]]

    Path("log.jsonl").write_text(run("log", "--json", "--db", db)[1])
    exec(re.findall(r"(?s)```python\n(.*?)```", manual)[0], {})
    rates, milliseconds = capsys.readouterr().out.splitlines()
    assert rates == "{'hum': 0.5}"
    assert float(milliseconds) > 0
