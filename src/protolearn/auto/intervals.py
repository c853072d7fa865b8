"""Conformal intervals whose width follows the errors (Papadopoulos and others, 2008)."""

from dataclasses import dataclass, replace

import numpy as np

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.decisions import conformal_rank, thinned
from ..targets.links import Link, exposure_of
from ..targets.objectives import SquaredError
from .candidates import outputs_of
from .predictor import Predictor
from .selection import Screening
from .training import Problem, Training

_EFFORT = 0.35  # of a descent; the errors' size is known only roughly anyway
_NARROWEST = 0.4  # the root of the least expected error, as a share of the mean root


@dataclass(frozen=True)
class ErrorModel:
    """An additive model of the root of the absolute error, on the link's scale; and the held-out
    errors as multiples of what it expects."""

    predictor: Predictor
    mean: float
    deviation: float
    ratios: Array  # ascending

    @classmethod
    def of(cls, problem: Problem, held: Rows, predicted: Array, link: Link) -> "ErrorModel":
        """From the predictions for rows that were `held` out."""
        errors = np.abs(link.forward(held.y) - link.forward(predicted))
        roots = np.sqrt(errors)
        mean, deviation = float(roots.mean()) or 1e-6, float(roots.std()) or 1e-6
        rows = replace(held, y=(roots - mean) / deviation)
        plain = SquaredError(Link(False, 0.0, 0.0, 1.0, -np.inf, np.inf))
        problem = replace(problem, directions=0 * problem.directions, objectives=(plain,))
        problem = Screening(problem, rows).narrow()

        def fitted(some: Rows) -> "ErrorModel":
            training = Training(problem, some, 1, np.random.default_rng(0), plain).descend(_EFFORT)
            return cls(training.predictor(), mean, deviation, errors)

        if len(rows) == 1:
            return fitted(rows)
        # Each half is judged by the model of the other. The rows come fold by fold.
        halves = np.array_split(np.arange(len(rows)), 2)
        expected = [fitted(rows.take(a)).expected(rows.take(b)) for a, b in (halves[::-1], halves)]
        return replace(fitted(rows), ratios=thinned(np.sort(errors / np.concatenate(expected))))

    def expected(self, rows: Rows) -> Array:
        roots = self.mean + self.deviation * outputs_of(self.predictor, rows)[:, 0]
        return np.maximum(roots, _NARROWEST * self.mean) ** 2

    def around(self, predicted: Array, rows: Rows, link: Link, coverage: float) -> Array:
        """(rows, 2). With too few held-out rows to vouch for the `coverage`, it is infinite."""
        rank = conformal_rank(len(self.ratios), coverage)
        half = np.r_[self.ratios, np.inf][rank - 1] * self.expected(rows)
        ends = link.forward(predicted)[:, None] + half[:, None] * [-1, 1]
        floor = 0 if link.low >= 0 else -np.inf
        return replace(link, factor=1.0, low=floor, high=np.inf).backward(ends)


@dataclass(frozen=True)
class RateErrors:
    """Conformal intervals for counts and amounts, on the root scale, where their errors are about
    equally wide."""

    ratios: Array  # ascending: the held-out errors, over what the likelihood expects
    is_whole: bool

    @classmethod
    def of(cls, held: Rows, predicted: Array, link: Link) -> "RateErrors":
        mean = predicted * exposure_of(held)
        errors = np.abs(np.sqrt(held.y) - np.sqrt(mean)) / _root_deviation(mean, link)
        return cls(thinned(np.sort(errors)), not (held.y % 1).any())

    def around(self, predicted: Array, rows: Rows, link: Link, coverage: float) -> Array:
        """(rows, 2), for the `predicted` means."""
        rank = conformal_rank(len(self.ratios), coverage)
        half = np.r_[self.ratios, np.inf][rank - 1] * _root_deviation(predicted, link)
        ends = (np.sqrt(predicted)[:, None] + half[:, None] * [-1, 1]).clip(0) ** 2
        if not self.is_whole:
            return ends
        low, high = np.ceil(ends[:, 0]), np.floor(ends[:, 1])
        return np.column_stack(
            [np.minimum(low, np.floor(predicted)), np.maximum(high, np.rint(predicted))]
        )


def _root_deviation(mean: Array, link: Link) -> Array:
    return np.maximum(mean, 1e-12) ** ((link.power - 1) / 2)
