"""Where a recording's sections start: block matching, with its melody, drums and harmony."""

import json
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.structure.bars import autosimilarity
from songsearch._transcribe.structure.block_matching import block_features, start_probabilities
from songsearch._transcribe.structure.cues import Cues, turning_points

FILE = Path(__file__).with_name("heard_weights.json")  # training/fitting/sections.py writes it
WEIGHTS: dict[str, float] = json.loads(FILE.read_text(encoding="utf-8"))
HARMONY_FEATURES = ("repeats", "novelty4", "end4")
BAND_FEATURES = ("bias", "seconds", "four", "eight")  # a band's sections are longer than phrases
SHARPNESS = 1.3  # of the fitted weights: surer probabilities give better boundaries
NEAR_SECONDS = 3
NEAR_WEIGHT = 0.3  # of the probability of a start so near, which would be nearly right
NEAR_DISCOUNT = 0.03  # what that adds to most bars


def heard_features(similarity: Floats, edges: Floats, cues: Cues) -> dict[str, Floats]:
    """As `block_features` gives them."""
    features = block_features(similarity, edges, turning_points(cues))
    harmony = block_features(autosimilarity(cues.harmony), edges)
    features |= {f"harmony_{name}": harmony[name] for name in HARMONY_FEATURES}
    return features | {f"band_{key}": cues.drummed_share * features[key] for key in BAND_FEATURES}


def heard_start_probabilities(
    similarity: Floats, edges: Floats, cues: Cues, weights: dict[str, float] = WEIGHTS
) -> Floats:
    """For each bar, how much is to be gained by starting a section there."""
    sharpened = {name: SHARPNESS * weight for name, weight in weights.items()}
    own = start_probabilities(heard_features(similarity, edges, cues), sharpened)
    own[0] = 0
    is_near = np.abs(edges[:-1, None] - edges[:-1]) < NEAR_SECONDS
    return own + NEAR_WEIGHT * (is_near @ own - own) - NEAR_DISCOUNT
