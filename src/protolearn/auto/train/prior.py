"""How large each parameter is expected to be. The rows themselves revise that.

The parameters of one kind and one column are a *group*, with one prior variance. MacKay's (1992)
update sets it to their sum of squares over the number of them that the rows determine. An idle
column's variance thus falls toward 0, and a category of many idle levels drops out whole.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...engine import Array
from ..inputs.binning import SEGMENTS, Binning


class Role(IntEnum):
    """Each part of the parameters has a constant, slopes, squares and levels, in this order."""

    SHARED = 0
    OWN_NEARNESS = 4
    OWN_VALUE = 8
    BEND = 12
    STRAIGHTNESS = 13


N_PARTS = 4  # each of the first roles has a kind for each of these, hence their steps of four
CONSTANT, SLOPE, SQUARE, LEVEL = range(N_PARTS)


class Belief(NamedTuple):
    """About one kind of parameter, before any row is seen."""

    deviation: float
    pace: float  # a factor on the rate of descent
    pooling: float  # how many parameters' worth of say the other columns have; 0 if it is fixed


# The figures come from a coordinate search over some forty public tables. The optimum is flat:
# doubling or halving any one of them changes the mean loss by about a percent or less.
_BELIEFS = (
    Belief(10, 1, 0),  # a shared constant
    Belief(0.3, 1, 2.5),  # a shared slope
    Belief(0.15, 0.5, 2.5),  # a shared square
    Belief(0.3, 1, 2.5),  # a shared level
    Belief(3, 1, 0),  # an own nearness's constant
    Belief(1.0, 1, 1.3),  # an own nearness's slope
    Belief(0.3, 0.5, 1.3),  # an own nearness's square
    Belief(0.4, 1, 1.3),  # an own nearness's level
    Belief(0.5, 1, 0),  # an own value's constant
    Belief(0.5, 1, 1.3),  # an own value's slope
    Belief(0.15, 0.5, 1.3),  # an own value's square
    Belief(0.25, 1, 1.3),  # an own value's level
    Belief(0.55, 1.3, 4),  # a scale's bend
    Belief(0.4, 1.3, 0),  # a scale's straightness
)
_DEVIATION, _PACE, _POOLING = np.array(_BELIEFS).T
_LOG_VARIANCE = 2 * np.log(_DEVIATION)

_EM_STEPS = 20  # at most, in case the share of the columns that act does not settle
_SETTLED = 1e-3  # a change of that share which hardly moves any column's chance
_LEAST_CHANCE = 1e-3  # that a column acts; any less would only make the descent stiff
_VARIANCES = 1e-8, 25.0  # the least and the most, so that no prior is rigid or absent


def _numbered(keys: Array) -> tuple[Array, Array]:
    """As `np.unique` with its inverse, for small whole numbers, which need no sorting."""
    is_used = np.bincount(keys) > 0
    return np.flatnonzero(is_used), (is_used.cumsum() - 1)[keys]


def _kinds_and_columns(grid: Binning, owner: Array, is_number: bool) -> tuple[Array, Array]:
    """Of each parameter, in the engine's order: the coefficients that each owner's heads share,
    those of each head, and then the shape of each scale."""
    n_scales = len(grid.numbers)
    n_owners = owner.max() + 1
    part = np.repeat([CONSTANT, SLOPE, SQUARE, LEVEL], [1, n_scales, n_scales, grid.edges[-1]])
    role_of_head = np.where(is_number & (owner == 1), Role.OWN_VALUE, Role.OWN_NEARNESS)
    shared = (Role.SHARED + part).repeat(n_owners)
    own = (part[:, None] + role_of_head).ravel()
    shapes = np.tile([Role.BEND] * SEGMENTS + [Role.STRAIGHTNESS], n_scales)
    source = np.r_[-1, grid.numbers, grid.numbers, np.repeat(grid.factors, grid.sizes)]
    columns = source.repeat(n_owners), source.repeat(len(owner)), grid.numbers.repeat(SEGMENTS + 1)
    return np.r_[shared, own, shapes].astype(int), np.concatenate(columns).astype(int)


@dataclass
class Prior:
    """Arrays over the parameters, in the engine's order, except for those over the groups."""

    kind: Array
    column: Array  # −1 for a constant
    group: Array
    pace: Array  # 0 for a parameter that stays at its start
    counts_as: Array  # less than 1 where adding the same to all classes would change nothing
    kind_of_group: Array
    variance: Array  # of each group

    @classmethod
    def of(
        cls,
        grid: Binning,
        owner: Array,
        *,
        is_number: bool,
        is_additive: bool,
        pace_of_values: float,
    ) -> "Prior":
        """`owner` is the class of each head; for a number, 0 for a nearness and 1 for a value."""
        kind, column = _kinds_and_columns(grid, owner, is_number)
        keys, group = _numbered((column + 1) * len(_BELIEFS) + kind)

        n_owners = owner.max() + 1
        is_shared = kind < Role.OWN_NEARNESS
        is_own = ~is_shared & (kind < Role.BEND)
        pace = _PACE[kind]
        if is_additive:
            pace[is_own] = 0
        counts_as = np.ones(len(kind))
        if is_number:
            pace[is_shared | (is_own & (kind >= Role.OWN_VALUE))] *= pace_of_values
            # A nearness that all share changes nothing. It is the first of the owners.
            pace[np.flatnonzero(is_shared)[::n_owners]] = 0
        else:
            counts_as[is_shared] = 1 - 1 / n_owners
        kind_of_group = keys % len(_BELIEFS)
        variance = _DEVIATION[kind_of_group] ** 2
        return cls(kind, column, group, pace, counts_as, kind_of_group, variance)

    def determined(self, curvature: Array) -> Array:
        """For each parameter, from 0 to 1, how far the rows rather than the prior fix it."""
        ratio = curvature * self.variance[self.group]
        return np.where(self.pace > 0, ratio / (1 + ratio) * self.counts_as, 0)

    def inclusion(self, x: Array, curvature: Array, determined: Array) -> Array:
        """For each parameter, the chance that its column acts at all.

        A column's Bayes factor is Laplace's, from its parameters `x`. How many columns act is
        estimated with them, so that a table of many idle ones asks more of each.
        """
        acts = (self.kind < Role.BEND) & (self.column >= 0) & (determined > 0)
        ratio = (curvature * self.variance[self.group])[acts]
        fit = x[acts] ** 2 * (curvature + 1 / self.variance[self.group])[acts]
        index = _numbered(self.column[acts])[1]
        log_factors = np.bincount(index, fit - self.counts_as[acts] * np.log1p(ratio)) / 2
        share = 0.5
        for _ in range(_EM_STEPS):
            chances = expit(log_factors + math.log(share / (1 - share)))
            before = share
            share = (float(chances.sum()) + 1) / (len(chances) + 2)
            if abs(share - before) < _SETTLED:
                break
        of_parameters = np.ones(len(x))
        of_parameters[acts] = np.maximum(chances[index], _LEAST_CHANCE)
        return of_parameters

    def revise(self, x: Array, determined: Array, bending: float) -> None:
        """Update the variances at the parameters `x`. `bending` above 1 lets the scales' grow."""
        kinds = self.kind_of_group
        count = len(_BELIEFS)
        logs = np.bincount(kinds, np.log(self.variance), count) + _LOG_VARIANCE
        usual = np.exp(logs / (np.bincount(kinds, minlength=count) + 1))
        usual[Role.BEND] *= bending
        say = _POOLING[kinds]
        squares = np.bincount(self.group, x.astype(float) ** 2) + say * usual[kinds]
        revised = squares / np.maximum(np.bincount(self.group, determined) + say, 1e-9)
        self.variance = np.where(say > 0, revised.clip(*_VARIANCES), self.variance)
