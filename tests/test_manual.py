"""The examples in the manual, run as they stand."""

import json
import re
from pathlib import Path

import pymongo

from songsearch import Library
from songsearch.display.synthesis import hum
from tests.music import TUNES, audio_file, performed

DOCS = Path(__file__).parents[1] / "docs"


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
