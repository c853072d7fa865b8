import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import protolearn as pl
from protolearn import maps
from protolearn.maps import Tree


@pytest.mark.parametrize("model", [maps.MergeSOM((5, 5)), maps.MergeNeuralGas(25)])
def test_context_separates_orders_that_a_plain_som_cannot(model, tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    series = [
        np.tile([[0, 1, 2], [0, 2, 1]][label], 5) + 0.1 * rng.standard_normal(15)
        for label in labels
    ]
    plain = pl.SOM((5, 5)).fit(np.concatenate(series)[:, None])
    hits = [np.bincount(plain.predict(s[:, None]), minlength=25) / 15 for s in series]
    assert cross_val_score(LogisticRegression(C=100), hits, labels).mean() < 0.7
    assert (
        cross_val_score(
            LogisticRegression(C=100), model.fit(series).transform(series), labels
        ).mean()
        == 1
    )
    pl.save(model, tmp_path / "m.npz")
    np.testing.assert_array_equal(
        pl.load(tmp_path / "m.npz").predict(series), model.predict(series)
    )


def test_context_separates_trees_by_the_order_of_their_leaves():
    rng = np.random.default_rng(0)
    trees = [
        Tree(0, [Tree(v + 0.05 * rng.standard_normal()) for v in leaves])
        for leaves in [(1, 2), (2, 1)] * 20
    ]
    roots = maps.MergeNeuralGas(8).fit(trees).predict(trees)
    assert not set(roots[::2]) & set(roots[1::2])
