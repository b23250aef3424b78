"""What the log and `evaluate` give a researcher."""

import csv
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from songsearch import SongsearchError
from songsearch._transcribe.models.manifests import network_digests
from songsearch.display.synthesis import hum
from songsearch.querylog.unanswered import unanswered_groups
from tests.music import TUNES, audio_file, melody, performed

ODE = "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4"


def test_an_entry_says_what_answered_what(tunes):
    sung = hum(performed(TUNES["Ode to Joy"].notes[:15], -10))
    tunes.search(file := audio_file(Path("hum.wav"), sung), run="trial 1")
    [entry] = tunes.log()
    assert entry["run"] == "trial 1"
    assert entry["version"][0].isdigit()
    assert entry["models"].items() > network_digests().items()
    assert entry["tracks"] == len(TUNES)
    assert entry["length"]["seconds"] == pytest.approx(len(sung) / 16000, abs=0.01)
    assert entry["query_hash"] == hashlib.sha256(file.read_bytes()).hexdigest()


def test_filters_and_feedback(library, location, folder, run):
    library.add(folder)
    library.search(text="xylophone", run="$a")
    library.search(text="greensleeves", run="$a")
    wrong = library.search(notes=ODE)

    def queries(**wanted):
        return {query["query"] for query in library.log(**wanted)}

    def most_found(**wanted):
        return {track["title"] for track in library.log_summary(**wanted)["most_found"]}

    assert queries(mode="hum") == {ODE}
    assert queries(run="$a") == {"xylophone", "greensleeves"}
    assert queries(run="$a", outcome="no-match") == {"xylophone"}
    assert library.log_summary(run="$a")["modes"] == {"text": 2}
    assert library.log_summary(mode="text")["no_match_rate"] == 0.5
    assert most_found(run="$a") == {"Greensleeves"}
    with pytest.raises(SongsearchError, match="outcome must be"):
        library.log(outcome="won")

    for right, verdict, counted in (
        ("none", "none", False),
        ("1", "first", True),
        (wrong.results[1].id[:8], "later", False),
    ):
        assert run("log", "--feedback", wrong.query_id, right, "--db", location)[0] == 0
        assert next(library.log(mode="hum"))["feedback"] == verdict
        assert ("Ode to Joy" in most_found()) == counted


def test_evaluate_gives_rows_logs_the_truth_and_runs_the_baseline(library, location, folder, run):
    library.add(folder)
    one_wrong_in_five = "E4 E4 F4 A4 G4 F4 E4 C#4 C4 C4 D4 F#4 E4 D4 D4"
    Path("q.csv").write_text(
        f"notes,targets\n{ODE},Ode to Joy\n{one_wrong_in_five},Ode to Joy\n{ODE},nobody\n"
    )
    assert library.evaluate("q.csv").ranks == [1, 1, None]
    assert list(library.log()) == []

    out = run("evaluate", "q.csv", "--baseline", "--run", "plain", "--csv", "--db", location)[1]
    rows = list(csv.DictReader(out.splitlines()))
    assert [row["rank"] for row in rows] == ["1", "", ""]
    assert rows[0]["matcher"] == "baseline"
    assert "nobody" in rows[2]["error"]
    logged = {query["id"]: query for query in library.log(run="plain")}
    assert logged[rows[0]["query_id"]]["truth"] == [library.track(folder / "Ode to Joy.mid").id]
    assert library.log_summary(run="plain")["accuracy"] == 0.5
    exported = run("log", "--run", "plain", "--csv", "--db", location)[1]
    assert {row["rank"] for row in csv.DictReader(exported.splitlines())} == {"1", ""}


def test_only_hums_of_one_tune_are_grouped(tunes, run):
    rng = np.random.default_rng(1)
    tune, other = ([55, 57, 62, 60, 66, 64, 59, 61, 54, 56, 63, 58], rng.permutation(12) + 54)
    hums = [performed(melody(tune, 0.4), *change) for change in ((0, 1), (-4, 1.2), (2, 0.9))]
    wobbles = [melody(60 + rng.integers(0, 2, 24), 0.25) for _ in range(2)]
    results = [
        tunes.search(audio_file("hum.wav", hum(notes, seed)), mode="hum")
        for seed, notes in enumerate([*hums, melody(other, 0.4), *wobbles])
    ]
    [group] = map(json.loads, run("log", "--unanswered", "--json")[1].splitlines())
    assert set(group["query_ids"]) == {result.query_id for result in results[:3]}

    as_released = [{k: v for k, v in query.items() if k != "notes"} for query in tunes.log()]
    assert [group["count"] for group in unanswered_groups(as_released)] == [3]


def test_a_retry_a_condition_and_the_baseline_make_no_group(tunes):
    notes = "G3 A3 D4 C4 F#4 E4 B3 C#4 F#3 G#3 D#4 A#3"
    tunes.search(notes=notes)
    tunes.search(notes=notes)
    tunes.search(notes=f"{notes} C4", where="joy")
    tunes.search(notes=f"{notes} D4", using="baseline")
    assert tunes.unanswered() == []
    tunes.search(notes=f"{notes} E4")
    assert [group["count"] for group in tunes.unanswered()] == [2]
