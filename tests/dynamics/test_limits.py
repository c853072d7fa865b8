"""Theory, simulation and analysis, where prototypes run off or settings are impossible."""

import numpy as np
import pytest

from protolearn import InputError, dynamics
from protolearn.dynamics import State, TwoGaussians

UNEVEN = TwoGaussians(0.2, 1.2)


def test_divergence_is_marked_and_never_nan():
    model = TwoGaussians(0.8, 1)
    for result in (
        dynamics.solve("lvq2.1", model, 0.5, 5000),
        dynamics.simulate("lvq2.1", model, 0.5, 5000, 10, 2),
    ):
        assert result.diverged and np.isfinite(result.Q).all()
        assert result.error[-1] == pytest.approx(0.2, abs=1e-3)
    assert dynamics.stationary("lvq2.1", model, 0.5).diverged
    alpha, error = dynamics.best_stop("lvq2.1", model, 0.5)
    assert (
        0 < alpha < 10
        and model.bayes_error < error <= dynamics.solve("lvq2.1", model, 0.5, 10).error.min() + 1e-7
    )


@pytest.mark.parametrize(
    "call, word",
    [
        (lambda: TwoGaussians(1.2), "prior"),
        (lambda: TwoGaussians(0.5, 1, (1, -1)), "variance"),
        (lambda: dynamics.solve("lvq9", UNEVEN), "lvq1"),
        (lambda: dynamics.solve("lvq1", UNEVEN, -1), "rate"),
        (
            lambda: dynamics.solve("lvq1", UNEVEN, start=State(np.eye(2), np.eye(2) / 2, [0, 1])),
            "No prototypes",
        ),
        (lambda: dynamics.simulate("lvq1", UNEVEN, dimension=10**6), "limit"),
    ],
)
def test_impossible_settings_are_named(call, word):
    with pytest.raises(InputError, match=word):
        call()
