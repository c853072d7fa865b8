"""How well predicted probabilities of one outcome agree with what happened, and what they are
worth in a decision."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..engine import Array
from ..runtime.privacy import band_ends
from .scores import Score, half_width

_NEWTON_STEPS = 30
_SUREST = 1e-6  # a probability


class Calibration(NamedTuple):
    """Perfect answers have an `intercept` of 0, a `slope` of 1, and a `ratio` of observed over
    expected of 1. The intercept is the calibration in the large, at a slope of 1. Answers that
    separate the outcomes fully have no finite slope."""

    intercept: Score
    slope: Score | None
    ratio: Score


def _with_interval(value: float, influence: Array, groups: Array) -> Score:
    half = half_width(influence, groups)
    return Score(float(value), float(value - half), float(value + half), "index")


def _ratio(observed: Array, expected: Array, groups: Array) -> Score:
    """Of two sums. Its interval is even on a log scale."""
    value = float(observed.sum() / (expected.sum() or 1))
    influence = observed / (observed.sum() or 1) - expected / (expected.sum() or 1)
    with np.errstate(over="ignore"):  # sums about 0 have no ratio to speak of
        factor = float(np.exp(half_width(influence, groups)))
    return Score(value, value / factor, value * factor, "index")


def calibration_of_numbers(y: Array, predicted: Array, weight: Array, groups: Array) -> Calibration:
    """The mean error, and the slope of the truth on the answers."""
    weight = weight / weight.sum()
    error, centred = weight @ (y - predicted), predicted - weight @ predicted
    spread = weight @ centred**2 or np.inf
    slope = weight @ (centred * y) / spread
    left = y - weight @ y - slope * centred
    return Calibration(
        _with_interval(error, weight * (y - predicted - error), groups),
        _with_interval(slope, weight * centred * left / spread, groups),
        _ratio(weight * y, weight * predicted, groups),
    )


class Risks(NamedTuple):
    """Whether each row had an outcome, its predicted `probability`, and its weight."""

    happened: Array
    probability: Array
    weight: Array

    def spaced(self, thresholds: Array, fewest: int) -> Array:
        """Some of the `thresholds`, between which lie no rows of an outcome, or `fewest`."""
        bins, happened = np.searchsorted(thresholds, self.probability, "right"), self.happened > 0
        sides = happened & (self.weight > 0), ~happened & (self.weight > 0)
        counts = [np.bincount(bins[rows], minlength=len(thresholds) + 1) for rows in sides]
        return thresholds[np.array(band_ends(np.transpose(counts), fewest)[:-1], int) - 1]

    def _logistic(self, basis: Array, offset: Array | float, groups: Array) -> Score:
        """The last coefficient of a logistic regression, with its sandwich interval."""
        found, ridge = np.zeros(basis.shape[1]), 1e-6 * np.eye(basis.shape[1])
        for _ in range(_NEWTON_STEPS):
            chance = expit(offset + basis @ found)
            pulls = (self.weight * (self.happened - chance))[:, None] * basis
            information = basis.T @ ((self.weight * chance * (1 - chance))[:, None] * basis) + ridge
            found += np.linalg.solve(information, pulls.sum(axis=0)).clip(-1, 1)
        return _with_interval(found[-1], np.linalg.solve(information, pulls.T)[-1], groups)

    def calibration(self, groups: Array) -> Calibration:
        """After Cox (1958), on the scale of log odds."""
        odds, ones = logit(self.probability.clip(_SUREST, 1 - _SUREST)), np.ones(len(groups))
        cases, others = (odds[(self.happened == had) & (self.weight > 0)] for had in (True, False))
        overlap = others.max(initial=-np.inf) >= cases.min(initial=np.inf)
        return Calibration(
            self._logistic(ones[:, None], odds, groups),
            self._logistic(np.column_stack([ones, odds]), 0.0, groups) if overlap else None,
            _ratio(self.weight * self.happened, self.weight * self.probability, groups),
        )

    def net_benefit(self, thresholds: Array) -> tuple[Array, Array]:
        """Of treating the rows from each of `thresholds` on, and of treating all: those rightly
        treated, less the others times the threshold's odds (Vickers and Elkin, 2006)."""
        order = np.argsort(-self.probability, kind="stable")
        weight, happened = (self.weight / self.weight.sum())[order], self.happened[order]
        right, wrong = (np.r_[0, np.cumsum(weight * kept)] for kept in (happened, ~happened))
        treated = np.searchsorted(-self.probability[order], -thresholds, "right")
        odds = thresholds / (1 - thresholds)
        return right[treated] - odds * wrong[treated], right[-1] - odds * wrong[-1]
