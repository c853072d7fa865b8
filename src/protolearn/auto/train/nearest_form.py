"""The nearest form: the answer is that of the nearest prototype, and nothing else.

Each input has a scale of its own, which gives every value a *position*. The distance is the sum of
the squared differences of the positions, so a column is as relevant as its scale is long.

The rows' targets are noisy, and a hard border would follow that noise. So the prototypes, scales
and relevances learn together from the answers of a smooth model, the *teacher*. They minimise the
expected distance between a row's answer and its prototype's, under the shares softmax(−d).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise

import numpy as np
import scipy

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.lbfgs import lbfgs
from ...engine.loops.teaching import Lesson, expected_error, room_for
from ...runtime.privacy import FEWEST_ROWS
from ...targets.objective import Objective
from ..inputs.binning import SEGMENTS, Binning
from ..model.influence import influence_of
from ..model.predictor import Nearest, NearestPredictor, Predictor
from ..model.terms import Scales
from .grouping import lloyd_groups
from .problem import Problem

_MEASURED = 2000  # rows; the teacher's answers have no noise, so more only cost time
_MOST_INPUTS = 12  # that a reader can still add up by hand
_LEAST_INFLUENCE = 0.003  # the share that an input needs, to be worth a reader's time
_FIRST_STEPS = 15  # from each start, to see which is better
_LAST_STEPS = 50  # from the better one alone
_SHARPNESS = 0.7  # of the bands at the start, which must overlap for their borders to move
_LEAST_SLOPE = 0.2  # as a correlation; an input with less would have to weigh too much
_RIDGE = 0.1  # rows; an input's marks are known only up to a constant, which this settles
_LLOYD_STEPS = 10  # enough for a start, which the descent then moves
_FIRMNESS = 0.3  # holds the scales near their start, the less the more rows there are
_LEAST_RISE = 1e-3  # of a scale's segment at the start, which must have a log
_MOST_LOG_RISE = 5  # so that a long step of the descent cannot overflow
_DECIMALS = 2  # of a position, so that the page can print it exactly
_STRAIGHT_ENOUGH = 0.025  # of a scale's length; a knot that bends it less is not worth printing


@dataclass(frozen=True)
class _Axes:
    """Each input has a mark for each of its knots or levels. A cell's position lies between two."""

    grid: Binning
    lower: Array  # (inputs, rows): the mark below each cell
    parts: Array  # (2, inputs, rows): what that mark and the next count for; nothing for a gap
    edges: Array  # where each input's marks start
    mass: Array  # the share of the rows at each mark

    @classmethod
    def of(cls, grid: Binning, X: Array, weight: Array) -> "_Axes":
        places = grid.places(X, np.float64)
        count = len(grid.numbers)
        edges = np.r_[0, np.cumsum(np.r_[grid.segments + 1, grid.sizes])].astype(int)
        is_gap = (places > SEGMENTS) & (np.arange(places.shape[1]) < count)
        lower = np.minimum(places.astype(int), np.diff(edges) - 2)
        upper = np.where(is_gap, 0, places - lower)
        parts = np.array([np.where(is_gap, 0, 1 - upper).T, upper.T], order="C")
        lower = np.ascontiguousarray((lower + edges[:-1]).T)
        marks = np.ravel([lower, lower + 1])
        mass = np.bincount(marks, (parts * weight).ravel(), edges[-1]) + 1e-9
        mass /= np.add.reduceat(mass, edges[:-1]).repeat(np.diff(edges))
        return cls(grid, lower, parts, edges, mass)

    @cached_property
    def inputs(self) -> Array:
        """The input of each mark."""
        return np.arange(len(self.edges) - 1).repeat(np.diff(self.edges))

    def positions(self, marks: Array) -> Array:
        """(rows, inputs)."""
        return (self.parts[0] * marks[self.lower] + self.parts[1] * marks[self.lower + 1]).T

    def centred(self, marks: Array) -> Array:
        """With a mean of 0 in each input, which is where a gap lies."""
        return marks - np.bincount(self.inputs, self.mass * marks)[self.inputs]

    def effects(self, answers: Array, weight: Array) -> Array:
        """The marks under which the positions add up to the `answers` best. Those of a number only
        rise or only fall."""
        rows = np.tile(-self.mass, (len(answers), 1))
        everyone = np.arange(len(answers))
        rows[everyone, self.lower] += self.parts[0]
        rows[everyone, self.lower + 1] += self.parts[1]
        left = (weight * answers) @ rows
        scatter = rows.T @ (weight[:, None] * rows)
        scatter += _RIDGE * weight.mean() * np.eye(len(left))
        marks = np.linalg.solve(scatter, left)
        for start, stop in pairwise(self.edges[: len(self.grid.numbers) + 1]):
            part = marks[start:stop]
            mass = self.mass[start:stop]
            fits = [
                scipy.optimize.isotonic_regression(part, weights=mass, increasing=up).x
                for up in (True, False)
            ]
            part[:] = min(fits, key=lambda fit: mass @ (fit - part) ** 2)
        return self.centred(marks)

    def banded(self, scores: Array, bands: Array, weight: Array) -> tuple[Array, Array]:
        """Marks and prototypes under which each serves one of the `bands` of the `scores`.

        Let the positions f_j add up to the score s. With prototypes at t v_j for t along s, and
        the weights 1 / v_j, the nearest is that whose t is nearest to s, whatever the v_j > 0 are.
        The slope of f_j on s puts each prototype amid its rows.
        """
        effects = self.effects(scores, weight)
        Z = self.positions(effects)
        total = Z.sum(axis=1)
        shares = weight / weight.sum()
        variance = shares @ total**2 + 1e-12
        spreads = np.sqrt(shares @ Z**2 / variance) + 1e-6
        slopes = np.maximum((shares * total) @ Z / variance, _LEAST_SLOPE * spreads)
        slopes /= slopes.sum()
        signs = np.ones(len(slopes))
        count = len(self.grid.numbers)
        signs[:count] = np.where(effects[self.edges[1 : count + 1] - 1] < 0, -1, 1)
        centres = _shares_of(bands, weight) @ total
        gains = signs * _SHARPNESS * len(centres) / np.sqrt(slopes * variance)
        return effects * gains[self.inputs], centres[:, None] * slopes * gains

    def ranked(self, answers: Array, weight: Array, lengths: Array) -> Array:
        """Marks at the ranks of a number's knots, and at the mean answer of a level's rows."""
        is_scale = self.inputs < len(self.grid.numbers)
        ranks = self.mass.cumsum() - self.mass / 2
        marks = self.centred(np.where(is_scale, ranks, self.effects(answers, weight)))
        deviations = np.sqrt(np.bincount(self.inputs, self.mass * marks**2)) + 1e-9
        return marks * (lengths / deviations)[self.inputs]


class _Learner:
    """The parameters are the scales, and the prototypes' positions. A number's scale is the logs
    of its rises, so that it keeps rising."""

    def __init__(self, axes: _Axes, answers: Array, weight: Array, marks: Array, W: Array) -> None:
        self.axes = axes
        self.is_scale = axes.inputs < len(axes.grid.numbers)
        answers = np.ascontiguousarray(answers.T)
        self.lesson = Lesson(axes.lower, axes.parts, answers, weight / weight.sum(dtype=float))
        self.room = room_for(self.lesson, len(W))
        self.is_rise = self.is_scale & (np.diff(axes.inputs, prepend=-1) == 0)
        rises = np.diff(marks, prepend=0).clip(_LEAST_RISE)
        self.start = np.where(self.is_rise, np.log(rises), marks)
        self.stiffness = _FIRMNESS / len(weight)
        self.x = np.r_[self.start, W.ravel()]
        self.cost = np.inf

    def unpacked(self, x: Array) -> tuple[Array, Array]:
        scales = x[: len(self.start)]
        W = x[len(self.start) :]
        rises = np.exp(np.minimum(scales, _MOST_LOG_RISE)) * self.is_rise
        marks = self.axes.centred(np.where(self.is_scale, rises.cumsum(), scales))
        return marks, W.reshape(-1, len(self.axes.edges) - 1)

    def __call__(self, x: Array) -> tuple[float, Array]:
        axes = self.axes
        marks, W = self.unpacked(x)
        by_marks = np.zeros(len(marks))
        by_W = np.zeros(W.shape)
        cost = expected_error(self.lesson, marks, W, self.room, by_marks, by_W)
        by_marks -= axes.mass * np.bincount(axes.inputs, by_marks)[axes.inputs]
        scales = x[: len(marks)]
        above = (by_marks * self.is_scale)[::-1].cumsum()[::-1]
        by_rises = above * np.exp(np.minimum(scales, _MOST_LOG_RISE)) * self.is_rise
        moved = scales - self.start
        by_scales = np.where(self.is_scale, by_rises, by_marks) + self.stiffness * moved
        cost += float(self.stiffness * moved @ moved / 2)
        return cost, np.concatenate([by_scales, by_W.ravel()])

    def descend(self, steps: int) -> "_Learner":
        *_, (self.x, self.cost) = islice(lbfgs(self, self.x), steps)
        return self


def _leading_axis(outputs: Array) -> Array:
    """Standardised. What all classes' scores share changes no answer."""
    centred = outputs - outputs.mean(axis=0)
    if outputs.shape[1] > 1:
        centred -= centred.mean(axis=1, keepdims=True)
    along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
    return along / (along.std() or 1)


def _far_apart(answers: Array, size: int) -> Array:
    """So many of the `answers`. Each is drawn by the fourth power of its distance from the rest."""
    rng = np.random.default_rng(0)
    chosen = [0]
    squares = np.full(len(answers), np.inf)
    while len(chosen) < size:
        squares = np.minimum(squares, ((answers - answers[chosen[-1]]) ** 2).sum(axis=1))
        chance = squares**2 + 1e-12
        chosen.append(int(rng.choice(len(chance), p=chance / chance.sum())))
    return answers[chosen]


def _first_members(answers: Array, size: int) -> Array:
    """k-means on the answers, from rows that lie far apart or, along one axis, from quantiles."""
    if answers.shape[1] <= 2:
        order = np.argsort(answers[:, 0], kind="stable")
        centres = answers[order[((np.arange(size) + 0.5) * len(order) / size).astype(int)]]
    else:
        centres = _far_apart(answers, size)
    equal = np.ones(len(answers))
    return lloyd_groups(
        answers, centres, _LLOYD_STEPS, lambda members: _shares_of(members, equal) @ answers
    )


def banded_outputs(outputs: Array, size: int, objective: Objective) -> Array:
    """Each of `outputs` as the pooled ones of the best of `size` groups."""
    members = _first_members(objective.embedded(outputs), size)
    return objective.pooled(outputs, _shares_of(members, np.ones(len(members))))[members]


def _split(members: Array, Z: Array, size: int) -> Array:
    """Until there are `size` groups, halve the widest, as one answer may have several regions."""
    while members.max() + 1 < size:
        apart = Z - (_shares_of(members, np.ones(len(Z))) @ Z)[members]
        rows = np.flatnonzero(members == np.bincount(members, (apart**2).sum(axis=1)).argmax())
        along = apart[rows] @ np.linalg.eigh(apart[rows].T @ apart[rows])[1][:, -1]
        if not 0 < (along > 0).sum() < len(rows):
            break
        members[rows[along > 0]] = members.max() + 1
    return members


def _shares_of(members: Array, weight: Array) -> Array:
    """(groups, rows): each row's share in the weight of its group."""
    served = (members == np.arange(members.max() + 1)[:, None]) * weight
    return served / served.sum(axis=1, keepdims=True)


def _needed_knots(knots: Array, marks: Array) -> Array:
    """Which knots a scale needs, to stay close to its `marks` (Douglas and Peucker, 1973)."""
    kept = [0, len(knots) - 1]
    while True:
        off = np.abs(np.interp(knots, knots[kept], marks[kept]) - marks)
        if off.max() <= _STRAIGHT_ENOUGH * np.ptp(marks):
            return np.array(kept)
        kept = sorted([*kept, int(off.argmax())])


def _printable(axes: _Axes, marks: Array) -> Scales:
    """The scales with few knots and short numbers."""
    grid = axes.grid
    count = len(axes.grid.numbers)
    knots = np.full_like(grid.knots, np.inf)
    values = np.zeros((count, SEGMENTS + 3))
    for j, (start, stop) in enumerate(pairwise(axes.edges[: count + 1])):
        at = grid.knots[j, : stop - start]
        positions = marks[start:stop]
        kept = _needed_knots(at, positions)
        knots[j, : len(kept)] = at[kept]
        values[j, : len(kept)] = positions[kept].round(_DECIMALS)
    frequencies = axes.mass[axes.edges[count] :]
    return Scales(replace(grid, knots=knots), values, frequencies * (frequencies > 1e-8))


def _telling_inputs(teacher: Predictor, problem: Problem, rows: Rows) -> tuple[Binning, Array]:
    """The inputs that the teacher's answers follow most, and the share of each in them."""
    sources = teacher.scales.grid.sources
    influence = np.zeros(problem.grid.sources.max() + 1)
    np.add.at(influence, sources, influence_of(teacher, rows) + 1e-12)
    leading = np.argsort(-influence, kind="stable")[:_MOST_INPUTS]
    leading = leading[influence[leading] >= _LEAST_INFLUENCE * influence.sum()]
    grid = problem.grid.keeping(leading if len(leading) else np.array([influence.argmax()]))
    return grid, influence[grid.sources] / influence[grid.sources].sum()


def _start_in_regions(
    axes: _Axes, answers: Array, leading: Array, weight: Array, influence: Array, size: int
) -> tuple[Array, Array]:
    """Marks by the inputs' ranks, and a prototype amid each group of rows with like answers."""
    marks = axes.ranked(leading, weight, (size * influence**0.5) ** 0.5)
    Z = axes.positions(marks)
    # One answer may have several regions, so half of the prototypes come from splitting.
    by_answers = max(size // 2, min(size, answers.shape[1]))
    members = _split(_first_members(answers, by_answers), Z, size)
    return marks, _shares_of(members, weight) @ Z


def nearest_predictor(
    teacher: Predictor, problem: Problem, rows: Rows, size: int, objective: Objective
) -> Predictor:
    """Up to `size` prototypes, each of which answers for its rows what the `teacher` does on
    average."""
    rows = rows.sample(_MEASURED)
    X, _, weight = rows.chunk()
    outputs = teacher.outputs(teacher.scales.design(X))
    answers = objective.embedded(outputs)
    answers = answers - answers.mean(axis=0)
    answers /= np.sqrt(answers.var(axis=0).sum()) or 1
    grid, influence = _telling_inputs(teacher, problem, rows)
    axes = _Axes.of(grid, X, weight)
    leading = _leading_axis(outputs)
    starts = [
        _start_in_regions(axes, answers, leading, weight, influence, size),
        axes.banded(leading, _first_members(_leading_axis(answers)[:, None], size), weight),
    ]
    learners = [_Learner(axes, answers, weight, *start).descend(_FIRST_STEPS) for start in starts]
    better = min(learners, key=lambda learner: learner.cost)
    better.descend(_LAST_STEPS)
    marks, W = better.unpacked(better.x)
    scales = _printable(axes, marks)
    positions = marks[axes.edges[len(grid.numbers)] :].round(_DECIMALS) * (scales.frequencies > 0)
    W = W.round(_DECIMALS)
    nearest = Nearest(W, positions, np.zeros((len(W), 1)))
    return _answering(nearest, scales, X, weight, outputs, objective)


def _answering(
    nearest: Nearest, scales: Scales, X: Array, weight: Array, outputs: Array, objective: Objective
) -> Predictor:
    """Without the prototypes that have too few rows, and with an answer for each of the others."""
    nearness = nearest.terms(scales)(scales.design(X))
    kept = np.arange(len(nearest.positions))
    while True:
        members = nearness[:, kept].argmax(axis=1)
        counts = np.bincount(members, minlength=len(kept))
        if counts.min() >= FEWEST_ROWS or len(kept) == 1:
            break
        kept = np.delete(kept, counts.argmin())
    pooled = objective.pooled(outputs, _shares_of(members, weight))
    labels = pooled.argmax(axis=1)
    order = np.lexsort([pooled.max(axis=1), labels])
    nearest = replace(nearest.take(kept[order]), outputs=pooled[order])
    return NearestPredictor(scales, nearest.terms(scales), labels[order], nearest)
