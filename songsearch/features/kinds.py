"""The kinds of stored feature, what makes each, and which of a track's are outdated.

A track's document holds a hash for each kind, of all that went into it. A kind is outdated when
today's hash is another, or when the track lacks it. A new kind is a line in RECIPES.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from songsearch._db import AnalysisDocument
from songsearch._transcribe.features import landmarks
from songsearch._transcribe.models.manifests import digest, manifest
from songsearch._transcribe.models.perceptron import perceptron_digest
from songsearch._transcribe.structure import block_matching, heard_boundaries, roles

FINGERPRINTS = "fingerprints"  # the `model` of an analysis that has nothing else

LANDMARKS = "landmarks"
NOTES = "notes"  # a recording's pitched notes, melodic lines, chroma and lead salience
RHYTHM = "rhythm"  # a recording's beats and drums
SCORE = "score"  # a score's notes, melodic lines and beats
SECTIONS = "sections"

# For each `model` of an analysis: its kinds, and the makers that each depends on, directly or
# through the features that it is derived from.
RECIPES: dict[str | None, dict[str, list[str]]] = {
    None: {
        SCORE: ["score readers"],
        SECTIONS: ["score readers", "section weights"],
    },
    FINGERPRINTS: {
        LANDMARKS: ["peak picking"],
    },
    "poly": {
        LANDMARKS: ["peak picking"],
        NOTES: ["pitched", "lead"],
        RHYTHM: ["rhythm", "metre"],
        SECTIONS: ["pitched", "lead", "rhythm", "metre", "heard sections"],
    },
    "mono": {
        LANDMARKS: ["peak picking"],
        NOTES: ["pitched", "lead", "segmenter"],
        RHYTHM: ["segmenter", "rhythm", "metre"],  # one voice's beats may be counted from its notes
        SECTIONS: ["pitched", "lead", "segmenter", "rhythm", "metre", "heard sections"],
    },
}

ALL_KINDS = {kind for kinds in RECIPES.values() for kind in kinds}

# A hash of what the score readers give for some probe files. A test keeps it true.
SCORE_READERS = Path(__file__).with_name("score_readers.json")
# What the tracks of release 0.1, which stored no hashes, would have stored. It never changes.
FIRST_RELEASE = Path(__file__).with_name("made_by_0.1.json")


@cache
def _read_json(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def maker(name: str) -> str:
    """A hash of one thing that makes features today: a network, or one of those named here."""
    match name:
        case "peak picking":
            return digest(landmarks.SETTINGS)
        case "score readers":
            return str(_read_json(SCORE_READERS)["probes"])
        case "metre":
            return digest([perceptron_digest("downbeats"), perceptron_digest("metre")])
        case "section weights":
            return digest(block_matching.WEIGHTS)
        case "heard sections":
            return digest([heard_boundaries.WEIGHTS, roles.WEIGHTS])
    return digest(manifest(name))


def made_by(model: str | None) -> dict[str, str]:
    """The hash of each kind that an analysis by this model has today."""
    return {kind: digest(list(map(maker, names))) for kind, names in RECIPES[model].items()}


class Kinds:
    """Today's hashes, read once, to compare stored analyses with."""

    def __init__(self) -> None:
        self._today = {model: made_by(model) for model in RECIPES}
        released = _read_json(FIRST_RELEASE)
        self._released = {entry["model"]: entry["made_by"] for entry in released}
        self.digest = digest(list(self._today.values()))

    def current(self, analysis: AnalysisDocument) -> set[str]:
        """The kinds that a track has just as they would be made today."""
        model = analysis["model"]
        stored = analysis.get("made_by") or self._released.get(model, {})
        return {
            kind for kind, made in self._today.get(model, {}).items() if stored.get(kind) == made
        }

    def is_outdated(self, analysis: AnalysisDocument) -> bool:
        """Whether any kind that the track's model gives today is older or missing."""
        return self.current(analysis) != set(self._today.get(analysis["model"], ALL_KINDS))

    def is_unfinished(self, analysis: AnalysisDocument) -> bool:
        return analysis["model"] == FINGERPRINTS or self.is_outdated(analysis)
