import pytest

from songsearch._transcribe.models.manifests import manifest
from songsearch._transcribe.structure import block_matching, heard_boundaries, roles
from songsearch.features import kinds
from songsearch.features.kinds import LANDMARKS, NOTES, RHYTHM, SECTIONS, Kinds
from tests.songsearch.features import probes


def stored_today(model):
    return {"model": model, "made_by": kinds.made_by(model)}


def test_the_score_readers_give_what_their_hash_says():
    advice = f"scores are read differently now: if that is meant, run `python -m {probes.__name__}`"
    assert kinds.maker("score readers") == probes.probes_digest(), advice


@pytest.mark.parametrize(
    ("network", "model", "outdated"),
    [
        ("pitched", "poly", {NOTES, SECTIONS}),
        ("rhythm", "poly", {RHYTHM, SECTIONS}),
        ("segmenter", "poly", set()),
        ("segmenter", "mono", {NOTES, RHYTHM, SECTIONS}),
        ("pitched", "fingerprints", set()),
        ("pitched", None, set()),
    ],
)
def test_a_network_outdates_its_own_kinds_and_those_derived(network, model, outdated, monkeypatch):
    analysis = stored_today(model)
    monkeypatch.setitem(manifest(network), "sha256", "of other weights")
    assert analysis["made_by"].keys() - Kinds().current(analysis) == outdated
    assert Kinds().is_outdated(analysis) == bool(outdated)


@pytest.mark.parametrize(
    ("model", "module"), [(None, block_matching), ("poly", heard_boundaries), ("poly", roles)]
)
def test_section_weights_outdate_sections_alone(model, module, monkeypatch):
    analysis = stored_today(model)
    monkeypatch.setitem(module.WEIGHTS, "another", 1.0)
    assert analysis["made_by"].keys() - Kinds().current(analysis) == {SECTIONS}


def test_a_new_kind_outdates_no_other(monkeypatch):
    analysis = stored_today("poly")
    monkeypatch.setitem(kinds.RECIPES["poly"], "new", ["pitched"])
    assert Kinds().is_outdated(analysis)
    assert Kinds().current(analysis) >= {LANDMARKS, NOTES, RHYTHM, SECTIONS}


def test_what_a_later_version_stored():
    analysis = stored_today("poly")
    analysis["made_by"]["unknown"] = "0"
    assert not Kinds().is_outdated(analysis)
    assert Kinds().is_outdated(analysis | {"model": "unknown"})
