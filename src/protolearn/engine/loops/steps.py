"""The search for steps in series (Tsay, 1988; Chen and Liu, 1993).

A series is a line, a fixed season, some steps, a random walk and noise. Its changes are then a
moving average, e[t] − θ e[t − 1], in which a step is one outlier. θ is 0 for a pure walk, and 1 for
pure noise. The covariance of the changes is LLᵀ, where L has a `diagonal` and one band under it.
"""

import math

import numpy as np

from .. import Array
from ..compiler import helper, kernel, part
from .products import dot

FIGURES = 4  # of a fit; its variance is that of e
COST, THETA, VARIANCE, FREEDOM = range(FIGURES)

_FREEDOM_FOR_A_STEP = 6  # values; fewer are fitted by chance
_WORTH_GOING_ON = 0.6  # of a step's price; one step may hide part of what another gains
_ROUNDING = 1e-9  # of a sum of squares


@helper
def _take_out_season(changes: Array, times: Array, period: int) -> None:
    """Change `t` leads from `times[t]` to `times[t + 1]`. Those across a gap teach nothing."""
    means, counts = np.zeros(period), np.zeros(period)
    for t in range(len(changes)):
        if times[t + 1] == times[t] + 1:
            means[times[t] % period] += changes[t]
            counts[times[t] % period] += 1
    drift = 0.0
    for phase in range(period):
        means[phase] /= max(counts[phase], 1.0)
        drift += means[phase] / period
    for t in range(len(changes)):
        for time in range(times[t], times[t + 1]):
            changes[t] -= means[time % period] - drift


@helper
def _whiten(changes: Array, theta: float, diagonal: Array, found: Array) -> None:
    """L⁻¹ `changes`."""
    carried = 0.0
    for t in range(len(changes)):
        found[t] = (changes[t] + carried) / diagonal[t]
        carried = theta * found[t] / diagonal[t]


@helper
def _match(white: Array, theta: float, diagonal: Array, found: Array) -> None:
    """L⁻ᵀ `white`: its product with a whitened step at each place."""
    later = 0.0
    for t in range(len(white) - 1, -1, -1):
        later = (white[t] + theta * later / diagonal[t]) / diagonal[t]
        found[t] = later


@helper
def _factorise(times: Array, theta: float, diagonal: Array, squares: Array) -> float:
    """Fill in the `diagonal`, and the `squares` of a whitened step at each place; and give
    log det LLᵀ."""
    band, total, later = 0.0, 0.0, 0.0
    for t in range(len(diagonal)):
        variance = 2 * theta + (1 - theta) ** 2 * (times[t + 1] - times[t])
        diagonal[t] = math.sqrt(variance - band**2)
        band = theta / diagonal[t]
        total += 2 * math.log(diagonal[t])
    for t in range(len(diagonal) - 1, -1, -1):
        later = (1 + later * (theta / diagonal[t]) ** 2) / diagonal[t] ** 2
        squares[t] = later
    return total


@helper
def _regress(basis: Array, k: int, rest: Array, triangle: Array) -> None:
    """Gram–Schmidt: make row `k` of the `basis` orthonormal to those before it, and take it out of
    the `rest`. The last column of the `triangle` gets what was taken."""
    row = basis[k]
    for j in range(k):
        triangle[j, k] = dot(basis[j], row)
        for t in range(len(row)):
            row[t] -= triangle[j, k] * basis[j, t]
    triangle[k, k] = math.sqrt(dot(row, row)) + _ROUNDING
    triangle[k, -1] = dot(row, rest) / triangle[k, k]
    for t in range(len(row)):
        row[t] /= triangle[k, k]
        rest[t] -= triangle[k, -1] * row[t]


@helper
def _regress_line(line: Array, white: Array) -> None:
    along = dot(line, white)
    for t in range(len(white)):
        white[t] -= along * line[t]


@helper
def _likeliest(matches: Array, squares: Array) -> tuple[int, float]:
    """The place at which a step explains the largest sum of squares, and that sum."""
    best, most = 0, 0.0
    for t in range(len(matches)):
        if squares[t] > _ROUNDING and matches[t] ** 2 > most * squares[t]:
            best, most = t, matches[t] ** 2 / squares[t]
    return best, most


@helper
def _twin(place: int, times: Array, period: int, matches: Array) -> int:
    """Where a phase of the season has just two changes, a rise at one is a fall at the other. This
    is the one that `matches` the changes more as they were, with their season."""
    other, count = place, 0
    for t in range(len(matches)):
        if t != place and (times[t] - times[place]) % period == 0:
            other, count = t, count + 1
    return other if count == 1 and abs(matches[other]) > abs(matches[place]) else place


@part
def _search(
    changes: Array,
    times: Array,
    periods: Array,
    freedom: int,
    thetas: Array,
    price: float,
    places: Array,
    triangle: Array,
    fit: Array,
) -> None:
    """Of one series. The line is regressed on first, and then one step after the other."""
    count, most, kinds = len(changes), len(places), len(thetas)
    diagonals, squares = np.zeros((kinds, count)), np.zeros((kinds, count))
    rests, bases = np.zeros((kinds, count)), np.zeros((kinds, most + 1, count))
    triangles, fixed_costs = np.zeros((kinds, most + 1, most + 2)), np.zeros(kinds)
    plain, column, matches = np.zeros(count), np.zeros(count), np.zeros(count)
    for t in range(count):
        plain[t], column[t] = changes[t], times[t + 1] - times[t]
    for period in periods:
        _take_out_season(plain, times, period)
    for a in range(kinds):
        fixed_costs[a] = _factorise(times, thetas[a], diagonals[a], squares[a]) * freedom / count
        _whiten(plain, thetas[a], diagonals[a], rests[a])
    floor, kept = _ROUNDING * dot(changes, changes) + 1e-300, 0
    for k in range(min(most, freedom // _FREEDOM_FOR_A_STEP) + 1):
        lowest, chosen, place, gain = np.inf, 0, 0, 0.0
        for a in range(kinds):
            _whiten(column, thetas[a], diagonals[a], bases[a, k])
            _regress(bases[a], k, rests[a], triangles[a])
            error = dot(rests[a], rests[a]) + floor
            cost = fixed_costs[a] + 2 * math.log(triangles[a, 0, 0]) + freedom * math.log(error)
            if cost + price * k < fit[COST]:
                kept = k
                fit[COST], fit[THETA] = cost + price * k, thetas[a]
                fit[VARIANCE] = error / (freedom - k)
                for i in range(k + 1):
                    for j in range(most + 2):
                        triangle[i, j] = triangles[a, i, j]
            _match(bases[a, k], thetas[a], diagonals[a], matches)
            for t in range(count):
                squares[a, t] -= matches[t] ** 2
            _match(rests[a], thetas[a], diagonals[a], matches)
            best, explained = _likeliest(matches, squares[a])
            # The season has taken its share of a step, as of any other change.
            its_gain = -freedom * math.log(max(1 - explained * count / freedom / error, _ROUNDING))
            # A jump that stands out even in a walk comes first: under noise, the two ends of a
            # short blip gain nothing one at a time.
            rank = -np.inf if thetas[a] == 0 and its_gain > price else cost - its_gain
            if rank < lowest:
                lowest, chosen, place, gain = rank, a, best, its_gain
        if k == most or gain < _WORTH_GOING_ON * price:
            break
        if len(periods):
            _whiten(changes, thetas[chosen], diagonals[chosen], column)
            _regress_line(bases[chosen, 0], column)
            _match(column, thetas[chosen], diagonals[chosen], matches)
            place = _twin(place, times, periods[-1], matches)
        places[k] = times[place + 1]
        for t in range(count):
            column[t] = 1.0 if t == place else 0.0
        for period in periods:
            _take_out_season(column, times, period)
    for k in range(kept, most):
        places[k] = 0


@kernel
def search_steps(
    z: Array,
    periods: Array,
    thetas: Array,
    price: float,
    places: Array,
    triangles: Array,
    fits: Array,
) -> None:
    """For each row of `z`, which is NaN where it is unknown: the steps that gain more than their
    `price`, in twice the log likelihood.

    Filled in are `places` (rows, most), with the first column after each step, or 0; `triangles`
    (rows, 1 + most, 2 + most), with R and Qᵀy of the regression on the line and the steps; and
    `fits` (rows, `FIGURES`), whose `COST` must come as infinity. The `periods` rise.
    """
    times, changes = np.zeros(z.shape[1], np.int64), np.zeros(z.shape[1])
    for row in range(len(z)):
        known = 0
        for time in range(z.shape[1]):
            if not math.isnan(z[row, time]):
                times[known] = time
                known += 1
        for t in range(known - 1):
            changes[t] = z[row, times[t + 1]] - z[row, times[t]]
        seasons, freedom = 0, known - 2
        while seasons < len(periods) and known >= 2 * periods[seasons]:
            freedom = known - 1 - periods[seasons]
            seasons += 1
        fits[row, FREEDOM] = freedom
        if freedom >= _FREEDOM_FOR_A_STEP:
            _search(
                changes[: known - 1],
                times[:known],
                periods[:seasons],
                freedom,
                thetas,
                price,
                places[row],
                triangles[row],
                fits[row],
            )
