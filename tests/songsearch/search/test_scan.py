import csv
import io
import json
import subprocess

import numpy as np
import pytest
from scipy.signal import resample_poly

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import strike, wav_bytes
from tests.conftest import CLI
from tests.music import (
    audio_file,
    performed,
    song_form,
)
from tests.songs import cut, noisy, song


def broadcast():
    parts = (
        cut(8, 0, 13),
        cut(1, 5, 20),
        resample_poly(song(3), 100, 105),
        np.zeros(9 * SAMPLE_RATE),
    )
    return noisy(np.concatenate([*parts, cut(1, 0, 12)]), 0.3)


def test_scan_gives_a_timeline_with_its_gaps(recordings):
    timeline = list(recordings.scan(audio_file("radio.wav", broadcast())))
    assert [played.title for played in timeline] == [None, "1", "3", None, "1"]
    assert [played.start for played in timeline] == pytest.approx([0, 13, 33, 61.6, 70.6], abs=1)
    assert [timeline[i].track_start for i in (1, 2, 4)] == pytest.approx([5, 0, 0], abs=1)
    assert timeline[2].tempo_ratio == pytest.approx(1.05, abs=0.01)


def test_scan_answers_while_a_pipe_is_still_open(recordings):
    command = [*CLI, "scan", "-", "--json", "--mode", "clip"]
    data = wav_bytes(np.concatenate([cut(1, 0, 15), song(8), song(9), song(7)]))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as scan:
        scan.stdin.write(data[:-100])
        scan.stdin.flush()
        assert json.loads(scan.stdout.readline())["title"] == "1"
        scan.stdin.close()
        assert json.loads(scan.stdout.readline())["id"] is None
    assert scan.returncode == 0


def test_scan_formats_keep_titles_as_text(recordings, run, tmp_path):
    recordings.edit(tmp_path / "1.wav", {"title": "=A1\tB\nC"})
    path = audio_file("radio.wav", cut(1, 0, 10))
    [row] = csv.DictReader(io.StringIO(run("scan", path, "--format", "csv")[1]))
    assert row["title"] == "'=A1 B\nC"
    assert run("scan", path, "--format", "audacity")[1].split("\t")[2] == "=A1 B C\n"
    status, _, error = run("scan", "missing.wav")
    assert status == 2
    assert error == "songsearch: missing.wav: No such file or directory\n"


def test_scan_lists_a_concerts_songs_from_their_scores(scores):
    songs = [
        strike(performed(song_form("ABAC", seed), key, 1.1)) for seed, key in ((2, 1), (5, -2))
    ]
    applause = np.random.default_rng(0).normal(0, 0.05, 20 * SAMPLE_RATE)
    timeline = scores.scan(
        audio_file("concert.wav", np.concatenate([songs[0], applause, songs[1]]))
    )
    found = [played for played in timeline if played.id]
    assert [played.title for played in found] == ["2", "5"]
    assert [played.kind for played in found] == ["piece", "piece"]
    assert [played.transposition for played in found] == pytest.approx([1, -2], abs=0.1)
    assert [played.start for played in found] == pytest.approx([0, 79], abs=8)
    assert [played.end for played in found] == pytest.approx([59, 138], abs=8)
