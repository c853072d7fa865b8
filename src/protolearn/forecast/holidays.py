"""Public holidays, as a column that is known ahead."""

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.extras import needing
from .spacing import MONTHS, NUMBERS, Spacing

HOLIDAYS = "public holidays"

_LONGEST_CODE = 3  # letters; anything longer is the name of a country, whose case matters


def holidays_in(country: str, spacing: Spacing, steps: Array) -> Array:
    """How many fall into each of the `steps`; for steps within a day, whether that day is one.
    `country` is a code such as "DE", or with a region "DE-BY"."""
    if spacing.unit == NUMBERS:
        raise InputError("Holidays need a column of dates; name it with --time.")
    with needing("holidays", "--holidays"):
        import holidays

    starts = np.floor(spacing.times(steps) + 1e-9)
    ends = np.floor(spacing.times(steps + 1) + 1e-9)
    first_year, last_year = 1970 + np.array([starts.min(), ends.max()]) // 365.25
    years = range(int(first_year) - 1, int(last_year) + 2)  # with one to spare at each end
    name, _, region = country.partition("-")
    if len(name) <= _LONGEST_CODE:
        name = name.upper()
    try:
        dates = holidays.country_holidays(name, subdiv=region or None, years=years)
    except NotImplementedError:
        raise InputError(
            f'There are no holidays of "{country}". Give a code such as US or DE-BY.'
        ) from None
    days = np.sort(np.array(list(dates), "M8[D]").astype(float))
    if spacing.size <= 1 and spacing.unit != MONTHS:
        ends = starts + 1
    return (np.searchsorted(days, ends) - np.searchsorted(days, starts)).astype(float)
