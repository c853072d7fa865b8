"""Presenting rows one at a time, for every method that learns online."""

from collections.abc import Callable

import numpy as np

from ..distances import Distance
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.loops.formulas import GIVEN
from ..engine.loops.modulation import Modulation
from ..engine.loops.online import Rates, present
from ..runtime.errors import InputError
from .checks import check_choice

Schedule = Callable[[Array], Array]

# "inverse" and "exponential" both end at a hundredth of the rate.
SCHEDULES: dict[str, Schedule] = {
    "linear": lambda done: 1 - done,
    "inverse": lambda done: 1 / (1 + 99 * done),
    "exponential": lambda done: 0.01**done,
    "constant": np.ones_like,
}
_STEPS_AT_ONCE = 200_000  # between two looks at Ctrl-C


def rate_shares(schedule: str | Schedule, done: Array) -> Array:
    """The share of the learning rate, as the share of training `done` goes from 0 to 1."""
    if not callable(schedule):
        check_choice("schedule", schedule, SCHEDULES)
        schedule = SCHEDULES[schedule]
    shares = np.broadcast_to(schedule(done), done.shape)
    if not (np.isfinite(shares) & (shares >= 0)).all():
        raise InputError("The schedule must give finite shares of at least 0.")
    return shares


def shuffled(rows: Rows, steps: int, rng: np.random.Generator) -> Array:
    """`steps` row indices in random order, each row as often as its weight asks."""
    marks = (np.arange(steps) + rng.random()) * (rows.total_weight / steps)
    return rng.permutation(np.searchsorted(np.cumsum(rows.weight), marks).clip(max=len(rows) - 1))


def step_through(
    rows: Rows,
    order: Array,
    W: Array,
    labels: Array,
    rule: Modulation,
    distance: Distance,
    rates: Rates,
    user_pulls: Callable[[Array, Array, int], Array] | None = None,
) -> None:
    """Move `W` in place for each row of `order`.

    A distance that only NumPy knows is asked for each row, and so is `user_pulls`.
    """
    X, y, _ = rows.chunk()
    formula = distance.formula
    if user_pulls:
        formula = formula._replace(kind=GIVEN)
    distances = np.empty(len(W))
    pulls = np.empty(len(W))
    stride = 1 if formula.kind == GIVEN else _STEPS_AT_ONCE
    for start in range(0, len(order), stride):
        part = slice(start, start + stride)
        if formula.kind == GIVEN:
            distances[:] = distance.pairwise(X[order[part]], W)[0]
        if user_pulls:
            pulls[:] = user_pulls(distances, labels, y[order[start]])
        its_rates = rates._replace(by_step=rates.by_step[part])
        present(X, y, order[part], W, labels, rule, formula, its_rates, distances, pulls)
