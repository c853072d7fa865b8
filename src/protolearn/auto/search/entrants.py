"""The candidates that each stage enters. Where the rows allow none, it enters none."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...targets.objective import Objective
from ..train.linear_models import MOST_AXES
from .candidates import (
    MOST_IN_ALL,
    NEAREST,
    Blend,
    Candidate,
    Learned,
    Straight,
    Taught,
    WithLandmarks,
    WithMatrices,
)
from .race import leader_of
from .standings import ROWS_EACH, Standings

_FEW_SUBJECTS = 0.7  # for each row; with more, counting subjects and counting rows hardly differ
_MANY_COLUMNS = 30  # among more, the straight scales are tried on those that tell something too
_MOST_NEWTON_AXES = 300  # each of Newton's steps solves a system of this size
_BLENDS = 0.25, 0.5, 0.75  # shares of the straight scales, evenly between the two models
_MATRIX_SIZES = 1, 4, 12, 36  # each costs a fit in every fold, so they are far apart
_MOST_CLASSES_FOR_A_MATRIX = 50  # each has its own, which would take longer than all else
_PATIENCE = 4  # times the steps, which only landmarks that lead already are worth
_MOST_NEAREST = 12  # prototypes for a number, that a reader can still compare by hand


def additive(standings: Standings) -> Sequence[Candidate]:
    """Learned and straight scales under each link. Without time, only the first of them."""
    rows = standings.race.rows
    independences = [1.0]
    if rows.groups is not None:  # the rows of a subject may say little more than one of them
        subjects_per_row = len(np.unique(rows.groups)) / len(rows)
        if subjects_per_row < _FEW_SUBJECTS:
            independences.append(subjects_per_row)
    heat: list[Candidate] = []
    for objective in standings.problem.objectives:
        heat += [Learned(objective, independence=share) for share in independences]
        heat += _straight(standings, objective)
    return heat if standings.has_time else heat[:1]


def _straight(standings: Standings, objective: Objective) -> list[Straight]:
    grid = standings.problem.grid
    axes = len(grid.numbers) + grid.edges[-1]
    if objective.is_quadratic:
        is_solvable = min(axes, len(standings.race.rows)) <= MOST_AXES
    else:
        is_solvable = axes <= _MOST_NEWTON_AXES
    if not axes or not is_solvable or standings.problem.directions.any():
        return []
    screenings = [False, True] if len(grid.sources) > _MANY_COLUMNS else [False]
    return [
        Straight(objective, penalty, is_screened)
        for is_screened in screenings
        for penalty in objective.penalties
    ]


def blends(standings: Standings) -> Sequence[Candidate]:
    """Means of the best learned and the best straight scales, under the leader's link."""
    race = standings.race
    objective = standings.leader.candidate.objective
    unscreened = [result for result in race.results if result.candidate.team == (objective, False)]
    of_learned = [result for result in unscreened if isinstance(result.candidate, Learned)]
    of_straight = [result for result in unscreened if isinstance(result.candidate, Straight)]
    if not of_straight or not race.fitters[0].ground.can_blend:
        return []
    learned = leader_of(of_learned).candidate
    straight = leader_of(of_straight).candidate
    assert isinstance(learned, Learned) and isinstance(straight, Straight)
    return [Blend(objective, learned, straight, share) for share in _BLENDS]


def few_prototypes(standings: Standings) -> Sequence[Candidate]:
    """The smallest local model; also under the plain link or on few columns, if that may help."""
    if not (sizes := standings.local_sizes):
        return []
    small = replace(standings.additive, size=sizes[0])
    heat = [small]
    plain_link = standings.problem.objectives[0]
    if standings.has_structure and small.objective != plain_link:
        heat.append(replace(small, objective=plain_link))  # prototypes may do what the link did
    if standings.race.fitters[0].ground.has_pairs:
        heat.append(replace(small, is_screened=True))
    return heat


def more_prototypes(standings: Standings) -> Sequence[Candidate]:
    """The larger sizes, if the smallest local model has won."""
    mixture = standings.mixture
    if mixture.size == 1:
        return []
    return [replace(mixture, size=size) for size in standings.local_sizes[1:]]


def local_matrices(standings: Standings) -> Sequence[Candidate]:
    """They are for classes, and mix only the columns that are numbers; so most must be."""
    problem = standings.problem
    if problem.directions.any() or not 0 < problem.n_classes <= _MOST_CLASSES_FOR_A_MATRIX:
        return []
    if len(problem.grid.numbers) < max(2, 2 * problem.grid.is_category.sum()):
        return []
    by_rows = int(2 * np.bincount(standings.race.rows.y).max() // ROWS_EACH)
    most = min(standings.limits.prototypes, MOST_IN_ALL // problem.n_classes, by_rows)
    sizes = sorted({max(min(size, most), 1) for size in _MATRIX_SIZES})
    start = standings.additive
    return [WithMatrices(start.objective, start, size) for size in sizes]


def global_matrix(standings: Standings) -> Sequence[Candidate]:
    """The leader with one matrix for all, if it has matrices and several prototypes a class."""
    leading = standings.leader.candidate
    if isinstance(leading, WithMatrices) and leading.size > 1:
        return [replace(leading, is_local=False)]
    return []


def landmarks(standings: Standings) -> Sequence[Candidate]:
    """On the best model so far that can take them; and the same with a longer descent."""
    if not standings.limits.landmarks or standings.problem.n_classes >= MOST_IN_ALL:
        return []
    plain = standings.best_descent
    marked = WithLandmarks(plain.objective, plain, standings.limits.landmarks)
    return [marked, replace(marked, patience=_PATIENCE)]


def nearest(standings: Standings) -> Sequence[Candidate]:
    """Models that learn from the leader. Unless they are asked for, one size stands for all."""
    problem = standings.problem
    limits = standings.limits
    if problem.directions.any() or not len(problem.grid.sources):
        return []
    if n_classes := problem.n_classes:
        sizes = [n_classes, 2 * n_classes, 4 * n_classes]
        usual = sizes[0]
        most = limits.prototypes * n_classes
    else:
        sizes = [3, 6, _MOST_NEAREST]
        usual = sizes[1]
        most = min(limits.prototypes, _MOST_NEAREST)
    if limits.form != NEAREST:
        sizes = [usual]
    most = max(min(most, len(standings.race.rows) // ROWS_EACH, MOST_IN_ALL), n_classes, 1)
    teacher = standings.leader.candidate
    sizes = sorted({min(size, most) for size in sizes})
    return [Taught(teacher.objective, teacher, size) for size in sizes]
