"""From trained sums to prototypes that are possible cases.

Training finds each prototype's b − d only up to terms that all prototypes share, as those cancel in
the softmax. That freedom is spent here: each prototype is put inside the data, and as near as can
be to the mean of its rows, without a change to any prediction.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..columns.coded import Columns
from ..engine import Array
from ..engine.chunks.rows import Rows
from .binning import SEGMENTS, Binning
from .predictor import Predictor, softmax
from .terms import Design, Scales, Terms

_BANDS = 4  # prototypes for an additive model of a number, from its lowest values to its highest
_IDLE = 0.02  # terms below this share of the largest, and below `_NEGLIGIBLE`, are dropped
_NEGLIGIBLE = 0.05
_LEAST_SHARE = 1e-3  # of its class; a prototype with less, and under one row, is dropped
_ALIKE = 0.1  # prototypes whose log shares differ by a constant, within this, are merged
# The weights that are tried for a column, as multiples of the spread of its terms. The larger the
# weight, the more alike the prototypes are in that column, so large ones have a price.
_WEIGHTS = np.r_[np.geomspace(0.05, 8, 30), 100, 1e4]
_PRICE = 0.005
_FITTING_STEPS = 8  # of iterative scaling, for the shares of a category's levels


@dataclass(frozen=True)
class Prototypes:
    """Prototype k is at d_k = Σ_j λ_kj (z_j − w_kj)² − Σ_c λ_c ln p_kc[level_c] from a row."""

    positions: Array  # w: (scales, prototypes)
    weights: Array  # λ, of the same shape
    level_shares: Array  # p: (levels, prototypes)
    factor_weights: Array  # λ_c
    bias: Array  # b: a prototype's share of a row is softmax(b − d)
    in_units: Array  # (prototypes, expanded columns), in the user's units

    def distances(self, scales: Scales) -> Terms:
        """d. A level that training never saw costs what the levels do on average."""
        w, weights, grid = self.positions, self.weights, scales.grid
        table = -np.log(self.level_shares.clip(1e-300))
        table *= self.factor_weights.repeat(grid.sizes)[:, None]
        for start, stop in zip(grid.edges, grid.edges[1:]):
            own, seen = table[start:stop], scales.frequencies[start:stop]
            own[seen == 0] = seen @ own
        return Terms((weights * (w**2 + 1)).sum(axis=0), -2 * weights * w, weights, table)


def _memberships(predictor: Predictor, design: Design, rows: Rows) -> Array:
    """(rows, prototypes): each row's weight, spread over the prototypes of its own class."""
    shares = np.exp(predictor.log_shares(predictor.nearness(design)))
    if predictor.values is None:
        shares *= rows.y[:, None] == predictor.labels
    return shares * rows.weight[:, None]


def _banded(predictor: Predictor, values: Terms, design: Design, count: int) -> Predictor:
    """An additive model of a number, as prototypes that share its slopes. Each serves a band of
    the predictions, as in a mixture of Gaussians on them."""
    predicted = values(design)[:, 0]
    centres = np.unique(np.quantile(predicted, (np.arange(count) + 0.5) / count))
    variance = predicted.var() / count + 1e-12
    nearness = values.stretched(centres / variance, -(centres**2) / (2 * variance))
    same = np.zeros(len(centres), int)
    return replace(predictor, nearness=nearness, labels=same, values=values.take(same))


def _merged(predictor: Predictor, design: Design, rows: Rows) -> Predictor:
    """Without prototypes that serve nothing, and with one for several that are the same."""
    mass, labels = _memberships(predictor, design, rows).sum(axis=0), predictor.labels
    nearness = predictor.nearness(design)[:500]
    level = nearness.mean(axis=0)
    nearness -= level
    mixing, kept = np.zeros((len(labels), len(labels))), []  # type: ignore[var-annotated]
    for k in np.argsort(-mass, kind="stable"):
        own = [other for other in kept if labels[other] == labels[k]]
        apart = np.abs(nearness[:, own] - nearness[:, [k]]).max(axis=0)
        if own and apart.min() < _ALIKE:
            mixing[k, own[apart.argmin()]] = 1
        elif not own or mass[k] >= min(_LEAST_SHARE * mass[labels == labels[k]].sum(), 1):
            mixing[k, k] = 1
            kept.append(k)
    kept.sort()
    logs = np.where(mixing[:, kept] > 0, level[:, None], -np.inf)
    shares = softmax(logs.T).T
    joined = predictor.nearness.mixed(shares)
    entropy = -(shares * np.log(shares.clip(1e-300))).sum(axis=0)
    joined = replace(joined, constant=joined.constant + entropy)
    values = predictor.values and predictor.values.mixed(shares)
    return replace(predictor, nearness=joined, labels=labels[kept], values=values)


def _spreads(nearness: Terms, grid: Binning) -> Array:
    """For each scale and factor, how much its terms differ between the prototypes."""
    of_scales = np.ptp(nearness.linear, axis=1) + np.ptp(nearness.square, axis=1)
    of_levels = np.ptp(nearness.table, axis=1)
    return np.r_[of_scales, [of_levels[a:b].max() for a, b in zip(grid.edges, grid.edges[1:])]]


def _without_idle(nearness: Terms, grid: Binning) -> Terms:
    spreads = _spreads(nearness, grid)
    active = (spreads >= min(_IDLE * spreads.max(initial=0), _NEGLIGIBLE))[:, None]
    scales, levels = active[: len(grid.numbers)], active[len(grid.numbers) :].repeat(grid.sizes, 0)
    return Terms(
        nearness.constant,
        nearness.linear * scales,
        nearness.square * scales,
        nearness.table * levels,
    )


def simplified(predictor: Predictor, rows: Rows, most: int) -> Predictor:
    """`predictor` with prototypes worth reading, and at most `most` of them for a number."""
    design = predictor.scales.design(rows.chunk().X)
    if predictor.values and len(predictor.labels) == 1:
        predictor = _banded(predictor, predictor.values, design, min(_BANDS, most))
    elif len(predictor.starts) < len(predictor.labels):
        predictor = _merged(predictor, design, rows)
    return replace(predictor, nearness=_without_idle(predictor.nearness, predictor.scales.grid))


def _on_scales(nearness: Terms, means: Array, say: Array, ends: Array) -> tuple[Array, Array]:
    """Positions and weights for which 2 λ w − linear and λ + square are the same for all
    prototypes. Of those within the `ends`, they are the nearest to the `means`."""
    linear, square, (low, high) = nearness.linear, nearness.square, ends.T[:, :, None]
    spread = (np.ptp(linear, axis=1) + np.ptp(square, axis=1))[:, None]
    least = np.full(len(linear), np.inf)
    positions, weights = means.copy(), np.zeros_like(means)
    for multiple in _WEIGHTS:
        trial = multiple * np.where(spread > 0, spread, 1) + square.max(axis=1)[:, None] - square
        gain = 1 / (2 * trial)
        common = ((means - gain * linear) * gain) @ say / (gain**2 @ say)
        floor, ceiling = (low / gain - linear).max(axis=1), (high / gain - linear).min(axis=1)
        w = gain * (linear + np.minimum(np.maximum(common, floor), ceiling)[:, None])
        cost = np.where(floor <= ceiling, (w - means) ** 2 @ say + _PRICE * multiple, np.inf)
        better = (cost < least) & (spread[:, 0] > 0)
        least[better], positions[better], weights[better] = cost[better], w[better], trial[better]
    return positions, weights


def _on_levels(table: Array, observed: Array, say: Array) -> tuple[Array, float]:
    """Shares p ∝ common · exp(`table` / λ) of one factor's levels, and λ: the nearest to the
    `observed` shares, which are (levels, prototypes)."""
    spread, seen = np.ptp(table, axis=1).max(), observed @ say
    if not spread:
        return observed, 0.0
    multiples = _WEIGHTS[: -2 : 1 if table.size < 2000 else 6]
    tilts = (table - table.max(axis=1, keepdims=True)) / (spread * multiples[:, None, None])
    shares = np.exp(tilts) * seen[:, None]
    for _ in range(_FITTING_STEPS):
        shares /= shares.sum(axis=1, keepdims=True)
        shares *= (seen / np.maximum(shares @ say, 1e-300))[:, :, None]
    shares /= shares.sum(axis=1, keepdims=True)
    costs = -(observed * np.log(shares.clip(1e-300))).sum(axis=1) @ say + _PRICE * multiples
    return shares[costs.argmin()], float(spread * multiples[costs.argmin()])


def _level_counts(codes: Array, count: int, members: Array) -> Array:
    """(levels, prototypes): the members' weight at each level."""
    return np.column_stack([np.bincount(codes, weight, count) for weight in members.T])


def _typical_rows(X: Array, members: Array, grid: Binning, columns: Columns) -> Array:
    """Each prototype's members, as one expanded row. Means are taken among the knots, so that
    neither skew nor a wild value draws them."""
    typical = np.empty((members.shape[1], columns.edges[-1]))
    typical[:, columns.edges[:-1]] = np.fmax.reduce(X)  # right for a column that never varies
    places = grid.places(X)[:, : len(grid.numbers)]
    present = places <= SEGMENTS
    means = (places * present).T @ members / np.maximum(present.T @ members, 1e-300)
    for column, knots, count, own in zip(grid.numbers, grid.knots, grid.segments + 1, means):
        typical[:, columns.edges[column]] = np.interp(own, np.arange(count), knots[:count])
    for column in np.flatnonzero(columns.levels).tolist():
        count = columns.levels[column]
        codes = np.nan_to_num(X[:, column], nan=count).astype(int)
        _put_shares(typical, columns, column, _level_counts(codes, count + 1, members))
    return typical


def _put_shares(rows: Array, columns: Columns, column: int, counts: Array) -> None:
    """Write a category's shares among the cells that are not gaps, which are the last level."""
    shares = counts[:-1] + 1e-300
    rows[:, columns.span(column)] = (shares / shares.sum(axis=0))[int(len(shares) == 2) :].T


def placed(predictor: Predictor, rows: Rows, whole: Binning, columns: Columns) -> Prototypes:
    """The prototypes of `predictor`. Where a column decides nothing, they are typical of their
    rows in it; `whole` is the grid of all columns."""
    scales, nearness, X = predictor.scales, predictor.nearness, rows.chunk().X
    grid, design = scales.grid, scales.design(X)
    members = _memberships(predictor, design, rows) + 1e-6 / len(rows)
    say = np.sqrt(members.sum(axis=0))  # so that a rare class is heard too
    members, say = members / members.sum(axis=0), say / say.sum()
    in_units = _typical_rows(X, members, whole, columns)

    curves = [scales.curve(j) for j in range(len(grid.numbers))]
    ends = np.array([np.interp(span, *curve) for span, curve in zip(grid.span, curves)])
    ends = ends.reshape(-1, 2)
    means = (design.z.T @ members).clip(ends[:, :1], ends[:, 1:])
    positions, weights = _on_scales(nearness, means, say, ends)
    for j in np.flatnonzero(weights.any(axis=1)):
        values = np.interp(positions[j], *curves[j][::-1])
        in_units[:, columns.edges[grid.numbers[j]]] = values.clip(*grid.span[j])

    level_shares, factor_weights = np.zeros_like(nearness.table), np.zeros(len(grid.factors))
    for c, (start, stop) in enumerate(zip(grid.edges, grid.edges[1:])):
        observed = _level_counts(design.levels[:, c] - start, stop - start, members)
        observed += 1e-6 * scales.frequencies[start:stop, None]
        shares, factor_weights[c] = _on_levels(nearness.table[start:stop], observed, say)
        level_shares[start:stop] = shares
        if grid.is_category[c]:
            _put_shares(in_units, columns, grid.factors[c], shares)

    unbiased = Prototypes(positions, weights, level_shares, factor_weights, say, in_units)
    first = Design(*(part[:1] for part in design))
    bias = (nearness(first) + unbiased.distances(scales)(first))[0]
    return replace(unbiased, bias=bias - bias.max())
