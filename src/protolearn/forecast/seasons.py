"""The lengths of a panel's seasons, and the season that its series share."""

import numpy as np

from ..engine import Array
from .decomposition import mean_of, on_its_scale, seasons_of
from .panel import Panel
from .situations import past_of
from .trends import slope_of

_LONGEST_FOUND = 400  # steps of a season that no calendar names; a year of days is within it
_FEWEST_CYCLES = 3  # of such a season in a past, for a repeat to be more than chance
_MOST_SEARCHED = 200  # series; enough to show a period, and more only cost time
_CLEAR_DIP = 0.6  # of the differences at shorter lags; noise and walks stay near 1 or above
_FEWEST_SHARING = 3  # series, so that their median is not one series' own season
_MOST_SHARING = 500  # series; enough for that median


def periods_in(panel: Panel, seasons: tuple[int, ...] | None) -> tuple[int, ...]:
    """Those of the calendar's `seasons` that some series is long enough for. Where the calendar
    says nothing, the values are searched."""
    if seasons is None:
        return _periods_in_values(panel)
    return tuple(period for period in seasons if panel.lengths.max() >= 2 * period)


def _periods_in_values(panel: Panel) -> tuple[int, ...]:
    """The lag, if there is one, at which a series' changes clearly repeat."""
    pasts = past_of(panel, panel.lasts[:_MOST_SEARCHED], [_LONGEST_FOUND])[0]
    rest = pasts - slope_of(pasts)[:, None] * np.arange(pasts.shape[1])
    lags = np.arange(1, min(pasts.shape[1] // _FEWEST_CYCLES, _LONGEST_FOUND) + 2)
    of_each = np.array([mean_of((rest[:, lag:] - rest[:, :-lag]) ** 2) for lag in lags])
    apart = (of_each / (of_each.mean(axis=0) + 1e-300)).mean(axis=1)

    # At a season, values are far more alike than at the shorter lags.
    at_shorter_lags = np.cumsum(apart)[:-1] / lags[:-1]
    lags, apart = lags[1:], apart[1:]
    dips = apart / (at_shorter_lags + 1e-300)
    if not len(dips) or dips.min() > _CLEAR_DIP:
        return ()
    # Its multiples dip too, so the first dip that is nearly as deep as any is taken.
    deep = np.flatnonzero(dips < min(1.25 * dips.min() + 0.1, _CLEAR_DIP))
    ends_a_dip = np.diff(deep, append=0) != 1
    first_dip = deep[: ends_a_dip.argmax() + 1]
    return (int(lags[first_dip[apart[first_dip].argmin()]]),)


def shared_season(panel: Panel, periods: tuple[int, ...]) -> Array:
    """What most series with a past of two seasons agree on, for the shorter ones to start from.
    It is in logs, by the calendar's step."""
    none = np.zeros(1)
    if not periods:
        return none
    period = periods[0]
    origins = panel.lasts[panel.ages[panel.lasts] >= 2 * period][:_MOST_SHARING]
    if len(origins) < _FEWEST_SHARING:
        return none

    past, is_known = past_of(panel, origins, periods)
    z, is_log = on_its_scale(past)
    slow, _ = seasons_of(z, is_known, [period], horizon=period)
    next_cycles = np.where(is_log, slow[:, -period:], 0)
    by_calendar = (np.arange(period) - panel.steps[origins, None] - 1) % period
    cycles = np.take_along_axis(next_cycles, by_calendar, axis=1)
    cycles = cycles[cycles.any(axis=1)]
    if len(cycles) < _FEWEST_SHARING:
        return none

    # It counts only as far as it has more than half of the variance of a usual series' season.
    median = np.median(cycles, axis=0)
    agreement = np.clip(2 * median.var() / np.median(cycles.var(axis=1)) - 1, 0, 1)
    return median * agreement**0.5
