import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import special
from scipy.spatial.distance import cdist

from protolearn.engine.chunks.rows import Rows
from protolearn.engine.loops import coarse, gaps, places
from protolearn.engine.loops.nearest import all_distances, nearest, neighbours
from protolearn.engine.loops.soft import fuzzy_shares, softmax
from protolearn.engine.loops.winners import winner_sums
from protolearn.engine.vectors.tiles import pack

DTYPES = st.sampled_from([np.float32, np.float64])


@given(
    st.integers(1, 200),
    st.integers(1, 70),
    st.integers(1, 210),
    DTYPES,
    st.sampled_from([0, 1e5, 1e6]),
)
def test_searches_agree_with_differences(n, d, k, dtype, offset):
    rng = np.random.default_rng(n)
    X, W = ((offset + 3 * rng.standard_normal((count, d))).astype(dtype) for count in (n, k))
    D, packed = cdist(X, W, "sqeuclidean"), pack(W, X.dtype)
    np.testing.assert_allclose(D[np.arange(n), nearest(X, packed)[0]], D.min(axis=1), rtol=1e-6)
    np.testing.assert_allclose(neighbours(X, packed, min(k, 4))[1], np.sort(D)[:, :4], rtol=1e-6)
    np.testing.assert_allclose(all_distances(X, packed), D, rtol=2e-3)


@given(
    st.integers(12, 71),
    st.integers(48, 130),
    DTYPES,
    st.sampled_from([0, 1e5]),
    st.sampled_from([1e-15, 1, 1e14]),
    st.booleans(),
)
def test_the_search_in_16_bits_is_exact(d, k, dtype, offset, unit, are_close):
    rng = np.random.default_rng(d)
    W = rng.standard_normal((k, d))
    if are_close:  # twins that 16 bits cannot tell apart
        W[k // 2 :] = W[: k - k // 2] + 3e-5 * rng.standard_normal((k - k // 2, d))
    X = np.r_[rng.standard_normal((300, d)), W, W.mean(axis=0, keepdims=True)]
    X, W = (((offset + rows) * unit).astype(dtype) for rows in (X, W))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coarse, "_LEAST_WORK", 0)
        winners, runner_up = coarse.Searcher(W, X.dtype)(X)
    D = cdist(X, W, "sqeuclidean")
    np.testing.assert_allclose(D[np.arange(len(X)), winners], D.min(axis=1), rtol=1e-6)
    assert (runner_up <= np.sort(D)[:, 1] * (1 + 1e-5)).all()


def test_few_and_many_cells_get_the_same_places(monkeypatch):
    monkeypatch.setattr(places, "has_started", lambda: False)
    knots = np.array([[0, 1, 3, np.inf], [-2, 5, np.inf, np.inf]])
    segments = np.array([2, 1])
    X = np.tile([[-5.0], [-1], [0], [0.5], [1], [2], [3], [5], [8], [10], [np.nan]], 2)
    few, many = np.empty((2, *X.shape), np.float32)
    places.find_places(X, np.arange(2), knots, segments, few)
    places._find_places(X, np.arange(2), knots, segments, many)
    np.testing.assert_array_equal(few, many)
    assert few[:, 0].tolist() == [0, 0, 0, 0.5, 1, 1.5, 2, 2, 2, 2, 4]


def test_tight_clusters_in_float32_keep_their_error():
    X = np.float32([[-1.0001], [-0.9999], [0.9999], [1.0001]])
    errors = winner_sums(Rows.of(X).chunk(), pack(np.array([[-1.0], [1.0]]), X.dtype))[2]
    assert errors.sum() == pytest.approx(((np.abs(X.astype(float)) - 1) ** 2).sum())


@given(
    st.integers(1, 200), st.integers(1, 40), st.integers(1, 40), DTYPES, st.sampled_from([0, 1e6])
)
def test_gaps_are_left_out_of_distances_and_sums(n, d, k, dtype, offset):
    rng = np.random.default_rng(n)
    X, W, (blank,) = (offset + 3 * rng.standard_normal((count, d)) for count in (n, k, 1))
    X, weight = X.astype(dtype), rng.random(n)
    X[rng.random((n, d)) < rng.choice([0, 0.3, 1], (n, 1))] = np.nan
    is_present, packed = ~np.isnan(X), pack(W, np.dtype(float))
    np.testing.assert_array_equal(gaps.gappy_rows(X), ~is_present.all(axis=1))

    measured = np.where(is_present.any(axis=1, keepdims=True), X, blank)
    D = np.nansum((measured[:, None] - W) ** 2, axis=2)
    np.testing.assert_allclose(gaps.distances_over_present(X, packed, blank), D, atol=1e-9)
    winners = gaps.nearest_over_present(X, packed, blank)
    np.testing.assert_array_equal(winners, D.argmin(axis=1))

    members, differences = np.eye(k)[winners].T * weight, np.nan_to_num(X - W[winners])
    offsets, mass, squares = gaps.present_sums(X, weight, W, winners)
    np.testing.assert_allclose(offsets, members @ differences, atol=1e-9)
    np.testing.assert_allclose(mass, members @ is_present)
    np.testing.assert_allclose(squares, (differences**2).sum(axis=1))


def test_sums_go_past_what_float32_can_count():
    X = np.broadcast_to(np.float32(1), (2**24 + 5000, 1))
    offsets, mass, _ = Rows.of(X).sum(winner_sums, pack(np.zeros((1, 1)), X.dtype))
    assert offsets[0, 0] == mass[0] == len(X)


@given(st.integers(1, 150), st.integers(1, 9), DTYPES, st.floats(1.05, 4))
def test_soft_shares_follow_their_formulas(n, k, dtype, m):
    D = np.random.default_rng(n).uniform(0.1, 30, (n, k))
    tolerance = 1e-4 if dtype is np.float32 else 1e-10
    shares, totals = softmax((-D).astype(dtype))
    np.testing.assert_allclose(shares, special.softmax(-D, axis=1), atol=tolerance)
    np.testing.assert_allclose(totals, special.logsumexp(-D, axis=1), atol=tolerance)
    u = special.softmax(-np.log(D) / (m - 1), axis=1)
    raised, costs = fuzzy_shares(D.astype(dtype), m, raised=True)
    np.testing.assert_allclose(raised, u**m, atol=tolerance)
    np.testing.assert_allclose(costs, (u**m * D).sum(axis=1), rtol=10 * tolerance)
