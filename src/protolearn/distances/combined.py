"""A learned sum of distances, each on its own group of columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..runtime.errors import InputError
from .base import MEASURED, Distance
from .domains import Domain
from .learnable import Learnable
from .lookup import resolve
from .space import Space

Selector = int | slice | Sequence[int] | Array  # of columns, by position


@dataclass(frozen=True)
class Part:
    """One group: its columns, their space, where its coordinates lie, and its typical distance."""

    columns: Array
    space: Space
    start: int
    stop: int
    typical: float

    def of(self, A: Array) -> Array:
        return np.ascontiguousarray(A[:, self.start : self.stop])


@dataclass(frozen=True)
class _Blocks(Domain):
    """Each part's coordinates lie in the domain of its own distance."""

    parts: list[Part]

    def _each(self, method: str, *arrays: Array) -> Array:
        """Call the `method` of each part's domain on that part of the `arrays`."""
        results = []
        for part in self.parts:
            of_part = getattr(part.space.distance.domain, method)
            results.append(of_part(*map(part.of, arrays)))
        return np.hstack(results)

    def project(self, W: Array) -> Array:
        return self._each("project", W)

    def to_free(self, W: Array) -> Array:
        return self._each("to_free", W)

    def from_free(self, V: Array) -> Array:
        return self._each("from_free", V)

    def chain(self, V: Array, gradient: Array) -> Array:
        return self._each("chain", V, gradient)

    def chain_projection(self, M: Array, gradient: Array) -> Array:
        return self._each("chain_projection", M, gradient)


def _is_binary(column: Array) -> bool:
    """Gaps are filled by now, so a 0/1 column may also hold its mean, or shares in some rows."""
    others = column[(column != 0) & (column != 1)]
    are_shares = ((others > 0) & (others < 1)).all() and 2 * len(others) < len(column)
    return bool(are_shares or len(np.unique(others)) <= 1)


def _default_groups(X: Array) -> list[tuple[Selector, str | Distance]]:
    is_binary = np.array([_is_binary(column) for column in X.T])
    return [(mask, "euclidean") for mask in (~is_binary, is_binary) if mask.any()]


def _fitted_part(sample: Rows, selector: Selector, distance: str | Distance, start: int) -> Part:
    try:
        columns = np.atleast_1d(np.arange(sample.n_features)[selector])
    except IndexError as error:
        raise InputError(f"Combined takes column positions: {error}") from None
    fixed = resolve(distance, fixed_for="A group of Combined")
    space, embedded = Space.of(replace(sample, X=sample.X[:, columns]), fixed, dtype=float)
    Z = embedded.X
    typical = float(space.distance.pairwise(Z, Z.mean(axis=0)[None]).mean()) or 1.0
    return Part(columns, space, start=start, stop=start + Z.shape[1], typical=typical)


class Combined(Learnable):
    """Σ λ_g d_g, over `groups` of (column positions, distance), with learned λ_g ≥ 0.

    Each d_g is divided by its typical value first. By default, columns of only 0 and 1 form one
    group and all others a second, both Euclidean.
    """

    scale_columns = False

    def __init__(self, groups: Sequence[tuple[Selector, str | Distance]] | None = None) -> None:
        self.groups = groups

    def fit(self, rows: Rows) -> Self:
        sample = rows.sample(MEASURED)
        self.parts_: list[Part] = []
        start = 0
        for selector, distance in self.groups or _default_groups(sample.X):
            part = _fitted_part(sample, selector, distance, start)
            self.parts_.append(part)
            start = part.stop
        self.mean_ = sample.X.mean(axis=0)
        self.weights_ = self.anchor_ = np.ones(len(self.parts_))
        return self

    @property
    def domain(self) -> Domain:  # type: ignore[override]
        return _Blocks(self.parts_)

    @property
    def group_relevances_(self) -> Array:
        """λ, summing to 1."""
        return self.weights_**2 / (self.weights_**2).sum()

    def _weighted(self) -> Iterator[tuple[Part, float]]:
        """Each part, and the factor on its distance."""
        return ((part, root**2 / part.typical) for part, root in zip(self.parts_, self.weights_))

    def embed(self, X: Array) -> Array:
        return np.hstack(
            [part.space.forward(X[:, part.columns].astype(float, "C")) for part in self.parts_]
        )

    def restore(self, W: Array) -> Array:
        restored = np.tile(self.mean_, (len(W), 1))
        for part in self.parts_:
            restored[:, part.columns] = part.space.backward(part.of(W))
        return restored

    def pairwise(self, X: Array, W: Array) -> Array:
        each = [
            weight * part.space.distance.pairwise(part.of(X), part.of(W))
            for part, weight in self._weighted()
        ]
        return np.sum(each, axis=0)

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        each = [
            weight * part.space.distance.gradient(part.of(X), part.of(W), pull)
            for part, weight in self._weighted()
        ]
        return np.hstack(each)

    def gradients(self, X: Array, W: Array, pull: Array) -> tuple[Array, Array]:
        pulled = [
            (pull * part.space.distance.pairwise(part.of(X), part.of(W))).sum() / part.typical
            for part in self.parts_
        ]
        return self.gradient(X, W, pull), 2 * self.weights_ * pulled

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        terms = np.zeros(X.shape)
        for part, weight in self._weighted():
            part_cells = np.ascontiguousarray(X[:, part.columns])
            terms[:, part.columns] += weight * part.space.terms(part_cells, part.of(W), index)
        return terms
