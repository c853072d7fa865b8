"""What a series looks like from an origin, in terms that all series share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..engine import Array
from .decomposition import effects_of, mean_of, on_its_scale, seasons_of
from .level_shifts import Shifts, shifts_in
from .panel import Panel
from .trends import clear_line, slope_of, slow_level, smoothed

BASELINES = "naive", "seasonal naive", "mean"

LEVEL = "level"
TREND = "trend"
SEASON = "season"
OTHERS = "other columns"
PARTS = LEVEL, TREND, SEASON, OTHERS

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

CYCLES = 12  # of the longest season, in a past; older ones have faded to nearly nothing
_LEAST_PAST = 120  # steps, so that a short season, or none, leaves enough for a trend
_MOST_PAST = 1500  # steps; four years of days, and each origin holds its own copy
_SHORT_SPAN = 4  # steps, that stand in for a season
_SLOWEST_DRIFT = 0.15  # the least α in the growth of errors, as no level stays put for good
# A sale every 1.32 steps, from which Syntetos and others (2005) call demand intermittent.
_OFTEN_ZERO = 0.24
_CLEARLY = 0.85  # of the error that factors leave; sums must do better to be taken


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


class _Recurring(NamedTuple):
    """Arrays of the shape (origins, past and future)."""

    slow: Array  # the season, as it changes slowly
    fast: Array  # and as it changes fast
    effects: Array  # of the columns that are known ahead
    is_log: Array  # (origins, 1): whether these are logs of factors, or else sums

    def put_on(self, values: Array, part: Array) -> Array:
        """The `values` times such a `part`, or plus it."""
        return np.where(self.is_log, values * self.factors(part), values + part)

    def factors(self, part: Array) -> Array:
        """1 where the `part` is a sum."""
        return np.exp(np.where(self.is_log, part, 0))


class _Outlook(NamedTuple):
    """Where a course leads, without its season."""

    level: Array  # (origins, 1)
    alpha: Array  # (origins, 1): as in `Smoothed`
    noise: Array  # (origins, 1): the usual error, one step ahead
    scale: Array  # (origins, horizon): the usual error at each step ahead
    long_trend: Array  # (origins, horizon): what that trend adds to the level
    damped: Array  # (origins, horizon): as in `Smoothed`
    guess: Array  # (origins, horizon)
    clarity: Array  # (origins,): as in `Situations`


def past_of(panel: Panel, origins: Array, periods: Sequence[int]) -> tuple[Array, Array]:
    """The values up to each origin, without gaps; and which of them were measured."""
    wanted = int(np.clip(CYCLES * max(periods, default=1), _LEAST_PAST, _MOST_PAST))
    longest = panel.ages[origins].max() + 1
    count = max(min(wanted, longest), 2)
    offsets = np.arange(1 - count, 1)
    past = panel.around(panel.filled, origins, offsets)
    is_known = np.isfinite(panel.around(panel.values, origins, offsets))
    return past, is_known


def slow_sellers(past: Array) -> Array:
    """Which pasts are whole numbers, and often 0."""
    is_count = ~((past < 0) | (past % 1 > 0)).any(axis=1)
    zeros = mean_of(np.where(np.isnan(past), np.nan, past == 0))
    return is_count & (zeros >= _OFTEN_ZERO)


def _a_season_ago(past: Array, period: int, horizon: int) -> Array:
    """For each step ahead, the latest value at the same point of the season."""
    steps_back = np.arange(horizon) % period - period
    return past[:, steps_back.clip(-past.shape[1])]


def _has_a_season(past: Array, period: int) -> Array:
    return np.isfinite(past).sum(axis=1) > period


def _baselines(past: Array, period: int, horizon: int) -> Array:
    """(`BASELINES`, origins, horizon)."""
    last = past[:, -1:].repeat(horizon, axis=1)
    ago = _a_season_ago(past, period, horizon)
    seasonal = np.where(_has_a_season(past, period)[:, None], ago, last)
    mean = mean_of(past)[:, None].repeat(horizon, axis=1)
    return np.array([last, seasonal, mean])


def _naive_error(past: Array, period: int) -> Array:
    """The mean change over a season; in a shorter past, over a step."""
    over_a_season = mean_of(np.abs(past[:, period:] - past[:, :-period]))
    over_a_step = mean_of(np.abs(np.diff(past)))
    return np.where(_has_a_season(past, period), over_a_season, over_a_step)


def _recurring(
    past: Array,
    is_known: Array,
    columns: Array,
    periods: Sequence[int],
    common: Array,
    fadings: tuple[float, float],
) -> _Recurring:
    """Factors for a past above 0, unless sums clearly fit it better. The seasons start from the
    `common` one."""
    count = past.shape[1]
    horizon = common.shape[1] - count

    def parts_of(z: Array, start: Array) -> tuple[Array, Array]:
        """The three parts, and what the slow season and the effects make up of the past."""
        effects = effects_of(np.where(is_known, z, np.nan), columns, periods)
        rest = z - (start + effects)[:, :count]
        slow, fast = start + seasons_of(rest, is_known, periods, horizon, fadings)
        return np.array([slow, fast, effects]), (slow + effects)[:, :count]

    z, is_log = on_its_scale(past)
    parts, logs = parts_of(z, np.where(is_log, common, 0))
    if is_log.any() and (periods or columns.shape[2]):
        as_sums, added = parts_of(past, np.zeros(common.shape))
        factors = np.exp(np.where(is_log, logs, 0))
        error_of_factors = mean_of(np.abs(np.diff(past / factors)) * factors[:, 1:])
        error_of_sums = mean_of(np.abs(np.diff(past - added)))
        is_log &= (error_of_sums > _CLEARLY * error_of_factors)[:, None]
        parts = np.where(is_log, parts, as_sums)
    slow, fast, effects = parts
    return _Recurring(slow, fast, effects, is_log)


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
    shifts = shifts_in(past, is_known, columns, common, periods)
    values = np.where(is_known, past, np.nan)
    is_still_slow = (shifts.ages == 0) | slow_sellers(_since(values, shifts.ages))
    is_slow = slow_sellers(values) & is_still_slow
    for part, unshifted in zip(shifts, Shifts.none(past[is_slow])):
        part[is_slow] = unshifted
    return shifts


def _outlook(
    course: Array, ages: Array, is_slow: Array, *, span: int, horizon: int, follows_lines: bool
) -> _Outlook:
    """`ages` are those of the present levels, as in `Shifts`."""
    smooth = smoothed(course, horizon)
    level = smooth.level[:, None]
    alpha = smooth.alpha[:, None]
    later_steps = np.arange(horizon)  # after the first

    # Half the long trend, as in the Theta method, which also makes up for the level's lag.
    long_past = course[:, -(10 * span + 40) :]
    lag = np.minimum(1 / alpha, span)
    long_trend = slope_of(long_past)[:, None] * (later_steps + lag) / 2
    guess = (level + long_trend + smooth.damped) / 2
    line, clarity = clear_line(course, smooth.error, horizon)
    if not follows_lines:
        clarity[:] = 0
    guess += clarity[:, None] * (line - guess)
    if is_slow.any():
        level[is_slow] = slow_level(course[is_slow])
        guess[is_slow] = level[is_slow]

    # A new level may be noisier than the old one. A change holds the noise of two values.
    new_error = mean_of(np.abs(np.diff(_since(course, ages)))) / np.sqrt(2)
    noise = np.maximum(smooth.error, new_error)[:, None] + 1e-9 * np.abs(level) + 1e-300
    scale = noise * np.sqrt(1 + later_steps * np.maximum(alpha, _SLOWEST_DRIFT) ** 2)
    return _Outlook(level, alpha, noise, scale, long_trend, smooth.damped, guess, clarity)


def _traits(
    course: Array, outlook: _Outlook, recurring: _Recurring, *, period: int, span: int
) -> Array:
    """(origins, horizon, `TRAITS`)."""
    level, guess = outlook.level, outlook.guess
    horizon = guess.shape[1]
    ahead = np.arange(1, horizon + 1)
    recent = course[:, -2 * span :]
    slow = recurring.slow[:, -horizon:]
    fast = recurring.fast[:, -horizon:]
    last_season_mean = mean_of(course[:, -period:])[:, None]

    def in_errors(size: Array) -> Array:
        """In usual errors; beyond two of them, it grows only like a log."""
        return np.arcsinh(size / outlook.scale / 2) * 2

    traits = {
        "steps ahead": ahead,
        "last value, off the level": in_errors(course[:, -1:] - level),
        "recent mean, off the level": in_errors(mean_of(recent)[:, None] - level),
        "long mean, off the level": in_errors(mean_of(course)[:, None] - level),
        "how fast the level moves": outlook.alpha,
        "noise, for its level": outlook.noise / (np.abs(level) + outlook.noise),
        "long trend": in_errors(outlook.long_trend),
        "recent trend": in_errors(slope_of(recent)[:, None] * ahead),
        "fading trend": in_errors(outlook.damped - level),
        "season": in_errors(recurring.put_on(guess, slow) - guess),
        "change of the season": in_errors(recurring.put_on(guess, fast - slow) - guess),
        "a season ago, off course": in_errors(
            _a_season_ago(course, period, horizon) - last_season_mean
        ),
    }
    return np.stack(np.broadcast_arrays(*(traits[name] for name in TRAITS)), axis=2)


def situations(
    panel: Panel,
    origins: Array,
    *,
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
    count = past.shape[1]
    period = periods[0] if periods else 1
    span = max(period, _SHORT_SPAN)

    # What recurs is taken out of the past, the rest is continued, and what recurs is put back.
    columns, common = _beside(panel, origins, shared, np.arange(1 - count, horizon + 1))
    recurring = _recurring(past, is_known, columns, periods, common, fadings)
    recurs = recurring.slow + recurring.effects
    course = np.where(is_known, recurring.put_on(past, -recurs[:, :count]), np.nan)
    is_slow = slow_sellers(np.where(is_known, past, np.nan)) & adapts
    outlook = _outlook(
        course, shifts.ages, is_slow, span=span, horizon=horizon, follows_lines=adapts
    )
    level = outlook.level.repeat(horizon, axis=1)
    with_trend = outlook.guess
    with_season = recurring.put_on(with_trend, recurring.slow[:, count:])
    whole = recurring.put_on(with_trend, recurs[:, count:])
    factor = recurring.factors(recurs[:, count:])

    traits = _traits(course, outlook, recurring, period=period, span=span)
    usual_columns = mean_of(columns[:, max(count - 4 * span, 0) : count])
    columns_ahead = columns[:, count:] - usual_columns[:, None]
    mean = mean_of(past)
    return Situations(
        parts=np.array([level, with_trend - level, with_season - with_trend, whole - with_season]),
        scale=outlook.scale * factor,
        traits=np.concatenate([traits, columns_ahead], axis=2),
        naive=_baselines(measured, period, horizon),
        restated=_baselines(past, period, horizon),
        doubt=shifts.doubt,
        unit=_naive_error(measured, period),
        lowest=np.where(np.nanmin(measured, axis=1) >= 0, 0, -np.inf),
        course=course,
        seasonal=factor,
        is_slow=is_slow,
        clarity=outlook.clarity,
        dispersion=mean_of((past - mean[:, None]) ** 2) / (np.abs(mean) + 1e-300),
        count=is_known.sum(axis=1),
    )
