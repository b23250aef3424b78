"""Agglomerative clustering."""

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints


def average_linkage(similarity: Floats, threshold: float) -> Ints:
    """Each item's cluster, numbered by its first member, from a symmetric (items, items) matrix.

    Clusters merge while their mean similarity is at least `threshold` (UPGMA). SciPy has this
    too, but importing it takes longer than analysing a score, and every worker of `add` would.
    """
    links = similarity.astype(float)
    np.fill_diagonal(links, -np.inf)
    sizes = np.ones(len(links))
    cluster = np.arange(len(links))
    while links.max() >= threshold:
        a, b = sorted(divmod(int(links.argmax()), len(links)))
        links[a] = links[:, a] = (sizes[a] * links[a] + sizes[b] * links[b]) / (sizes[a] + sizes[b])
        links[b] = links[:, b] = -np.inf
        sizes[a] += sizes[b]
        cluster[cluster == b] = a
    return cluster
