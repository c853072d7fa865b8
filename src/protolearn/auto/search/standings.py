"""Where a search stands: what the user allows, who leads, and how much time is left."""

import time
from dataclasses import dataclass

import numpy as np

from ..train.problem import Problem
from .candidates import ADDITIVE, MOST_IN_ALL, Candidate, Learned, small_size
from .race import Race, Result, leader_of, winner_of
from .residuals import structure_left

ROWS_EACH = 8  # a prototype needs at least these, or too many would be pruned again
# Prototypes, after a small model. Each size costs a fit in every fold, so they are far apart.
_LARGER_FOR_A_CLASS = 16, 48
_LARGER_FOR_A_NUMBER = (24,)
_NEXT_STEP = 4  # with the next heat and the final fit, so many times as long as so far


@dataclass(frozen=True)
class Limits:
    """What the user allows."""

    form: str
    prototypes: int
    landmarks: int
    columns: int | None
    tolerance: float
    seconds: float = np.inf


class Standings:
    """What the stages of a search ask about its `race`."""

    def __init__(self, problem: Problem, race: Race, limits: Limits) -> None:
        self.problem = problem
        self.race = race
        self.limits = limits
        self._started = time.monotonic()
        self._has_structure: bool | None = None

    @property
    def has_time(self) -> bool:
        return _NEXT_STEP * (time.monotonic() - self._started) < self.limits.seconds

    @property
    def leader(self) -> Result:
        return leader_of(self.race.results)

    def _of_learned(self, most: int) -> list[Result]:
        """The results of the `Learned` candidates up to this size."""
        return [
            result
            for result in self.race.results
            if isinstance(result.candidate, Learned) and result.candidate.size <= most
        ]

    @property
    def additive(self) -> Learned:
        """The best additive model on learned scales, whose settings the local ones take."""
        candidate = leader_of(self._of_learned(1)).candidate
        assert isinstance(candidate, Learned)
        return candidate

    @property
    def mixture(self) -> Learned:
        """The winner among the additive and the smallest local models on learned scales."""
        results = self._of_learned(min(self.local_sizes, default=1))
        candidate = winner_of(results, self.limits.tolerance).candidate
        assert isinstance(candidate, Learned)
        return candidate

    @property
    def best_descent(self) -> Candidate:
        """The winner among the models that landmarks can be added to."""
        results = [
            result for result in self.race.results if result.candidate.outline.scales == "learned"
        ]
        return winner_of(results, self.limits.tolerance).candidate

    @property
    def has_structure(self) -> bool:
        """Whether the held-out residuals of the best additive model show some."""
        # No `cached_property`: under Python 3.11, all searches would queue for its one lock.
        if self._has_structure is None:
            additive = [result for result in self.race.results if result.candidate.form == ADDITIVE]
            self._has_structure = structure_left(leader_of(additive), self.problem.grid)
        return self._has_structure

    @property
    def local_sizes(self) -> list[int]:
        """The sizes of `Learned` local models that the rows and the user allow, ascending."""
        n_classes = self.problem.n_classes
        if n_classes:
            rows = np.bincount(self.race.rows.y).max()
            larger: tuple[int, ...] = _LARGER_FOR_A_CLASS
        else:
            rows = len(self.race.rows) // 2
            larger = _LARGER_FOR_A_NUMBER
        most = min(self.limits.prototypes, int(rows) // ROWS_EACH, MOST_IN_ALL // max(n_classes, 1))
        sizes = {min(size, int(most)) for size in (small_size(n_classes), *larger)}
        return sorted(size for size in sizes if size > 1)
