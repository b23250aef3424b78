"""Nonnegative Tucker decomposition (NTD) of a tensor of (bars, steps, frequencies)."""

from dataclasses import dataclass

import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.structure.bars import uncompressed

MAX_RANK = 32  # numbers that are kept of a bar
# The other two sides of the core.
RHYTHM_RANK = 12
SOUND_RANK = 48
ITERATIONS = 60
KL_START_ITERATIONS = 5  # with squared error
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
        """Shape (bars, patterns): each pattern's strength in each bar."""
        return self.bars * np.linalg.norm(self.patterns, axis=(1, 2))


def rank_for(tensor: Floats, most: int = MAX_RANK) -> int:
    """How many numbers to keep of each bar: at most one for every two bars."""
    return max(min(most, len(tensor) // 2), 1)


def tucker(tensor: Floats, patterns: int = MAX_RANK, iterations: int = ITERATIONS) -> Tucker:
    """With the least squared error, started from the higher-order SVD."""
    from tensorly.decomposition import non_negative_tucker

    ranks = [rank_for(tensor, patterns), RHYTHM_RANK, min(SOUND_RANK, tensor.shape[2])]
    starts = [_leading_axes(np.moveaxis(tensor, mode, 0), rank) for mode, rank in enumerate(ranks)]
    core = np.tensordot(starts[0].T, starts[1].T @ tensor @ starts[2], 1)
    start = (np.abs(core) + TINY, [np.abs(factor) + TINY for factor in starts])
    core, factors = non_negative_tucker(tensor, ranks, iterations, init=start, tol=0)
    return Tucker(core, *factors)


def _leading_axes(tensor: Floats, count: int) -> Floats:
    rows = uncompressed(tensor)
    return np.linalg.eigh(rows @ rows.T)[1][:, : -count - 1 : -1]


def tucker_kl(tensor: Floats, patterns: int = MAX_RANK) -> Tucker:
    """With the least Kullback-Leibler divergence, by multiplicative updates.

    Quiet sounds need this divergence, and TensorLy lacks it.
    """
    start = tucker(tensor, patterns, KL_START_ITERATIONS)
    core, bars, rhythms, sounds = start.core, start.bars, start.rhythms, start.sounds

    def misfit() -> Floats:
        return tensor / (rhythms @ np.tensordot(bars, core, 1) @ sounds.T + TINY)

    for _ in range(ITERATIONS):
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
            factor += TINY**2  # denormal numbers are slow
    return Tucker(core, bars, rhythms, sounds)
