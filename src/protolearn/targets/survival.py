"""Estimates and scores for times to an event, some of which are cut short (censored)."""

from typing import Literal, NamedTuple

import numpy as np

from ..engine import Array
from .scores import Merit

_MOST_PAIRED = 4000  # events, each of which is compared with all rows


class Steps(NamedTuple):
    """A function of time that changes at `times` to `values`."""

    times: Array
    values: Array
    first: float

    def at(self, times: Array, side: Literal["left", "right"] = "right") -> Array:
        """With "left", just before those times."""
        return np.r_[self.first, self.values][np.searchsorted(self.times, times, side)]


def _at_risk(times: Array, events: Array, weight: Array, risk: Array | float) -> tuple[Array, ...]:
    """The distinct times, the events at each, and the summed risk of the rows that reach it."""
    distinct, index = np.unique(times, return_inverse=True)
    reaching = np.bincount(index, weight * risk)[::-1].cumsum()[::-1]
    return distinct, np.bincount(index, weight * events), np.maximum(reaching, 1e-300)


def cumulative_hazard(
    times: Array, events: Array, weight: Array, risk: Array | float = 1.0
) -> Steps:
    """Nelson and Aalen's; with each row's relative `risk`, Breslow's baseline."""
    distinct, happened, reaching = _at_risk(times, events, weight, risk)
    return Steps(distinct, (happened / reaching).cumsum(), 0.0)


def kaplan_meier(times: Array, events: Array) -> tuple[Steps, Steps]:
    """The share that is still without the event, and its standard error (Greenwood's)."""
    distinct, happened, reaching = _at_risk(times, events, np.ones(len(times)), 1.0)
    survival = np.cumprod(1 - happened / reaching)
    variance = np.cumsum(happened / (reaching * np.maximum(reaching - happened, 1)))
    return Steps(distinct, survival, 1.0), Steps(distinct, survival * np.sqrt(variance), 0.0)


def still_followed(times: Array, events: Array) -> Steps:
    """Kaplan and Meier's for the censoring. At a tied time, the events come first."""
    distinct, happened, reaching = _at_risk(times, events, np.ones(len(times)), 1.0)
    lost = np.bincount(np.searchsorted(distinct, times), 1 - events)
    return Steps(distinct, np.cumprod(1 - lost / np.maximum(reaching - happened, 1)), 1.0)


def concordance(times: Array, events: Array, risk: Array, weight: Array | None = None) -> Merit:
    """Harrell's: the share of the comparable pairs in which the earlier event has the higher risk.
    With a `weight` for each event, Uno's."""
    weight = np.ones(len(times)) if weight is None else weight
    earlier = np.flatnonzero(events * weight)
    earlier = earlier[:: len(earlier) // _MOST_PAIRED + 1]
    right, pairs = np.zeros((2, len(times)))
    for own in np.array_split(earlier, len(earlier) * len(times) // 2**22 + 1):
        is_later = (times > times[own, None]) | ((times == times[own, None]) & (events == 0))
        comparable = is_later * weight[own, None]
        agrees = comparable * (np.sign(risk[own, None] - risk) + 1) / 2
        for total, part in ((right, agrees), (pairs, comparable)):
            total += part.sum(axis=0)
            total[own] += part.sum(axis=1)
    if not pairs.any():
        return Merit("concordance", 0.5, np.full(len(times), 0.5 / len(times)))
    value = right.sum() / pairs.sum()
    return Merit("concordance", float(value), 2 * (right - value * pairs) / pairs.sum())


def brier_losses(times: Array, events: Array, survival: Array, grid: Array) -> Array:
    """Each row's part in the integrated Brier score (Graf and others, 1999), for the predicted
    `survival` at the times `grid`."""
    followed = still_followed(times, events)
    chances = np.where(times[:, None] <= grid, followed.at(times)[:, None], followed.at(grid))
    squares = np.where(times[:, None] <= grid, events[:, None] * survival**2, (1 - survival) ** 2)
    losses = np.divide(squares, chances, out=np.zeros_like(squares), where=chances > 0)
    return np.trapezoid(losses, grid) / np.ptp(grid) if len(grid) > 1 else losses[:, 0]


def partial_likelihood(times: Array, events: Array, weight: Array, scores: Array) -> float:
    """The log of Cox's, with Breslow's handling of ties."""
    scores = scores - scores.max()
    _, happened, reaching = _at_risk(times, events, weight, np.exp(scores))
    return float((weight * events) @ scores - happened @ np.log(reaching))
