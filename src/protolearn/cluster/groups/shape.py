"""Learning a distance without labels: that under which the groups are round."""

import numpy as np

from ...engine import Array
from ...engine.loops.soft import softmax
from ...engine.thinning import thinned
from .partitions import k_means, likelihood, renumbered, ridge_for, within

_COUNTS = range(2, 9)  # of groups, that are tried
_MOST_ROWS = 1024
_SPHERED_STARTS = 2
_STEPS, _SETTLED = 20, 0.01  # of EM, and the change of any row's share at which it ends


def whitening(covariance: Array) -> Array:
    """The symmetric matrix that turns this covariance into the identity."""
    variances, axes = np.linalg.eigh(covariance)
    return axes / np.sqrt(variances) @ axes.T


def learned_stretch(points: Array) -> Array:
    """The matrix that whitens the spread within the likeliest groups of one common shape.

    A size that all columns share misleads k-means, so that also starts on sphered rows.
    """
    some = np.ascontiguousarray(thinned(points, _MOST_ROWS))
    sphered = some @ whitening(within(some, np.zeros(len(some), int)))
    rng = np.random.default_rng(0)
    found = [
        _of_one_shape(some, k_means(start, count, rng=rng))
        for count in _COUNTS
        if count < len(some)
        for start in [some] + [sphered] * _SPHERED_STARTS
    ]
    return whitening(within(some, max(found, key=lambda labels: likelihood(some, labels))))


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
        before, shares = shares, softmax((directions.T @ points.T).T + levels)[0]
        if np.abs(shares - before).max() < _SETTLED:
            break
    return renumbered(shares.argmax(axis=1))
