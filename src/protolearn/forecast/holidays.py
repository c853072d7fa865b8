"""Public holidays, as a column that is known ahead."""

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.extras import needing
from .spacing import MONTHS, NUMBERS, Spacing

HOLIDAYS = "public holidays"


def holidays_in(country: str, spacing: Spacing, steps: Array) -> Array:
    """How many fall into each of the `steps`; for steps within a day, whether that day is one.
    `country` is a code such as "DE", or with a region "DE-BY"."""
    if spacing.unit == NUMBERS:
        raise InputError("Holidays need a column of dates; name it with --time.")
    with needing("holidays", "--holidays"):
        import holidays

    starts, ends = (np.floor(spacing.times(steps + k) + 1e-9) for k in (0, 1))
    first, last = 1970 + np.array([starts.min(), ends.max()]) // 365.25
    name, _, region = country.partition("-")
    try:
        dates = holidays.country_holidays(
            name.upper() if len(name) <= 3 else name,
            region or None,
            range(int(first) - 1, int(last) + 2),
        )
    except NotImplementedError:
        raise InputError(
            f'There are no holidays of "{country}". Give a code such as US or DE-BY.'
        ) from None
    days = np.sort(np.array(list(dates), "M8[D]").astype(float))
    ends = starts + 1 if spacing.size <= 1 and spacing.unit != MONTHS else ends
    return (np.searchsorted(days, ends) - np.searchsorted(days, starts)).astype(float)
