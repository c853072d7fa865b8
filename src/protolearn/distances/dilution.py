"""How concentrated a sample is: the factor that all its amounts share."""

from dataclasses import dataclass

import numpy as np

from ..engine import Array
from ..program.formulas import less, select
from ..program.operations import Node, apply

_NONE = 1e-30  # a row with a smaller total has no amount, and so no size to be divided by


@dataclass(frozen=True)
class Dilution:
    """A row's size is the mean of its absolute amounts, each in its column's `typical` size.

    `typical` is 0 for a column that is no amount, such as a level of a category.
    """

    typical: Array

    @property
    def _weights(self) -> Array:
        return np.divide(1, self.typical, out=np.zeros(len(self.typical)), where=self.typical > 0)

    def sizes(self, Z: Array) -> Array:
        """Of each row, by the amounts that it has; 1 for a row without any."""
        totals = np.abs(np.nan_to_num(Z)) @ self._weights
        counts = ~np.isnan(Z) @ (self.typical > 0).astype(float)
        return np.where(totals > _NONE, totals / np.maximum(counts, 1), 1.0)

    def times(self, Z: Array, factors: Array) -> Array:
        """With the amounts of each row multiplied by its factor."""
        return Z * np.where(self.typical > 0, factors[:, None], 1).astype(Z.dtype)

    def undone(self, Z: Array) -> Array:
        """Every row at a size of 1."""
        return self.times(Z, 1 / self.sizes(Z))

    def chain(self, W: Array, gradient: Array) -> Array:
        """Turn a gradient by `undone`(W) into one by `W`."""
        is_amount = self.typical > 0
        along = (gradient * self.undone(W)) @ is_amount / max(is_amount.sum(), 1)
        inside = gradient - along[:, None] * self._weights * np.sign(W)
        return self.times(inside, 1 / self.sizes(W))

    def lowered(self, z: Node, is_present: Node) -> Node:
        """Each column's divisor in `undone`, as part of a program."""
        total = (apply("abs", z) * is_present) @ self._weights
        count = apply("maximum", is_present @ (self.typical > 0), 1)
        size = select(less(_NONE, total), total / count, 1)
        # An amount is divided by the size, and any other column by 1.
        return size * (self.typical > 0) + (self.typical == 0)
