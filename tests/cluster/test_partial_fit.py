"""Every clusterer that can learn batch by batch."""

import numpy as np
import pytest
from sklearn import cluster
from sklearn.datasets import make_blobs

import protolearn as pl

X, y = make_blobs(1500, 4, centers=5, cluster_std=1.2, random_state=3)


@pytest.mark.parametrize(
    "model",
    [pl.KMeans(5), pl.VectorQuantizer(5), pl.NeuralGas(5), pl.NeuralGas(5, solver="online")],
    ids=str,
)
def test_batches_reach_the_error_of_kmeans(model):
    for batch in np.array_split(X, 10):
        model.partial_fit(batch)
    assert -model.score(X) < 1.03 * cluster.KMeans(5, n_init=5, random_state=0).fit(X).inertia_
