import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import protolearn as pl

X, y = make_blobs(300, 5, centers=4, random_state=0)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "centroid", "ward"])
def test_trees_equal_scipys(linkage):
    expected = hierarchy.linkage(X, linkage)
    for model, rows in (
        (pl.Agglomerative(linkage=linkage), X),
        (pl.Agglomerative(linkage=linkage, distance="precomputed"), cdist(X, X)),
    ):
        np.testing.assert_allclose(model.fit(rows).linkage_, expected, atol=1e-7)
    np.testing.assert_array_equal(model.leaves_, hierarchy.leaves_list(expected))
    assert (
        adjusted_rand_score(model.cut(height=4.0), hierarchy.fcluster(expected, 4.0, "distance"))
        == 1
    )


@pytest.mark.parametrize(
    "distance, metric", [("correlation", "correlation"), ("manhattan", "cityblock")]
)
@pytest.mark.parametrize("linkage", ["single", "average"])
def test_other_distances(linkage, distance, metric):
    found = pl.Agglomerative(linkage=linkage, distance=distance).fit(X).linkage_
    np.testing.assert_allclose(found, hierarchy.linkage(pdist(X, metric), linkage), atol=1e-7)


@pytest.mark.parametrize("method", ["bisecting", "diana"])
def test_divisive_trees_are_valid_and_find_the_groups(method):
    model = pl.Divisive(4, method=method).fit(X)
    assert hierarchy.is_valid_linkage(model.linkage_) and hierarchy.is_monotonic(model.linkage_)
    assert adjusted_rand_score(y, model.predict(X)) > 0.95


def test_a_matrix_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(pl.InputError, match=r"8,000\.00 GB.*Ward"):
        pl.Agglomerative(linkage="average").fit(np.random.default_rng(0).random((1_000_000, 1)))
