"""The directions in which rows vary, and how much they vary there within their classes."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..engine.loops.winners import class_sums

MOST_DIRECTIONS = 1000  # bounds the matrices of a wide table, whose eigenvectors take cubic time


@dataclass(frozen=True)
class Covariance:
    """Covariances in an orthonormal basis of the rows' span, in which `within` is diagonal."""

    mean: Array  # (columns,)
    basis: Array  # (columns, directions)
    within: Array  # (directions,)
    between: Array  # (classes, directions); its Gram matrix is the between-class covariance

    def stretch(self, shrinkage: float) -> Array:
        """Factors that whiten the within-class covariance, shrunk toward a multiple of I."""
        total = self.within.mean() + (self.between**2).sum(axis=0).mean()
        target = max(self.within.mean(), 1e-6 * total) or 1.0
        own = np.maximum((1 - shrinkage) * self.within, 1e-9 * target)
        return 1 / np.sqrt(own + shrinkage * target)


def class_means(rows: Rows) -> Array:
    """(classes, columns); 0 for a class without rows."""
    weights = rows.class_weights
    return rows.sum(class_sums, len(weights))[0] / np.maximum(weights, 1e-300)[:, None]


def spread_of(rows: Rows) -> Covariance:
    """With more columns than rows, no columns x columns matrix is built."""
    weights = rows.class_weights / rows.total_weight
    means = class_means(rows)
    mean = weights @ means
    wide = rows.n_features > min(len(rows), MOST_DIRECTIONS)
    span = _span(rows, mean) if wide else None
    within = rows.sum(_scatter, means, span, work=rows.n_features**2)[0] / rows.total_weight
    between = np.sqrt(weights)[:, None] * (means - mean)
    between = between if span is None else between @ span

    variances, directions = np.linalg.eigh(within + between.T @ between)
    rounding = 1e-6 if rows.X.dtype == np.float32 else 1e-10
    kept = variances > variances[-1] * rounding
    kept[-1] = True
    directions = directions[:, kept]
    variances, rotation = np.linalg.eigh(directions.T @ within @ directions)
    directions = directions @ rotation
    basis = directions if span is None else span @ directions
    return Covariance(mean, basis, np.maximum(variances, 0), between @ directions)


def _scatter(chunk: Chunk, means: Array, span: Array | None) -> tuple[Array]:
    residuals = (chunk.X - means[chunk.y]) * np.sqrt(chunk.weight)[:, None]
    residuals = residuals if span is None else residuals @ span
    return (residuals.T @ residuals,)


def _span(rows: Rows, mean: Array) -> Array:
    """Orthonormal columns that span the rows, or their leading principal directions."""
    X = rows.sample(4 * MOST_DIRECTIONS).X - mean
    if len(X) > MOST_DIRECTIONS:
        return randomized_svd(X, MOST_DIRECTIONS, n_iter=2, random_state=0)[2].T
    variances, mixtures = np.linalg.eigh(X @ X.T)
    kept = variances > max(1e-10 * variances[-1], 0)
    if not kept.any():
        return np.eye(X.shape[1], 1)
    return X.T @ (mixtures[:, kept] / np.sqrt(variances[kept]))
