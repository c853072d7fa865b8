"""How well a partition explains a table that has categories.

Any category parts the rows perfectly, so compactness says nothing there. This is the integrated
completed likelihood, with columns that are independent within a group: a split along one column
alone gains just what naming the groups costs.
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
        least_steps = np.where(steps > 0, steps, np.inf).min(axis=0, initial=np.inf)
        grains = least_steps**2 / 12  # the variance of a uniform error
        return cls(numbers, [np.unique(level, return_inverse=True)[1] for level in levels], grains)

    @classmethod
    def among(
        cls, X: Array, levels: Array, scaler: Scaler, order: Array, is_used: Array
    ) -> "MixedRows | None":
        """The used columns of the expanded rows `X`, in this `order`, if they have categories or,
        evenly scaled, 0/1 columns."""
        is_flag = scaler.is_flag if isinstance(scaler, EvenScaler) else levels > 0
        used = order[is_used[order]]
        flags = used[is_flag[used]]
        numbers = used[~is_flag[used]]
        if not len(flags):
            return None
        owners = owners_of(levels)[flags]
        blocks = (X[:, flags[owners == owner]] for owner in dict.fromkeys(owners))
        codes = [block @ np.arange(1, block.shape[1] + 1) for block in blocks]
        return cls.of(scaler.forward(X, np.float64)[:, numbers], codes)

    def cost(self, labels: Array, count: int) -> float:
        """Minus twice the log likelihood of the rows and their groups, with its penalty."""
        n = len(labels)
        sizes = np.bincount(labels, minlength=count)
        sums = membership(labels, np.ones(n), count).T @ self.numbers
        between = (sums**2 / np.maximum(sizes, 1)[:, None]).sum(axis=0)
        within = (self.numbers**2).sum(axis=0) - between
        cost = n * np.log(np.maximum(within, 0) / n + self.grains).sum()
        cost += count * (self.numbers.shape[1] + 1) * np.log(n)
        cost -= 2 * sizes @ np.log(np.maximum(sizes, 1) / n)
        for codes in self.levels:
            cost -= 2 * _log_evidence(codes, labels, sizes)
        return float(cost)


def _log_evidence(codes: Array, labels: Array, sizes: Array) -> float:
    """Of a category's levels within the groups. It is Dirichlet-multinomial, and so needs no
    penalty."""
    width = codes.max() + 1
    prior = _PRIOR_ROWS * width * np.bincount(codes) / len(codes)
    counts = np.bincount(labels * width + codes, minlength=len(sizes) * width).reshape(-1, width)
    of_levels = (gammaln(counts + prior) - gammaln(prior)).sum()
    return of_levels + (gammaln(prior.sum()) - gammaln(sizes + prior.sum())).sum()
