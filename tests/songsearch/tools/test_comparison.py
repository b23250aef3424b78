import json

import numpy as np
import pytest

from songsearch import compare
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import join_notes
from tests.music import (
    TUNES,
    audio_file,
    band,
    melody,
    midi_file,
    performed,
    song_form,
)


def test_compare_finds_a_borrowed_section(run, tmp_path):
    borrowed = performed(song_form("B", 1), 3, 1.25, start=32)
    midi_file(tmp_path / "a.mid", join_notes([song_form("AC", 2), borrowed]))
    audio_file(tmp_path / "b.wav", band(song_form("ABC", 1)))
    status, out, _ = run("compare", "a.mid", "b.wav", "--json", "--picture", "plot.svg")
    [passage] = json.loads(out)["passages"]
    times = [passage[name] for name in ("a_start", "a_end", "b_start", "b_end")]
    assert status == 0
    assert times == pytest.approx([32, 44.8, 16, 32], abs=3)
    assert passage["transposition"] == pytest.approx(3, abs=0.1)
    assert passage["tempo_ratio"] == pytest.approx(1.25, abs=0.1)
    assert passage["chance"] < 0.05
    assert compare(midi_file("c.mid", song_form("ABC", 9)), "b.wav").chance > 0.05
    assert "b.wav" in (tmp_path / "plot.svg").read_text()


def test_compare_finds_a_quoted_phrase(tmp_path):
    rng, source = np.random.default_rng(0), TUNES["Greensleeves"].notes
    own = melody(np.cumsum(rng.choice([-2, -1, 1, 2], 40)) + 70, 0.3)
    quoting = join_notes([own, performed(source[:22], 2, 2.0, start=12)])
    [passage] = compare(midi_file("a.mid", quoting), midi_file("b.mid", source)).passages
    assert passage.transposition == 2
    assert passage.a_start == pytest.approx(12.5, abs=1.5)
    assert compare(midi_file("c.mid", melody([60, 62])), "b.mid").passages == []


def test_compare_finds_a_sample():
    source, own = band(song_form("AB", 1), 1), band(song_form("A", 2), 2)
    sampled = np.concatenate(
        [own[: 9 * SAMPLE_RATE], source[20 * SAMPLE_RATE :][: 7 * SAMPLE_RATE]]
    )
    [passage] = compare(audio_file("a.wav", sampled), audio_file("b.wav", source)).passages
    times = passage.a_start, passage.a_end, passage.b_start, passage.b_end
    assert passage.kind == "recording"
    assert times == pytest.approx((9, 16, 20, 27), abs=0.7)
