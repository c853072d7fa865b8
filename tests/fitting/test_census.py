import numpy as np
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression, LogisticRegression

from protolearn.fitting.census import Census

X = np.random.default_rng(0).normal(size=(60, 2))
WEIGHT = np.linspace(1, 3, 60)


def test_a_regressions_census_is_the_mean_of_its_target():
    y = X[:, 0] + X[:, 1] ** 2
    census = Census.of(LinearRegression().fit(X, y, WEIGHT), X, WEIGHT)
    assert_allclose(census.answers, [np.average(y, weights=WEIGHT)])
    assert census.prototypes.size == 0


def test_a_classifiers_census_is_the_shares_of_its_classes():
    y = np.arange(60) % 4 == 0
    assert_allclose(Census.of(LogisticRegression().fit(X, y), X).answers, [0.75, 0.25], atol=1e-3)


def test_each_prototype_has_the_weight_of_its_rows():
    class BySign:
        prototype_shares_ = np.zeros(3)

        def nearest_prototype(self, X):
            return (X[:, 0] > 0).astype(int)

        predict = nearest_prototype

    share = WEIGHT[X[:, 0] > 0].sum() / WEIGHT.sum()
    assert_allclose(Census.of(BySign(), X, WEIGHT).prototypes, [1 - share, share, 0])
