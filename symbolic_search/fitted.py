"""Constants that the scripts in training/fitting/ fit and write to fitted.json."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from songsearch._transcribe.core.notes import Floats

FILE = Path(__file__).with_name("fitted.json")
FITTED: dict[str, Any] = json.loads(FILE.read_text(encoding="utf-8"))


def weighted_sum(name: str, features: Mapping[str, Floats]) -> Floats:
    return np.sum([weight * features[key] for key, weight in FITTED[name].items()], axis=0)
