"""From distances to probabilities, fitted on rows that the prototypes have not seen."""

from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np
import scipy
from scipy.special import log_softmax

from ..engine import Array
from ..engine.lbfgs import lbfgs
from ..engine.loops.soft import softmax
from ..program.operations import Node, apply

_FLOOR = 1e-3  # so that a row on a prototype is not infinitely sure
_FAINT_PRIOR = 0.2  # worth less than a row, so it only keeps a recalibration finite
_MOST_LOG_SLOPE = 12  # either way; on rows that are all right, the slopes would grow without end
_MOST_STEPS = 25  # of L-BFGS, which has only two parameters to find
_TOLERANCE = 1e-5  # a step that gains less than this share of the cost changes no probability much
_LOG_GAINS = (-3, 6)  # from a softmax that is nearly flat to one that is nearly a step
_LEAST_GAIN = 1e-3  # above 0, so that a recalibration never turns the order of the rows round

Scores = TypeVar("Scores", Array, Node)


@dataclass(frozen=True)
class Calibration:
    """p(class) ∝ (`floor` + r)^−`exponent` exp(−`decay` r), where r is the distance to the class's
    nearest prototype over the `typical` one.

    Both factors fall with r, so the nearest prototype's class is always the likeliest.
    """

    exponent: float
    decay: float
    typical: float  # a usual distance to the nearest prototype
    reach: float  # beyond this distance, a row is unlike the training rows
    floor: float = _FLOOR

    @classmethod
    def of(cls, D: Array, y: Array, weight: Array, floor: float = 0.0) -> "Calibration":
        """Fit on class distances `D` (rows, classes) of rows of the classes `y`. The `floor` is in
        the units of `D`."""
        everyone = np.arange(len(y))
        nearest = D.min(axis=1)
        typical = _usual(nearest) + floor
        if not typical:
            typical = 1.0
        weight = weight * np.isfinite(D[everyone, y])  # its class may be absent from a fold
        # Platt's (1999) targets: n right answers show an error rate of 1 / (n + 2), not of 0.
        doubt = 1 / (max(weight.sum(), len(y)) + 2)
        rivals = D.copy()
        rivals[everyone, y] = np.inf
        rival = np.where(np.isfinite(rivals.min(axis=1)), rivals.argmin(axis=1), y)
        weight = weight / (weight.sum() or 1)
        floor = floor / typical if floor else _FLOOR
        evidence = _evidence(D, typical, floor)
        observed = (1 - doubt) * evidence[:, y, everyone] + doubt * evidence[:, rival, everyone]
        exponent, decay = _likeliest_slopes(evidence, observed @ weight, weight)
        return cls(float(exponent), float(decay), typical, reach_of(nearest), floor)

    def scores(self, D: Array) -> Array:
        """Their softmax is the `probabilities`."""
        by_ratio, by_difference = _evidence(D, self.typical, self.floor)
        return (self.exponent * by_ratio + self.decay * by_difference).T

    def probabilities(self, D: Array) -> Array:
        return np.ascontiguousarray(softmax(self.scores(D))[0])

    def lowered(self, distances: Node) -> Node:
        """Scores, whose softmax is the `probabilities`."""
        relative = distances / self.typical + self.floor
        return apply("log", relative) * -self.exponent - relative * self.decay


@dataclass(frozen=True)
class Adjustment:
    """A classifier's scores times a `gain`, plus a shift for each class."""

    gain: float
    shifts: Array

    def __call__(self, scores: Scores) -> Scores:
        return scores * self.gain + self.shifts

    def then(self, gain: float, shifts: Array) -> "Adjustment":
        return Adjustment(gain * self.gain, gain * self.shifts + shifts)


def softmax_gain(scores: Array, y: Array, weight: Array) -> float:
    """The factor at which the softmax of held-out `scores` (rows, classes) best foretells `y`."""
    n_classes = scores.shape[1]
    doubt = 1 / (weight.sum() + 2)  # Platt's targets, as in `Calibration`
    soft_labels = np.eye(n_classes)[y] * (1 - doubt) + doubt / n_classes

    def loss(log_gain: float) -> float:
        return -weight @ (soft_labels * log_softmax(np.exp(log_gain) * scores, axis=1)).sum(axis=1)

    return float(np.exp(scipy.optimize.minimize_scalar(loss, bounds=_LOG_GAINS).x))


def level_and_slope(scores: Array, y: Array, weight: Array) -> tuple[float, Array]:
    """The gain on class scores, and the offset of each, under which the classes `y` are likeliest.
    A faint prior keeps them finite where the classes are separated, or one is absent."""
    truth = np.eye(scores.shape[1])[y]
    weight = weight / weight.mean()
    scores = scores - scores.mean(axis=1, keepdims=True)

    def cost(x: Array) -> tuple[float, Array]:
        logs = log_softmax((1 + x[0]) * scores + x[1:], axis=1)
        pulls = weight[:, None] * (np.exp(logs) - truth)
        slopes = np.r_[(pulls * scores).sum(), pulls.sum(axis=0)]
        loss = -weight @ logs[np.arange(len(y)), y]
        return loss + _FAINT_PRIOR * x @ x / 2, slopes + _FAINT_PRIOR * x

    unchanged = np.zeros(1 + scores.shape[1])  # the gain less 1, and then the offsets
    best = scipy.optimize.minimize(cost, unchanged, jac=True, method="L-BFGS-B").x
    return max(1 + float(best[0]), _LEAST_GAIN), best[1:]


def reach_of(nearest: Array) -> float:
    """Twice the distance within which 99 of 100 rows have their nearest prototype."""
    return 2 * float(np.quantile(nearest, 0.99))


def _usual(distances: Array) -> float:
    """The median; or the mean, where most rows lie right on a prototype."""
    median = np.median(distances)
    return float(median if median else distances.mean())


def _likeliest_slopes(evidence: Array, observed: Array, weight: Array) -> Array:
    """The two factors on the `evidence` at which its expected mean is the `observed` one. They are
    searched as logs, which keeps them positive."""

    def slopes_at(logs: Array) -> Array:
        return np.exp(logs.clip(-_MOST_LOG_SLOPE, _MOST_LOG_SLOPE))

    def loss(logs: Array) -> tuple[float, Array]:
        slopes = slopes_at(logs)
        shares, totals = softmax((slopes[0] * evidence[0] + slopes[1] * evidence[1]).T)
        expected = np.einsum("ecn,cn->en", evidence, shares.T) @ weight
        return float(weight @ totals - slopes @ observed), (expected - observed) * slopes

    previous = np.inf
    for logs, cost in islice(lbfgs(loss, np.array([1.0, -1.0])), _MOST_STEPS):  # noqa: B007
        if previous - cost < _TOLERANCE * cost:
            break
        previous = cost
    return slopes_at(logs)


def _evidence(D: Array, typical: float, floor: float) -> Array:
    """(2, classes, rows): −ln d and −d, relative to the nearest class."""
    relative = np.ascontiguousarray(D.T) / typical + floor
    nearest = relative.min(axis=0)
    evidence = np.array([np.log(nearest / np.minimum(relative, 1e300)), nearest - relative])
    return np.where(np.isfinite(relative), evidence, -1e12)
