"""Every distance's gradient, under every cost that uses it."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from protolearn import distances
from protolearn.classify.lmnn import Triplets
from protolearn.distances.learnable import ready_for, weights_of
from protolearn.distances.space import Space
from protolearn.engine.chunks.rows import Rows
from protolearn.engine.loops.margins import Activation
from protolearn.lvq.mean_cost import Objective
from protolearn.lvq.rules import COSTS, Likelihood, Margin, NearestLikelihood
from protolearn.lvq.sparsity import Gated

RULES = [
    *(Margin(Activation(kind, 3.0)) for kind in COSTS.values()),
    Margin(Activation(2, 3.0), 1.0),
    Likelihood(0.7),
    NearestLikelihood(8.0, 2.0),
    NearestLikelihood(2.5, 2.0, 1.0),
]
DISTANCES = [
    *distances.NAMED,
    distances.MatrixRelevance(2),
    distances.LocalRelevance(2, per="prototype"),
    distances.Functional(5, 1),
    distances.Combined([([0, 1, 2], "kl"), (slice(3, None), "manhattan")]),
]


def check_gradient(function, x, rng):
    direction = rng.standard_normal(len(x))
    slope = (function(x + 1e-7 * direction)[0] - function(x - 1e-7 * direction)[0]) / 2e-7
    assert function(x)[1] @ direction == pytest.approx(slope, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("distance", DISTANCES, ids=str)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000))
def test_every_gradient_agrees_with_finite_differences(distance, seed):
    rng, labels = np.random.default_rng(seed), np.repeat([0, 1, 2], 2)
    rows = Rows(rng.uniform(0.5, 3, (42, 8)), np.arange(42) % 3, rng.uniform(0.5, 2, 42))
    space, rows = Space.of(rows, distances.resolve(distance))
    ready = ready_for(space.distance, labels)
    for rule in RULES:
        objective = Objective(rows, ready, labels, rule, 0.1, 0.05 * (weights_of(ready).ndim > 1))
        x = objective.join((rows.X[:6] + rows.X[6:12]) / 2)
        x += 0.02 * rng.standard_normal(len(x))
        check_gradient(objective, x, rng)
        if distance in ("relevance", "matrix"):
            check_gradient(Gated(objective, 0.1), np.r_[x, rng.uniform(0.5, 1, 8)], rng)
    others = rng.integers(42, size=(42, 7))
    check_gradient(
        Triplets(rows, others[:, :2], others[:, 2:], 0.4),
        rng.standard_normal(2 * rows.n_features),
        rng,
    )
