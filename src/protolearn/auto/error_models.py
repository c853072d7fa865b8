"""Conformal intervals whose width follows the errors (Papadopoulos and others, 2008)."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..columns.lowering import ProgramCells
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.conformal import conformal_rank, ranked_scores
from ..program.formulas import floor
from ..program.operations import Node, apply, joined, node_of
from ..runtime.errors import InputError
from ..targets.links import Link, exposure_of
from ..targets.objectives import SquaredError
from .inputs.derived import Inputs
from .model.lowering import LoweredPredictor
from .model.predictor import Predictor, outputs_of
from .train.descent import Training
from .train.problem import Placed, Problem
from .train.screening import Screening

_EFFORT = 0.35  # of a descent; the errors' size is known only roughly anyway
_BEYOND_CHANCE = 2.0  # standard errors; short of these, one width for all rows is safer
_OVERDISPERSIONS = np.geomspace(1e-6, 10, 29).tolist()  # from as good as none, four to a decade
_ROUNDING = 1e-6  # an end is a whole number for each row that is like the one that sets the width
# The root of the least expected error, as a share of the mean root. A model's may be below 0.
_NARROWEST = 0.4
_LEAST_ROOT = 1e-6  # in place of a mean or a deviation of 0, which could not be divided by
_LEAST_MEAN = 1e-12  # in place of 0, which has no log

_AS_IT_IS = Link(is_log=False, shift=0.0, centre=0.0, spread=1.0, low=-np.inf, high=np.inf)
_STANDARD = SquaredError(_AS_IT_IS)  # for a target that is standardised already


@dataclass(frozen=True)
class ErrorModel:
    """An additive model of the root of the absolute error, on the link's scale; and the held-out
    errors as multiples of what it expects."""

    predictor: Predictor | None  # None where the errors are of one size
    mean: float
    deviation: float
    ratios: Array  # ascending

    @classmethod
    def of(
        cls, problem: Problem, held: Rows, predicted: Array, link: Link, is_anonymous: bool
    ) -> "ErrorModel":
        """From the predictions for rows that were `held` out."""
        errors = _errors(held, predicted, link)
        roots = np.sqrt(errors)
        weight = np.asarray(held.weight)
        mean = float(np.average(roots, weights=weight)) or _LEAST_ROOT
        deviation = float(np.average((roots - mean) ** 2, weights=weight)) ** 0.5 or _LEAST_ROOT
        if len(held) == 1:
            return cls(None, mean, deviation, errors / mean**2)
        rows = replace(held, y=(roots - mean) / deviation)
        problem = replace(
            problem, directions=np.zeros_like(problem.directions), objectives=(_STANDARD,)
        )

        def fitted_on(part: Rows) -> "ErrorModel":
            """Its ratios are still to be measured."""
            placed = Placed(Screening(problem, part).narrow(), part)
            training = Training(placed, 1, np.random.default_rng(0), _STANDARD)
            return cls(training.descend(_EFFORT).predictor(), mean, deviation, errors)

        # Each half is judged by the model of the other. The rows come fold by fold.
        first, second = (rows.take(half) for half in np.array_split(np.arange(len(rows)), 2))
        expected = np.r_[fitted_on(second).expected(first), fitted_on(first).expected(second)]
        if _follows(expected, roots - mean, held):
            return replace(
                fitted_on(rows), ratios=ranked_scores(errors / expected, weight, is_anonymous)
            )
        return cls(None, mean, deviation, ranked_scores(errors / mean**2, weight, is_anonymous))

    def remeasured(
        self, rows: Rows, predicted: Array, link: Link, is_anonymous: bool
    ) -> "ErrorModel":
        """With the errors of other `rows`."""
        errors = _errors(rows, predicted, link)
        ratios = ranked_scores(errors / self.expected(rows), rows.weight, is_anonymous)
        return replace(self, ratios=ratios)

    def expected(self, rows: Rows) -> Array:
        """The absolute error of each row of inputs."""
        if self.predictor is None:
            return np.full(len(rows), self.mean**2)
        roots = self.mean + self.deviation * outputs_of(self.predictor, rows)[:, 0]
        return np.maximum(roots, _NARROWEST * self.mean) ** 2

    def around(self, predicted: Array, rows: Rows, link: Link, coverage: float) -> Array:
        """(rows, 2). With too few held-out rows to vouch for the `coverage`, it is infinite."""
        half = _ratio(self.ratios, coverage) * self.expected(rows)
        ends = link.forward(predicted)[:, None] + half[:, None] * [-1, 1]
        return _of_ends(link).backward(ends)

    def lowered(
        self, predicted: Node, inputs: Inputs, cells: ProgramCells, link: Link, coverage: float
    ) -> Node:
        """`around`, as part of a program."""
        roots = node_of(self.mean)
        if self.predictor:
            roots += LoweredPredictor(self.predictor, inputs, cells).outputs * self.deviation
        expected = apply("square", apply("maximum", roots, _NARROWEST * self.mean))
        halves = expected * _sides(self.ratios, coverage)
        return _of_ends(link).lowered_backward(link.lowered_forward(predicted) + halves)


def _errors(rows: Rows, predicted: Array, link: Link) -> Array:
    return np.abs(link.forward(rows.y) - link.forward(predicted))


def _follows(expected: Array, centred_roots: Array, held: Rows) -> bool:
    """Whether the `expected` errors go with the true ones beyond chance. Among many columns, a
    model of them fits noise, and is then wrong for every new row."""
    weight = np.asarray(held.weight)
    agreement = weight * (expected - np.average(expected, weights=weight)) * centred_roots
    if held.groups is not None:  # a subject's errors are large or small together
        agreement = np.bincount(held.groups, agreement)
    return bool(agreement.sum() > _BEYOND_CHANCE * np.linalg.norm(agreement))


def _of_ends(link: Link) -> Link:
    """An end may pass the range of the training targets, but not 0 if none of them did."""
    return replace(link, factor=1.0, low=0 if link.low >= 0 else -np.inf, high=np.inf)


def _ratio(ratios: Array, coverage: float) -> float:
    """The conformal one; infinite if they are too few to vouch for the `coverage`."""
    return np.r_[ratios, np.inf][conformal_rank(len(ratios), coverage) - 1]


def _sides(ratios: Array, coverage: float) -> Array:
    """The conformal ratio, below and above, for a program."""
    if conformal_rank(len(ratios), coverage) > len(ratios):
        raise InputError(f"Too few rows were held out for intervals that hold {coverage:.0%}.")
    return _ratio(ratios, coverage) * np.array([-1, 1])


@dataclass(frozen=True)
class RateErrors:
    """Conformal intervals for counts and amounts, on the root scale, where their errors are about
    equally wide."""

    ratios: Array  # ascending: the held-out errors, over what the likelihood expects
    is_whole: bool
    overdispersion: float = 0.0  # a count's variance is m + this times m²

    @classmethod
    def of(cls, held: Rows, predicted: Array, link: Link, is_anonymous: bool) -> "RateErrors":
        """From the `predicted` rates of rows that were `held` out."""
        mean = predicted * exposure_of(held)
        is_whole = not (held.y % 1).any()
        errors = np.abs(np.sqrt(held.y) - np.sqrt(mean))
        # A large count errs in proportion to its size, if only because its rate is not exact.
        overdispersions = _OVERDISPERSIONS if is_whole else [0.0]
        tried = [cls(errors, is_whole, overdispersion) for overdispersion in overdispersions]

        def unevenness(candidate: "RateErrors") -> float:
            """Minus the log likelihood of Gaussian errors, at their best scale."""
            deviations = candidate.root_deviation(mean, link)
            variance = np.average((errors / deviations) ** 2, weights=held.weight)
            size = np.average(np.log(deviations), weights=held.weight)
            return float(np.log(variance + 1e-12) / 2 + size)

        best = min(tried, key=unevenness)
        ratios = errors / best.root_deviation(mean, link)
        return replace(best, ratios=ranked_scores(ratios, held.weight, is_anonymous))

    def remeasured(
        self, rows: Rows, predicted: Array, link: Link, is_anonymous: bool
    ) -> "RateErrors":
        """With the errors of other `rows`."""
        return RateErrors.of(rows, predicted, link, is_anonymous)

    def _exponent(self, link: Link) -> float:
        """Without overdispersion, the deviation of a target's root is its mean to this power."""
        power = 1.0 if self.overdispersion else max(link.power, 1)
        return (power - 1) / 2

    def root_deviation(self, mean: Array, link: Link) -> Array:
        """Of the root of a target with this `mean`, up to a factor."""
        mean = np.maximum(mean, _LEAST_MEAN)
        return mean ** self._exponent(link) * np.sqrt(1 + self.overdispersion * mean)

    def around(self, predicted: Array, rows: Rows, link: Link, coverage: float) -> Array:
        """(rows, 2), for the `predicted` means."""
        half = _ratio(self.ratios, coverage) * self.root_deviation(predicted, link)
        ends = (np.sqrt(predicted)[:, None] + half[:, None] * [-1, 1]).clip(0) ** 2
        if not self.is_whole:
            return ends
        low = np.minimum(np.ceil(ends[:, 0] - _ROUNDING), np.floor(predicted))
        high = np.maximum(np.floor(ends[:, 1] + _ROUNDING), np.rint(predicted))
        return np.column_stack([low, high])

    def lowered(
        self, predicted: Node, inputs: Inputs, cells: ProgramCells, link: Link, coverage: float
    ) -> Node:
        """`around`, as part of a program."""
        mean = apply("maximum", predicted, _LEAST_MEAN)
        by_power = apply("exp", apply("log", mean) * self._exponent(link))
        deviation = by_power * apply("sqrt", mean * self.overdispersion + 1)
        roots = apply("sqrt", predicted) + deviation * _sides(self.ratios, coverage)
        ends = apply("square", apply("maximum", roots, 0))
        if not self.is_whole:
            return ends
        low = apply("minimum", -floor(_ROUNDING - ends[0]), floor(predicted))
        high = apply("maximum", floor(ends[1] + _ROUNDING), floor(predicted + 0.5))
        return joined([low, high])


Spread: TypeAlias = ErrorModel | RateErrors  # what a model of a number knows of its errors
