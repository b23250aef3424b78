"""Small classifiers over derived features: one hidden layer, run in NumPy."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.models.manifests import DIGEST_CHARACTERS, MODELS


class Perceptron(NamedTuple):
    hidden_weights: Floats  # (features, hidden)
    hidden_bias: Floats
    weights: Floats  # (hidden, outputs)
    bias: Floats

    def logits(self, features: Floats) -> Floats:
        """Shape (..., outputs), from (..., features)."""
        rows = features.reshape(-1, features.shape[-1]).astype(np.float32, copy=False)
        hidden = np.maximum(rows @ self.hidden_weights + self.hidden_bias, 0)
        return (hidden @ self.weights + self.bias).reshape(*features.shape[:-1], -1)


def log_softmax(logits: Floats) -> Floats:
    """Over every axis but the first."""
    axes = tuple(range(1, logits.ndim))
    shifted = logits - logits.max(axis=axes, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=axes, keepdims=True))


def _file(name: str) -> Path:
    return MODELS / f"{name}.npz"


@cache
def perceptron(name: str) -> Perceptron:
    """A shipped one."""
    with np.load(_file(name)) as arrays:
        return Perceptron(*(arrays[field].astype(np.float32) for field in Perceptron._fields))


@cache
def perceptron_digest(name: str) -> str:
    """A hash that changes with its weights."""
    return hashlib.sha256(_file(name).read_bytes()).hexdigest()[:DIGEST_CHARACTERS]


def save_perceptron(name: str, fitted: Perceptron) -> None:
    np.savez(_file(name), **{key: np.float32(array) for key, array in fitted._asdict().items()})  # type: ignore[arg-type]
    perceptron.cache_clear()
    perceptron_digest.cache_clear()
