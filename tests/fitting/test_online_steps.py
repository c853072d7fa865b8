import numpy as np
import pytest
from numpy.testing import assert_allclose

import protolearn as pl
from protolearn.distances import Euclidean
from protolearn.engine.chunks.rows import Rows
from protolearn.engine.loops import modulation
from protolearn.engine.loops.online import Rates
from protolearn.fitting.online_steps import rate_shares, shuffled, step_through


@pytest.mark.parametrize(
    "name, end", [("linear", 0), ("inverse", 0.01), ("exponential", 0.01), ("constant", 1)]
)
def test_a_schedule_falls_from_the_whole_rate(name, end):
    assert_allclose(rate_shares(name, np.array([0.0, 1.0])), [1, end])


def test_a_negative_rate_is_refused():
    with pytest.raises(pl.InputError, match="at least 0"):
        rate_shares(lambda done: -done, np.ones(1))


def test_a_row_comes_as_often_as_its_weight_asks():
    rows = Rows.of(np.zeros((4, 1)), weight=np.array([1.0, 0, 2, 5]))
    assert np.bincount(shuffled(rows, 80, np.random.default_rng(0))).tolist() == [10, 0, 20, 50]


def lvq1(distances, labels, y):
    pulls = np.zeros(len(labels))
    nearest = distances.argmin()
    pulls[nearest] = 1 if labels[nearest] == y else -1
    return pulls


@pytest.mark.parametrize("kind, pulls", [(modulation.LVQ1, None), (modulation.SUPPLIED, lvq1)])
def test_the_steps_are_those_of_a_plain_loop(kind, pulls):
    rng = np.random.default_rng(0)
    rows = Rows.of(rng.normal(size=(40, 2)), np.arange(40) % 2)
    labels = np.array([0, 1, 1])
    order = rng.permutation(40)
    shares = np.linspace(1, 0, 40)
    W = rng.normal(size=(3, 2))
    expected = W.copy()
    for row, share in zip(order, shares):
        apart = rows.X[row] - expected
        expected += 0.1 * share * lvq1((apart**2).sum(axis=1), labels, rows.y[row])[:, None] * apart
    rates = Rates(shares, np.full(3, 0.1), False, 0.1)
    step_through(rows, order, W, labels, modulation.Modulation(kind), Euclidean(), rates, pulls)
    assert_allclose(W, expected)
