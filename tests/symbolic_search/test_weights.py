import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from songsearch._symbolic_search.weights import Weights, parse_weights
from songsearch._transcribe.core.errors import InputError


def test_weights():
    assert parse_weights("pitch, Contour = 2;meter:0.5") == Weights(
        contour=2, rhythm=0, metre=0.5, salience=0
    )


@pytest.mark.parametrize(
    "text", ["speed=2", "rhythm=-1", "rhythm=nan", "rhythm=11", "rhythm,rhythm=0"]
)
def test_bad_weights_are_refused(text):
    with pytest.raises(InputError, match="weight"):
        parse_weights(text)


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*",= ;.-", "rhythm", "pitch", "nan", "inf", "2", "1e9", "²"])))
def test_any_weights_are_in_range_or_clearly_refused(parts):
    try:
        weights = parse_weights("".join(parts))
    except InputError as error:
        assert "weight" in str(error)
    else:
        assert all(0 <= weight <= 10 for weight in weights)
