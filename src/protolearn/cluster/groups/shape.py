"""Learning a distance without labels: that under which the groups are round."""

import numpy as np

from ...engine import Array
from ...engine.loops.soft import softmax
from ...engine.thinning import thinned
from .partitions import k_means, likelihood, renumbered, ridge_for, within

_COUNTS = range(2, 9)  # of groups; a few show the common shape, even if there are more
_MOST_ROWS = 1024  # enough for one covariance, and more only cost time
_SPHERED_STARTS = 2  # since k-means on sphered rows has little to go by, and often misses
_STEPS = 20  # of EM; only the labels are used, and they settle early
_SETTLED = 0.01  # a smaller change of every row's share hardly changes a label


def whitening(covariance: Array) -> Array:
    """The symmetric matrix that turns this covariance into the identity."""
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances) @ axes.T


def learned_stretch(points: Array) -> Array:
    """The matrix that whitens the spread within the likeliest groups of one common shape.

    A size that all columns share misleads k-means, so that also starts on sphered rows.
    """
    rows = np.ascontiguousarray(thinned(points, _MOST_ROWS))
    sphered = rows @ whitening(within(rows, np.zeros(len(rows), int)))
    starts = [rows] + [sphered] * _SPHERED_STARTS
    rng = np.random.default_rng(0)
    partitions = [
        _of_one_shape(rows, k_means(start, count, rng=rng))
        for count in _COUNTS
        if count < len(rows)
        for start in starts
    ]
    likeliest = max(partitions, key=lambda labels: likelihood(rows, labels))
    return whitening(within(rows, likeliest))


def _of_one_shape(points: Array, labels: Array) -> Array:
    """EM for Gaussians with one covariance. The rows' products are the same in every step, so a
    step is linear in the columns, where that of `Mixture` is quadratic."""
    products = points.T @ points / len(points) + ridge_for(points)
    shares = np.eye(labels.max() + 1)[labels]
    for _ in range(_STEPS):
        masses = shares.sum(axis=0) + 1e-9
        means = shares.T @ points / masses[:, None]
        covariance = products - (means.T * masses) @ means / len(points)
        directions = np.linalg.solve(covariance, means.T)
        levels = np.log(masses) - (means.T * directions).sum(axis=0) / 2
        before = shares
        shares, _ = softmax((directions.T @ points.T).T + levels)
        if np.abs(shares - before).max() < _SETTLED:
            break
    return renumbered(shares.argmax(axis=1))
