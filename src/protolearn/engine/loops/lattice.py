"""Kohonen's online rule, and the pass that gives each node of a sequence or tree its context."""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.elementary import exp
from ..vectors.tiles import least, workspace
from ..vectors.vector import (
    BYTES,
    any_less,
    broadcast,
    constant,
    fma,
    if_less,
    lanes,
    load,
    maximum,
    minimum,
    store,
)
from .formulas import SQUARED, Formula, distances_from, keep_in_domain

_NEGLIGIBLE = 1e-3  # of the winner's pull


class Grid(NamedTuple):
    """Where the units lie. `x` and `y` are padded to whole vectors; a flat map's period is huge."""

    x: Array
    y: Array
    period_x: float
    period_y: float
    bubble: bool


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
    """Present the rows `order`, moving `W` in place."""
    h = np.empty(len(grid.x))
    for t in range(len(order)):
        x = X[order[t]]
        distances_from(x, W, formula, d)
        _neighbourhood(grid, least(d, len(d)), radii[t], h)
        for j in range(len(W)):
            if h[j] > _NEGLIGIBLE:
                step = rates[t] * h[j]
                for f in range(len(x)):
                    W[j, f] += step * (x[f] - W[j, f])
                keep_in_domain(W, j, formula.domain)


@kernel
def _organise_tiles(
    X: Array, order: Array, tiles: Array, units: int, grid: Grid, rates: Array, radii: Array
) -> None:
    """One sweep moves the units for a row and measures them against the next."""
    width, d, zero, cut = lanes(tiles), X.shape[1], constant(tiles, 0), constant(tiles, _NEGLIGIBLE)
    h, found, x, following = np.zeros(len(grid.x)), np.empty(len(grid.x)), np.zeros(d), np.zeros(d)
    for t in range(len(order) + 1):
        for f in range(d):
            x[f], following[f] = following[f], X[order[min(t, len(order) - 1)], f]
        rate = constant(tiles, rates[t - 1] if t else 0.0)
        for at in range(0, units, width):
            step, distance = if_less(cut, load(h, at), load(h, at) * rate, zero), zero
            moves = any_less(zero, step)
            for f in range(d):
                w = load(tiles, at * d + f * width)
                if moves and not np.isnan(x[f]):
                    w = fma(step, broadcast(x, f) - w, w)
                    store(tiles, at * d + f * width, w)
                if not np.isnan(following[f]):
                    w = w - broadcast(following, f)
                    distance = fma(w, w, distance)
            store(found, at, distance)
        if t < len(order):
            _neighbourhood(grid, least(found, units), radii[t], h)


def organise_euclidean(
    X: Array, order: Array, W: Array, grid: Grid, rates: Array, radii: Array
) -> None:
    """`organise` with lanes across the units. A gap neither counts nor moves anything."""
    width, (k, d) = BYTES // 8, W.shape
    tiles = workspace(len(grid.x) // width * d, W.dtype).reshape(-1, d, width)
    tiles[:] = np.pad(W, [(0, len(grid.x) - k), (0, 0)]).reshape(-1, width, d).transpose(0, 2, 1)
    _organise_tiles(X, order, tiles, k, grid, rates, radii)
    W[:] = tiles.transpose(0, 2, 1).reshape(-1, d)[:k]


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
        winners[i] = least(d, len(d))
