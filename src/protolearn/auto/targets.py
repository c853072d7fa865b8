"""What differs between learning classes and learning a number: the loss, and the last step."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from ..engine import Array
from ..engine.chunks.rows import Rows
from .predictor import Predictor

_SKEWED = 0.5  # a target with more skewness than this is also tried on a log scale
_OVERSHOOT = 0.25  # predictions may leave the training range by this share of it
_LOG_GAINS = -6.0, 2.0  # calibration may flatten the scores entirely, or sharpen them sevenfold
_FIRMNESS = 2.0  # the weight of (ln gain)² against the summed log loss, as of a few rows


@dataclass(frozen=True)
class Link:
    """A number is `factor` · g(`centre` + `spread` · output) − `shift`, within `low` and `high`.

    g is the exponential if `is_log`, and else changes nothing.
    """

    is_log: bool
    shift: float
    centre: float
    spread: float
    low: float
    high: float
    factor: float = 1.0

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

    def forward(self, y: Array) -> Array:
        values = np.log(np.maximum(y + self.shift, 1e-300)) if self.is_log else y
        return (values - self.centre) / self.spread

    def backward(self, outputs: Array) -> Array:
        values = self.centre + self.spread * outputs
        if self.is_log:
            values = self.factor * np.exp(np.minimum(values, 700)) - self.shift
        return np.clip(values, self.low, self.high)

    def unbiased(self, outputs: Array, y: Array, weight: Array) -> "Link":
        """With the `factor` that makes the mean right; the exponential of a mean log is too low."""
        if not self.is_log:
            return self
        predicted = replace(self, factor=1.0).backward(outputs) + self.shift
        return replace(self, factor=float(weight @ (y + self.shift) / (weight @ predicted)))


def log_losses(outputs: Array, y: Array) -> Array:
    return -log_softmax(outputs, axis=1)[np.arange(len(y)), y]


@dataclass(frozen=True)
class Tempering:
    """Class scores, moved toward or away from the classes' shares: gain · s + (1 − gain) ln
    share."""

    gain: float
    log_shares: Array

    @classmethod
    def of(cls, outputs: Array, held: Rows, class_weights: Array) -> "Tempering":
        """The one under which the `outputs` for rows that were `held` out are likeliest."""
        log_shares = np.log((class_weights + 0.5) / (class_weights + 0.5).sum())
        evidence = np.ascontiguousarray((outputs - log_shares).T)
        evidence -= evidence.max(axis=0)
        weight = np.asarray(held.weight)
        # Platt's (1999) targets: n right answers show an error rate of 1 / (n + 2), not of 0.
        doubt, everyone = 1 / (weight.sum() + 2), np.arange(len(held))
        rivals = evidence.copy()
        rivals[held.y, everyone] = -np.inf
        wanted = weight @ ((1 - doubt) * evidence[held.y, everyone] + doubt * rivals.max(axis=0))
        shares = np.exp(log_shares)

        def cost(log_gain: float) -> float:
            gain = np.exp(log_gain)
            loss = weight @ np.log(shares @ np.exp(gain * evidence)) - gain * wanted
            return float(loss + _FIRMNESS * min(log_gain**2, 1))

        best = minimize_scalar(cost, bounds=_LOG_GAINS, options={"xatol": 0.01})
        return cls(float(np.exp(best.x)), log_shares)

    def __call__(self, outputs: Array) -> Array:
        return self.gain * outputs + (1 - self.gain) * self.log_shares

    def applied(self, predictor: Predictor) -> Predictor:
        marks = predictor.landmarks
        return replace(
            predictor,
            gain=self.gain * predictor.gain,
            offset=self(np.asarray(predictor.offset)),
            landmarks=marks and replace(marks, values=self.gain * marks.values),
        )
