"""Finding and placing prototypes under a distance. All of it follows from `pairwise` and `centre`;
a distance that knows a quicker way has a subclass.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from ..engine import Array
from ..engine.chunks.lazy import plain


class Measure(Protocol):
    """What a search asks of its distance."""

    def pairwise(self, X: Array, W: Array) -> Array: ...

    def embed(self, X: Array) -> Array: ...

    def centre(self, X: Array, weight: Array) -> Array: ...


D = TypeVar("D", bound=Measure, covariant=True)
Finder: TypeAlias = Callable[[Array], Array]
Ranker: TypeAlias = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Search(Generic[D]):
    """Works in the coordinates of `distance`, on rows `X` and prototypes `W`."""

    distance: D
    on_tiles: ClassVar[bool] = False  # whether it needs no rows x prototypes matrix

    def row_cells(self, W: Array) -> int:
        """How many temporary values `pairwise` needs for each row."""
        return W.shape[1] + len(W)

    def finding_cells(self, W: Array) -> int:
        """The same for a `finder` or a `ranker`."""
        return 1 if self.on_tiles else self.row_cells(W)

    def finder(self, W: Array, dtype: np.dtype) -> Finder:
        """A function from rows to the index of each one's nearest prototype."""
        return lambda X: np.argmin(self.distance.pairwise(X, W), axis=1)

    def locator(self, W: Array, dtype: np.dtype) -> Finder:
        """`finder` for rows that are not yet embedded."""
        find = self.finder(W, dtype)
        return lambda X: find(plain(self.distance.embed(X)))

    def offset_finder(self, W: Array, offsets: Array, dtype: np.dtype) -> Finder:
        """`finder`, where the `offsets` are added to the distances from each prototype."""
        return lambda X: np.argmin(self.distance.pairwise(X, W) + offsets, axis=1)

    def ranker(self, W: Array, dtype: np.dtype, count: int) -> Ranker:
        """A function from rows to their `count` nearest prototypes, and the distances."""

        def rank(X: Array) -> tuple[Array, Array]:
            distances = self.distance.pairwise(X, W)
            index = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
            near = np.take_along_axis(distances, index, axis=1)
            order = np.argsort(near, axis=1, kind="stable")
            return np.take_along_axis(index, order, 1), np.take_along_axis(near, order, 1)

        return rank

    def paired(self, X: Array, W: Array, index: Array) -> Array:
        """d(X[i], W[index[i]])."""
        return self.distance.pairwise(X, W)[np.arange(len(index)), index]

    def centres(self, X: Array, pull: sparse.sparray, W: Array) -> Array:
        """The centre for each column of `pull` (rows, prototypes); `W` where it is empty."""
        pull = pull.tocsc()
        W = W.copy()
        for j, (start, stop) in enumerate(pairwise(pull.indptr)):
            weight = pull.data[start:stop]
            if weight.any():
                W[j] = self.distance.centre(X[pull.indices[start:stop]], weight)
        return W

    def prototypes_at(self, X: Array, index: Array) -> Array:
        """Prototypes that sit on the rows `index`."""
        return X[index].astype(np.float64)
