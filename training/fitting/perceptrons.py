"""Fit a perceptron that chooses among candidates and classes, where several may be right."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Bools, Floats
from songsearch._transcribe.models.perceptron import Perceptron, log_softmax

RATE = 4e-3
MOMENTUM = 0.9
SCALE_MEMORY = 0.99
SPREAD_FLOOR = 0.02  # so that a nearly constant feature gets no large weight
MISLABELLED = 0.003  # a probability: an example that cannot be got right must not steer the fit


class Examples(NamedTuple):
    features: Floats  # (examples, candidates, features)
    is_right: Bools  # (examples, candidates, classes)
    weights: Floats  # how often each is drawn


class Settings(NamedTuple):
    hidden: int
    steps: int
    batch: int
    noise: float  # added to the features, in their standard deviations
    decay: float  # of the weights, as a share of the rate
    members: int = 1  # of an ensemble, whose logits are averaged


def joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def fit_perceptron(examples: Examples, settings: Settings) -> Perceptron:
    """Maximises the likelihood of the right answers under one softmax, by AdamW."""
    sample = examples.features[:: 1 + len(examples.features) // 5000].astype(np.float32)
    mean, spread = sample.mean(axis=(0, 1)), sample.std(axis=(0, 1)) + SPREAD_FLOOR
    members = [_member(examples, mean, spread, settings, seed) for seed in range(settings.members)]
    first = np.hstack([member.hidden_weights for member in members]) / spread[:, None]
    return Perceptron(
        first,
        np.hstack([member.hidden_bias for member in members]) - mean @ first,
        np.vstack([member.weights for member in members]) / len(members),
        np.mean([member.bias for member in members], axis=0),
    )


def _member(
    examples: Examples, mean: Floats, spread: Floats, settings: Settings, seed: int
) -> Perceptron:
    rng = np.random.default_rng(seed)
    inputs, classes = examples.features.shape[2], examples.is_right.shape[2]
    model = Perceptron(
        rng.standard_normal((inputs, settings.hidden), np.float32) / np.float32(inputs**0.5),
        np.zeros(settings.hidden, np.float32),
        np.zeros((settings.hidden, classes), np.float32),
        np.zeros(classes, np.float32),
    )
    means, squares = ([np.zeros_like(array) for array in model] for _ in range(2))
    shares = examples.weights / examples.weights.sum()
    batches = rng.choice(len(shares), (settings.steps, settings.batch), p=shares)
    noise = settings.noise * rng.standard_normal(
        (10 * settings.batch, *examples.features.shape[1:]), np.float32
    )
    for step, batch in enumerate(batches, 1):
        features = (examples.features[batch] - mean) / spread
        features += noise[rng.integers(len(noise), size=len(batch))]
        rate = RATE * min(step / 50, 1, 1.5 * (1 - step / settings.steps))
        gradients = _gradients(model, features, examples.is_right[batch])
        for array, gradient, moment, square in zip(model, gradients, means, squares, strict=True):
            moment += (1 - MOMENTUM) * (gradient - moment)
            square += (1 - SCALE_MEMORY) * (gradient**2 - square)
            array -= rate * (moment / (np.sqrt(square) + 1e-8) + settings.decay * array)
    return model


def _gradients(model: Perceptron, features: Floats, is_right: Bools) -> list[Floats]:
    rows = features.reshape(-1, features.shape[-1])
    hidden = np.maximum(rows @ model.hidden_weights + model.hidden_bias, 0)
    probabilities = np.exp(
        log_softmax((hidden @ model.weights + model.bias).reshape(is_right.shape))
    )
    right = (probabilities * is_right).sum(axis=(1, 2), keepdims=True)
    slope = (probabilities * (right - is_right) / (right + MISLABELLED)).reshape(len(rows), -1)
    hidden_slope = (slope @ model.weights.T) * (hidden > 0)
    return [rows.T @ hidden_slope, hidden_slope.sum(axis=0), hidden.T @ slope, slope.sum(axis=0)]
