import numpy as np
from sklearn.datasets import load_wine

import protolearn as pl

X, y = load_wine(return_X_y=True)


def test_a_constant_row_has_a_defined_correlation_distance():
    rows = np.vstack([X, np.full(13, 7.0)])
    assert np.isfinite(pl.KMeans(3, distance="correlation").fit(rows).transform(rows)).all()
