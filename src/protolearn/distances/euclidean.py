"""The squared Euclidean distance, and those that equal it after normalising each row."""

from typing import Self, TypeVar

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.coarse import Searcher
from ..engine.loops.formulas import SQUARED, Formula
from ..engine.loops.nearest import all_distances, distances_to, neighbours
from ..engine.vectors.tiles import pack
from .base import MEASURED, Distance
from .domains import Sphere
from .placement import Finder, Ranker, Search

Q = TypeVar("Q", bound="Quadratic", covariant=True)


class Quadratic(Distance):
    """|`flatten`(x) − `flatten`(w)|², for a linear `flatten`. These run on the engine's tiles."""

    mean_is_centre = True

    def flatten(self, X: Array) -> Array:
        return X

    def pairwise(self, X: Array, W: Array) -> Array:
        Z = np.ascontiguousarray(self.flatten(X))
        return all_distances(Z, pack(self.flatten(W), X.dtype))

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        return 2 * (pull.sum(axis=0)[:, None] * W - pull.T @ X)

    @property
    def formula(self) -> Formula:
        return Formula(SQUARED, domain=self.domain.code)

    @property
    def search(self) -> Search[Distance]:
        return TiledSearch(self)

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        return self.flatten(self.embed(X) - W[index]) ** 2

    def reported(self, D: Array) -> Array:
        return np.sqrt(D)


class TiledSearch(Search[Q]):
    """By the engine's exact search, on flattened rows."""

    on_tiles = True

    def finder(self, W: Array, dtype: np.dtype) -> Finder:
        flatten = self.distance.flatten
        nearest = Searcher(flatten(W), dtype)
        return lambda X: nearest(flatten(X))[0]

    def offset_finder(self, W: Array, offsets: Array, dtype: np.dtype) -> Finder:
        # An offset is the squared height of its prototype above the plane of the rows.
        flatten = self.distance.flatten
        nearest = Searcher(np.column_stack([flatten(W), np.sqrt(offsets)]), dtype)
        return lambda X: nearest(np.pad(flatten(X), ((0, 0), (0, 1))))[0]

    def ranker(self, W: Array, dtype: np.dtype, count: int) -> Ranker:
        flatten = self.distance.flatten
        nearest = Searcher(flatten(W), dtype)

        def rank(X: Array) -> tuple[Array, Array]:
            Z = flatten(X)
            if count > 1:
                return neighbours(Z, nearest.packed, count)
            winners = nearest(Z)[0]
            return winners[:, None], distances_to(Z, nearest.packed.W, winners)[:, None]

        return rank

    def paired(self, X: Array, W: Array, index: Array) -> Array:
        flatten = self.distance.flatten
        return distances_to(flatten(X), np.ascontiguousarray(flatten(W), X.dtype), index)


class Euclidean(Quadratic):
    """|x − w|²."""


class Cosine(Quadratic):
    """|x / |x| − w / |w||², which is 2 − 2 cos. A row of zeros is at 1 from every prototype.

    Prototypes are reported at the typical length of a training row.
    """

    scale_columns = False
    domain = Sphere()

    def fit(self, rows: Rows) -> Self:
        X = rows.sample(MEASURED).X.astype(np.float64)
        self.level_ = float(np.median(self._level(X)))
        self.length_ = float(np.median(np.linalg.norm(X - self._level(X), axis=1))) or 1.0
        return self

    def _level(self, X: Array) -> Array | float:
        return 0.0

    def embed(self, X: Array) -> Array:
        return self.domain.project(X - self._level(X)).astype(X.dtype, copy=False)

    def restore(self, W: Array) -> Array:
        return self.level_ + self.length_ * W

    def reported(self, D: Array) -> Array:
        return D / 2


class Correlation(Cosine):
    """2 − 2 r, for Pearson's r. A constant row is at 1 from every prototype."""

    def _level(self, X: Array) -> Array | float:
        first = X[:, :1]  # about its own first value, a constant row is exactly 0
        return first + (X - first).mean(axis=1, keepdims=True, dtype=np.float64)
