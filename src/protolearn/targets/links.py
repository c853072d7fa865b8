"""From a model's output to a number."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..program.formulas import clip, exp
from ..program.operations import Node, apply

_SKEWED = 0.5  # a target with more skewness than this is also tried on a log scale
_OVERSHOOT = 0.25  # predictions may leave the training range by this share of it
_SHIFT_PART = 5  # the lowest value is shifted up to a fifth of the median, before its log is taken
_MOST_EXPONENT = 700  # a little higher, the exponential overflows


@dataclass(frozen=True)
class Link:
    """A number is `factor` · g(`centre` + `spread` · output) − `shift`, within `low` and `high`.

    g is the exponential if `is_log`, and else changes nothing. With a `power`, the number is a
    rate, whose variance grows with that power of its mean.
    """

    is_log: bool
    shift: float
    centre: float
    spread: float
    low: float
    high: float
    factor: float = 1.0
    power: float = 0.0

    @classmethod
    def candidates(cls, y: Array, weight: Array) -> list["Link"]:
        """The plain link; and the log, for a target that is skewed and never negative."""
        low, high = float(y.min()), float(y.max())
        margin = _OVERSHOOT * (high - low)
        lowest = low - margin
        if low >= 0:  # what was never negative stays so
            lowest = max(lowest, 0)

        def link(values: Array, is_log: bool, shift: float) -> "Link":
            centre = float(np.average(values, weights=weight))
            spread = float(np.average((values - centre) ** 2, weights=weight)) ** 0.5
            return cls(is_log, shift, centre, spread or 1.0, lowest, high + margin)

        plain = link(y, is_log=False, shift=0.0)
        if low < 0 or np.average(plain.forward(y) ** 3, weights=weight) < _SKEWED:
            return [plain]
        # Values near 0 would otherwise lie far below all others.
        shift = max(float(np.median(y[y > 0])) / _SHIFT_PART - low, 0.0)
        return [plain, link(np.log(y + shift), is_log=True, shift=shift)]

    def forward(self, y: Array) -> Array:
        values = np.log(np.maximum(y + self.shift, 1e-300)) if self.is_log else y
        return (values - self.centre) / self.spread

    def backward(self, outputs: Array) -> Array:
        values = self.centre + self.spread * outputs
        if self.is_log:
            values = self.factor * np.exp(np.minimum(values, _MOST_EXPONENT)) - self.shift
        return np.clip(values, self.low, self.high)

    def lowered_forward(self, y: Node) -> Node:
        values = apply("log", apply("maximum", y + self.shift, 1e-300)) if self.is_log else y
        return (values - self.centre) / self.spread

    def lowered_backward(self, outputs: Node) -> Node:
        values = outputs * self.spread + self.centre
        if self.is_log:
            values = exp(apply("minimum", values, _MOST_EXPONENT)) * self.factor - self.shift
        return clip(values, self.low, self.high)

    def unbiased(self, outputs: Array, rows: Rows) -> "Link":
        """With the `factor` that makes the total right, as exp(mean log) is below the mean."""
        if not self.is_log:
            return self
        predicted = (replace(self, factor=1.0).backward(outputs) + self.shift) * exposure_of(rows)
        total = float(rows.weight @ (rows.y + self.shift))
        return replace(self, factor=total / float(rows.weight @ predicted)) if total > 0 else self


def exposure_of(rows: Rows) -> Array:
    return np.ones(len(rows)) if rows.exposure is None else rows.exposure


def deviances(y: Array, mean: Array, power: float) -> Array:
    """Twice the log likelihood that each row loses by having this `mean`, and not its own `y`."""
    if not power:
        return (y - mean) ** 2
    mean = np.maximum(mean, 1e-300)
    if power == 1:
        return 2 * (xlogy(y, y / mean) - y + mean)
    a, b = 1 - power, 2 - power
    return 2 * (y**b / (a * b) - y * mean**a / a + mean**b / b)
