import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from songsearch._transcribe.core.clustering import average_linkage


@pytest.mark.parametrize("seed", range(20))
def test_average_linkage_agrees_with_scipy(seed):
    distances = np.random.default_rng(seed).random(15 * 14 // 2)
    theirs = fcluster(linkage(distances, "average"), 0.4, "distance")
    first_members = (theirs[:, None] == theirs).argmax(axis=1)
    assert average_linkage(1 - squareform(distances), 0.6).tolist() == first_members.tolist()
