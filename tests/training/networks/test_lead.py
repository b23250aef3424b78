import numpy as np
import pytest

from songsearch._transcribe.core.salience import LEAD_KEYS
from songsearch._transcribe.pitch.lead import BIN_PITCHES
from training.data.lead_labels import SUNG, solo_labels, unsung_labels

pytest.importorskip("tensorflow")
from training.networks.lead import lead_losses


def logits(pitch=None):
    """One frame that is sure of this pitch, or of none."""
    values = np.where(np.isclose(BIN_PITCHES, pitch or 0), 20, -20)
    return values.astype(np.float32).reshape(1, LEAD_KEYS, 3)


def losses(sung, played, labels):
    return {name: float(loss[0]) for name, loss in lead_losses([sung, played], labels).items()}


def test_the_loss_is_least_at_the_sung_third_of_a_semitone():
    labels = solo_labels(np.array([60.3]), SUNG)
    costs = {p: losses(logits(p), logits(), labels)["sung"] for p in (60, 60 + 1 / 3, 60 + 2 / 3)}
    assert min(costs, key=costs.get) == 60 + 1 / 3


def test_unsung_music_may_have_a_played_lead_or_none_but_no_voice():
    labels = unsung_labels(1)
    assert sum(losses(logits(), logits(), labels).values()) < 1e-3
    assert sum(losses(logits(), logits(72), labels).values()) < 1e-3
    assert losses(logits(60), logits(), labels)["kind"] > 10
