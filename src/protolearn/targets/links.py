"""From a model's output to a number, and the loss under which that output is learned."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlogy

from ..engine import Array
from ..engine.chunks.rows import Rows

_SKEWED = 0.5  # a target with more skewness than this is also tried on a log scale
_OVERSHOOT = 0.25  # predictions may leave the training range by this share of it

_NEWTON_STEPS = 25  # at most; five or so are usual
_SETTLED = 1e-4  # a Newton step that moves no output by more is the last
_LONGEST_STEP = 2.0  # by which it may move one, on the log scale


@dataclass(frozen=True)
class Link:
    """A number is `factor` · g(`centre` + `spread` · output) − `shift`, within `low` and `high`.

    g is the exponential if `is_log`, and else changes nothing. With a `power` of 0, the output is
    learned by least squares on the target under the inverse of g. Otherwise the number is a rate,
    and a row's target has the mean m = rate · exposure and a variance in proportion to m^power:
    Poisson's likelihood for 1, and Tweedie's between 1 and 2.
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
        bounds = max(low - margin, 0) if low >= 0 else low - margin, high + margin

        def link(is_log: bool, shift: float, values: Array) -> "Link":
            centre = float(np.average(values, weights=weight))
            spread = float(np.average((values - centre) ** 2, weights=weight)) ** 0.5
            return cls(is_log, shift, centre, spread or 1.0, *bounds)

        plain = link(False, 0.0, y)
        if low < 0 or np.average(plain.forward(y) ** 3, weights=weight) < _SKEWED:
            return [plain]
        # Values near 0 would otherwise lie far below all others.
        shift = max(float(np.median(y[y > 0])) / 5 - low, 0.0)
        return [plain, link(True, shift, np.log(y + shift))]

    @classmethod
    def of_rates(cls, rows: Rows, power: float) -> "Link":
        exposure = exposure_of(rows)
        rate = max(float(rows.weight @ rows.y), 0.5 * rows.y.max() or 0.5) / (
            rows.weight @ exposure
        )
        return cls(True, 0.0, float(np.log(rate)), 1.0, 0.0, np.inf, power=power)

    def learned(self, rows: Rows) -> tuple[Array, Array]:
        """The target that the engine is given, and a factor on each row's loss."""
        if not self.power:
            return self.forward(rows.y), np.broadcast_to(1.0, len(rows))
        expected = np.exp(self.centre) * exposure_of(rows)
        return rows.y / expected, expected ** (2 - self.power)

    def working(self, rows: Rows) -> Array:
        """The target as a standardised number, with which a column's association can be
        measured."""
        target, factor = self.learned(rows)
        if not self.power:
            return target
        residuals = (target - 1) * factor
        return residuals / (residuals.std() or 1)

    def dispersion(self, outputs: Array, rows: Rows) -> float:
        """Pearson's: the variance of a row's target over m^power. Counts have at least 1."""
        (target, factor), mean = self.learned(rows), np.exp(outputs)
        squares = factor * (target - mean) ** 2
        found = rows.weight @ squares / (rows.weight @ mean**self.power)
        return max(float(found), 1.0 if self.power == 1 else 1e-12)

    def losses(self, predicted: Array, rows: Rows) -> Array:
        """Each row's squared error, or its deviance."""
        return deviances(rows.y, predicted * exposure_of(rows), self.power)

    def regressed(self, basis: Array, rows: Rows, penalty: Array, start: Array) -> Array:
        """The coefficients of the `basis` that, added to the outputs `start`, minimise the summed
        loss plus half their square under the matrix `penalty`. By Newton's method."""
        (target, factor), found = self.learned(rows), np.zeros(basis.shape[1])
        weight = rows.weight * factor
        if self.power:
            weight = weight / self.dispersion(start, rows)
        for _ in range(_NEWTON_STEPS):
            outputs = start + basis @ found
            mean = np.exp(outputs) if self.power else outputs
            slope = weight * (target - mean) * (mean ** (1 - self.power) if self.power else 1)
            roots = np.sqrt(weight * mean ** (2 - self.power) if self.power else weight)
            scaled = basis * roots[:, None]
            step = np.linalg.solve(scaled.T @ scaled + penalty, slope @ basis - penalty @ found)
            if not self.power:
                return step
            length = np.abs(basis @ step).max()
            found += step * _LONGEST_STEP / max(length, _LONGEST_STEP)
            if length < _SETTLED:
                break
        return found

    def forward(self, y: Array) -> Array:
        values = np.log(np.maximum(y + self.shift, 1e-300)) if self.is_log else y
        return (values - self.centre) / self.spread

    def backward(self, outputs: Array) -> Array:
        values = self.centre + self.spread * outputs
        if self.is_log:
            values = self.factor * np.exp(np.minimum(values, 700)) - self.shift
        return np.clip(values, self.low, self.high)

    def unbiased(self, outputs: Array, rows: Rows) -> "Link":
        """With the `factor` that makes the total right; the exponential of a mean log is too
        low."""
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
