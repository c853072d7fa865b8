"""Kohonen's online rule, and the pass that gives each node of a sequence or tree its context."""

from typing import NamedTuple

import numpy as np

from . import Array
from .compiler import helper, kernel
from .formulas import SQUARED, Formula, distances_from, keep_in_domain
from .vector import constant, exp, if_less, lanes, load, maximum, minimum, store


class Grid(NamedTuple):
    """Where the units lie. `x` and `y` are padded to whole vectors; a flat map's period is huge."""

    x: Array
    y: Array
    period_x: float
    period_y: float
    bubble: bool


@helper
def _least(d: Array) -> int:
    winner, best = 0, np.inf
    for j in range(len(d)):
        if d[j] < best:
            winner, best = j, d[j]
    return winner


@helper
def _neighbourhood(grid: Grid, winner: int, radius: float, h: Array) -> None:
    zero, one = constant(h, 0), constant(h, 1)
    for at in range(0, len(h), lanes(h)):
        dx = load(grid.x, at) - constant(h, grid.x[winner])
        dy = load(grid.y, at) - constant(h, grid.y[winner])
        dx, dy = maximum(dx, zero - dx), maximum(dy, zero - dy)
        dx = minimum(dx, constant(h, grid.period_x) - dx)
        dy = minimum(dy, constant(h, grid.period_y) - dy)
        scaled = (dx * dx + dy * dy) * constant(h, 1 / (radius * radius))
        if grid.bubble:
            store(h, at, if_less(scaled, constant(h, 1 + 1e-9), one, zero))
        else:
            store(h, at, exp(scaled * constant(h, -0.5)))


@kernel
def organise(
    X: Array,
    order: Array,
    W: Array,
    formula: Formula,
    grid: Grid,
    rates: Array,
    radii: Array,
    d: Array,
) -> None:
    """Present the rows `order`, moving `W` in place. A gap neither counts nor moves anything."""
    h = np.empty(len(grid.x))
    for t in range(len(order)):
        x = X[order[t]]
        gaps = formula.kind == SQUARED and np.isnan(x.sum())
        if gaps:
            for j in range(len(W)):
                d[j] = 0.0
                for f in range(len(x)):
                    d[j] += 0.0 if np.isnan(x[f]) else (x[f] - W[j, f]) ** 2
        else:
            distances_from(x, W, formula, d)
        _neighbourhood(grid, _least(d), radii[t], h)
        for j in range(len(W)):
            if h[j] > 1e-3:
                step = rates[t] * h[j]
                for f in range(len(x)):
                    W[j, f] += step * (0.0 if np.isnan(x[f]) else x[f] - W[j, f])
                if formula.domain:
                    keep_in_domain(W, j, formula.domain)


@kernel
def fill_contexts(Z: Array, children: Array, W: Array, merged: Array, winners: Array) -> None:
    """Complete each row of `Z` with `merged[winner]` of each child, and find its own winner.

    Children come before their parents; −1 is no child, and leaves zeros.
    """
    size, d = merged.shape[1], np.empty(len(W))
    for i in range(len(Z)):
        for place in range(children.shape[1]):
            child, at = children[i, place], Z.shape[1] - (children.shape[1] - place) * size
            for f in range(size):
                Z[i, at + f] = merged[winners[child], f] if child >= 0 else 0.0
        distances_from(Z[i], W, Formula(SQUARED, 2.0, 0), d)
        winners[i] = _least(d)
