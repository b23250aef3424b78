"""Agglomerative clustering."""

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints


def average_linkage(alike: Floats, least: float) -> Ints:
    """Average linkage. A family is numbered by its first member."""
    links, sizes, family = alike.astype(float), np.ones(len(alike)), np.arange(len(alike))
    np.fill_diagonal(links, -np.inf)
    while links.max() >= least:
        a, b = sorted(divmod(int(links.argmax()), len(links)))
        links[a] = links[:, a] = (sizes[a] * links[a] + sizes[b] * links[b]) / (sizes[a] + sizes[b])
        links[b] = links[:, b] = -np.inf
        sizes[a] += sizes[b]
        family[family == b] = a
    return family
