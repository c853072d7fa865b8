"""Gaussian components on complete rows.

A log density is linear in the products of pairs from (z, 1), and so are the sufficient statistics.
All components share those products, so a pass is two matrix products on a block in cache.
"""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.elementary import log
from ..vectors.tiles import load_tile, workspace
from ..vectors.vector import BYTES, broadcast, constant, lanes, load, store
from .soft import softmax_columns

_BLOCK = 128  # rows


class Forms(NamedTuple):
    """Component j has the log density Σ_p coefficients[j, p] z[a[p]] z[b[p]], where
    z = (x − origin) gain, followed by a 1."""

    origin: Array
    gain: Array
    a: Array
    b: Array
    coefficients: Array


@helper
def _products(X: Array, start: int, forms: Forms, tile: Array, out: Array) -> None:
    width, d, a, b, gain = lanes(X), X.shape[1], forms.a, forms.b, forms.gain
    store(tile, d * width, constant(X, 1))
    for at in range(0, _BLOCK if start + _BLOCK <= len(X) else len(X) - start, width):
        if start + at + width > len(X):
            for f in range(d):  # spare lanes must not be scaled twice
                store(tile, f * width, constant(X, 0))
        load_tile(X, start + at, forms.origin, tile)
        for f in range(d):
            store(tile, f * width, load(tile, f * width) * broadcast(gain, f))
        for p in range(len(a)):
            store(out, p * _BLOCK + at, load(tile, a[p] * width) * load(tile, b[p] * width))


@kernel
def _pass(
    X: Array, weight: Array, forms: Forms, space: tuple[Array, ...], sums: Array, densities: Array
) -> float:
    """Fill `densities` if it has room; else add to `sums`, and return the log-likelihood."""
    tile, flat, joint, spare, top, share, weights = space
    products, L = flat.reshape(-1, _BLOCK), joint.reshape(-1, _BLOCK)
    part, total = np.empty_like(sums), 0.0
    for start in range(0, len(X), _BLOCK):
        count = min(_BLOCK, len(X) - start)
        _products(X, start, forms, tile, flat)
        np.dot(forms.coefficients, products, L)
        if densities.size:
            for j in range(len(L)):
                for i in range(count):
                    densities[j, start + i] = L[j, i]
            continue
        softmax_columns(L, spare, top, share)
        for i in range(_BLOCK):
            weights[i] = weight[start + i] if i < count else 0.0
        for at in range(0, _BLOCK, lanes(X)):
            store(top, at, load(top, at) - log(load(share, at)))
            for j in range(len(L)):
                store(L, j * _BLOCK + at, load(L, j * _BLOCK + at) * load(weights, at))
        for i in range(count):
            total += weights[i] * top[i]
        np.dot(L, products.T, part)
        for j in range(len(L)):
            for p in range(len(products)):
                sums[j, p] += part[j, p]
    return total


def _run(X: Array, weight: Array, forms: Forms, densities: Array) -> tuple[float, Array]:
    (k, pairs), sums = forms.coefficients.shape, np.zeros(forms.coefficients.shape)
    sizes = X.shape[1] + 1, pairs, k, k, 1, 1, 1
    space = tuple(workspace(size * _BLOCK * 8 // BYTES, X.dtype) for size in sizes)
    return _pass(X, weight, forms, space, sums, densities), sums


def log_densities(X: Array, forms: Forms) -> Array:
    """(rows, components)."""
    densities = np.empty((len(forms.coefficients), len(X)))
    _run(X, np.empty(0), forms, densities)
    return densities.T


def expected_products(X: Array, weight: Array, forms: Forms) -> tuple[float, Array]:
    """The log-likelihood, and each product summed with each component's responsibilities."""
    return _run(X, weight, forms, np.empty((0, 0)))
