"""Partitions of points, as labels from 0 with none unused, and their statistics."""

import numpy as np

from ...distances import Euclidean
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.loops.centring import move_to_means
from ...engine.loops.seeding import greedy_seeds
from ...fitting.batch_steps import membership, ranked

_FIRST_STEPS = 6  # of Lloyd's iteration; enough to tell a good start from a poor one
_FURTHER_STEPS = 14  # for the best start; a candidate needs no exact optimum
_SETTLED = 1e-3  # of a coordinate's variance; a smaller squared move hardly changes a label
_RIDGE = 1e-3  # of a coordinate's mean variance, so that no direction is without spread


def renumbered(labels: Array) -> Array:
    return np.unique(labels, return_inverse=True)[1]


def means_of(points: Array, labels: Array) -> Array:
    sizes = np.bincount(labels)
    return membership(labels, 1 / sizes[labels], len(sizes)).T @ points


def nearest(points: Array, centres: Array, count: int = 1) -> tuple[Array, Array]:
    """The `count` nearest centres of each point, and their squared distances."""
    return ranked(Rows.of(points, n_jobs=1), Euclidean(), centres, count)


def winners(points: Array, centres: Array) -> Array:
    """The index of each point's nearest centre."""
    index, _ = nearest(points, centres)
    return index[:, 0]


def k_means(
    points: Array,
    *starts: int | Array,
    rng: np.random.Generator | None = None,
    is_rough: bool = False,
) -> Array:
    """The best partition from these `starts`, each of which is centres or how many to draw. All
    take a few steps, and the best goes on, unless the partition `is_rough`."""
    if rng is None:
        rng = np.random.default_rng(0)
    middle = points.mean(axis=0)
    X = np.ascontiguousarray(points - middle, float)
    settled = _SETTLED * np.vdot(X, X) / X.size
    runs = []
    for start in starts:
        if isinstance(start, int):
            centres = X[greedy_seeds(X, np.ones(len(X)), start, rng)]
        else:
            centres = start - middle
        runs.append(_lloyd(X, centres, _FIRST_STEPS, settled))
    centres, _ = min(runs, key=lambda run: run[1])
    if not is_rough:
        centres, _ = _lloyd(X, centres, _FURTHER_STEPS, settled)
    return renumbered(winners(X, centres))


def _lloyd(X: Array, start: Array, steps: int, settled: float) -> tuple[Array, float]:
    """The centres, and their last error.

    A search runs k-means hundreds of times on small arrays, and `cluster.lloyd.Lloyd` would spend
    most of that time on setting up its bounds and tiles. Here a step is one matrix product and one
    compiled call, without weights, gaps, chunks or other distances.
    """
    centres = np.array(start, order="C")
    room = np.empty((len(start), X.shape[1] + 2))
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
    """What to add to a covariance of the `points`, so that it has an inverse."""
    ridge = _RIDGE * points.var(axis=0).mean()
    return (ridge if ridge > 0 else 1.0) * np.eye(points.shape[1])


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
