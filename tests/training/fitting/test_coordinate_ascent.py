import operator

import pytest

from training.fitting.coordinate_ascent import coordinate_ascent


@pytest.mark.parametrize(("min_gain", "up", "down"), [(0.01, 25, 64), (50, 16, 100)])
def test_named_parameters_move_while_a_step_gains_enough(min_gain, up, down):
    values = {"up": 16.0, "down": 100.0, "fixed": 1.0}

    def score():
        return values["fixed"] - abs(values["up"] - 25) - abs(values["down"] - 64)

    coordinate_ascent(values, ["up", "down"], score, scaled=operator.mul, min_gain=min_gain)
    assert values == pytest.approx({"up": up, "down": down, "fixed": 1})
