"""The level, trend and season of series, as they were known at some origins.

Each row of every array here is one origin: its past ends in the last column, and is NaN before
the series began.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy

from ..engine import Array
from ..engine.loops.smoothing import follow

# What a cycle counts for beside the next one, in a season that changes slowly and in one that
# changes fast. From 0.6 to 0.8 for the first, the errors on competition series are about the same.
FADINGS = 0.75, 0.4
_SMOOTH_FROM = 50  # steps; neighbours in so long a season are averaged
_SMOOTHED = 200  # steps, over which the level is followed
_ALPHAS = np.array([0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0])  # how fast the level follows
_DAMPED = np.array(list(product([0.1, 0.3, 0.6, 0.95], [0.03, 0.15], [0.85, 0.97]))).T  # α, β, φ
_SLOW_ALPHAS = np.array([0.005, 0.02, 0.05, 0.1, 0.2])
_FITS = 1.0, 1.5  # a level's error over a line's, between which the line takes over
_STEEP = 3.0, 6.0  # the same for its slope, in standard errors
_LINE_DOUBT = 6  # values; a line through few fits them by chance
_ERRORS_FADE = 0.97  # a step
_BEYOND_CHANCE = 2.0  # the squared standard errors that a column's effect must have


def mean_of(cells: Array, weights: Array | float = 1.0, axis: int = 1) -> Array:
    """Without the gaps; 0 where there is nothing else."""
    is_known = np.isfinite(cells)
    weights = is_known * weights
    return (np.where(is_known, cells, 0) * weights).sum(axis) / (weights.sum(axis) + 1e-300)


def on_its_scale(past: Array) -> tuple[Array, Array]:
    """Logs, for a series that is always above 0: its season grows with it. And which those are."""
    is_log = np.nanmin(past, axis=1, keepdims=True) > 0
    return np.where(is_log, np.log(np.where(is_log, past, 1)), past), is_log


def _moving_mean(z: Array, period: int) -> Array:
    """Centred, over one period. Over the latest half period, it goes on as it last did."""
    half, count = period // 2, z.shape[1]
    found = np.full(z.shape, np.nan)
    if count > 2 * half:
        sums = np.cumsum(np.pad(np.nan_to_num(z), [(0, 0), (1, 0)]), axis=1)
        ends = z[:, : count - 2 * half] + z[:, 2 * half :]  # NaN where the series has not begun
        inner = sums[:, 2 * half + 1 :] - sums[:, : count - 2 * half]
        found[:, half : count - half] = (inner - ends / 2 * (1 - period % 2)) / period
        last = found[:, count - half - 1]
        slope = np.nan_to_num(last - found[:, max(count - half - 1 - period, 0)]) / period
        found[:, count - half :] = last[:, None] + slope[:, None] * np.arange(1, half + 1)
    return found


def _indices(deviations: Array, period: int, fading: float, is_smooth: bool) -> Array:
    """(origins, period), from the step after the origin on; shrunk by how much is chance."""
    padded = np.pad(
        deviations, [(0, 0), (-deviations.shape[1] % period, 0)], constant_values=np.nan
    )
    cycles = padded.reshape(len(padded), -1, period)
    weights = np.isfinite(cycles) * fading ** np.arange(cycles.shape[1])[::-1, None]
    means = mean_of(cycles, weights)
    spread = np.nansum((cycles - mean_of(cycles)[:, None]) ** 2, axis=(1, 2))
    freedom = np.isfinite(padded).sum(axis=1) - np.isfinite(cycles).any(axis=1).sum(axis=1)
    chance = (
        spread / freedom.clip(1) * ((weights**2).sum(1) / (weights.sum(1) ** 2 + 1e-300)).mean(1)
    )
    if is_smooth:
        width = period // 25 * 2 + 1 if period > 2 * _SMOOTH_FROM else 3
        means, chance = (
            scipy.ndimage.uniform_filter1d(means, width, mode="wrap"),
            chance / width**0.5,
        )
    means -= means.mean(axis=1, keepdims=True)
    credibility = (1 - chance / (means.var(axis=1, ddof=1) + 1e-300)).clip(0) * (
        freedom >= period / 2
    )
    return means * credibility[:, None]


def seasons_of(
    z: Array,
    is_known: Array,
    periods: Sequence[int],
    horizon: int,
    fadings: tuple[float, float] = FADINGS,
) -> Array:
    """(2, origins, past and future): the season as it changes slowly, and fast."""
    count = z.shape[1]
    found = np.zeros((2, len(z), count + horizon))
    for k, period in enumerate(periods):
        rest = z - found[0, :, :count]
        deviations = np.where(is_known, rest - _moving_mean(rest, period), np.nan)
        is_smooth = period >= _SMOOTH_FROM and (period % periods[k - 1] > 0 if k else period < 60)
        rates = fadings if k == len(periods) - 1 and period != 7 else (0.95, 0.8)
        for seasonal, fading in zip(found, rates):
            indices = _indices(deviations, period, fading, is_smooth)
            seasonal += indices[:, np.arange(-count, horizon) % period]
    return found


def effects_of(z: Array, columns: Array, periods: Sequence[int]) -> Array:
    """(origins, past and future): what the `columns`, of that shape and one axis more, add.

    Changes are regressed on changes, over a season if there are several, so that no trend or season
    passes for one.
    """
    if not columns.shape[2]:
        return np.zeros(columns.shape[:2])
    count = z.shape[1]
    lag = periods[0] if periods and count > 3 * periods[0] else 1
    centred = np.nan_to_num(columns - mean_of(columns[:, :count])[:, None])
    changes = z[:, lag:] - z[:, :-lag]
    A = (centred[:, lag:count] - centred[:, : count - lag]) * np.isfinite(changes)[..., None]
    b = np.nan_to_num(changes - mean_of(changes)[:, None])
    gram = A.swapaxes(1, 2) @ A
    sizes = np.einsum("ojj->oj", gram)
    inverse = np.linalg.inv(gram + np.eye(A.shape[2]) * (1e-3 * sizes + (sizes == 0))[:, None])
    slopes = inverse @ (A.swapaxes(1, 2) @ b[..., None])
    explained, freedom = ((A @ slopes) ** 2).sum(axis=(1, 2)), np.isfinite(changes).sum(axis=1)
    noise = ((b - (A @ slopes)[..., 0]) ** 2).sum(axis=1) / (freedom - A.shape[2]).clip(1)
    credibility = (1 - _BEYOND_CHANCE * A.shape[2] * noise / (explained + 1e-300)).clip(0)
    return (centred @ slopes)[..., 0] * (credibility * (freedom > 2 * A.shape[2] + 2))[:, None]


class Smoothed(NamedTuple):
    """What exponential smoothing makes of a past."""

    level: Array
    alpha: Array  # how fast that level follows the values
    damped: Array  # (origins, horizon): the forecast with a trend that fades
    error: Array  # the recent mean error, one step ahead


def _follow(x: Array, alpha: Array, beta: Array, phi: Array, slope: Array) -> tuple[Array, ...]:
    """Holt's damped trend, with each of the settings: those that erred least, and their state."""
    firsts = np.take_along_axis(x, np.argsort(np.isnan(x), axis=1, kind="stable")[:, :4], axis=1)
    level = mean_of(firsts)[:, None] + (firsts[:, :1] - mean_of(firsts)[:, None]) * alpha
    trend = slope[:, None] * (beta > 0)
    errors, recent = np.zeros((2, *level.shape))
    settings = np.array([alpha, beta, phi])
    follow(np.ascontiguousarray(x), settings, _ERRORS_FADE, level, trend, errors, recent)
    is_forecast = np.isfinite(x) & (np.isfinite(x).cumsum(axis=1) > 1)
    mass = (is_forecast * _ERRORS_FADE ** np.arange(x.shape[1])[::-1]).sum(axis=1)
    best, rows = errors.argmin(axis=1), np.arange(len(x))
    return best, level[rows, best], trend[rows, best], recent[rows, best] / mass.clip(1)


def slope_of(x: Array, weights: Array | float = 1.0) -> Array:
    steps = np.where(np.isnan(x), np.nan, np.arange(x.shape[1]))
    steps -= mean_of(steps, weights)[:, None]
    return mean_of(steps * (x - mean_of(x, weights)[:, None]), weights) / (
        mean_of(steps**2, weights) + 1e-300
    )


def clear_line(x: Array, error: Array, horizon: int) -> tuple[Array, Array]:
    """The straight line through a past, (origins, horizon); and from 0 to 1, how clearly the past
    keeps to it. It does if the line errs less than a level does, with its `error`."""
    x = x[:, -_SMOOTHED:]
    steps = np.where(np.isnan(x), np.nan, np.arange(x.shape[1]))
    slope, middle, count = slope_of(x), mean_of(steps), np.isfinite(x).sum(axis=1)
    line = mean_of(x)[:, None] + slope[:, None] * (
        np.arange(x.shape[1] + horizon) - middle[:, None]
    )
    misses = np.abs(x - line[:, : x.shape[1]])
    fading = _ERRORS_FADE ** np.arange(x.shape[1])[::-1]
    miss = mean_of(misses, fading) * (count + _LINE_DOUBT) / (count - 2).clip(1) + 1e-300
    steepness = np.abs(slope) * count**1.5 / (4.3 * miss)  # the slope, in standard errors
    fits = np.interp(error / miss, _FITS, [0, 1]) * np.interp(steepness, _STEEP, [0, 1])
    return line[:, x.shape[1] :], fits


def slow_level(x: Array) -> Array:
    """The mean of a past that is mostly 0. Several memories are weighed by their squared errors,
    as the absolute error would reward a level of 0."""
    level = mean_of(x)[:, None] + 0 * _SLOW_ALPHAS
    squares, count = np.zeros(level.shape), np.isfinite(x).sum(axis=1, keepdims=True)
    for cells in x.T[:, :, None]:
        error = np.nan_to_num(cells - level)
        level, squares = level + _SLOW_ALPHAS * error, squares + error**2
    weights = np.exp(
        -count / 2 * np.log((squares + 1e-300) / (squares.min(axis=1, keepdims=True) + 1e-300))
    )
    return mean_of(level, weights)[:, None]


def smoothed(x: Array, horizon: int) -> Smoothed:
    x = x[:, -_SMOOTHED:]
    slope, none = slope_of(x), np.zeros(len(_ALPHAS))
    simple, level, _, error = _follow(x, _ALPHAS, none, none, slope)
    best, start, trend, _ = _follow(x, _DAMPED[0], _DAMPED[1], _DAMPED[2], slope)
    fading = np.cumsum(_DAMPED[2, best, None] ** np.arange(1, horizon + 1), axis=1)
    return Smoothed(level, _ALPHAS[simple], start[:, None] + trend[:, None] * fading, error)
