import numpy as np

import protolearn as pl
from tests.classify.tables import MOONS, SIDES


def test_rbf_networks_classify_and_regress():
    assert pl.RBFNetwork().fit(MOONS[:400], SIDES[:400]).score(MOONS[400:], SIDES[400:]) > 0.97
    heights = 1000 + np.sin(3 * MOONS[:, 0]) * MOONS[:, 1]
    assert (
        pl.RBFNetworkRegressor().fit(MOONS[:400], heights[:400]).score(MOONS[400:], heights[400:])
        > 0.99
    )
