"""SOAP (Vyas et al., arXiv 2409.11321): Adam in the eigenbasis of each kernel's gradients.

With kernels this small the preconditioning is nearly free next to a gradient, and steps are few.
"""

from collections.abc import Callable

import keras
import numpy as np
import tensorflow as tf

from songsearch._transcribe.core.notes import Floats

MOMENTUM = 0.95
SCALE_MEMORY = 0.99
MAX_GRADIENT_NORM = 20
MAX_UPDATE = 2  # in standard deviations of the gradient
REFRESH_STEPS = 10
WEIGHT_DECAY = 0.01
WARM_UP_STEPS = 100
DECAY_SHARE = 0.7  # of a run, at its end, over which the rate falls to nothing


class Trainer:
    """Minimises the sum of `losses(features, labels)`, each times its weight."""

    def __init__(
        self,
        network: keras.Model,
        losses: Callable[[tf.Tensor, tf.Tensor], dict[str, tf.Tensor]],
        loss_weights: dict[str, float],
    ) -> None:
        self.variables = [weight.value for weight in network.weights]
        self.optimizers = [Soap(tuple(variable.shape)) for variable in self.variables]
        self.steps = 0

        @tf.function
        def gradients(x: tf.Tensor, y: tf.Tensor) -> tuple[list[tf.Tensor], dict[str, tf.Tensor]]:
            with tf.GradientTape() as tape:
                terms = losses(x, y)
                total = sum(loss_weights[name] * term for name, term in terms.items())
            raw = tape.gradient(total, self.variables)
            clipped, _ = tf.clip_by_global_norm(raw, MAX_GRADIENT_NORM)
            return clipped, terms

        self._gradients = gradients

    def step(self, x: Floats, y: Floats, *, peak_rate: float, left: float) -> dict[str, float]:
        """Learn from a batch, with the share `left` of the run to go. Returns the losses."""
        self.steps += 1
        rate = peak_rate * min(self.steps / WARM_UP_STEPS, 1, max(left, 0) / DECAY_SHARE)
        gradients, terms = self._gradients(x, y)
        for variable, soap, gradient in zip(
            self.variables, self.optimizers, gradients, strict=True
        ):
            variable.assign(soap.step(variable.numpy(), gradient.numpy(), rate))
        return {name: float(term) for name, term in terms.items()}


class Soap:
    """The optimiser's state for one weight array."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.is_kernel = len(shape) > 1
        self.mean = np.zeros(shape, np.float32).reshape(-1, shape[-1])
        self.square = np.zeros_like(self.mean)
        self.covariances = [np.zeros((n, n), np.float32) for n in self.mean.shape]
        self.bases = [np.eye(n, dtype=np.float32) for n in self.mean.shape]
        self.steps = 0

    def step(self, weight: Floats, gradient: Floats, rate: float) -> Floats:
        g = gradient.reshape(self.mean.shape)
        self.steps += 1
        left, right = self.bases
        self.mean += (1 - MOMENTUM) * (g - self.mean)
        self.square += (1 - SCALE_MEMORY) * ((left.T @ g @ right) ** 2 - self.square)
        mean = left.T @ self.mean @ right / (1 - MOMENTUM**self.steps)
        scale = np.sqrt(self.square / (1 - SCALE_MEMORY**self.steps)) + 1e-9
        update = (left @ np.clip(mean / scale, -MAX_UPDATE, MAX_UPDATE) @ right.T).reshape(
            weight.shape
        )
        if self.is_kernel:
            self._track_bases(g)
            update = update + WEIGHT_DECAY * weight
        return weight - rate * update

    def _track_bases(self, g: Floats) -> None:
        for axis, outer in enumerate((g @ g.T, g.T @ g)):
            self.covariances[axis] += (1 - SCALE_MEMORY) * (outer - self.covariances[axis])
            if self.steps % REFRESH_STEPS == 2:
                basis = np.linalg.eigh(self.covariances[axis]).eigenvectors
                overlap = (basis.T @ self.bases[axis]) ** 2  # carries the scales over
                self.square = overlap @ self.square if axis == 0 else self.square @ overlap.T
                self.bases[axis] = basis
