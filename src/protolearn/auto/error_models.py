"""Conformal intervals whose width follows the errors (Papadopoulos and others, 2008)."""

from dataclasses import dataclass, replace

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
_BEYOND_CHANCE = 2.0  # standard errors
_OVERDISPERSIONS = np.geomspace(1e-6, 10, 29).tolist()
_ROUNDING = 1e-6  # an end is a whole number for each row that is like the one that sets the width
_NARROWEST = 0.4  # the root of the least expected error, as a share of the mean root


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
        errors = np.abs(link.forward(held.y) - link.forward(predicted))
        roots, weight = np.sqrt(errors), np.asarray(held.weight)
        mean = float(np.average(roots, weights=weight)) or 1e-6
        deviation = float(np.average((roots - mean) ** 2, weights=weight)) ** 0.5 or 1e-6
        rows = replace(held, y=(roots - mean) / deviation)
        plain = SquaredError(Link(False, 0.0, 0.0, 1.0, -np.inf, np.inf))
        problem = replace(problem, directions=0 * problem.directions, objectives=(plain,))

        def fitted(some: Rows) -> "ErrorModel":
            narrow = Screening(problem, some).narrow()
            training = Training(Placed(narrow, some), 1, np.random.default_rng(0), plain)
            return cls(training.descend(_EFFORT).predictor(), mean, deviation, errors)

        if len(rows) == 1:
            return cls(None, mean, deviation, errors / mean**2)
        # Each half is judged by the model of the other. The rows come fold by fold.
        halves = np.array_split(np.arange(len(rows)), 2)
        expected = np.concatenate(
            [fitted(rows.take(a)).expected(rows.take(b)) for a, b in (halves[::-1], halves)]
        )
        # Among many columns, such a model fits noise, and is then wrong for every new row.
        agreement = weight * (expected - np.average(expected, weights=weight)) * (roots - mean)
        if held.groups is not None:  # a subject's errors are large or small together
            agreement = np.bincount(held.groups, agreement)
        if agreement.sum() > _BEYOND_CHANCE * np.linalg.norm(agreement):
            ratios = ranked_scores(errors / expected, weight, is_anonymous)
            return replace(fitted(rows), ratios=ratios)
        return cls(None, mean, deviation, ranked_scores(errors / mean**2, weight, is_anonymous))

    def remeasured(
        self, rows: Rows, predicted: Array, link: Link, is_anonymous: bool
    ) -> "ErrorModel":
        """With the errors of other `rows`."""
        errors = np.abs(link.forward(rows.y) - link.forward(predicted))
        ratios = ranked_scores(errors / self.expected(rows), rows.weight, is_anonymous)
        return replace(self, ratios=ratios)

    def expected(self, rows: Rows) -> Array:
        if self.predictor is None:
            return np.full(len(rows), self.mean**2)
        roots = self.mean + self.deviation * outputs_of(self.predictor, rows)[:, 0]
        return np.maximum(roots, _NARROWEST * self.mean) ** 2

    def around(self, predicted: Array, rows: Rows, link: Link, coverage: float) -> Array:
        """(rows, 2). With too few held-out rows to vouch for the `coverage`, it is infinite."""
        rank = conformal_rank(len(self.ratios), coverage)
        half = np.r_[self.ratios, np.inf][rank - 1] * self.expected(rows)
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


def _of_ends(link: Link) -> Link:
    return replace(link, factor=1.0, low=0 if link.low >= 0 else -np.inf, high=np.inf)


def _sides(ratios: Array, coverage: float) -> Array:
    """The conformal ratio, below and above."""
    if (rank := conformal_rank(len(ratios), coverage)) > len(ratios):
        raise InputError(f"Too few rows were held out for intervals that hold {coverage:.0%}.")
    return ratios[rank - 1] * np.array([-1, 1])


@dataclass(frozen=True)
class RateErrors:
    """Conformal intervals for counts and amounts, on the root scale, where their errors are about
    equally wide."""

    ratios: Array  # ascending: the held-out errors, over what the likelihood expects
    is_whole: bool
    overdispersion: float = 0.0  # a count's variance is m + this times m²

    @classmethod
    def of(cls, held: Rows, predicted: Array, link: Link, is_anonymous: bool) -> "RateErrors":
        mean, is_whole = predicted * exposure_of(held), not (held.y % 1).any()
        errors = np.abs(np.sqrt(held.y) - np.sqrt(mean))
        # A large count errs in proportion to its size, if only because its rate is not exact.
        tried = [cls(errors, is_whole, size) for size in (_OVERDISPERSIONS if is_whole else [0.0])]

        def unevenness(errors_so: "RateErrors") -> float:
            """Minus the log likelihood of Gaussian errors, at their best scale."""
            deviations = errors_so.root_deviation(mean, link)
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

    def root_deviation(self, mean: Array, link: Link) -> Array:
        """Of the root of a target with this `mean`, up to a factor."""
        power = 1.0 if self.overdispersion else max(link.power, 1)
        mean = np.maximum(mean, 1e-12)
        return mean ** ((power - 1) / 2) * np.sqrt(1 + self.overdispersion * mean)

    def around(self, predicted: Array, rows: Rows, link: Link, coverage: float) -> Array:
        """(rows, 2), for the `predicted` means."""
        rank = conformal_rank(len(self.ratios), coverage)
        half = np.r_[self.ratios, np.inf][rank - 1] * self.root_deviation(predicted, link)
        ends = (np.sqrt(predicted)[:, None] + half[:, None] * [-1, 1]).clip(0) ** 2
        if not self.is_whole:
            return ends
        low, high = np.ceil(ends[:, 0] - _ROUNDING), np.floor(ends[:, 1] + _ROUNDING)
        return np.column_stack(
            [np.minimum(low, np.floor(predicted)), np.maximum(high, np.rint(predicted))]
        )

    def lowered(
        self, predicted: Node, inputs: Inputs, cells: ProgramCells, link: Link, coverage: float
    ) -> Node:
        """`around`, as part of a program."""
        power, mean = (
            1.0 if self.overdispersion else max(link.power, 1),
            apply("maximum", predicted, 1e-12),
        )
        deviation = apply("exp", apply("log", mean) * ((power - 1) / 2)) * apply(
            "sqrt", mean * self.overdispersion + 1
        )
        roots = apply("sqrt", predicted) + deviation * _sides(self.ratios, coverage)
        ends = apply("square", apply("maximum", roots, 0))
        if not self.is_whole:
            return ends
        low = apply("minimum", -floor(_ROUNDING - ends[0]), floor(predicted))
        return joined([low, apply("maximum", floor(ends[1] + _ROUNDING), floor(predicted + 0.5))])
