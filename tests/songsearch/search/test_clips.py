"""Fingerprints, scanning, titled ranges and duplicates."""

import csv
import io
import json
import subprocess
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter, uniform_filter
from scipy.signal import resample_poly

from songsearch import Library, SongsearchError
from songsearch._symbolic_search.fingerprint import hashes
from songsearch._symbolic_search.fingerprint.correlation import sweep
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.features import landmarks
from songsearch.display.synthesis import hum, strike, wav_bytes
from tests.conftest import CLI
from tests.music import audio_file, band, performed, random_piece

seeds = st.integers(0, 10_000)


@cache
def song(seed):
    return band(random_piece(seed, 30), seed)[: 30 * SAMPLE_RATE]


def cut(seed, start, seconds):
    return song(seed)[int(start * SAMPLE_RATE) :][: int(seconds * SAMPLE_RATE)]


def noisy(sound, level=1.0):
    return (sound + np.random.default_rng(0).normal(0, level * sound.std(), len(sound))) / 3


@pytest.fixture
def recordings(tmp_path):
    with Library() as library:
        files = [audio_file(tmp_path / f"{seed}.wav", song(seed)) for seed in range(4)]
        library.add(files, fingerprints_only=True, jobs=1)
        yield library


@given(seeds, st.floats(0.9, 1.1), st.floats(0.9, 1.1), st.integers(1, 40))
def test_the_sweep_agrees_with_a_plain_sum(seed, tempo, pitch, length):
    rng = np.random.default_rng(seed)
    frames = np.sort(rng.integers(0, 120, 80)).astype(np.int32)
    bins = rng.integers(0, landmarks.BINS, 80).astype(np.int16)
    rows = rng.integers(-40, 40, (landmarks.BINS, length)).astype(np.int16)
    first, sums, expected = rng.uniform(-30, 130), np.zeros(17, np.int16), np.zeros(17)
    sweep(frames, bins, rows, first, tempo, pitch, sums)
    for frame, peak in zip(frames, bins, strict=True):
        row = round((peak + landmarks.FIRST_BIN) * pitch) - landmarks.FIRST_BIN
        for k in range(17):
            at = round((frame - first) / tempo) - k + length // 2
            if 0 <= at < length and 0 <= row < landmarks.BINS:
                expected[k] += rows[row, length - 1 - at]
    assert sums.tolist() == expected.tolist()


@given(seeds, st.integers(1, 70))
def test_peaks_and_means_agree_with_scipy(seed, frames):
    picture = np.random.default_rng(seed).normal(size=(frames, 50)).astype(np.float32)
    for rows, columns in ((0, 3), (4, 0), (2, 9)):
        plain = uniform_filter(picture, (2 * rows + 1, 2 * columns + 1), mode="nearest")
        assert landmarks._box(picture, rows, columns) == pytest.approx(plain, abs=1e-5)
    tops = (picture == maximum_filter(picture, 5, mode="constant")) & (picture > landmarks.FAINTEST)
    peaks = landmarks.strongest_peaks(picture, 1000)
    assert peaks[["frame", "bin"]].tolist() == list(map(tuple, np.argwhere(tops).tolist()))


def test_landmarks_do_not_depend_on_how_the_stream_is_cut():
    found = []
    for pieces in (1, 37):
        listener = landmarks.LandmarkListener()
        list(listener.tap(np.array_split(song(0), pieces)))
        found.append(listener.landmarks().tolist())
    assert found[0] == found[1] != []


@given(seeds)
def test_a_tracks_own_pairs_vote_for_their_place(seed):
    rng = np.random.default_rng(seed)
    tracks = [landmarks.strongest_peaks(rng.random((n, 512), np.float32), 40) for n in (90, 700)]
    arrays, first = hashes.index_landmarks(tracks), int(rng.integers(500))
    some = tracks[1][(tracks[1]["frame"] >= first) & (tracks[1]["frame"] < first + 200)]
    asked = hashes.pairs(some[some["rank"] < 20], 4) - np.array([first, 0, 0, 0], np.int32)
    votes = hashes.vote(asked, 100, arrays, np.ones(1), 0.0)
    assert votes[:, 0].max() >= 0.8 * len(asked)
    assert abs(votes[votes[:, 0].argmax(), 1] - (2.5 * 512 + first + 100)) <= 3


@pytest.mark.parametrize("seconds", [3, 8, 22])
def test_a_noisy_clip_gives_the_recording_and_the_second(recordings, seconds):
    result = recordings.search(audio_file("q.ogg", noisy(cut(2, 6.83, seconds)), "libopus"))
    best = result.results[0]
    assert (result.matched, result.mode, best.title, best.kind) == (True, "clip", "2", "recording")
    assert (best.start, best.end) == pytest.approx((6.83, 6.83 + seconds), abs=0.05)
    assert (best.transposition, best.tempo_ratio, result.uncovered) == (0, 1, 0)
    assert not {"stretched", "notes", "melody"} & result.milliseconds.keys()


def test_a_clip_that_starts_before_the_track_or_after_much_silence(recordings):
    early = np.concatenate([cut(7, 0, 4), cut(1, 0, 6)])
    best = recordings.search(audio_file("q.wav", early)).results[0]
    assert (best.title, best.start, best.end) == ("1", 0, pytest.approx(6, abs=0.1))
    late = np.pad(cut(3, 10, 8), (200 * SAMPLE_RATE, 50 * SAMPLE_RATE))
    best = recordings.search(audio_file("q.wav", late)).results[0]
    assert (best.title, best.kind) == ("3", "recording")


@pytest.mark.parametrize("percent", [91, 99, 104, 110])
def test_a_change_of_speed_is_measured(recordings, percent):
    result = recordings.search(audio_file("q.wav", resample_poly(cut(1, 12, 9), 100, percent)))
    best = result.results[0]
    assert (result.matched, best.title, best.kind) == (True, "1", "recording")
    assert best.tempo_ratio == pytest.approx(percent / 100, abs=0.005)
    assert best.transposition == pytest.approx(12 * np.log2(percent / 100), abs=0.06)
    assert best.start == pytest.approx(12, abs=0.1)


def test_other_music_and_silence_match_nothing(recordings):
    for sound in (cut(9, 3, 10), np.zeros(50_000), np.zeros(10), noisy(cut(8, 0, 2))):
        assert not recordings.search(audio_file("q.wav", sound)).matched


def test_another_performance_is_the_piece_and_not_the_recording(recordings, tmp_path):
    recordings.add(tmp_path / "1.wav")
    again = performed(random_piece(1, 30), speed=1.04)
    again["onset"] += np.random.default_rng(0).uniform(0, 0.03, len(again))
    result = recordings.search(audio_file("q.wav", strike(again)[: 20 * SAMPLE_RATE]))
    assert (result.matched, result.results[0].title, result.results[0].kind) == (True, "1", "piece")


def test_fingerprints_only_are_filled_in_later(recordings, tmp_path):
    asked = audio_file("hum.wav", hum(random_piece(5, 6)[:8]))
    recordings.edit(tmp_path / "0.wav", {"shelf": "B12"})
    before = recordings.track(tmp_path / "0.wav")
    assert (before.strings, recordings.search(asked).uncovered) == ([], 4)
    assert recordings.add(tmp_path / "0.wav", fingerprints_only=True).unchanged == 1
    assert recordings.add(tmp_path / "0.wav").changed == 1
    after = recordings.track(before.id)
    assert after.strings and after.sections and after.metadata == before.metadata
    assert recordings.add(tmp_path / "0.wav", fingerprints_only=True).unchanged == 1
    (tmp_path / "1.wav").unlink()
    report = recordings.reindex(jobs=1)
    assert (report.changed, report.unchanged, recordings.search(asked).uncovered) == (2, 1, 1)


def test_another_encoding_is_pointed_out_but_an_excerpt_is_not(recordings, tmp_path):
    files = [
        audio_file(tmp_path / "2.mp3", song(2), "mp3"),
        audio_file(tmp_path / "part.wav", cut(3, 0, 15)),
    ]
    [twin] = recordings.add(files, fingerprints_only=True, jobs=1).duplicates
    assert (twin.path, twin.same_as_path) == (str(files[0]), str(tmp_path / "2.wav"))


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
    assert row["title"] == "'=A1 B C"
    assert run("scan", path, "--format", "audacity")[1].split("\t")[2] == "=A1 B C\n"
    assert run("scan", "missing.wav")[::2] == (
        2,
        "songsearch: missing.wav: No such file or directory\n",
    )


CUE = """REM a side\r\nPERFORMER "Chœur"\r\nFILE "C:\\rips\\TAPE.WAV" WAVE\r\n  TRACK 01 AUDIO\r
    TITLE "First take"\r\n    INDEX 01 00:00:00\r\n  track 02 audio\r\n    title Interlude\r
    INDEX 00 00:28:00\r\n    INDEX 01 00:30:00\r\n  TRACK 03 AUDIO\r\n    INDEX 01 01:00:15\r\n"""


def test_a_hit_names_its_range_and_the_other_places(library, tmp_path):
    tape = audio_file(tmp_path / "tape.flac", np.concatenate([song(0), song(1), song(0)]), "flac")
    (tmp_path / "tape.cue").write_bytes(CUE.encode("cp1252"))
    assert library.add(tape, fingerprints_only=True).errors == []
    ranges = [(r.start, r.end, r.title, r.artist) for r in library.track(tape).ranges]
    assert ranges == [
        (0, 30, "First take", "Chœur"),
        (30, 60.2, "Interlude", "Chœur"),
        (60.2, 90, "Track 03", "Chœur"),
    ]
    best = library.search(audio_file("q.wav", noisy(cut(0, 11, 6)))).results[0]
    places = sorted((round(p.start), p.range.title) for p in (best, *best.elsewhere))
    assert places == [(11, "First take"), (71, "Track 03")]
    assert [played.range.title for played in library.scan(tape)] == [r[2] for r in ranges]

    (tmp_path / "own.csv").write_text("Parts\n\nTitle;Start;End\nLater;1:05,5;\nSooner;3;20 s\n")
    library.edit(tape, {}, ranges=tmp_path / "own.csv")
    library.add(tmp_path / "tape.flac", fingerprints_only=True)
    assert [(r.start, r.end) for r in library.track(tape).ranges] == [(3, 20), (65.5, 90)]
    (tmp_path / "labels.txt").write_text("1.500000\t1.500000\tA\n40.0\t44.25\tB\n")
    ranges = library.edit(tape, {}, ranges="labels.txt").ranges
    assert [(r.start, r.end, r.title) for r in ranges] == [(1.5, 40, "A"), (40, 44.25, "B")]
    assert library.edit(tape, {}, ranges="").ranges == []
    (tmp_path / "tape.cue").write_text(CUE.replace("01:00:15", "09:00:00"), "utf-8")
    assert library.add(tape, fingerprints_only=True).errors == []
    assert len(library.track(tape).ranges) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,title\n1.2.3,A", "line 2: cannot read the time"),
        ("start,end,title\n9,4,A", "ends before it starts"),
        ("start,title\n20:00,A", "after the recording's end"),
        ("start,title\n", "no ranges"),
        ("from,name\n1,A", "no header line"),
    ],
)
def test_bad_ranges_name_their_cause(recordings, tmp_path, text, cause):
    (tmp_path / "parts.csv").write_text(text)
    with pytest.raises(SongsearchError, match=cause):
        recordings.edit(tmp_path / "0.wav", {}, ranges="parts.csv")


def test_ranges_for_several_files(recordings, tmp_path):
    (tmp_path / "parts.csv").write_text("file,start,title\n0,0,A\n1.wav,5,B\n1.wav,2,C\ngone,1,D\n")
    report = recordings.add(tmp_path.glob("?.wav"), ranges="parts.csv", fingerprints_only=True)
    assert report.errors == ["parts.csv: gone is not being added"]
    assert [[r.title for r in track.ranges] for track in recordings.tracks()] == [
        ["A"],
        ["C", "B"],
        [],
        [],
    ]
