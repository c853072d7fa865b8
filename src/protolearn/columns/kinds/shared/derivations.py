"""The plain operations by which a default model turns coded cells into its inputs.

A kind of column says which of these it needs. A model file stores the list, and each step is
`lowered` to a program, so a new kind that is made of these needs no code in any export.
Each step takes coded rows, and gives (rows, inputs), with NaN for a gap.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from scipy import sparse

from ....engine import Array
from ....program.curve_gaps import bridged
from ....program.formulas import Value, count_below, either, less, remainder, select, total
from ....program.operations import Bridge, Node, apply, joined, node_of

NO_TOKEN = -1  # in a slot of a bag that is not needed
_PSEUDOCOUNT = 0.5  # is added to each count, so that a count of 0 has a log


class Cells(Protocol):
    """The cells of a row, as parts of a program. Each is named by its place in a coded row."""

    def __getitem__(self, cell: int) -> Value: ...

    def column_of(self, cell: int) -> str: ...

    def token_sum(self, cell: int, table: Array, is_scaled: bool) -> Node: ...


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

    def lowered(self, cells: Cells) -> list[Value]:
        x, is_gap = cells[self.cell]
        replaced = x
        if self.high < np.inf:
            replaced = select(less(self.high, x), self.above, replaced)
        if self.low > -np.inf:
            replaced = select(less(self.low, x), replaced, self.below)
        return [Value(replaced, is_gap)]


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

    def lowered(self, cells: Cells) -> list[Value]:
        x, is_gap = cells[self.cell]
        x = remainder(x, self.period) if self.period else x
        return [Value(count_below(x, self.borders), is_gap)]


@dataclass(frozen=True)
class Cycle:
    """The cosine and the sine of the cell's angle, where a `period` is a full turn."""

    cell: int
    period: float

    def __call__(self, X: Array) -> Array:
        angle = 2 * np.pi * X[:, self.cell] / self.period
        return np.column_stack([np.cos(angle), np.sin(angle)])

    def lowered(self, cells: Cells) -> list[Value]:
        x, is_gap = cells[self.cell]
        angle = x * (2 * np.pi / self.period)
        return [Value(apply("cos", angle - lag), is_gap) for lag in (0, np.pi / 2)]


@dataclass(frozen=True)
class Difference:
    """One cell less the `other`."""

    cell: int
    other: int

    def __call__(self, X: Array) -> Array:
        return X[:, [self.cell]] - X[:, [self.other]]

    def lowered(self, cells: Cells) -> list[Value]:
        first, second = cells[self.cell], cells[self.other]
        return [Value(first.number - second.number, either(first.is_gap, second.is_gap))]


@dataclass(frozen=True)
class BagSum:
    """The sum of the rows of `table` for the tokens in `cells`; if `is_scaled`, over the root of
    their count."""

    cells: Array
    table: Array  # (tokens, inputs)
    is_scaled: bool

    def __call__(self, X: Array) -> Array:
        return bag_matrix(X[:, self.cells], len(self.table), self.is_scaled) @ self.table

    def lowered(self, cells: Cells) -> list[Value]:
        sums = cells.token_sum(int(self.cells[0]), self.table, self.is_scaled)
        return [Value(sums[j], node_of(0)) for j in range(sums.width)]


@dataclass(frozen=True)
class Filter:
    """A run of `cells` times a `matrix`. If `is_standardised`, each row is first brought to a
    mean of 0 and a deviation of 1; if `is_logged`, to the logs of its shares."""

    cells: Array
    matrix: Array
    is_standardised: bool = False
    is_logged: bool = False
    name: str = ""  # of what it does, in words
    limits: Array | None = None  # (2, cells); one channel alone beyond them is a spike

    def __call__(self, X: Array) -> Array:
        curves = bridged(without_spikes(np.asarray(X[:, self.cells], float), self.limits))
        if self.is_logged:
            curves = curves.clip(0) + _PSEUDOCOUNT
            curves = np.log(curves / curves.sum(axis=1, keepdims=True))
        if self.is_standardised:
            curves = curves - curves.mean(axis=1, keepdims=True)
            curves /= np.sqrt((curves**2).mean(axis=1, keepdims=True)) + 1e-300
        return curves @ self.matrix

    def lowered(self, cells: Cells) -> list[Value]:
        curve, is_gap = map(joined, zip(*(cells[j] for j in self.cells.tolist())))
        count = len(self.cells)
        names = tuple(map(cells.column_of, self.cells.tolist()))
        if self.limits is not None:
            is_gap = either(is_gap, _lowered_spikes(curve, is_gap, self.limits))
        curve = Bridge(names, operands=(curve, is_gap))
        if self.is_logged:
            curve = apply("maximum", curve, 0) + _PSEUDOCOUNT
            curve = apply("log", curve / total(curve))
        if self.is_standardised:
            curve = curve - total(curve) / count
            curve = curve / (apply("sqrt", total(apply("square", curve)) / count) + 1e-300)
        curve = curve @ self.matrix
        is_empty = less(count - 0.5, total(is_gap))
        return [Value(curve[j], is_empty) for j in range(curve.width)]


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


def presence(cell: int) -> Derived:
    """In place of a column's own cell, only whether it is a gap."""
    return Derived(Cut(cell, np.empty(0)), ("empty or not",), levels=1, replaces=True)


def bag_matrix(slots: Array, tokens: int, is_scaled: bool) -> sparse.csr_array:
    """(rows, tokens), from the tokens in each row's `slots`."""
    is_used = slots >= 0
    counts = is_used.sum(axis=1)
    weights = np.maximum(counts, 1) ** (-0.5 if is_scaled else 0.0)
    used_tokens = slots[is_used].astype(np.int64)
    starts = np.r_[0, counts.cumsum()]
    return sparse.csr_array((weights.repeat(counts), used_tokens, starts), (len(slots), tokens))


def without_spikes(curves: Array, limits: Array | None) -> Array:
    """With a gap for each channel that lies beyond the `limits` while its neighbours do not."""
    if limits is None:
        return curves
    is_beyond = np.pad((curves < limits[0]) | (curves > limits[1]), ((0, 0), (1, 1)))
    return np.where(is_beyond[:, 1:-1] & ~is_beyond[:, :-2] & ~is_beyond[:, 2:], np.nan, curves)


def _lowered_spikes(curve: Node, is_gap: Node, limits: Array) -> Node:
    """1 for each channel that `without_spikes` makes a gap."""
    is_beyond = (1 - is_gap) * either(less(curve, limits[0]), less(limits[1], curve))
    padded = joined([0, is_beyond, 0])
    return is_beyond * (1 - padded[:-2]) * (1 - padded[2:])
