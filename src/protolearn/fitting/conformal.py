"""Held-out scores, from which sets, intervals and thresholds get the coverage that is asked for."""

import math

import numpy as np

from ..columns.kinds.shared.anonymity import aggregated
from ..engine import Array
from ..runtime.privacy import FEWEST_ROWS
from .checks import check_number

USUAL_COVERAGE = 0.9  # of sets and intervals, unless another is asked for

_MOST_KEPT = 5000  # scores; evenly spaced ones stand for more
_ROUNDING = 1e-9  # by which a sum of weights may fall short of its true value


def conformal_rank(count: int, coverage: float) -> int:
    """A new score is at most the one of this rank, from 1, among `count` held-out ones with the
    chance `coverage`. It is `count` + 1 if they are too few to say."""
    check_number("coverage", coverage, 0, 1, strict=True)
    return math.ceil((count + 1) * coverage - _ROUNDING)


def _effective_rows(weight: Array) -> float:
    """Whole weights count rows. Any others are worth fewer rows, the less equal they are (Kish,
    1965)."""
    if np.allclose(weight, weight.round(), atol=0):
        return float(weight.sum())
    return float(weight.sum() ** 2 / (weight @ weight))


def ranked_scores(scores: Array, weight: Array, is_anonymous: bool = False) -> Array:
    """Ascending scores of equal weight, which are distributed as the `scores` are under `weight`.

    There are as many as the rows are worth, so that `conformal_rank` allows for that.
    """
    scores, weight = scores[weight > 0], weight[weight > 0]
    if not len(scores):
        return scores
    if is_anonymous and len(scores) >= FEWEST_ROWS:
        scores = aggregated(scores)
    count = min(round(_effective_rows(weight)), _MOST_KEPT)
    order = np.argsort(scores, kind="stable")
    reached = weight[order].cumsum() / weight.sum()
    shares = np.arange(1, count + 1) / count
    return scores[order][np.searchsorted(reached, shares - _ROUNDING)]
