import numpy as np
import pytest

import protolearn as pl
from tests.classify.tables import MOONS, SIDES


@pytest.mark.parametrize(
    "kind, row, label, pulls",
    [
        (pl.LVQ1, 0.4, "a", [1, 0, 0]),
        (pl.LVQ1, 0.4, "b", [-1, 0, 0]),
        (pl.LVQPlus, 0.4, "b", [0, 0, 0]),
        (pl.LFM, 0.4, "a", [0, 0, 0]),
        (pl.LFM, 0.4, "b", [-1, 1, 0]),
        (pl.LVQ21, 0.4, "a", [1, -1, 0]),
        (pl.LVQ21, 0.34, "a", [0, 0, 0]),
        (pl.LVQ21, 1.6, "b", [0, 0, 0]),
        (pl.LVQ3, 1.6, "b", [0, 0.2, 0.2]),
    ],
)
def test_one_step_of_each_online_rule(kind, row, label, pulls):
    W = np.array([0.0, 1, 2])
    model = kind.from_prototypes(W[:, None], ["a", "b", "b"]).set_params(schedule="constant")
    rate = 0.05 if kind in (pl.LVQ1, pl.LVQPlus) else 0.02
    np.testing.assert_allclose(
        model.partial_fit([[row]], [label]).prototypes_[:, 0],
        W + rate * np.array(pulls) * (row - W),
    )


def test_divergence_is_named_and_never_the_default():
    rows, labels = np.random.default_rng(0).standard_normal((100, 3)), np.arange(100) < 5
    with pytest.raises(pl.DivergenceError, match="True"):
        pl.LVQ21(window=1, learning_rate=0.1).fit(rows, labels)
    assert np.abs(pl.LVQ21(window=1).fit(rows, labels).prototypes_).max() < 50


def test_optimised_rates_settle():
    assert pl.LVQ1(6, optimized=True).fit(MOONS, SIDES).score(MOONS, SIDES) > 0.96
