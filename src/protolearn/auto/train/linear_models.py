"""Models on straight scales, in closed form: discriminant analysis and ridge regression.

They are best where rows are few, or where columns are nearly collinear, as in a spectrum. Such a
model may also be blended with one on learned scales.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Chunk, Rows
from ...fitting.ridge import ridge_slopes
from ...targets.objective import Objective
from ..inputs.binning import SEGMENTS
from ..inputs.imputation import Imputer
from ..model.predictor import ClassPredictor, Predictor, ValuePredictor
from ..model.terms import Scales, Terms
from .problem import Problem

MOST_AXES = 2500  # or rows, whichever are fewer: the side of the matrix that is factored
_MEASURED = 20_000  # rows, enough for the means and deviations
_LEAST_DEVIATION = 1e-3  # of the one segment, so that a steady column is not divided by 0
_WIDEST_COUNTED = 128  # axes; chunks stay long, as each has an axes x axes sum to add
_UNSEEN = 0.5  # rows that are added to each class, so that one without any has a finite score
_MOST_FOR_NEWTON = 200_000  # rows, which Newton's method holds in memory


def linear_scales(problem: Problem, rows: Rows) -> Scales:
    """Each number in deviations from its mean."""
    grid = problem.grid.linearised()
    X, _, weight = rows.sample(_MEASURED).chunk()
    places = grid.places(X, np.float64)
    shares = places[:, : len(grid.numbers)]  # of the one segment
    present = shares <= 1
    mass = np.maximum(weight @ present, 1e-300)
    mean = weight @ (shares * present) / mass
    deviation = np.sqrt(weight @ ((shares - mean) * present) ** 2 / mass)
    values = np.zeros((len(mean), SEGMENTS + 3))
    deviation = np.maximum(deviation, _LEAST_DEVIATION)
    values[:, :2] = (np.array([0, 1]) - mean[:, None]) / deviation[:, None]
    complete = (shares[present.all(axis=1)] - mean) / deviation
    imputer = Imputer.among(complete) if problem.has_curves else None
    return Scales(grid, values, grid.frequencies(places, weight), imputer)


def _centred(X: Array, scales: Scales) -> Array:
    """The rows on their *axes*: the scales, and a centred indicator of each level."""
    design = scales.design(X)
    indicators = np.tile(-scales.frequencies, (len(X), 1))
    indicators[np.arange(len(X))[:, None], design.levels] += 1
    return np.hstack([design.z, indicators])


def _summands(y: Array, n_classes: int) -> Array:
    """What the rows are summed under: each class's indicator, or a 1 and the target."""
    if n_classes:
        return (y[:, None] == np.arange(n_classes)).astype(float)
    return np.column_stack([np.ones(len(y)), y])


def _chunk_sums(chunk: Chunk, scales: Scales, n_classes: int) -> tuple[Array, Array, Array]:
    roots = np.sqrt(chunk.weight)[:, None]
    summands = _summands(chunk.y, n_classes)
    Z = _centred(chunk.X, scales) * roots
    return Z.T @ Z, Z.T @ (roots * summands), chunk.weight @ summands


class _Moments(NamedTuple):
    """What the closed form needs of the rows. For a number, they are all one group."""

    mass: Array  # the sum of each of the `_summands`
    means: Array  # (axes, groups)
    slopes_under: Callable[[float], Array]  # a penalty


def _means_and_right(sums: Array, mass: Array, n_classes: int, total: float) -> tuple[Array, Array]:
    """The groups' means; and the right side of the equations, which for a number is the axes'
    covariance with it."""
    if n_classes:
        means = sums / np.maximum(mass, 1e-300)
        return means, means
    means = sums[:, :1] / np.maximum(mass[:1], 1e-300)
    return means, (sums[:, 1:] - means * mass[1]) / total


def _by_axes(scales: Scales, rows: Rows, n_classes: int) -> _Moments:
    """Through the axes' covariance within the groups, summed over chunks of the rows."""
    axes = len(scales.values) + len(scales.frequencies)
    width = max(min(axes, _WIDEST_COUNTED), 1)
    scatter, sums, mass = rows.sum(_chunk_sums, scales, n_classes, width=width, work=axes**2)
    means, right = _means_and_right(sums, mass, n_classes, rows.total_weight)
    covariance = (scatter - (means * mass[: means.shape[1]]) @ means.T) / rows.total_weight

    def slopes_under(penalty: float) -> Array:
        return ridge_slopes(covariance, right, penalty)

    return _Moments(mass, means, slopes_under)


def _by_rows(scales: Scales, rows: Rows, n_classes: int) -> _Moments:
    """Through the rows' products with each other, and Woodbury's identity."""
    X, y, weight = rows.chunk()
    Z = _centred(X, scales)
    summands = _summands(y, n_classes)
    sums = Z.T @ (weight[:, None] * summands)
    mass = weight @ summands
    means, right = _means_and_right(sums, mass, n_classes, rows.total_weight)
    departures = Z - summands[:, : means.shape[1]] @ means.T
    spread = departures * np.sqrt(weight / rows.total_weight)[:, None]
    products = spread @ spread.T

    def slopes_under(penalty: float) -> Array:
        return (right - spread.T @ ridge_slopes(products, spread @ right, penalty)) / penalty

    return _Moments(mass, means, slopes_under)


def linear_predictors(
    scales: Scales, rows: Rows, penalties: Sequence[float], objective: Objective
) -> list[Predictor]:
    """One for each penalty, which is added to the diagonal of the axes' covariance."""
    if not objective.is_quadratic:
        sample = rows.sample(_MOST_FOR_NEWTON)
        basis = np.column_stack([np.ones(len(sample)), _centred(sample.chunk().X, scales)])
        fits = objective.regressed(basis, sample, penalties)
        return [_predictor(scales, fit[:1], fit[1:, None], n_classes=0) for fit in fits]
    n_classes = objective.n_classes
    total = rows.total_weight
    rows = replace(rows, y=objective.targets(rows)[0])
    is_wide = len(scales.values) + len(scales.frequencies) > len(rows)
    by_smaller_matrix = _by_rows if is_wide else _by_axes
    mass, means, slopes_under = by_smaller_matrix(scales, rows, n_classes)
    predictors = []
    for penalty in penalties:
        slopes = slopes_under(penalty)
        along = (slopes * means).sum(axis=0)
        if n_classes:
            constant = np.log((mass + _UNSEEN) / total) - along / 2
        else:
            constant = mass[1] / total - along
        predictors.append(_predictor(scales, constant, slopes, n_classes))
    return predictors


def _predictor(scales: Scales, constant: Array, slopes: Array, n_classes: int) -> Predictor:
    linear, table = np.split(slopes, [len(scales.values)])
    constant = constant - scales.frequencies @ table
    terms = Terms.centred(np.vstack([constant, linear, np.zeros_like(linear), table]), scales)
    if n_classes:
        return ClassPredictor(scales, terms, np.arange(n_classes))
    no_nearness = terms.stretched(np.zeros(1), np.zeros(1))
    return ValuePredictor(scales, no_nearness, np.zeros(1, int), values=terms)


def _mean(first: Terms, second: Terms, share: float) -> Terms:
    return Terms(
        (1 - share) * first.constant + share * second.constant,
        np.vstack([(1 - share) * first.linear, share * second.linear]),
        np.vstack([(1 - share) * first.square, share * second.square]),
        (1 - share) * first.table + share * second.table,
    )


def blended(learned: Predictor, linear: Predictor, share: float) -> Predictor:
    """With this `share` of the `linear` model. Both must have the same factors. Each number then
    has two scales: its learned one, and a straight one."""
    scales = _side_by_side(learned.scales, linear.scales)
    nearness = _mean(learned.nearness, linear.nearness, share)
    if isinstance(learned, ValuePredictor):
        values = _mean(learned.values, linear.effects, share)
        return ValuePredictor(scales, nearness, learned.labels, values)
    return ClassPredictor(scales, nearness, learned.labels)


def _side_by_side(learned: Scales, straight: Scales) -> Scales:
    grid = replace(
        learned.grid,
        numbers=np.r_[learned.grid.numbers, straight.grid.numbers],
        knots=np.vstack([learned.grid.knots, straight.grid.knots]),
        span=np.vstack([learned.grid.span, straight.grid.span]),
    )
    imputer = straight.imputer
    if imputer:
        before = len(learned.values), 0
        imputer = Imputer(np.pad(imputer.centre, before), np.pad(imputer.axes, (before, (0, 0))))
    values = np.vstack([learned.values, straight.values])
    return replace(learned, grid=grid, values=values, imputer=imputer)
