"""Whether groups are found again in other draws of the rows."""

import numpy as np
import pytest

import protolearn as pl
from protolearn.studies.cluster.stability import Stability

pytestmark = pytest.mark.slow


def test_stability_is_the_jaccard_index():
    sides = np.arange(2000) % 2
    rows = 20.0 * sides[:, None] + np.random.default_rng(0).normal(size=(2000, 1))
    groups = np.where(sides, 2, np.arange(2000) % 4 // 2)  # one true group is cut in halves
    found = Stability.of(pl.KMeans(2), rows, groups, 3, seed=0)
    np.testing.assert_allclose(found.overlaps, [0.5, 0.5, 1], atol=0.02)
