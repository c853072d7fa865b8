"""What is to be learned, and its rows as every training on them needs them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ...targets.objective import Objective
from ..inputs.binning import Binning
from .prior import Prior

_RARE = 1 / 500  # a class or level with a smaller share of the rows is drawn as if it had this
_FEWEST_TO_BOOST = 10 / _RARE  # rows; among fewer, even a rare row is met often enough
_STRAIGHTNESS = 0.5  # a scale starts halfway between ranks and the values themselves
_MOST_LOG_WIDTH = 20  # either way, so that a segment's rise cannot overflow


@dataclass(frozen=True)
class Problem:
    """What is to be learned."""

    grid: Binning
    objectives: tuple[Objective, ...]  # that are tried
    directions: Array  # for each input: +1 or −1 if the last class or the number must follow it
    owners: Array  # the column of each input
    has_curves: bool = False  # whose channels all but determine one another
    scores: tuple[int, ...] = ()  # the inputs that were learned from the target, fold by fold
    subject: int | None = None  # the input whose gaps are new subjects, and so have no effect

    @property
    def n_classes(self) -> int:
        """0 where the prototypes have values."""
        return self.objectives[0].n_classes

    @cached_property
    def _priors(self) -> dict[tuple[int, float], Prior]:
        """By size and pace. All folds and links start from the same."""
        return {}

    def first_prior(self, owner: Array, size: int, pace: float) -> Prior:
        """For a training of its own, whose heads have this `owner`."""
        if (size, pace) not in self._priors:
            prior = Prior.of(
                self.grid,
                owner,
                is_number=not self.n_classes,
                is_additive=size == 1,
                pace_of_values=pace,
            )
            self._priors[size, pace] = prior
        shared = self._priors[size, pace]
        return replace(shared, pace=shared.pace.copy())

    def working(self, rows: Rows) -> Array:
        """(rows, outputs): what an input should go with, if it tells anything."""
        return self.objectives[-1].working(rows)


class Placed:
    """The `rows` of a `problem` on their places, with all that any training on them needs."""

    def __init__(self, problem: Problem, rows: Rows) -> None:
        grid = problem.grid
        weight = np.asarray(rows.weight)
        self.problem = problem
        self.rows = rows
        self.places = grid.places(rows.chunk().X)
        self.frequencies = grid.frequencies(self.places, weight)
        self.mass = grid.masses(self.places, weight)
        self.first_rises, self.log_widths = self._segments()
        self.boosts = self._boosts()

    def _segments(self) -> tuple[Array, Array]:
        """How far each rises at the start; and the log of its width over its share of the rows."""
        grid = self.problem.grid
        mass = self.mass
        used = np.isfinite(grid.knots[:, 1:])
        ranks = (mass[:, :-3] + mass[:, 1:-2]) / 2 * used
        widths = np.diff(np.where(np.isfinite(grid.knots), grid.knots, 0))
        log_width = np.log(np.where(used, widths, 1) / np.where(used, ranks, 1))
        log_width -= (ranks * log_width).sum(axis=1, keepdims=True) / ranks.sum(axis=1)[:, None]
        log_width = (log_width * used).clip(-_MOST_LOG_WIDTH, _MOST_LOG_WIDTH)
        return ranks * np.exp(_STRAIGHTNESS * log_width), log_width

    def _boosts(self) -> Array:
        """How much more often than its weight asks each row is drawn, so that rare ones are met."""
        rows = self.rows
        grid = self.problem.grid
        levels = self.places[:, len(grid.numbers) :].astype(int) + grid.edges[:-1]
        rarest = self.frequencies[levels].min(axis=1, initial=1)
        if self.problem.n_classes:
            rarest = np.minimum(rarest, (rows.class_weights / rows.total_weight)[rows.y])
        return np.maximum(_RARE / rarest, 1) if len(rows) > _FEWEST_TO_BOOST else np.ones(len(rows))
