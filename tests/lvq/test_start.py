import numpy as np
from scipy.spatial.distance import pdist
from sklearn.datasets import load_wine

import protolearn as pl

X, y = load_wine(return_X_y=True)


def test_prototypes_that_start_on_one_point_part():
    model = pl.GLVQ(3, init=np.tile(X.mean(axis=0), (9, 1))).fit(X, y)
    assert pdist(model.prototypes_).min() > 0 and np.isfinite(model.history_).all()
