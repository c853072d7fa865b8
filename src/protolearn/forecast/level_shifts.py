"""Shifts of a series' level, and its past as it would have been at the present level.

Left in a past, one shift passes for three things that go on: a trend, a season and noise. As in
`decomposition`, each row of an array is the past at one origin.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..engine import Array
from ..engine.loops.steps import COST, FIGURES, FREEDOM, THETA, VARIANCE, search_steps
from .decomposition import effects_of, mean_of, on_its_scale

_THETAS = np.array([0.0, 0.4, 0.7, 0.9, 1.0])  # from a random walk to pure noise
# Twice the log likelihood that a step must gain: that of 4.5 standard errors, which the best of
# some hundred places hardly reaches by chance.
_PRICE = 20.0
_PRICE_OF_SUMS = 2.0  # the same, for a positive series to shift by sums and not by factors
_MOST_STEPS = 6  # in a past; a series with more is left to the smoothing for the rest
_LASTING = 3  # values, from which a new level is likelier than a blip
_SETTLED = 5  # values, from which the interval no longer allows for a return
_CLEARLY = 3.0  # standard errors between two levels; nearer ones are taken for the same


class Shifts(NamedTuple):
    """What became of some pasts."""

    past: Array  # at the present level, and without blips
    is_moving: Array  # of that shape: the values after a step, until they have lasted
    ages: Array  # (origins,): the steps since the present level began; 0 if there was no other
    doubt: Array  # (origins,): how far off the level lies that may yet prove to be the true one

    @classmethod
    def none(cls, past: Array) -> "Shifts":
        return cls(
            past=past.copy(),
            is_moving=np.zeros(past.shape, bool),
            ages=np.zeros(len(past), int),
            doubt=np.zeros(len(past)),
        )


class _Steps(NamedTuple):
    """As `search_steps` gives them, for many pasts or for one."""

    places: Array
    triangle: Array
    fit: Array


class _Runs(NamedTuple):
    """The stretches between the steps of one past."""

    starts: Array
    lengths: Array  # in known values
    apart: Array  # (runs, runs): the level of one less that of another; 0 if it may be chance


def _steps(z: Array, columns: Array, periods: Sequence[int]) -> _Steps:
    """Those that the `columns`, which are known ahead, do not explain."""
    rest = z - effects_of(z, columns, periods)
    steps = _Steps(
        places=np.zeros((len(z), _MOST_STEPS), np.int64),
        triangle=np.zeros((len(z), _MOST_STEPS + 1, _MOST_STEPS + 2)),
        fit=np.full((len(z), FIGURES), np.inf),
    )
    search_steps(np.ascontiguousarray(rest), np.array(periods, np.int64), _THETAS, _PRICE, *steps)
    return steps


def _likelier_steps(
    values: Array, columns: Array, common: Array, periods: Sequence[int]
) -> tuple[_Steps, Array]:
    """As factors or as sums, whichever fits each past better; and which are logs of factors."""
    z, is_log = on_its_scale(values)
    steps = _steps(z - np.where(is_log, common, 0), columns, periods)
    is_log = is_log[:, 0]
    rows = np.flatnonzero(is_log & steps.places.any(axis=1))
    sums = _steps(values[rows], columns[rows], periods)
    jacobian = 2 * steps.fit[rows, FREEDOM] * mean_of(z[rows])
    is_sum = sums.fit[:, COST] + _PRICE_OF_SUMS < steps.fit[rows, COST] + jacobian
    is_log[rows[is_sum]] = False
    for of_factors, of_sums in zip(steps, sums):
        of_factors[rows[is_sum]] = of_sums[is_sum]
    return steps, is_log


def _runs(steps: _Steps, known: Array) -> _Runs:
    """Of one past, which has values at the columns `known`."""
    count = np.count_nonzero(steps.places)
    order = np.argsort(steps.places[:count])
    starts = np.r_[0, steps.places[order]]
    regression = steps.triangle[1 : count + 1]
    design = regression[:, 1 + order]
    estimates = regression[:, -1]
    # Each run's level, as a sum of independent estimates with the variance of the noise.
    weights = np.tri(len(starts), len(starts) - 1, -1) @ np.linalg.pinv(design)
    contrasts = weights[:, None] - weights
    apart = contrasts @ estimates
    is_clear = apart**2 > _CLEARLY**2 * steps.fit[VARIANCE] * (contrasts**2).sum(axis=2)
    lengths = np.diff(np.searchsorted(known, starts), append=len(known))
    return _Runs(starts, lengths, np.where(is_clear, apart, 0))


def _moves(runs: _Runs, *, is_walk: bool) -> tuple[Array, float]:
    """How far each run is from the present level, or NaN where that cannot be told yet; and the
    doubt about that level."""
    settled = np.flatnonzero(runs.lengths >= _SETTLED).max(initial=0)
    jump = runs.apart[-1, settled]
    if not jump or runs.lengths[-1] >= _LASTING:
        return runs.apart[-1], -jump
    if runs.lengths[settled + 1 :].sum() < _LASTING and not is_walk:  # a blip, so far
        return runs.apart[settled], jump
    # A walk tends to keep its jumps, and step upon step may be a trend that has begun.
    return np.where(np.arange(len(runs.starts)) <= settled, runs.apart[settled], np.nan), 0.0


def _began(runs: _Runs, moves: Array) -> int | None:
    """The column at which the present level began, if there was another before it."""
    is_present = (runs.lengths >= _LASTING) & (moves == 0)
    former = np.flatnonzero((runs.lengths >= _SETTLED) & (np.abs(moves) > 0))
    if not len(former):
        return None
    present_since = former[-1] + np.flatnonzero(is_present[former[-1] :])
    return int(runs.starts[present_since[0]]) if len(present_since) else None


def shifts_in(
    past: Array, is_known: Array, columns: Array, common: Array, periods: Sequence[int]
) -> Shifts:
    """`columns` are those known ahead, and `common` is the season of all series, in logs."""
    steps, is_log = _likelier_steps(np.where(is_known, past, np.nan), columns, common, periods)
    shifts = Shifts.none(past)
    times = np.arange(past.shape[1])
    for row in np.flatnonzero(steps.places.any(axis=1)):
        known = np.flatnonzero(is_known[row])
        runs = _runs(_Steps(*(part[row] for part in steps)), known)
        moves, doubt = _moves(runs, is_walk=steps.fit[row, THETA] == 0)
        moved = np.interp(times, known, np.nan_to_num(moves).repeat(runs.lengths))
        if is_log[row]:
            shifts.past[row] *= np.exp(moved)
            shifts.doubt[row] = shifts.past[row, -1] * np.expm1(doubt)
        else:
            shifts.past[row] += moved
            shifts.doubt[row] = doubt
        for start in runs.starts[np.isfinite(moves)][1:]:
            shifts.is_moving[row, start : start + _LASTING] = True
        if began := _began(runs, moves):
            shifts.ages[row] = len(times) - began
    return shifts
