"""The level and the trend of a `course`: a past without its season, with a row for each origin."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..engine import Array
from ..engine.loops.smoothing import follow
from .decomposition import mean_of

_SMOOTHED = 200  # steps; even the slowest of `_ALPHAS` has forgotten what came before
_FIRST_VALUES = 4  # from which a slow level starts, so that it does not hang on the first one
_ERRORS_FADE = 0.97  # a step, so that the settings are those that suit the recent past

# Holt's settings that are tried, a column each: how fast the level follows the values (α), how fast
# the trend does (β), and how much of the trend is left after a step (φ).
_ALPHAS = np.array([0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0])
_WITHOUT_TREND = np.array([_ALPHAS, np.zeros_like(_ALPHAS), np.zeros_like(_ALPHAS)])
_DAMPED = np.array(list(product([0.1, 0.3, 0.6, 0.95], [0.03, 0.15], [0.85, 0.97]))).T.copy()
_SLOW_ALPHAS = np.array([0.005, 0.02, 0.05, 0.1, 0.2])  # rare sales need a long memory

_FITS = 1.0, 1.5  # a level's error over a line's, between which the line takes over
_STEEP = 3.0, 6.0  # the same for its slope, in standard errors
_LINE_DOUBT = 6  # values; a line through few fits them by chance
_SLOPE_ERROR = 4.3  # √12 for evenly spaced steps, times a normal error's deviation over its size


class Smoothed(NamedTuple):
    """What exponential smoothing makes of a past."""

    level: Array
    alpha: Array  # how fast that level follows the values
    damped: Array  # (origins, horizon): the forecast with a trend that fades
    error: Array  # the recent mean error, one step ahead


class _Followed(NamedTuple):
    """For each origin, the setting that erred least, and where it ended."""

    setting: Array
    level: Array
    trend: Array
    error: Array


def _recency(course: Array) -> Array:
    """What the error at each step counts for."""
    return _ERRORS_FADE ** np.arange(course.shape[1])[::-1]


def _known_steps(course: Array) -> Array:
    """The number of each column, and NaN in the gaps."""
    return np.where(np.isnan(course), np.nan, np.arange(course.shape[1]))


def _follow(course: Array, settings: Array, slope: Array) -> _Followed:
    """Holt's damped trend with each of the `settings`, starting from this `slope`."""
    alpha, beta, _ = settings
    gaps_last = np.argsort(np.isnan(course), axis=1, kind="stable")
    firsts = np.take_along_axis(course, gaps_last[:, :_FIRST_VALUES], axis=1)
    start = mean_of(firsts)[:, None]
    level = start + (firsts[:, :1] - start) * alpha
    trend = np.where(beta > 0, slope[:, None], 0.0)
    errors, recent = np.zeros((2, *level.shape))
    follow(np.ascontiguousarray(course), settings, _ERRORS_FADE, level, trend, errors, recent)

    is_known = np.isfinite(course)
    was_forecast = is_known & (is_known.cumsum(axis=1) > 1)
    mass = (was_forecast * _recency(course)).sum(axis=1)
    setting = errors.argmin(axis=1)
    best = np.arange(len(course)), setting
    return _Followed(setting, level[best], trend[best], recent[best] / mass.clip(1))


def smoothed(course: Array, horizon: int) -> Smoothed:
    """Exponential smoothing, without a trend and with a damped one."""
    course = course[:, -_SMOOTHED:]
    slope = slope_of(course)
    simple = _follow(course, _WITHOUT_TREND, slope)
    holt = _follow(course, _DAMPED, slope)
    phi = _DAMPED[2, holt.setting, None]
    faded_steps = np.cumsum(phi ** np.arange(1, horizon + 1), axis=1)
    damped = holt.level[:, None] + holt.trend[:, None] * faded_steps
    return Smoothed(simple.level, _ALPHAS[simple.setting], damped, simple.error)


def slope_of(course: Array) -> Array:
    """By least squares, for each row."""
    steps = _known_steps(course)
    steps -= mean_of(steps)[:, None]
    covariance = mean_of(steps * (course - mean_of(course)[:, None]))
    return covariance / (mean_of(steps**2) + 1e-300)


def clear_line(course: Array, error: Array, horizon: int) -> tuple[Array, Array]:
    """The straight line through a past, (origins, horizon); and from 0 to 1, how clearly the past
    keeps to it. It does if the line errs less than a level does, with its `error`."""
    course = course[:, -_SMOOTHED:]
    length = course.shape[1]
    slope = slope_of(course)
    from_middle = np.arange(length + horizon) - mean_of(_known_steps(course))[:, None]
    line = mean_of(course)[:, None] + slope[:, None] * from_middle

    count = np.isfinite(course).sum(axis=1)
    recent_miss = mean_of(np.abs(course - line[:, :length]), _recency(course))
    miss = recent_miss * (count + _LINE_DOUBT) / (count - 2).clip(1) + 1e-300
    steepness = np.abs(slope) * count**1.5 / (_SLOPE_ERROR * miss)  # in standard errors
    clarity = np.interp(error / miss, _FITS, [0, 1]) * np.interp(steepness, _STEEP, [0, 1])
    return line[:, length:], clarity


def slow_level(course: Array) -> Array:
    """The mean of a past that is mostly 0. Several memories are weighed by their squared errors,
    as the absolute error would reward a level of 0."""
    level = mean_of(course)[:, None].repeat(len(_SLOW_ALPHAS), axis=1)
    squares = np.zeros(level.shape)
    for values in course.T:
        error = np.nan_to_num(values[:, None] - level)
        level += _SLOW_ALPHAS * error
        squares += error**2
    count = np.isfinite(course).sum(axis=1, keepdims=True)
    over_least = (squares + 1e-300) / (squares.min(axis=1, keepdims=True) + 1e-300)
    likelihood = np.exp(-count / 2 * np.log(over_least))
    return mean_of(level, likelihood)[:, None]
