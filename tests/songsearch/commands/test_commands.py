import csv
import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from songsearch.display.synthesis import hum
from tests.conftest import CLI
from tests.music import TUNES, audio_file, midi_file, performed

ODE = TUNES["Ode to Joy"].notes
HUM = hum(performed(ODE[:15], -10))
HIT_FIELDS = {
    "id", "path", "title", "artist", "kind", "score", "confidence", "start", "end", "section",
    "transposition", "tempo_ratio",
}  # fmt: skip


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_demo_finds_both_and_leaves_nothing(tmp_path):
    done = subprocess.run([*CLI, "demo"], capture_output=True, text=True, check=True)
    assert "(hum): Greensleeves" in done.stdout
    assert "(clip): Minuet in G, played" in done.stdout
    assert not any(tmp_path.iterdir())


def test_a_listing_loads_no_heavy_library(tunes):
    command = [sys.executable, "-X", "importtime", *CLI[1:], "list"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "sqlite3" in imported
    assert not {"numpy", "pymongo", "av"} & set(imported)


def test_a_batch_carries_on_past_a_bad_file(run, location, folder):
    assert run("--db", location, "add", folder)[0] == 0
    audio_file("hum.wav", HUM), audio_file("silence.wav", np.zeros(9000))
    status, out, err = run(
        "search", "hum.wav", "gone.wav", "silence.wav", "--json", "--db", location
    )
    found, failed, silent = lines(out)
    assert status == 2
    assert err == "songsearch: gone.wav: No such file or directory\n"
    assert found["query"] == "hum.wav"
    assert found["matched"]
    assert found["results"][0]["title"] == "Ode to Joy"
    assert set(found["results"][0]) >= HIT_FIELDS
    assert "error" not in found
    assert "error" in failed
    assert not silent["matched"]
    logged = lines(run("log", "--json", "--db", location)[1])
    assert {query["id"] for query in logged} == {line["query_id"] for line in lines(out)}


def test_no_match_is_status_1(run, tunes):
    status, out, _ = run("search", "--notes", "C4 F#4 C#4 A4 Bb3 E4 Eb4 B4")
    assert status == 1
    assert "no confident match" in out


def test_list_show_edit_remove(run, tunes, folder):
    assert run("edit", folder / "Ode to Joy.mid", "year=1824", "title=A=B")[0] == 0
    [track] = lines(run("list", "--json", "--where", "year<1900")[1])
    assert track["title"] == "A=B"
    assert "0 +1 +2 0 -2" in run("show", track["id"][:6])[1]
    assert run("remove", folder, "--pretend")[1].count("would remove") == len(tunes) == 8
    assert run("remove", "--where", "year=1824")[:2] == (0, f"removed {track['id']}  A=B\n")
    assert run("show", track["id"])[0] == 2
    assert len(tunes) == 7


def test_titles_stay_text(run, tunes, folder):
    tunes.edit(folder / "Ode to Joy.mid", {"title": "=1+1\x1b[2J"})
    assert (
        "\x1b"
        not in run("search", midi_file("q.mid", ODE[:15]))[1] + run("list")[1] + run("log")[1]
    )
    [row] = csv.DictReader(run("log", "--csv")[1].splitlines())
    assert row["best_title"].startswith("'=1+1")


def test_the_log_is_pruned_by_age_or_date(run, tunes):
    run("search", "--notes", "C D E")
    assert "Deleted 0" in run("log", "--prune", "1d")[1]
    assert run("log", "--prune", "1/2/2020")[0] == 2
    assert "Deleted 1" in run("log", "--prune", "2999-01-01")[1]
    assert lines(run("log", "--summary", "--json")[1])[0]["queries"] == 0


def test_evaluate(run, tunes):
    midi_file("q.mid", ODE[:15])
    Path("q.csv").write_text("Query;Targets\nq.mid;ode to joy\ngone.mid;Greensleeves\n")
    status, out, err = run("evaluate", "q.csv", "--json")
    assert status == 2
    assert lines(out)[0]["mrr"] == 0.5
    assert "line 3" in err


def test_transcribe_writes_by_suffix_and_overwrites_only_when_asked(run, tmp_path):
    audio_file("a.wav", HUM), audio_file("b.wav", HUM)
    assert run("transcribe", "a.wav")[:2] == (0, "a.mid: 15 notes, by the mono model\n")
    Path("a.csv").write_text("mine")
    assert run("transcribe", "a.wav", "-o", "a.csv")[0] == 2
    assert Path("a.csv").read_text() == "mine"
    assert run("transcribe", "a.wav", "-o", "a.csv", "--overwrite")[0] == 0
    assert Path("a.csv").read_text().startswith("onset,offset,pitch,")
    assert run("transcribe", "a.wav", "gone.wav", "b.wav", "-o", "out", "--format", "png")[0] == 2
    assert {p.name: p.read_bytes()[1:4] for p in Path("out").iterdir()} == {
        "a.png": b"PNG",
        "b.png": b"PNG",
    }
    assert not (tmp_path / "catalogue.db").exists()


def test_the_microphone(run, tunes, monkeypatch):
    device = SimpleNamespace(
        query_devices=lambda kind: {"default_samplerate": 16000.0},
        rec=lambda frames, rate, channels, blocking: HUM[:frames, None],
    )
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    assert run("search", "--mic")[1].startswith("microphone (hum): Ode to Joy")


@pytest.mark.parametrize(
    "arguments",
    [
        ["search"], ["search", "--notes", "C H"], ["search", "."],
        ["search", "x", "--using", "ear"],
        ["list", "--where", "a AND"], ["add", "gone"], ["edit", "x", "y"], ["remove"],
        ["transcribe", "a.wav", "-o", "a.pdf"], ["patterns", "--length", "2"],
    ],
)  # fmt: skip
def test_bad_input_is_one_line(run, tunes, arguments):
    status, _, err = run(*arguments)
    assert status == 2
    assert len(err.splitlines()) == 1
