from pathlib import Path

import numpy as np
import pytest

from songsearch import SongsearchError, transcribe
from songsearch._transcribe.io.midi import read_midi
from songsearch.display.synthesis import strike
from songsearch.tools.overrides import Overrides
from tests.music import audio_file, melody

NOTHING = {"metre": None, "key": None, "tempo": None, "transpose": 0, "start": None, "end": None}
PITCHES = [62, 64, 66, 67, 69, 71, 73, 74, 69, 66, 64, 62]


@pytest.fixture
def recording():
    return audio_file(Path("scale.wav"), strike(melody(PITCHES, start=0.5)))


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Eb", "Eb"),
        ("e flat major", "Eb"),
        ("E♭", "Eb"),
        ("bb", "Bb"),
        ("bm", "Bm"),
        ("CM", "C"),
        (" f# Minor ", "F#m"),
        ("A:min", "Am"),
        ("Edor", "E dorian"),
        ("D mixolydian", "D mixolydian"),
        ("A aeolian", "Am"),
        ("D#", "Eb"),
        ("E_dorian", "E dorian"),
        ("Dmaj.", "D"),
        ("G harmonic minor", "Gm"),
        ("B-flat", "Bb"),
    ],
)
def test_keys_are_read_as_people_type_them(typed, name):
    assert Overrides.read(**NOTHING | {"key": typed}).key.name == name


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" 6 / 8", "6/8"),
        ("6-8", "6/8"),
        ("\uff16\uff0f\uff18", "6/8"),
        ("¾", "3/4"),
        ("C", "4/4"),
        ("Cut time", "2/2"),
        ("¢", "2/2"),
    ],
)
def test_metres_are_read_as_people_type_them(typed, name):
    assert Overrides.read(**NOTHING | {"metre": typed}).metre.name == name


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"key": "H"}, "cannot read the key"),
        ({"key": "B-"}, "cannot read the key"),  # B flat to some, and B minor to others
        ({"key": "C blues"}, "cannot read the key"),
        ({"metre": "6/7"}, "cannot read the metre"),
        ({"metre": "0/4"}, "cannot read the metre"),
        ({"tempo": 0}, "20 to 400"),
        ({"tempo": float("nan")}, "20 to 400"),
        ({"transpose": 0.5}, "whole semitones"),
        ({"transpose": 100}, "whole semitones"),
        ({"start": -1}, "cannot read the time"),
        ({"start": "1:00", "end": 30}, "the end must be after the start"),
    ],
)
def test_a_bad_option_is_refused_before_the_file_is_opened(options, message):
    with pytest.raises(SongsearchError, match=message):
        transcribe("missing.wav", **options)


def test_an_excerpt_is_timed_from_its_start_and_transposed(recording):
    heard = transcribe(recording, model="poly", start=1.3, end="0:03.4", transpose=-2)
    notes = heard.notes[heard.notes["onset"] > 0.1]
    assert notes["pitch"].tolist() == [64, 65, 67, 69]
    assert notes["onset"] == pytest.approx(0.2 + np.arange(4) / 2, abs=0.03)


def test_a_start_past_the_end_says_how_long_the_recording_is(recording):
    with pytest.raises(SongsearchError, match=r"scale.wav: ends at \d.\d s"):
        transcribe(recording, start=60)


def test_the_metre_tempo_and_transposed_key_reach_midi(recording, run):
    options = ["--metre", "6/8", "--tempo", "40", "--key", "D mix", "--transpose", "-2"]
    status, _, _ = run("transcribe", recording, "-o", "out.mid", *options)
    assert status == 0
    music = read_midi(Path("out.mid").read_bytes())
    assert list(music.written.metres.values())[-1].name == "6/8"
    assert [key.sharps for key in music.written.keys.values()] == [-1]
    assert np.median(np.diff(music.beats["time"])) == pytest.approx(1.5, abs=0.05)
    assert music.notes["onset"][0] == pytest.approx(0.5, abs=0.05)


def test_two_notes_are_written_in_the_metre_that_is_given():
    path = audio_file(Path("two.wav"), strike(melody([67, 72], start=0.5)))
    transcribe(path, model="mono", metre="3/4", tempo=120).save("two.abc")
    assert "M:3/4" in Path("two.abc").read_text()


@pytest.mark.parametrize(
    ("tags", "heading"),
    [({}, "T:take 3\nM:"), ({"title": "Air", "composer": "Ann"}, "T:Air\nC:Ann\n")],
)
def test_the_heading_comes_from_the_tags_or_else_the_name(tags, heading):
    path = audio_file(Path("take 3.flac"), strike(melody(PITCHES[:3])), "flac", **tags)
    transcribe(path, model="mono", end=1).save("a.abc")
    assert heading in Path("a.abc").read_text()
