"""Estimates and scores for times to an event, some of which are cut short (censored).

A row is at risk after its entry, and up to its time. At a tied time, the events come first.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..columns.kinds.shared.anonymity import aggregated
from ..engine import Array
from ..engine.thinning import thinned
from .scores import Performance

_MOST_PAIRED = 4000  # events; each is compared with all rows, so more cost much time
_PAIRS_AT_ONCE = 2**22  # which keeps each array of them to 32 MB


class Steps(NamedTuple):
    """A function of time that changes at `times` to `values`."""

    times: Array
    values: Array
    first: float

    def at(self, times: Array, side: Literal["left", "right"] = "right") -> Array:
        """With "left", just before those times."""
        return np.r_[self.first, self.values][np.searchsorted(self.times, times, side)]


@dataclass(frozen=True)
class Cohort:
    """Rows that were followed. A cause of 0 is a censoring, 1 the event that is asked about, and
    any higher one an event that competes with it."""

    times: Array
    causes: Array
    weight: Array
    entries: Array | None = None

    @classmethod
    def of(
        cls, times: Array, causes: Array, weight: Array | None = None, entries: Array | None = None
    ) -> "Cohort":
        return cls(times, causes, np.ones(len(times)) if weight is None else weight, entries)

    def take(self, rows: Array) -> "Cohort":
        entries = None if self.entries is None else self.entries[rows]
        return Cohort(self.times[rows], self.causes[rows], self.weight[rows], entries)

    def aggregated(self, units: Array | None) -> "Cohort":
        """With each time as the mean of those of at least five rows, or `units`."""
        times = aggregated(self.times, units)
        if self.entries is None:
            return replace(self, times=times)
        entries = np.minimum(aggregated(self.entries, units), np.nextafter(times, -np.inf))
        return replace(self, times=times, entries=entries)

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.times)

    @cached_property
    def _index(self) -> Array:
        return np.searchsorted(self.distinct, self.times)

    def happened(self, cause: int | None = None) -> Array:
        """The weight of the events at each distinct time: of one `cause`, or of any."""
        is_event = self.causes > 0 if cause is None else self.causes == cause
        return np.bincount(self._index, self.weight * is_event)

    def is_at_risk(self, time: Array | float) -> Array:
        """For each row; with a column of times, for each of those too."""
        is_in = self.times >= time
        return is_in if self.entries is None else is_in & (self.entries < time)

    def at_risk(self, risk: Array | float = 1.0) -> Array:
        """The summed weight, times the `risk`, of the rows at risk at each distinct time."""
        each = self.weight * risk
        changes = np.bincount(self._index, each)
        if self.entries is not None:
            first = np.searchsorted(self.distinct, self.entries, "right")
            changes -= np.bincount(first, each, len(self.distinct) + 1)[1:]
        return np.maximum(changes[::-1].cumsum()[::-1], 1e-300)

    def followed_until(self, rows: int) -> float:
        """The last time at which so many rows are at risk; 0 if they never are."""
        counts = Cohort.of(self.times, self.causes, entries=self.entries).at_risk()
        return float(self.distinct[counts >= rows].max(initial=0))

    def hazard(self, cause: int = 1, risk: Array | float = 1.0) -> Steps:
        """Nelson and Aalen's cumulative hazard; with each row's relative `risk`, Breslow's."""
        return Steps(self.distinct, (self.happened(cause) / self.at_risk(risk)).cumsum(), 0.0)

    def exposure(self, hazard: Steps) -> Array:
        """The cumulative `hazard` over the time for which each row was at risk."""
        if self.entries is None:
            return hazard.at(self.times)
        return hazard.at(self.times) - hazard.at(self.entries)

    @cached_property
    def survival(self) -> Steps:
        """Kaplan and Meier's share that is without any event."""
        return Steps(self.distinct, np.cumprod((1 - self.happened() / self.at_risk()).clip(0)), 1.0)

    def incidence(self, cause: int = 1) -> tuple[Steps, Steps]:
        """Aalen and Johansen's share that has had this `cause`; and its standard error by the delta
        method, which is Greenwood's where no cause competes."""
        reaching = self.at_risk()
        happened = self.happened(cause)
        before = self.survival.at(self.distinct, "left")
        share = np.cumsum(before * happened / reaching)
        # Unequal weights count as fewer rows.
        effective = reaching**2 / self.at_risk(self.weight)
        of_any = self.happened() / reaching  # hazards
        of_cause = happened / reaching
        greenwood = of_any / (effective * np.maximum(1 - of_any, 1 / effective))
        crossed = before * of_cause / effective

        def ahead(terms: Array, power: int) -> Array:
            """Σ_j terms_j (share − share_j)^power, over the times up to each."""
            sums = [np.cumsum(terms * share**k) for k in range(3)]
            first = share * sums[0] - sums[1]
            return first if power == 1 else share * (first - sums[1]) + sums[2]

        variance = (
            ahead(greenwood, 2)
            + np.cumsum(before * crossed * (1 - of_cause))
            - 2 * ahead(crossed, 1)
        )
        error = np.sqrt(variance.clip(0))
        return Steps(self.distinct, share, 0.0), Steps(self.distinct, error, 0.0)

    def outcomes(self, times: Array) -> tuple[Array, Array]:
        """(rows, times): whether each row has had the event by then; and its weight, which is 0
        where that is unknown and makes up for those (Graf and others, 1999)."""
        has_ended = (self.times[:, None] <= times) & (self.causes > 0)[:, None]
        is_at_risk = self.is_at_risk(times[:, None]).T
        # The weight that would be at risk if no row were censored, over that which is.
        total = self.weight.sum()
        of_ends = (total * self.survival.at(self.distinct, "left") / self.at_risk())[self._index]
        of_others = total * self.survival.at(times, "left") / (self.weight @ is_at_risk + 1e-300)
        weights = np.where(has_ended, of_ends[:, None], np.where(is_at_risk, of_others, 0))
        return has_ended & (self.causes == 1)[:, None], weights

    def concordance(self, risk: Array, until: float | None = None) -> Performance:
        """Harrell's: the share of the comparable pairs in which the earlier event has the higher
        risk. With a time `until`, Uno's, which is corrected for the censoring."""
        times = self.times
        weight = np.where(self.causes == 1, self.weight, 0.0)
        if until is not None:
            followed = self.at_risk() / self.survival.at(self.distinct, "left").clip(1e-300)
            weight = np.where(times <= until, weight, 0.0)
            weight = weight * (self.weight.sum() / followed[self._index]) ** 2
        earlier = thinned(np.flatnonzero(weight), _MOST_PAIRED)
        # For each row, the weight of its comparable pairs, and of those in the right order.
        pairs = np.zeros(len(times))
        right = np.zeros(len(times))
        for some in np.array_split(earlier, len(earlier) * len(times) // _PAIRS_AT_ONCE + 1):
            is_tied = (times == times[some, None]) & (self.causes == 1)
            is_later = self.is_at_risk(times[some, None]) & ~is_tied
            comparable = is_later * weight[some, None] * self.weight
            agrees = comparable * (np.sign(risk[some, None] - risk) + 1) / 2
            for total, part in ((right, agrees), (pairs, comparable)):
                total += part.sum(axis=0)
                total[some] += part.sum(axis=1)
        if not pairs.any():
            return Performance("concordance", 0.5, np.full(len(times), 0.5 / len(times)))
        value = right.sum() / pairs.sum()
        return Performance("concordance", float(value), 2 * (right - value * pairs) / pairs.sum())

    def brier_losses(self, incidence: Array, grid: Array) -> Array:
        """Each row's part in the integrated Brier score, for the predicted `incidence` of the event
        at the times `grid`."""
        outcomes, weights = self.outcomes(grid)
        losses = weights * (outcomes - incidence) ** 2
        return np.trapezoid(losses, grid) / np.ptp(grid) if len(grid) > 1 else losses[:, 0]

    def partial_likelihood(self, scores: Array, cause: int = 1) -> float:
        """The log of Cox's, with Breslow's handling of ties."""
        scores = scores - scores.max()
        of_events = (self.weight * (self.causes == cause)) @ scores
        return float(of_events - self.happened(cause) @ np.log(self.at_risk(np.exp(scores))))
