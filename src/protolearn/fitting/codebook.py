"""Prototypes with their distance: what every fitted model here comes down to."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import issparse

from ..columns.lowering import ProgramCells
from ..distances.learned import LocalMatrix
from ..distances.learned_angle import Angle
from ..distances.placement import Finder
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Chunk, Mapped, Rows
from ..program.formulas import total
from ..program.operations import Node, apply, joined
from ..runtime.errors import InputError

_DIGITS = 13  # of a prototype are shown; the last few of a float64 are rounding errors of scaling
_PROTOTYPES_TO_A_CELL = 512  # a search on tiles keeps no distances, so its chunks can be long


@dataclass(frozen=True)
class Codebook:
    """Prototypes `W` in the coordinates of `space`, sorted by their class indices `labels`.

    Any `offsets` are added to the distances from each prototype. The methods take rows in the
    user's units.
    """

    space: Space
    W: Array
    labels: Array
    offsets: Array | None = None

    @property
    def prototypes(self) -> Array:
        """The prototypes in the user's units."""
        prototypes = self.space.backward(self.W)
        return prototypes if self.offsets is None else _rounded(prototypes, self.space.scaler)

    @property
    def owners(self) -> Array:
        """The matrix of each prototype; 0 where all have one distance."""
        distance = self.space.distance
        if isinstance(distance, LocalMatrix):
            return distance.owners_
        return np.zeros_like(self.labels)

    def _map(
        self, rows: Rows, function: Callable[[Array], Mapped], searching: bool = False
    ) -> Mapped:
        """`function` of each chunk. `searching` says that it only looks for the nearest."""
        width = self.space.distance.search.row_cells(self.W)
        if searching and self.space.distance.search.on_tiles:
            width = len(self.W) // _PROTOTYPES_TO_A_CELL
        if not issparse(rows.X):
            width += rows.n_features
        return rows.map(function, width=width, work=self.W.size)

    def _finder(self, dtype: np.dtype) -> Finder:
        search = self.space.distance.search
        if self.offsets is None:
            return search.finder(self.W, dtype)
        return search.offset_finder(self.W, self.offsets, dtype)

    def nearest(self, rows: Rows) -> Array:
        """The index of each row's nearest prototype."""
        if self.offsets is not None:
            find = self._finder(rows.X.dtype)
            return self._map(rows, lambda X: find(self.space.forward(X)), searching=True)
        find = self.space.distance.search.locator(self.W, rows.X.dtype)
        return self._map(rows, lambda X: find(self.space.scaled(X)), searching=True)

    def nearest_own(self, embedded: Rows) -> Array:
        """The nearest prototype of each row's own class, for rows that are already in `space`."""

        def find(chunk: Chunk) -> Array:
            D = self.space.distance.pairwise(chunk.X, self.W)
            return nearest_among(D, self.labels == chunk.y[:, None])

        width = self.space.distance.search.row_cells(self.W)
        return np.concatenate(list(embedded.each(find, width=width, work=self.W.size)))

    def assign(self, rows: Rows) -> tuple[Array, Array]:
        """`nearest`, and the distance to it."""
        distance = self.space.distance
        find = self._finder(rows.X.dtype)

        def assign_chunk(X: Array) -> tuple[Array, Array]:
            Z = self.space.forward(X)
            winners = find(Z)
            least = distance.search.paired(Z, self.W, winners)
            if self.offsets is not None:
                least = least + self.offsets[winners]
            return winners, least

        return self._map(rows, assign_chunk, searching=True)

    def neighbours(self, rows: Rows, count: int) -> tuple[Array, Array]:
        """The `count` nearest prototypes of each row, nearest first, and their distances."""
        rank = self.space.distance.search.ranker(self.W, rows.X.dtype, count)
        return self._map(rows, lambda X: rank(self.space.forward(X)), searching=True)

    def distances(self, rows: Rows) -> Array:
        """All distances, (rows, prototypes)."""
        return self._map(rows, self.pairwise)

    def pairwise(self, X: Array) -> Array:
        """`distances` of one chunk."""
        return self.from_embedded(self.space.forward(X))

    def from_embedded(self, Z: Array) -> Array:
        """`distances` of a chunk that is already in `space`."""
        D = self.space.distance.pairwise(Z, self.W)
        return D if self.offsets is None else D + self.offsets.astype(D.dtype)

    def class_distances(self, rows: Rows, n_classes: int) -> Array:
        """The distance to each class's nearest prototype; infinite for a class without one."""
        return self._map(rows, lambda X: by_class(self.pairwise(X), self.labels, n_classes))

    def lowered(self, cells: ProgramCells) -> Node:
        """`distances`, as part of a program."""
        distance = self.space.distance
        factors = self.space.factors()
        if factors is None:
            raise InputError(
                f"A model under the distance {type(distance).__name__} cannot be exported; one "
                "under a Euclidean or a learned distance can."
            )
        features = enumerate(cells.columns.features)
        expanded = [x for j, feature in features for x in feature.expansion.lowered(cells[j])]
        z = self.space.scaler.lowered(expanded)
        W = distance.restore(self.W)
        # A view has the row and the prototypes as one of the matrices sees them.
        if isinstance(distance, Angle):
            views = [distance.lowered_view(z, W)]
        elif factors.ndim == 1:
            views = [(z * factors, W * factors)]
        else:
            views = [(z @ omega.T, W @ omega.T) for omega in factors]
        squares = []
        for k, owner in enumerate(self.owners):
            row, prototypes = views[owner]
            squares.append(total(apply("square", row - prototypes[k])))
        distances = joined(squares)
        if self.offsets is not None:
            distances = distances + self.offsets
        return distances.named("distance")


def _rounded(prototypes: Array, scaler: Scaler) -> Array:
    """Without the rounding errors of scaling, which would put a share of 0 just below it."""
    sizes = np.abs([*prototypes, scaler.backward(np.sqrt(scaler.variance))]).max(axis=0)
    units = 10.0 ** (_DIGITS - np.ceil(np.log10(sizes.clip(1e-200))))
    return np.round(prototypes * units) / units + 0.0  # adding 0 turns −0.0 into 0.0


def nearest_among(D: Array, is_allowed: Array) -> Array:
    """Each row's nearest of the prototypes that it `is_allowed`."""
    return np.where(is_allowed, D, np.inf).argmin(axis=1)


def by_class(D: Array, labels: Array, n_classes: int) -> Array:
    """The least of the distances `D` (rows, prototypes) within each class."""
    edges = np.searchsorted(labels, np.arange(n_classes + 1))
    least = [D.T[start:stop].min(axis=0, initial=np.inf) for start, stop in pairwise(edges)]
    return np.array(least, np.float64).T
