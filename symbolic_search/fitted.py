"""Constants that the scripts in training/fitting/ fit and write to fitted.json.

- "scan_costs" and "sung_costs": melody/linear_scan.py's and melody/edit_distance.py's costs.
- "sung_score": the weights with which melody/ranking.py reranks a hum's finalists.
- "*_gains" and "*_soft_costs": salience/gains.py's models and salience/soft_edit.py's costs, for
  sung and written phrases against recordings, and for played queries against lines.
- "unrelated_score" and "unrelated_scale": the location and scale of a logistic distribution, which
  fits the upper tail of unrelated pieces' log Qmax scores.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from songsearch._transcribe.core.notes import Floats

FILE = Path(__file__).with_name("fitted.json")
FITTED: dict[str, Any] = json.loads(FILE.read_text(encoding="utf-8"))


def weighted_sum(name: str, features: Mapping[str, Floats]) -> Floats:
    """The linear model `name`, for features that are arrays of one length."""
    return np.sum([weight * features[key] for key, weight in FITTED[name].items()], axis=0)
