"""How well predicted probabilities of one outcome agree with what happened, and what they are
worth in a decision."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from ..engine import Array
from ..runtime.privacy import band_ends
from .scores import Score, half_width

_NEWTON_STEPS = 30  # each moves a coefficient by at most 1, so these reach any plausible one
_SUREST = 1e-6  # probabilities are kept this far from 0 and 1, whose log odds are infinite
_RIDGE = 1e-6  # keeps Newton's system solvable where all probabilities are the same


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
    error = weight @ (y - predicted)
    centred = predicted - weight @ predicted
    spread = weight @ centred**2
    if spread == 0:  # answers that are all the same get a slope of 0
        spread = np.inf
    slope = weight @ (centred * y) / spread
    residuals = y - weight @ y - slope * centred
    return Calibration(
        _with_interval(error, weight * (y - predicted - error), groups),
        _with_interval(slope, weight * centred * residuals / spread, groups),
        _ratio(weight * y, weight * predicted, groups),
    )


class Risks(NamedTuple):
    """Whether each row had an outcome, its predicted `probability`, and its weight."""

    happened: Array
    probability: Array
    weight: Array

    def spaced(self, thresholds: Array, fewest: int) -> Array:
        """Some of the `thresholds`, between which lie no rows of an outcome, or `fewest`."""
        bins = np.searchsorted(thresholds, self.probability, "right")
        happened = self.happened > 0
        counts = [
            np.bincount(bins[rows & (self.weight > 0)], minlength=len(thresholds) + 1)
            for rows in (happened, ~happened)
        ]
        inner_ends = np.array(band_ends(np.transpose(counts), fewest)[:-1], int)
        return thresholds[inner_ends - 1]

    def _logistic(self, basis: Array, offset: Array | float, groups: Array) -> Score:
        """The last coefficient of a logistic regression, with its sandwich interval."""
        coefficients = np.zeros(basis.shape[1])
        ridge = _RIDGE * np.eye(basis.shape[1])
        for _ in range(_NEWTON_STEPS):
            chance = expit(offset + basis @ coefficients)
            pulls = (self.weight * (self.happened - chance))[:, None] * basis
            information = basis.T @ ((self.weight * chance * (1 - chance))[:, None] * basis) + ridge
            coefficients += np.linalg.solve(information, pulls.sum(axis=0)).clip(-1, 1)
        influence = np.linalg.solve(information, pulls.T)[-1]
        return _with_interval(coefficients[-1], influence, groups)

    def calibration(self, groups: Array) -> Calibration:
        """After Cox (1958), on the scale of log odds."""
        odds = logit(self.probability.clip(_SUREST, 1 - _SUREST))
        ones = np.ones(len(groups))
        cases = odds[(self.happened == 1) & (self.weight > 0)]
        others = odds[(self.happened == 0) & (self.weight > 0)]
        slope = None
        if others.max(initial=-np.inf) >= cases.min(initial=np.inf):  # the two overlap
            slope = self._logistic(np.column_stack([ones, odds]), 0.0, groups)
        return Calibration(
            intercept=self._logistic(ones[:, None], odds, groups),
            slope=slope,
            ratio=_ratio(self.weight * self.happened, self.weight * self.probability, groups),
        )

    def net_benefit(self, thresholds: Array) -> tuple[Array, Array]:
        """Of treating the rows from each of `thresholds` on, and of treating all: those rightly
        treated, less the others times the threshold's odds (Vickers and Elkin, 2006)."""
        order = np.argsort(-self.probability, kind="stable")
        weight = (self.weight / self.weight.sum())[order]
        happened = self.happened[order]
        right = np.r_[0, np.cumsum(np.where(happened, weight, 0))]
        wrong = np.r_[0, np.cumsum(np.where(happened, 0, weight))]
        treated = np.searchsorted(-self.probability[order], -thresholds, "right")
        odds = thresholds / (1 - thresholds)
        return right[treated] - odds * wrong[treated], right[-1] - odds * wrong[-1]
