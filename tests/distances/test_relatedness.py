import numpy as np

from protolearn.distances.relatedness import related_columns

N = 450


def test_columns_are_related_by_any_dependence_and_seldom_by_chance():
    rng, numbers = np.random.default_rng(0), np.zeros(4, int)
    x = rng.normal(size=N)
    X = np.c_[x, x**2 + rng.normal(size=N), rng.normal(size=(N, 2))]
    assert related_columns(X, numbers).tolist() == [True, True, False, False]
    by_chance = [related_columns(rng.lognormal(size=(N, 4)), numbers).any() for _ in range(100)]
    assert sum(by_chance) <= 3
