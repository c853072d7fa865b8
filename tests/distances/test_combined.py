import numpy as np
from sklearn.datasets import load_wine

import protolearn as pl
from protolearn import distances

X, y = load_wine(return_X_y=True)


def test_a_learned_combination_prefers_the_telling_group():
    noisy = np.hstack([X, np.random.default_rng(0).standard_normal((len(X), 5))])
    model = pl.GLVQ(
        distance=distances.Combined([(slice(13), "euclidean"), (slice(13, None), "manhattan")]),
        regularization=0.1,
    )
    assert model.fit(noisy, y).codebook_.space.distance.group_relevances_[0] > 0.9
