"""The mean of two additive models, which is additive too."""

from dataclasses import replace

import numpy as np

from ..inputs.imputation import Imputer
from ..model.predictor import Predictor
from ..model.terms import Terms


def _mean(first: Terms, second: Terms, share: float) -> Terms:
    return Terms(
        (1 - share) * first.constant + share * second.constant,
        np.vstack([(1 - share) * first.linear, share * second.linear]),
        np.vstack([(1 - share) * first.square, share * second.square]),
        (1 - share) * first.table + share * second.table,
    )


def blended(learned: Predictor, linear: Predictor, share: float) -> Predictor:
    """With this `share` of the `linear` model. Both must have the same factors. Each number then
    has two scales: its learned one, and a straight one."""
    ours, theirs = learned.scales, linear.scales
    grid = replace(
        ours.grid,
        numbers=np.r_[ours.grid.numbers, theirs.grid.numbers],
        knots=np.vstack([ours.grid.knots, theirs.grid.knots]),
        span=np.vstack([ours.grid.span, theirs.grid.span]),
    )
    imputer, before = theirs.imputer, (len(ours.values), 0)
    if imputer:
        imputer = Imputer(np.pad(imputer.centre, before), np.pad(imputer.axes, (before, (0, 0))))
    values = np.vstack([ours.values, theirs.values])
    return Predictor(
        replace(ours, grid=grid, values=values, imputer=imputer),
        _mean(learned.nearness, linear.nearness, share),
        learned.labels,
        learned.values and linear.values and _mean(learned.values, linear.values, share),
    )
