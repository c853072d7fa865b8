"""Ridge regression: the slopes (XᵀX + penalty I)⁻¹ XᵀY.

There is no constant term. Centre the columns and the targets, or add a column for it.
"""

from functools import cached_property

import numpy as np

from ..engine import Array

_LEAST_LEFT = 1e-9  # of 1 − leverage, which is 0 for a row that alone decides its own fit


def ridge_slopes(gram: Array, moments: Array, penalty: float) -> Array:
    """Under one penalty, from the sums `gram` = XᵀX and `moments` = XᵀY."""
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), moments)


class RidgePath:
    """The regressions of `targets` (rows, outputs) on a `basis` (rows, terms) under any penalty.

    They share one decomposition of XᵀX, so each further penalty costs little.
    """

    def __init__(self, basis: Array, targets: Array, weight: Array | None = None) -> None:
        self._basis = basis
        self._targets = targets
        self._weight = np.ones(len(basis)) if weight is None else weight
        weighted = basis if weight is None else weight[:, None] * basis
        self.gram = weighted.T @ basis
        self.moments = weighted.T @ targets
        sizes, self._axes = np.linalg.eigh(self.gram)
        self._sizes = sizes.clip(0)  # rounding can take a zero below that
        self._along = self._axes.T @ self.moments

    @cached_property
    def _on_axes(self) -> Array:
        return self._basis @ self._axes

    def _slopes_on_axes(self, penalty: float) -> Array:
        return self._along / (self._sizes + penalty)[:, None]

    def slopes(self, penalty: float) -> Array:
        """(terms, outputs)."""
        return self._axes @ self._slopes_on_axes(penalty)

    def freedom(self, penalty: float) -> float:
        """The effective number of terms."""
        return float((self._sizes / (self._sizes + penalty)).sum())

    def squared_error(self, penalty: float) -> float:
        """Summed over the training rows, under their weights."""
        slopes = self._slopes_on_axes(penalty)
        total = self._weight @ (self._targets**2).sum(axis=1)
        explained = (slopes * (2 * self._along - self._sizes[:, None] * slopes)).sum()
        return float(total - explained)

    def left_out_errors(self, penalty: float, were_centred: bool = False) -> Array:
        """(rows, outputs): each row's error if it had been left out, by its leverage.

        Where basis and targets `were_centred`, the row is left out of their means too.
        """
        leverage = self._weight * (self._on_axes**2 @ (1 / (self._sizes + penalty)))
        if were_centred:
            leverage += self._weight / self._weight.sum()
        errors = self._targets - self._on_axes @ self._slopes_on_axes(penalty)
        return errors / (1 - leverage).clip(_LEAST_LEFT)[:, None]
