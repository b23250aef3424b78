"""Ways to compress bars before they are compared. Each gives a row for each bar."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.structure.sections import Compress, uncompressed

RANK = 32  # numbers that are kept of a bar
RHYTHMS, SOUNDS = 12, 48  # the other two sides of a Tucker core
ROUNDS = 60
TINY = np.float32(1e-6)


@dataclass(frozen=True)
class Tucker:
    """A pattern is a mix of rhythms and sounds, and a bar a mix of patterns."""

    core: Floats  # (patterns, rhythms, sounds)
    bars: Floats  # (bars, patterns)
    rhythms: Floats  # (steps, rhythms)
    sounds: Floats  # (frequencies, sounds)

    @property
    def patterns(self) -> Floats:
        """Shape (patterns, steps, frequencies)."""
        return self.rhythms @ self.core @ self.sounds.T

    @property
    def codes(self) -> Floats:
        return self.bars * np.linalg.norm(self.patterns, axis=(1, 2))


def compressor(method: str) -> Compress:
    """Raises ImportError for an autoencoder without TensorFlow."""
    if method.endswith("autoencoder"):
        from songsearch._transcribe.structure.autoencoders import autoencoded

        return partial(autoencoded, through_tucker=method.startswith("ntd"))
    methods: dict[str, Compress] = {
        "none": uncompressed,
        "pca": pca,
        "nmf": nmf,
        "ntd": lambda tensor: tucker(tensor).codes,
        "ntd-kl": lambda tensor: tucker_kl(tensor).codes,
    }
    return methods[method]


def rank_for(tensor: Floats, most: int = RANK) -> int:
    return max(min(most, len(tensor) // 2), 1)


def pca(tensor: Floats) -> Floats:
    centred = uncompressed(tensor - tensor.mean(axis=0))
    variances, axes = np.linalg.eigh(centred @ centred.T)
    return (axes * np.sqrt(np.abs(variances)))[:, -rank_for(tensor) :]


def nmf(tensor: Floats) -> Floats:
    """By multiplicative updates, from bars spread over the piece."""
    rows, rank = uncompressed(tensor), rank_for(tensor)
    parts = rows[np.linspace(0, len(rows) - 1, rank).astype(int)] + 0.1 * rows.mean(axis=0)
    mixes = np.full((len(rows), rank), 1 / rank, np.float32)
    for _ in range(2 * ROUNDS):
        mixes *= rows @ parts.T / (mixes @ (parts @ parts.T) + TINY)
        parts *= mixes.T @ rows / (mixes.T @ mixes @ parts + TINY)
        parts += TINY**2  # denormal numbers are slow
    return mixes * np.linalg.norm(parts, axis=1)


def tucker(tensor: Floats, patterns: int = RANK, rounds: int = ROUNDS) -> Tucker:
    """Nonnegative, with the least squared error."""
    from tensorly.decomposition import non_negative_tucker

    ranks = [rank_for(tensor, patterns), RHYTHMS, min(SOUNDS, tensor.shape[2])]
    starts = [_leading_axes(np.moveaxis(tensor, mode, 0), rank) for mode, rank in enumerate(ranks)]
    start = np.tensordot(starts[0].T, starts[1].T @ tensor @ starts[2], 1), starts
    start = (np.abs(start[0]) + TINY, [np.abs(factor) + TINY for factor in starts])
    core, factors = non_negative_tucker(tensor, ranks, rounds, init=start, tol=0)
    return Tucker(core, *factors)


def _leading_axes(tensor: Floats, count: int) -> Floats:
    rows = uncompressed(tensor)
    return np.linalg.eigh(rows @ rows.T)[1][:, : -count - 1 : -1]


def tucker_kl(tensor: Floats, patterns: int = RANK) -> Tucker:
    """With the Kullback-Leibler divergence, which TensorLy lacks, and quiet sounds need."""
    core, bars, rhythms, sounds = vars(tucker(tensor, patterns, 5)).values()

    def misfit() -> Floats:
        return tensor / (rhythms @ np.tensordot(bars, core, 1) @ sounds.T + TINY)

    for _ in range(ROUNDS):
        totals = np.outer(rhythms.sum(axis=0), sounds.sum(axis=0))
        reduced = rhythms.T @ misfit() @ sounds
        bars *= np.tensordot(reduced, core, ((1, 2), (1, 2))) / ((core * totals).sum((1, 2)) + TINY)
        reduced = rhythms.T @ misfit() @ sounds
        core *= np.tensordot(bars.T, reduced, 1) / (bars.sum(axis=0)[:, None, None] * totals + TINY)
        mixed = np.tensordot(bars, core, 1)
        rhythms *= np.tensordot(misfit() @ sounds, mixed, ((0, 2), (0, 2)))
        rhythms /= mixed.sum(axis=0) @ sounds.sum(axis=0) + TINY
        timed = rhythms @ mixed
        sounds *= np.tensordot(misfit(), timed, ((0, 1), (0, 1))) / (timed.sum((0, 1)) + TINY)
        for factor in (core, bars, rhythms, sounds):
            factor += TINY**2
    return Tucker(core, bars, rhythms, sounds)
