import numpy as np
from sklearn.datasets import make_blobs

import protolearn as pl


def test_choosing_k():
    rng = np.random.default_rng(0)
    choice = pl.choose_k(make_blobs(800, centers=9 * np.eye(5), random_state=0)[0], 8)
    assert choice.k == choice.ks[choice.bic.argmin()] == 5 and choice.stability[4] > 0.99
    assert (
        pl.choose_k(rng.standard_normal((600, 3)) * [5, 1, 1], 8).k
        == pl.choose_k(rng.random((600, 2)), 8).k
        == 1
    )
