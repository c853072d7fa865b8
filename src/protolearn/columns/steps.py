"""The plain operations by which a default model turns coded cells into its inputs.

A kind of column says which of these it needs. A model file stores the list, and the script of a
report runs the same list, so a new kind that is made of these needs no code in either.
Each step takes coded rows, and gives (rows, inputs), with NaN for a gap.
"""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from ..engine import Array

NO_TOKEN = -1  # in a slot of a bag that is not needed

_LONGEST_BRIDGE = 6  # channels


@dataclass(frozen=True)
class Replace:
    """The cell; but `below` where it is at most `low`, and `above` where it is over `high`."""

    cell: int
    low: float
    high: float
    below: float
    above: float

    def __call__(self, X: Array) -> Array:
        x = X[:, [self.cell]]
        return np.where(x <= self.low, self.below, np.where(x > self.high, self.above, x))


@dataclass(frozen=True)
class Cut:
    """How many of the ascending `borders` lie below the cell, or below its remainder under a
    `period` that is not 0."""

    cell: int
    borders: Array
    period: float = 0.0

    def __call__(self, X: Array) -> Array:
        x = X[:, [self.cell]]
        level = np.searchsorted(self.borders, x % self.period if self.period else x)
        return np.where(np.isnan(x), np.nan, level)


@dataclass(frozen=True)
class Cycle:
    """The cosine and the sine of the cell's angle, where a `period` is a full turn."""

    cell: int
    period: float

    def __call__(self, X: Array) -> Array:
        angle = 2 * np.pi * X[:, self.cell] / self.period
        return np.column_stack([np.cos(angle), np.sin(angle)])


@dataclass(frozen=True)
class Difference:
    """One cell less the `other`."""

    cell: int
    other: int

    def __call__(self, X: Array) -> Array:
        return X[:, [self.cell]] - X[:, [self.other]]


@dataclass(frozen=True)
class BagSum:
    """The sum of the rows of `table` for the tokens in `cells`; if `is_scaled`, over the root of
    their count."""

    cells: Array
    table: Array  # (tokens, inputs)
    is_scaled: bool

    def __call__(self, X: Array) -> Array:
        return bag_matrix(X[:, self.cells], len(self.table), self.is_scaled) @ self.table


@dataclass(frozen=True)
class Filter:
    """A run of `cells` times a `matrix`. If `is_standardised`, each row is first brought to a
    mean of 0 and a deviation of 1; if `is_logged`, to the logs of its shares."""

    cells: Array
    matrix: Array
    is_standardised: bool = False
    is_logged: bool = False
    name: str = ""  # of what it does, in words

    def __call__(self, X: Array) -> Array:
        curves = bridged(np.asarray(X[:, self.cells], float))
        if self.is_logged:
            curves = curves.clip(0) + 0.5
            curves = np.log(curves / curves.sum(axis=1, keepdims=True))
        if self.is_standardised:
            curves = curves - curves.mean(axis=1, keepdims=True)
            curves /= np.sqrt((curves**2).mean(axis=1, keepdims=True)) + 1e-300
        return curves @ self.matrix


Step: TypeAlias = Replace | Cut | Cycle | Difference | BagSum | Filter


class Derived(NamedTuple):
    """Inputs that a column asks for."""

    step: Step
    names: tuple[str, ...]  # in the user's terms, such as "weekday"
    levels: int = 0  # of each input, if they are categories
    replaces: bool = False  # whether the inputs stand in for the column's own, and those after it
    # For a step that has learned from the target: its inputs for the training rows, each from
    # folds that did not hold that row.
    out_of_fold: Array | None = None


def bag_matrix(slots: Array, tokens: int, is_scaled: bool) -> sparse.csr_array:
    """(rows, tokens), from the tokens in each row's `slots`."""
    is_used = slots >= 0
    counts = is_used.sum(axis=1)
    weights = np.maximum(counts, 1) ** (-0.5 if is_scaled else 0.0)
    parts = weights.repeat(counts), slots[is_used].astype(np.int64), np.r_[0, counts.cumsum()]
    return sparse.csr_array(parts, (len(slots), tokens))


def bridged(curves: Array) -> Array:
    """`curves`, with each gap on the cubic through four neighbours; a straight line would leave a
    kink that a derivative magnifies. A long gap gets that line, where a cubic could swing."""
    is_gap, axis = np.isnan(curves), np.arange(curves.shape[1])
    for row in np.flatnonzero(is_gap.any(axis=1) & ~is_gap.all(axis=1)):
        known, curve = axis[~is_gap[row]], curves[row]
        curve[:] = np.interp(axis, known, curve[known])
        for j in axis[is_gap[row]] if len(known) >= 4 else ():
            near = known[np.clip(np.searchsorted(known, j) - 2, 0, len(known) - 4) :][:4]
            if np.ptp([*near, j]) <= _LONGEST_BRIDGE:
                curve[j] = np.polyfit(near - j, curve[near], 3)[-1]
    return curves
