"""Constants that the scripts in training/ fit and write to fitted.json."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from songsearch._transcribe.core.notes import Floats

FILE = Path(__file__).with_name("fitted.json")
FITTED: dict[str, Any] = json.loads(FILE.read_text(encoding="utf-8"))


def weighted_sum(name: str, features: dict[str, Floats]) -> Floats:
    return np.sum([weight * features[key] for key, weight in FITTED[name].items()], axis=0)


def confidences(name: str, features: dict[str, Floats]) -> Floats:
    """The probability that each candidate is right, for candidates in order of score."""
    log_odds = weighted_sum(name, features).astype(float).clip(-600, 30)
    return np.minimum.accumulate(1 / (1 + np.exp(-log_odds)))
