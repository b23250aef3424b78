import numpy as np
import pytest

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.instruments import VOICE
from songsearch._transcribe.core.notes import hz_to_midi, make_notes
from songsearch._transcribe.core.salience import (
    LEAD_KEYS,
    PLAYED,
    SEARCH_STEP,
    SUNG,
    salience_of_notes,
)
from songsearch._transcribe.pitch.lead import BIN_PITCHES, candidates
from songsearch._transcribe.pitch.lead_notes import lead_f0, lead_notes, singers_melody
from songsearch._transcribe.pitch.voice_part import with_voice_part
from tests.music import melody


def logits(*pitches):
    """One frame that is as sure of each of these pitches."""
    values = np.where(np.isclose(BIN_PITCHES[:, None], pitches).any(axis=1), 20, -20)
    return values.astype(np.float32).reshape(1, LEAD_KEYS, 3).transpose(2, 0, 1)


def heard(notes, kind=SUNG):
    salience = np.repeat(salience_of_notes(notes), SEARCH_STEP, axis=0)
    if kind == PLAYED:
        salience[..., [SUNG, PLAYED]] = salience[..., [PLAYED, SUNG]]
    return salience


def test_neighbouring_bins_are_one_candidate_between_them():
    [frame] = candidates(np.concatenate([logits(60, 60 + 1 / 3), logits(72)]))
    assert frame[0] == pytest.approx([60 + 1 / 6, 2 / 3, 0], abs=1e-4)
    assert frame[1] == pytest.approx([72, 0, 1 / 3], abs=1e-4)
    assert frame[2, SUNG:].sum() < 1e-6


def test_a_frame_with_no_melody_has_no_weight():
    assert candidates(np.concatenate([logits(), logits()]))[..., SUNG:].sum() < 1e-5


@pytest.mark.parametrize("tuning", [0, 0.3, -0.35])
def test_notes_come_back_in_any_tuning_across_windows(tuning):
    steps = np.random.default_rng(0).integers(1, 12, 200).cumsum() % 12
    sung = melody(60 + steps + tuning, 0.4)
    notes = lead_notes(heard(sung))
    np.testing.assert_allclose(notes["pitch"], sung["pitch"], atol=0.02)
    np.testing.assert_allclose(notes["onset"], sung["onset"], atol=0.05)
    assert (notes["program"] == VOICE.program).all()


@pytest.mark.parametrize(("kind", "pitches"), [(SUNG, [62]), (PLAYED, [60, 62])])
def test_a_short_step_up_is_a_scoop_only_if_it_is_sung(kind, pitches):
    notes = lead_notes(heard(make_notes([0, 0.16], [0.16, 1], [60, 62]), kind))
    assert notes["pitch"].round().tolist() == pitches


def test_a_short_sung_note_before_a_leap_stays():
    notes = lead_notes(heard(make_notes([0, 0.16], [0.16, 1], [57, 62])))
    assert notes["pitch"].round().tolist() == [57, 62]


def test_silence_has_no_notes():
    salience = heard(melody([60, 62]))
    salience[..., SUNG] = 0
    assert not len(lead_notes(salience))
    assert not len(lead_notes(salience[:0]))


def test_the_f0_is_negative_in_a_rest():
    hertz = lead_f0(heard(make_notes([0, 2], [1, 3], [57.3, 64])))
    assert hz_to_midi(hertz[FRAME_RATE // 2]) == pytest.approx(57.3, abs=0.01)
    assert (hertz[FRAME_RATE + 5 : 2 * FRAME_RATE - 5] < 0).all()


def test_a_fill_between_phrases_does_not_take_the_lead_but_a_solo_does():
    phrase, fill, solo = melody([60, 62, 64, 65]), melody([79, 81], 0.3), melody([72, 76] * 12)
    parts = [heard(phrase), heard(fill, PLAYED), heard(phrase), heard(solo, PLAYED)]
    pitches = lead_notes(singers_melody(np.concatenate(parts)))["pitch"].round()
    assert set(pitches) == {60, 62, 64, 65, 72, 76}


def test_a_timbre_between_voice_and_instrument_leaves_no_holes():
    tune = melody([60, 62, 64, 65, 67, 69])
    salience = heard(tune)
    salience[: 2 * FRAME_RATE] = heard(tune, PLAYED)[: 2 * FRAME_RATE]
    assert lead_notes(singers_melody(salience))["pitch"].round().tolist() == tune["pitch"].tolist()


def test_the_voice_part_replaces_what_the_pitched_network_heard_of_it():
    notes = make_notes([0.02, 0.02, 0.5, 2], [1, 1, 1, 3], [48, 64, 64, 64])
    sung = make_notes([0], [1], [64.2], program=VOICE.program)
    joined = with_voice_part(notes, sung)
    assert joined[["pitch", "program", "instrument"]].tolist() == [
        (64, VOICE.program, 1),
        (48, 0, 0),
        (64, 0, 0),
    ]
