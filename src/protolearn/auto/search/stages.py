"""Which candidates enter the race, and when."""

import time
from dataclasses import dataclass, replace

import numpy as np

from ..train.descent import Problem
from ..train.linear_models import MOST_AXES
from .candidates import ADDITIVE, LOCAL, MOST_IN_ALL, NEAREST, Candidate, small_size
from .race import USUAL_CUTS, Cuts, Race, Result, leader_of, winner_of
from .residuals import structure_left

MOST_NEAREST = 12  # prototypes for a number, that a reader can still compare by hand
MOST_CLASSES_BY_HAND = 50  # with more, the nearest form is slow, and no simpler to read
_LARGER_FOR_A_CLASS, _LARGER_FOR_A_NUMBER = (16, 48), (24,)  # prototypes, after a small model
_MATRIX_SIZES = (1, 4, 12, 36)
_BLENDS = (0.25, 0.5, 0.75)
_ROWS_EACH = 8  # a prototype needs at least these
_MOST_CLASSES_FOR_A_MATRIX = 50  # each has its own, which would take longer than all else
_MOST_NEWTON_AXES = 300
_MANY_COLUMNS = 30  # among more, the straight scales are tried on those that tell something too
_PATIENCE = 4
_CUTS_OF_LINKS: Cuts = {2: 1.0}  # all later heats build on the link that wins, so it must be clear
# Where the residuals show no structure, a local model seldom wins, and so must soon lead.
_CUTS_WITHOUT_STRUCTURE: Cuts = {1: 0.5, 2: 0.0}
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


class Search:
    """The additive models run first. Then come a few local prototypes. Costlier ones follow if
    the held-out residuals show that structure is left, and each family grows while it leads."""

    def __init__(self, problem: Problem, race: Race, limits: Limits) -> None:
        self.problem, self.race, self.limits = problem, race, limits
        self.rows, self.started = race.rows, time.monotonic()

    @property
    def leader(self) -> Result:
        return leader_of(self.race.results)

    def best(self) -> Result:
        form, race = self.limits.form, self.race
        heat = self._additive()
        additive = race.run(heat if self._has_time else heat[:1], [], _CUTS_OF_LINKS)
        race.run(self._blends(additive), additive)
        if form == LOCAL or (form != ADDITIVE and self._has_time):
            self._run_local(
                leader_of([r for r in additive if r.candidate.penalty is None]).candidate
            )
        if form == NEAREST:
            self._run_nearest(self._nearest())
        elif form == "auto" and self._has_time and self._may_be_nearest:
            self._run(list(filter(self._could_win, self._nearest())))
        allowed = [result for result in race.results if form in ("auto", result.candidate.form)]
        return winner_of(allowed or race.results, self.limits.tolerance)

    def _run(self, heat: list[Candidate], cuts: Cuts = USUAL_CUTS) -> bool:
        """Whether one of the `heat` now leads. If the local form is asked for, it has no rivals of
        other forms."""
        is_asked = self.limits.form == LOCAL
        rivals = [r for r in self.race.finishers if not is_asked or r.candidate.form == LOCAL]
        results = self.race.run(heat, rivals, cuts)
        return bool(results) and leader_of([*rivals, *results]).candidate in heat

    @property
    def _may_be_nearest(self) -> bool:
        """That form has no room for the offsets of subjects."""
        return self.problem.subject is None and self.problem.n_classes <= MOST_CLASSES_BY_HAND

    def _could_win(self, nearest: Candidate) -> bool:
        ideal = self.race.in_bands(nearest, self.leader)
        return winner_of([self.leader, ideal], self.limits.tolerance) is ideal

    def _run_nearest(self, family: list[Candidate]) -> None:
        """From the smallest up, until one does as well as the largest could. One that could not
        does not run."""
        teacher, tolerance = self.leader, self.limits.tolerance
        ideals = [self.race.in_bands(candidate, teacher) for candidate in family]
        for candidate, ideal in zip(family, ideals):
            if ideal is ideals[-1] or ideal.is_as_good(ideals[-1], tolerance):
                (result,) = self.race.run([candidate], [])
                if result.is_as_good(ideals[-1], tolerance):
                    return

    def _run_local(self, plain: Candidate) -> None:
        sizes, is_left = self._sizes(), structure_left(self.leader, self.problem.grid)
        if not (self._has_time or self.limits.form == LOCAL):
            return
        objectives = [plain.objective]
        if is_left and plain.objective != self.problem.objectives[0]:
            objectives.append(self.problem.objectives[0])  # prototypes may do what the link did
        first = [replace(plain, objective=o, size=size) for o in objectives for size in sizes[:1]]
        if self.race.fitters[0].has_pairs:
            first += [replace(candidate, is_screened=True) for candidate in first[:1]]
        self._run(first, USUAL_CUTS if is_left else _CUTS_WITHOUT_STRUCTURE)
        mixture = self._best_descent().candidate
        if not is_left and mixture.size == 1:
            return
        self._grow([replace(mixture, size=size) for size in sizes[1:]] if mixture.size > 1 else [])
        if self._may_mix:
            self._grow([replace(plain, size=size, matrices="local") for size in self._matrix_sizes])
            if (leading := self.leader.candidate).matrices and leading.size > 1:
                self._run([replace(leading, matrices="global")])
        if self.limits.landmarks and self.problem.n_classes < MOST_IN_ALL:
            marked = replace(self._best_descent().candidate, landmarks=self.limits.landmarks)
            self._grow([marked, replace(marked, patience=_PATIENCE)])

    def _grow(self, family: list[Candidate]) -> None:
        """Run ever larger members, until one does worse than the last."""
        last: Result | None = None
        for candidate in family:
            if not self._has_time:
                return
            is_leading, result = self._run([candidate]), self.race.results[-1]
            if not is_leading and (not candidate.matrices or (last and _is_worse(result, last))):
                return
            last = result

    def _best_descent(self) -> Result:
        """The winner among the models that landmarks can be added to."""
        results = [r for r in self.race.results if r.candidate.penalty is None]
        return winner_of(results, self.limits.tolerance)

    @property
    def _has_time(self) -> bool:
        return _NEXT_STEP * (time.monotonic() - self.started) < self.limits.seconds

    def _additive(self) -> list[Candidate]:
        rows, grid, shares = self.rows, self.problem.grid, [1.0]
        if rows.groups is not None and (share := len(np.unique(rows.groups)) / len(rows)) < 0.7:
            shares.append(share)  # the rows of a subject may say little more than one of them
        axes, heat = len(grid.numbers) + grid.edges[-1], []
        screenings = (False, True) if len(grid.sources) > _MANY_COLUMNS else (False,)
        for objective in self.problem.objectives:
            heat += [Candidate(objective, independence=share) for share in shares]
            fits = (
                min(axes, len(rows)) <= MOST_AXES
                if objective.is_quadratic
                else axes <= _MOST_NEWTON_AXES
            )
            if axes and fits and not self.problem.directions.any():
                heat += [
                    Candidate(objective, penalty=penalty, is_screened=is_screened)
                    for is_screened in screenings
                    for penalty in objective.penalties
                ]
        return heat

    def _blends(self, additive: list[Result]) -> list[Candidate]:
        """Means of the best learned and the best straight scales, under the leader's link."""
        objective = leader_of(additive).candidate.objective
        same = [r for r in additive if r.candidate.objective == objective]
        learned = [r for r in same if r.candidate.penalty is None]
        linear = [r for r in same if r.candidate.penalty and not r.candidate.is_screened]
        if not linear or not self.race.fitters[0].can_blend:
            return []
        first, penalty = leader_of(learned).candidate, leader_of(linear).candidate.penalty
        return [replace(first, penalty=penalty, blend=blend) for blend in _BLENDS]

    def _nearest(self) -> list[Candidate]:
        """Models that learn from the leader. Unless they are asked for, one size stands for all."""
        if self.problem.directions.any() or not len(self.problem.grid.sources):
            return []
        classes, teacher = self.problem.n_classes, self.leader.candidate
        sizes = [classes, 2 * classes, 4 * classes] if classes else [3, 6, MOST_NEAREST]
        most = self.limits.prototypes * classes or min(self.limits.prototypes, MOST_NEAREST)
        most = max(min(most, len(self.rows) // _ROWS_EACH, MOST_IN_ALL), classes, 1)
        sizes = sizes if self.limits.form == NEAREST else [sizes[not classes]]
        return [
            Candidate(teacher.objective, size=size, teacher=teacher)
            for size in sorted({min(size, most) for size in sizes})
        ]

    def _sizes(self) -> list[int]:
        classes = self.problem.n_classes
        rows = np.bincount(self.rows.y).max() if classes else len(self.rows) // 2
        most = min(self.limits.prototypes, rows // _ROWS_EACH, MOST_IN_ALL // (classes or 1))
        sizes = small_size(classes), *(_LARGER_FOR_A_CLASS if classes else _LARGER_FOR_A_NUMBER)
        return sorted({min(size, int(most)) for size in sizes} - {0, 1})

    @property
    def _may_mix(self) -> bool:
        """Matrices are for classes, and mix the columns that are numbers."""
        problem, grid = self.problem, self.problem.grid
        if problem.directions.any() or not 0 < problem.n_classes <= _MOST_CLASSES_FOR_A_MATRIX:
            return False
        return len(grid.numbers) >= max(2, 2 * grid.is_category.sum())

    @property
    def _matrix_sizes(self) -> list[int]:
        rows = 2 * np.bincount(self.rows.y).max() // _ROWS_EACH
        most = min(self.limits.prototypes, MOST_IN_ALL // self.problem.n_classes, int(rows))
        return sorted({max(min(size, most), 1) for size in _MATRIX_SIZES})


def _is_worse(result: Result, other: Result) -> bool:
    """On the folds that both were tried on."""
    if len(result.held) <= len(other.held):
        return result.behind(other)[0] > 0
    return other.behind(result)[0] < 0
