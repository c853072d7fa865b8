"""Coordinates for rows that are known only by their inner products with some anchor rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy  # whose parts are loaded when they are first used

from ..engine import Array

_NEGLIGIBLE = 1e-8  # of the largest eigenvalue; dividing by a smaller one would magnify rounding
_ROUNDING = 1e-11  # of the largest inner product; what a factor leaves below this is taken for 0
_LOW_RANK = 0.25  # of the anchors; with more, a factor's SVD is no quicker than `eigh`


class Embedding(NamedTuple):
    """The rows' `coordinates`; and for any points there, the shortest `mixtures` of the anchors."""

    coordinates: Array
    mixtures: Callable[[Array], Array]


def embedded(inner: Array, anchors: Array) -> Embedding:
    """From `inner` (rows, anchors), which is centred on the mean of the rows `anchors`. What no
    Euclidean space holds is dropped. A pivoted Cholesky factor spares most matrices `eigh`."""
    G = inner[anchors]
    rounding = _ROUNDING * np.abs(G.diagonal()).max()
    triangle, pivots, rank, _ = scipy.linalg.lapack.dpstrf(G, tol=rounding, lower=True)
    order = pivots - 1  # LAPACK counts from 1
    factor = np.tril(triangle[:, :rank])
    rest = order[rank:]
    unexplained = G[np.ix_(rest, rest)] - factor[rank:] @ factor[rank:].T
    is_euclidean = (np.abs(unexplained) <= rounding).all()
    if is_euclidean and rank > 0:
        has_full_rank = rank == len(G) - 1  # centring took one direction
        if has_full_rank and factor[rank - 1, -1] ** 2 > _NEGLIGIBLE * G.trace():
            return _by_triangle(inner, factor[:rank], order[:rank])
        if rank <= _LOW_RANK * len(G):
            vectors, roots, _ = np.linalg.svd(factor[np.argsort(order)], full_matrices=False)
            return _by_spectrum(inner, roots[::-1] ** 2, vectors[:, ::-1])
    return _by_spectrum(inner, *np.linalg.eigh(G))


def _by_spectrum(inner: Array, values: Array, vectors: Array) -> Embedding:
    """Classical scaling, from the eigenvalues of the anchors' inner products."""
    kept = values > _NEGLIGIBLE * np.abs(values).max()
    axes = vectors[:, kept] / np.sqrt(values[kept]) if kept.any() else np.zeros((len(vectors), 1))
    return Embedding(inner @ axes, lambda points: points @ axes.T)


def _by_triangle(inner: Array, triangle: Array, pivots: Array) -> Embedding:
    """The same but for a rotation, where each anchor has a direction of its own."""

    def mixtures(points: Array) -> Array:
        shares = np.zeros((len(points), inner.shape[1]))
        shares[:, pivots] = scipy.linalg.solve_triangular(triangle, points.T, "T", lower=True).T
        return shares - shares.mean(axis=1, keepdims=True)  # the centred anchors add up to 0

    products = inner.take(pivots, axis=1).T
    coordinates = scipy.linalg.solve_triangular(triangle, products, lower=True, overwrite_b=True)
    return Embedding(coordinates.T, mixtures)
