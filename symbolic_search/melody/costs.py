"""The edit distance's costs for a query, given what it knows and what the user weighs."""

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody.edit_distance import WRITTEN_COSTS, Costs
from songsearch._symbolic_search.query import Melody
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.errors import InputError

CONTOUR_ALONE_GAIN = 4
RHYTHM_ALONE_GAIN = 2


def usable_weights(melody: Melody, weights: Weights) -> Weights:
    """What a query leaves out cannot count. Raises InputError if nothing is left."""
    if not melody.has_rhythm:
        weights = weights._replace(rhythm=0, metre=0, salience=0)
    if not melody.has_intervals:
        weights = weights._replace(
            interval=0, degree=0, contour=CONTOUR_ALONE_GAIN * weights.contour
        )
    if not melody.has_pitch:
        weights = weights._replace(contour=0, rhythm=RHYTHM_ALONE_GAIN * weights.rhythm)
    if not (weights.interval or weights.contour or weights.rhythm):
        raise InputError("the weights leave nothing in this query to match")
    return weights


def edit_costs(melody: Melody, weights: Weights) -> Costs:
    costs = WRITTEN_COSTS._asdict() if melody.source == "written" else dict(FITTED["sung_costs"])
    weights = usable_weights(melody, weights)
    for name, weight in weights._asdict().items():
        costs[name] *= weight
    costs["breath"] *= weights.rhythm
    costs["step"] *= weights.interval
    if not (weights.interval and weights.rhythm):
        # With pitch or rhythm unchecked, splitting and joining notes could make anything fit.
        costs["fragmentation"] = costs["consolidation"] = costs["deletion"]
    return Costs(**{name: float(cost) for name, cost in costs.items()})
