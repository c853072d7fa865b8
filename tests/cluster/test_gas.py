import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import protolearn as pl

X, y = make_blobs(1500, 4, centers=5, cluster_std=1.2, random_state=3)


def test_relational_neural_gas_equals_the_vector_one():
    rows, D = X[:150], cdist(X[:150], X[:150], "sqeuclidean")
    relational = pl.NeuralGas(5, distance="precomputed", init=np.arange(5)).fit(D)
    np.testing.assert_allclose(
        relational.prototypes_ @ rows,
        pl.NeuralGas(5, init=rows[:5]).fit(rows).prototypes_,
        atol=1e-7,
    )
    assert (
        adjusted_rand_score(
            y[:150], pl.NeuralGas(5, distance="precomputed", median=True).fit_predict(D)
        )
        > 0.9
    )
