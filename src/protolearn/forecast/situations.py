"""What a series looks like from an origin, in terms that all series share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..engine import Array
from .decomposition import (
    clear_line,
    effects_of,
    mean_of,
    on_its_scale,
    seasons_of,
    slope_of,
    slow_level,
    smoothed,
)
from .level_shifts import Shifts, shifts_in
from .panel import Panel

LEVEL, TREND, SEASON, OTHERS = PARTS = "level", "trend", "season", "other columns"
# What the model learns from, and the part of a forecast that each belongs to.
TRAITS = {
    "steps ahead": TREND,
    "last value, off the level": LEVEL,
    "recent mean, off the level": LEVEL,
    "long mean, off the level": LEVEL,
    "how fast the level moves": LEVEL,
    "noise, for its level": LEVEL,
    "long trend": TREND,
    "recent trend": TREND,
    "fading trend": TREND,
    "season": SEASON,
    "change of the season": SEASON,
    "a season ago, off course": SEASON,
}
_CYCLES = 12  # of the longest season, in a past
_LEAST_PAST, _MOST_PAST = 120, 1500  # steps
_SHORT_SPAN = 4  # steps, that stand in for a season

_OFTEN_ZERO = (
    0.24  # a sale every 1.32 steps, from which Syntetos and others (2005) call it intermittent
)
_CLEARLY = 0.85  # of the error that factors leave


@dataclass(frozen=True)
class Situations:
    """Arrays of the shape (origins, horizon), in the series' units, and `traits` without units.

    The first guess is the sum of the `parts`. The model corrects it, in steps of `scale`.
    """

    parts: Array  # (`PARTS`, origins, horizon)
    scale: Array
    traits: Array  # (origins, horizon, `TRAITS` and the columns known ahead)
    naive: Array  # (`BASELINES`, origins, horizon)
    restated: Array  # the same, from the past as it would have been at the present level
    doubt: Array  # (origins,): as in `Shifts`
    unit: Array  # (origins,): the mean error of the seasonal naive forecast in the past
    lowest: Array  # (origins,): 0 for a series that has never been negative
    course: Array  # (origins, the latest steps): the past without its season
    seasonal: Array  # the season's factor, or 1 where it is a sum
    is_slow: Array  # (origins,)
    clarity: Array  # (origins,): how far the guess follows a straight line
    dispersion: Array  # (origins,): the variance of the past, over its mean
    count: Array  # (origins,): the values of the past

    @property
    def guess(self) -> Array:
        return self.parts.sum(axis=0)


BASELINES = "naive", "seasonal naive", "mean"


def past_of(panel: Panel, origins: Array, periods: Sequence[int]) -> tuple[Array, Array]:
    """The values up to each origin, without gaps; and which of them were measured."""
    count = int(np.clip(_CYCLES * max(periods, default=1), _LEAST_PAST, _MOST_PAST))
    offsets = np.arange(1 - max(min(count, panel.ages[origins].max() + 1), 2), 1)
    return panel.around(panel.filled, origins, offsets), np.isfinite(
        panel.around(panel.values, origins, offsets)
    )


def slow_sellers(past: Array) -> Array:
    """Which pasts are whole numbers, and often 0."""
    is_count = ~((past < 0) | (past % 1 > 0)).any(axis=1)
    return is_count & (mean_of(np.where(np.isnan(past), np.nan, past == 0)) >= _OFTEN_ZERO)


def _naive(past: Array, period: int, horizon: int) -> tuple[Array, Array]:
    last = np.repeat(past[:, -1:], horizon, axis=1)
    ago = past[:, (np.arange(horizon) % period - period).clip(-past.shape[1])]
    is_long = np.isfinite(past).sum(axis=1) > period
    guesses = last, np.where(is_long[:, None], ago, last), mean_of(past)[:, None] + 0 * last
    unit = np.where(
        is_long, *(mean_of(np.abs(past[:, lag:] - past[:, :-lag])) for lag in (period, 1))
    )
    return np.array(guesses), unit


def _recurring(
    past: Array,
    is_known: Array,
    columns: Array,
    periods: Sequence[int],
    common: Array,
    fadings: tuple[float, float],
) -> tuple[Array, ...]:
    """The slow and the fast season and the columns' effects, over the past and the future; and
    whether they are logs of factors. They are sums only where those clearly fit better."""
    count = past.shape[1]

    def parts(z: Array, start: Array) -> tuple[Array, Array]:
        effects = effects_of(np.where(is_known, z, np.nan), columns, periods)
        rest = z - (start + effects)[:, :count]
        slow, fast = start + seasons_of(rest, is_known, periods, start.shape[1] - count, fadings)
        return np.array([slow, fast, effects]), (slow + effects)[:, :count]

    z, is_log = on_its_scale(past)
    found, logs = parts(z, common * is_log)
    if is_log.any() and (periods or columns.shape[2]):
        sums, added = parts(past, 0 * common)
        factors = np.exp(logs * is_log)
        rough = mean_of(np.abs(np.diff(past / factors)) * factors[:, 1:])
        is_log &= (mean_of(np.abs(np.diff(past - added))) > _CLEARLY * rough)[:, None]
        found = np.where(is_log, found, sums)
    return *found, is_log


def _beside(panel: Panel, origins: Array, shared: Array, offsets: Array) -> tuple[Array, Array]:
    """The columns that are known ahead, and the `shared` season, at `offsets` from the origins."""
    common = shared[(panel.steps[origins, None] + offsets) % len(shared)]
    return panel.around(panel.ahead, origins, offsets), common


def _since(past: Array, ages: Array) -> Array:
    """Only the last `ages` steps of each past."""
    return np.where(np.arange(past.shape[1])[::-1] < ages[:, None], past, np.nan)


def shifts_at(panel: Panel, origins: Array, periods: Sequence[int], shared: Array) -> Shifts:
    """A slow seller has none, as its sales are no blips; unless it has ceased to be slow."""
    past, is_known = past_of(panel, origins, periods)
    columns, common = _beside(panel, origins, shared, np.arange(1 - past.shape[1], 1))
    found = shifts_in(past, is_known, columns, common, periods)
    values = np.where(is_known, past, np.nan)
    is_slow = slow_sellers(values) & ((found.ages == 0) | slow_sellers(_since(values, found.ages)))
    for part, unshifted in zip(found, Shifts.none(past[is_slow])):
        part[is_slow] = unshifted
    return found


def situations(
    panel: Panel,
    origins: Array,
    periods: Sequence[int],
    shared: Array,
    horizon: int,
    adapts: bool,
    fadings: tuple[float, float],
    restates: bool,
) -> Situations:
    """`shared` is the season that the series have in common, in logs, by the calendar's step. If it
    `adapts`, a clear line is followed, and a slow seller gets its mean. If it `restates`, the past
    is first brought to the present level."""
    measured, is_known = past_of(panel, origins, periods)
    shifts = shifts_at(panel, origins, periods, shared) if restates else Shifts.none(measured)
    past = shifts.past
    count, ahead = past.shape[1], np.arange(1, horizon + 1)
    offsets, period = np.arange(1 - count, horizon + 1), periods[0] if periods else 1
    columns, common = _beside(panel, origins, shared, offsets)
    slow, fast, effects, is_log = _recurring(past, is_known, columns, periods, common, fadings)

    def having(x: Array, part: Array) -> Array:
        return np.where(is_log, x * np.exp(part * is_log), x + part)

    course = np.where(is_known, having(past, -(slow + effects)[:, :count]), np.nan)
    level, alpha, damped, error = smoothed(course, horizon)
    level, alpha, span = level[:, None], alpha[:, None], max(period, _SHORT_SPAN)
    # Half the long trend, as in the Theta method, which also makes up for the level's lag.
    long = (
        slope_of(course[:, -10 * span - 40 :])[:, None]
        * (ahead - 1 + np.minimum(1 / alpha, span))
        / 2
    )
    plain = (level + long + damped) / 2
    is_slow = slow_sellers(np.where(is_known, past, np.nan)) & adapts
    line, clarity = clear_line(course, error, horizon)
    clarity *= adapts
    plain += clarity[:, None] * (line - plain)
    if is_slow.any():
        level[is_slow] = plain[is_slow] = slow_level(course[is_slow])
    seasonal, whole = having(plain, slow[:, count:]), having(plain, (slow + effects)[:, count:])
    factor = np.exp((slow + effects)[:, count:] * is_log)
    # A new level may be noisier than the old one. A change holds the noise of two values.
    new_error = mean_of(np.abs(np.diff(_since(course, shifts.ages)))) / np.sqrt(2)
    noise = np.maximum(error, new_error)[:, None] + 1e-9 * np.abs(level) + 1e-300
    scale = noise * np.sqrt(1 + (ahead - 1) * np.maximum(alpha, 0.15) ** 2)
    naive, unit = _naive(measured, period, horizon)
    ago = (
        course[:, (np.arange(horizon) % period - period).clip(-count)]
        - mean_of(course[:, -period:])[:, None]
    )
    sizes = [
        course[:, -1:] - level,
        mean_of(course[:, -2 * span :])[:, None] - level,
        mean_of(course)[:, None] - level,
        long,
        slope_of(course[:, -2 * span :])[:, None] * ahead,
        damped - level,
        seasonal - plain,
        having(plain, (fast - slow)[:, count:]) - plain,
        ago,
    ]
    relative = [np.arcsinh(size / scale / 2) * 2 for size in sizes]
    free = [alpha, noise / (np.abs(level) + noise)]
    known = columns[:, count:] - mean_of(columns[:, max(count - 4 * span, 0) : count])[:, None]
    traits = np.stack(np.broadcast_arrays(ahead, *relative[:3], *free, *relative[3:]), axis=2)
    return Situations(
        parts=np.array([level + 0 * plain, plain - level, seasonal - plain, whole - seasonal]),
        scale=scale * factor,
        traits=np.concatenate([traits, known], axis=2),
        naive=naive,
        restated=_naive(past, period, horizon)[0],
        doubt=shifts.doubt,
        unit=unit,
        lowest=np.where(np.nanmin(measured, axis=1) >= 0, 0, -np.inf),
        course=course,
        seasonal=factor,
        is_slow=is_slow,
        clarity=clarity,
        dispersion=mean_of((past - mean_of(past)[:, None]) ** 2) / (np.abs(mean_of(past)) + 1e-300),
        count=is_known.sum(axis=1),
    )
