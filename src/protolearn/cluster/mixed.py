"""How well a partition explains a table that has categories.

Any category parts the rows perfectly, so compactness says nothing there. This is the integrated
completed likelihood, with columns that are independent
within a group: a split along one column alone gains just what naming the groups costs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from ..distances.log_scaler import EvenScaler
from ..distances.relatedness import owners_of
from ..distances.scaler import Scaler
from ..engine import Array
from ..fitting.batch_steps import membership

_PRIOR_ROWS = 2.0  # for each level of a group, on average, spread as the levels are in all rows


@dataclass(frozen=True)
class MixedRows:
    """Standardised numbers, and each category's levels as integers from 0."""

    numbers: Array
    levels: list[Array]
    grains: Array  # each number's variance of rounding, below which no group's can fall

    @classmethod
    def of(cls, numbers: Array, levels: list[Array]) -> "MixedRows":
        numbers = numbers[:, numbers.std(axis=0) > 0]
        steps = np.diff(np.sort(numbers, axis=0), axis=0)
        grains = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf) ** 2 / 12
        return cls(numbers, [np.unique(level, return_inverse=True)[1] for level in levels], grains)

    @classmethod
    def among(
        cls, X: Array, levels: Array, scaler: Scaler, order: Array, is_used: Array
    ) -> "MixedRows | None":
        """The used columns of the expanded rows `X`, in this `order`, if they have categories or,
        evenly scaled, 0/1 columns."""
        is_flag = scaler.is_flag if isinstance(scaler, EvenScaler) else levels > 0
        flags, numbers = (order[(is_used & kind)[order]] for kind in (is_flag, ~is_flag))
        if not len(flags):
            return None
        owners = owners_of(levels)[flags]
        blocks = (X[:, flags[owners == owner]] for owner in dict.fromkeys(owners))
        codes = [block @ np.arange(1, block.shape[1] + 1) for block in blocks]
        return cls.of(scaler.forward(X, np.float64)[:, numbers], codes)

    def cost(self, labels: Array, count: int) -> float:
        """Minus twice the log likelihood of the rows and their groups, with its penalty."""
        n, sizes = len(labels), np.bincount(labels, minlength=count)
        sums = membership(labels, np.ones(n), count).T @ self.numbers
        within = (self.numbers**2).sum(axis=0) - (sums**2 / np.maximum(sizes, 1)[:, None]).sum(
            axis=0
        )
        cost = n * np.log(np.maximum(within, 0) / n + self.grains).sum()
        cost += count * (self.numbers.shape[1] + 1) * np.log(n)
        cost -= 2 * sizes @ np.log(np.maximum(sizes, 1) / n)
        for level_codes in self.levels:  # Dirichlet-multinomial, which needs no penalty
            width = level_codes.max() + 1
            prior = _PRIOR_ROWS * width * np.bincount(level_codes) / n
            counts = np.bincount(labels * width + level_codes, minlength=count * width).reshape(
                count, width
            )
            evidence = (gammaln(counts + prior) - gammaln(prior)).sum()
            cost -= 2 * (evidence + (gammaln(prior.sum()) - gammaln(sizes + prior.sum())).sum())
        return float(cost)
