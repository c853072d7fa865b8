"""The course of the hazard over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...engine import Array
from ...program.formulas import Value, clip, exp, less
from ...program.operations import Node, apply, joined
from ...runtime.privacy import FEWEST_ROWS
from ...targets.censored_scores import Cohort, Steps

_MOST_KNOTS = 100  # of the evenly spread ones, each of which rests on at least five events
_TOLERANCE = 0.01  # by which the line between two knots may miss the rows' own survival
_MOMENT = 1e-6  # of the follow-up: a step of the hazard takes so long
_PERIODS = 3  # with equally many events, in each of which a prototype's hazard has its own factor
_PRIOR_EVENTS = 30.0  # with which those factors are held at 1
_COARSE = 0.02  # where a larger share of those at risk has an event at once, its ties are mended
_NEWTON_STEPS = 12  # for the one factor that mends them, which starts at 1
_LARGEST_FACTOR = 6.0  # where all who are left have the event, the hazard would be infinite


def _even_knots(cohort: Cohort) -> Array:
    """From the first entry to the end of the follow-up; all times of events, if those are few."""
    happened = np.sort(cohort.times[cohort.causes > 0])
    start = 0.0
    if cohort.entries is not None:
        start = float(cohort.entries.min())
    count = int(np.clip(len(happened) // FEWEST_ROWS, 1, _MOST_KNOTS))
    inner = happened[np.arange(1, count + 1) * len(happened) // count - 1]
    distinct = np.unique(happened)
    if len(distinct) <= count:
        inner = distinct
    return np.unique(np.r_[start, inner, cohort.times.max()])


def _observed_hazards(cohort: Cohort, times: Array) -> Array:
    """(causes, times): cumulative hazards, under which survival is Kaplan and Meier's."""
    happened = cohort.happened()
    spared = (1 - happened / cohort.at_risk()).clip(np.exp(-_LARGEST_FACTOR))
    for_each_event = -np.log(spared) / np.where(happened > 0, happened, 1)
    causes = range(1, int(cohort.causes.max()) + 1)
    jumps = (cohort.happened(cause) * for_each_event for cause in causes)
    return np.array([Steps(cohort.distinct, jump.cumsum(), 0.0).at(times) for jump in jumps])


def knots_of(cohort: Cohort) -> Array:
    """The times between which a hazard runs straight.

    Where few rows are left, or many events are tied, the hazard rises in large steps. A straight
    line would spread those back over the time before them, so they get knots of their own.
    """
    even = _even_knots(cohort)
    events = np.unique(cohort.times[cohort.causes > 0])
    just_before = (events - _MOMENT * np.ptp(even)).clip(even[0])
    times = np.unique(np.r_[even, just_before, events])
    hazards = _observed_hazards(cohort, times)
    survival = np.exp(-hazards.sum(axis=0))
    is_knot = np.isin(times, even)
    while True:
        lines = [np.interp(times, times[is_knot], hazard[is_knot]) for hazard in hazards]
        misses = survival * np.abs(np.expm1(hazards - lines)).max(axis=0)
        if misses.max() <= _TOLERANCE:
            return times[is_knot]
        is_knot[misses.argmax()] = True


def hazards_of(cohort: Cohort, risks: Sequence[Array]) -> list[Steps]:
    """The cumulative hazard of each cause, from each row's relative `risks`.

    Breslow's estimate expects too few events where many are tied. There, the jumps are raised until
    they expect as many as happened. Without risks, that gives Kaplan and Meier's curve.
    """
    jumps = np.array(
        [
            np.diff(cohort.hazard(cause, risk).values, prepend=0)
            for cause, risk in enumerate(risks, 1)
        ]
    )
    happened = cohort.happened()
    for at in np.flatnonzero(happened > _COARSE * cohort.at_risk()):
        rows = cohort.is_at_risk(cohort.distinct[at])
        hazard = jumps[:, at] @ [risk[rows] for risk in risks]
        weight = cohort.weight[rows]
        factor = 1.0
        for _ in range(_NEWTON_STEPS):
            spared = weight * np.exp(-factor * hazard)
            step = (happened[at] - weight.sum() + spared.sum()) / (spared @ hazard + 1e-300)
            factor = min(factor + step, _LARGEST_FACTOR)
        jumps[:, at] *= factor
    return [Steps(cohort.distinct, jump.cumsum(), 0.0) for jump in jumps]


@dataclass(frozen=True)
class Baseline:
    """Each prototype's cumulative hazard at a relative risk of 1. It runs straight between the
    `times`, of which the last is the end of the follow-up."""

    times: Array
    hazards: Array  # (prototypes, times)

    @classmethod
    def of(
        cls, cohort: Cohort, knots: Array, cause: int, common: Steps, risk: Array, shares: Array
    ) -> "Baseline":
        """From the `common` hazard, each row's relative `risk`, and each prototype's `shares`."""
        happened = np.sort(cohort.times[cohort.causes == cause])
        period = np.searchsorted(happened, knots) * _PERIODS // (len(happened) + 1)
        ends = np.r_[-1.0, [knots[period <= p].max() for p in range(_PERIODS)]]
        breslow = cohort.hazard(cause, risk)
        reached = np.minimum(cohort.times[:, None], ends)
        if cohort.entries is not None:
            reached = np.maximum(reached, cohort.entries[:, None])
        served = shares.T * cohort.weight
        expected = (served * risk) @ np.diff(breslow.at(reached))
        is_within = np.diff(cohort.times[:, None] <= ends).astype(float)
        observed = (served * (cohort.causes == cause)) @ is_within
        factors = (observed + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)
        rises = np.diff(common.at(knots), prepend=0)
        return cls(knots, (factors[:, period] * rises).cumsum(axis=1))

    def at(self, times: Array) -> Array:
        """(prototypes, times); NaN past the end of the follow-up."""
        return np.array(
            [np.interp(times, self.times, hazard, 0, np.nan) for hazard in self.hazards]
        )


def incidences(hazards: Array) -> Array:
    """From cumulative `hazards`, (rows, causes, times), at times among which are all knots. Between
    two of those the hazards are constant, so the causes share the events as their hazards do."""
    rises = np.diff(hazards, prepend=0)
    total = hazards.sum(axis=1, keepdims=True)
    shares = rises / np.maximum(rises.sum(axis=1, keepdims=True), 1e-300)
    return (-np.diff(np.exp(-total), prepend=1) * shares).cumsum(axis=2)


def medians(knots: Array, hazards: Array) -> Array:
    """When half of such rows have had an event; NaN if that is past the last of the `knots`."""
    return np.array([np.interp(np.log(2), row, knots, right=np.nan) for row in hazards.sum(axis=1)])


def lowered_curves(times: Array, hazards: Sequence[Node], cause: int) -> tuple[Node, Node, Value]:
    """As parts of a program: the survival, the `incidences` of one cause, and the median. The
    cumulative `hazards` of each cause are at the `times`."""

    def rises(curve: Node, first: float = 0.0) -> Node:
        return curve - joined([first, curve[:-1]])

    whole = apply("add", *hazards).named("hazard")
    survival = exp(-whole)
    step = apply("maximum", rises(whole), 1e-30)
    parts = -rises(survival, 1.0) * rises(hazards[cause]) / step
    passed = clip((np.log(2) - whole[:-1]) / step[1:], 0, 1)  # of each stretch of time
    median = Value(passed @ np.diff(times) + times[0], less(whole[-1], np.log(2)))
    return survival, parts @ np.triu(np.ones((len(times), len(times)))), median
