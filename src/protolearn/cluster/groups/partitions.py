"""Partitions of points, as labels from 0 with none unused, and their statistics."""

import numpy as np

from ...distances import Euclidean
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.loops.centring import move_to_means
from ...engine.loops.seeding import greedy_seeds
from ...fitting.batch_steps import membership, ranked

_FIRST_STEPS, _FURTHER_STEPS = 6, 14  # of Lloyd's iteration
_SETTLED = 1e-3  # of a coordinate's variance; the centres' squared move at which that ends
_RIDGE = 1e-3  # of a coordinate's mean variance, so that no direction is without spread


def renumbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]


def means_of(points: Array, labels: Array) -> Array:
    sizes = np.bincount(labels)
    return membership(labels, 1 / sizes[labels], len(sizes)).T @ points


def nearest(points: Array, centres: Array, count: int = 1) -> tuple[Array, Array]:
    """The `count` nearest centres of each point, and their squared distances."""
    return ranked(Rows.of(points, n_jobs=1), Euclidean(), centres, count)


def k_means(
    points: Array,
    *starts: int | Array,
    rng: np.random.Generator | None = None,
    is_rough: bool = False,
) -> Array:
    """The best partition from these `starts`, each of which is centres or how many to draw. All
    take a few steps, and the best goes on, unless the partition `is_rough`."""
    middle, rng = points.mean(axis=0), rng or np.random.default_rng(0)
    X = np.ascontiguousarray(points - middle, float)
    settled, runs = _SETTLED * np.vdot(X, X) / X.size, []
    for start in starts:
        if isinstance(start, int):
            centres = X[greedy_seeds(X, np.ones(len(X)), start, rng)]
        else:
            centres = start - middle
        runs.append(_lloyd(X, centres, _FIRST_STEPS, settled))
    centres, _ = min(runs, key=lambda run: run[1])
    if not is_rough:
        centres, _ = _lloyd(X, centres, _FURTHER_STEPS, settled)
    return renumbered(nearest(X, centres)[0][:, 0])


def _lloyd(X: Array, start: Array, steps: int, settled: float) -> tuple[Array, float]:
    """The centres, and their last error."""
    centres, room = np.array(start, order="C"), np.empty((len(start), X.shape[1] + 2))
    for _ in range(steps):
        error, move = move_to_means(X, X @ centres.T, centres, room)
        if move <= settled:
            break
    return centres, error


def majority_in(cells: Array, labels: Array) -> Array:
    """The commonest of the `labels` in each of the `cells`."""
    count = labels.max() + 1
    votes = np.bincount(cells * count + labels, minlength=(cells.max() + 1) * count)
    return votes.reshape(-1, count).argmax(axis=1)


def ridge_for(points: Array) -> Array:
    return (_RIDGE * points.var(axis=0).mean() or 1.0) * np.eye(points.shape[1])


def within(points: Array, labels: Array) -> Array:
    """The pooled covariance within the groups."""
    residuals = points - means_of(points, labels)[labels]
    return residuals.T @ residuals / len(points) + ridge_for(points)


def entropy(labels: Array) -> float:
    shares = np.bincount(labels) / len(labels)
    return float(-shares @ np.log(shares))


def likelihood(points: Array, labels: Array) -> float:
    """The integrated completed likelihood (Biernacki, Celeux and Govaert, 2000) of Gaussian groups
    with one covariance, in nats for a row and but for a constant."""
    n, d = points.shape
    penalty = (labels.max() + 1) * (d + 1) * np.log(n) / (2 * n)
    return float(-np.linalg.slogdet(within(points, labels))[1] / 2 - entropy(labels) - penalty)
