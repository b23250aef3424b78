"""How far each ranked place stands above what the same query scores by chance."""

import numpy as np

from songsearch._symbolic_search.matcher import Evidence
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.chance import null_score
from songsearch._symbolic_search.melody.costs import usable_weights
from songsearch._symbolic_search.melody.lines import DURATION, PITCH, tunefulness
from songsearch._symbolic_search.melody.ranking import Ranking, uses_contour
from songsearch._symbolic_search.melody.shortlist import Shortlist
from songsearch._symbolic_search.melody.strings import intervals
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Floats

CHANCE_EXCESS = 4.0  # under which even an exact fit is one that the background nearly has too
FEW_NOTES = 7
NATS_PER_NOTE_FLOOR = 0.1
TUNE_ENTROPY_NATS = 1.3  # of its pitch classes: a siren or a drone has less


def melody_evidence(
    found: Shortlist, ranking: Ranking, weights: Weights, phrases: int
) -> list[Evidence]:
    """One for each ranked place. `phrases` is how many the query was cut into."""
    melody, line = found.melody, found.melody.readings[0]
    model = melody.source if uses_contour(melody, weights) else "written"
    is_recording = found.lines["is_recording"][ranking.windows].astype(np.float32)
    excess = ranking.bare_fits - null_score(found, weights)
    if model != "written":  # a siren beats the background, which has few ostinatos
        excess *= np.sqrt(_distinct_trigrams(line) / len(line))
    columns: dict[str, Floats | float] = {
        "excess": excess,
        "excess_per_note": excess / np.sqrt(len(line)),
        "shortfall": np.maximum(CHANCE_EXCESS - excess, 0).clip(max=CHANCE_EXCESS),
        "cost": np.log(NATS_PER_NOTE_FLOOR + ranking.reports[:, edit.COST] / len(line)),
        "place_prior": ranking.priors,
        "behind": np.log1p(ranking.scores[0] - ranking.scores),
        "is_recording": is_recording,
        "excess_in_recording": is_recording * excess,
        **query_features(line),
    }
    if model == "written":
        usable = usable_weights(melody, weights)
        columns["has_intervals"] = float(usable.interval > 0)
        columns["has_rhythm"] = float(usable.rhythm > 0)
    else:
        columns["contour"] = ranking.features["warped"] / np.sqrt(len(line))
    # Each further phrase of a long query is one more chance of a coincidence.
    searched = phrases * sum(int(segment.mask.sum()) for segment in found.segments)
    rows = np.column_stack(np.broadcast_arrays(*columns.values())).tolist()
    return [Evidence(model, dict(zip(columns, row, strict=True)), searched) for row in rows]


def query_features(line: Floats) -> dict[str, float]:
    """How much the query says, and how much it is like a tune."""
    classes = np.rint(line[:, PITCH] - np.median(line[:, PITCH])).astype(int) % 12
    shares = np.bincount(classes, line[:, DURATION]) / line[:, DURATION].sum()
    entropy = -(shares[shares > 0] * np.log(shares[shares > 0])).sum()
    return {
        "notes": np.log(len(line)),
        "brevity": max(np.log(FEW_NOTES / len(line)), 0),
        "distinct_trigrams": np.log1p(_distinct_trigrams(line)),
        "monotony": max(TUNE_ENTROPY_NATS - entropy, 0),
        "tunefulness": tunefulness(line),
    }


def _distinct_trigrams(line: Floats) -> int:
    steps = intervals(line).tolist()
    return len(set(zip(steps, steps[1:], steps[2:], strict=False)))
