import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from scipy.special import softmax

import protolearn as pl
from protolearn.distances import Euclidean
from protolearn.distances.irregular import Partial
from protolearn.distances.scaler import Scaler
from protolearn.distances.space import Space
from protolearn.engine.chunks.rows import Rows
from protolearn.fitting.batch_steps import hard_sums, moved, ranked, soft_step, spread_out

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 3))
WEIGHT = RNG.uniform(0.5, 2, 200)
W = RNG.normal(size=(4, 3)) / 2
ROWS = Rows.of(X, weight=WEIGHT)
SPACE = Space(Scaler.identity(3), Euclidean())
D = cdist(X, W, "sqeuclidean")


@pytest.mark.parametrize("share", [0, 0.1])
def test_a_hard_step_is_the_mean_of_the_entries_present(share):
    gappy = np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)
    rows = Rows.of(gappy, weight=WEIGHT)
    space = Space(Scaler.of(rows, scale=False), Partial(np.zeros(3)))
    winners = np.nansum((gappy[:, None] - W) ** 2, axis=2).argmin(axis=1)
    means = [
        np.ma.average(np.ma.masked_invalid(gappy[winners == k]), 0, WEIGHT[winners == k])
        for k in range(4)
    ]
    offsets, mass, _ = hard_sums(rows, space, W)
    assert_allclose(moved(W, offsets, mass, space.distance), means)


def test_a_prototype_without_rows_stays_and_adds_no_error():
    with_far = np.vstack([W, [99, 99, 99]])
    offsets, mass, error = hard_sums(ROWS, SPACE, with_far)
    assert_array_equal(moved(with_far, offsets, mass, Euclidean())[-1], 99)
    assert error.sum() == pytest.approx(WEIGHT @ D.min(axis=1))


def test_a_soft_step_is_the_mean_under_the_pull():
    stepped, cost = soft_step(ROWS, SPACE, W, lambda D: (softmax(-D, axis=1), D.min(axis=1)))
    pull = softmax(-D, axis=1) * WEIGHT[:, None]
    assert_allclose(stepped, pull.T @ X / pull.sum(axis=0)[:, None])
    assert cost == pytest.approx(WEIGHT @ D.min(axis=1))


def test_ranks_are_those_of_sorting_all_distances():
    index, distances = ranked(ROWS, Euclidean(), W, 3)
    assert_array_equal(index, D.argsort(axis=1)[:, :3])
    assert_allclose(distances, np.sort(D, axis=1)[:, :3])


@pytest.mark.parametrize("name", ["euclidean", "manhattan"])
def test_seeds_fall_one_into_each_far_group(name):
    grouped = X + 100 * (np.arange(200) % 5)[:, None]
    seeds = spread_out(Rows.of(grouped), pl.distances.resolve(name), 5, np.random.default_rng(0))
    assert sorted(np.rint(seeds[:, 0] / 100)) == [0, 1, 2, 3, 4]
