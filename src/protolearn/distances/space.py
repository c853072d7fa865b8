"""From the user's columns to the coordinates in which prototypes live, and back."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike

from ..engine import Array
from ..engine.chunks.lazy import plain
from ..engine.chunks.rows import Rows
from .base import Distance
from .euclidean import Euclidean
from .learned import Matrix, Relevance
from .linear import Linear
from .scaler import Scaler


@dataclass(frozen=True)
class Space:
    """A scaler and a fitted distance."""

    scaler: Scaler
    distance: Distance

    @classmethod
    def of(
        cls,
        rows: Rows,
        distance: Distance,
        scale: bool | Scaler = True,
        dtype: DTypeLike | None = None,
    ) -> tuple["Space", Rows]:
        """Fit `distance` on `rows`; return the space, and the rows in it as `dtype`."""
        if isinstance(scale, Scaler):
            scaler = scale
        else:
            scaler = Scaler.of(rows, scale=scale and distance.scale_columns)
        scaled = rows.transformed(lambda X: scaler.forward(X, dtype))
        distance.fit(scaled)
        return cls(scaler, distance), scaled.transformed(distance.embed, overwrite=True)

    @property
    def is_tiled(self) -> bool:
        """Whether the tiled kernels can take every training row: they know no gaps."""
        return self.distance.search.on_tiles and not self.scaler.gaps

    def scaled(self, X: Array) -> Array:
        return self.scaler.forward(X, keep_gaps=self.distance.keeps_gaps)

    def forward(self, X: Array) -> Array:
        return plain(self.distance.embed(self.scaled(X)))

    def backward(self, W: Array) -> Array:
        return self.scaler.backward(self.distance.restore(W))

    def terms(self, X: Array, W: Array, index: Array) -> Array:
        """Each user column's part of the distance from X[i] to W[index[i]]."""
        return self.distance.terms(self.scaler.forward(X, np.float64), W, index)

    def factors(self) -> Array | None:
        """Ω on the standardised columns, where d = |Ω (x − w)|²; None for any other distance.

        Its shape is (matrices, rank, columns), or (columns,) if Ω is diagonal.
        """
        if type(self.distance) is Euclidean:
            return np.ones(len(self.scaler.gain))
        if isinstance(self.distance, Linear | Matrix | Relevance) and self.distance.scale_columns:
            return self.distance.factors()
        return None

    def using(self, distance: Distance) -> "Space":
        return replace(self, distance=distance)
