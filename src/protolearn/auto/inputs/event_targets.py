"""The `y` of a model of the time to an event: how and when each row's follow-up ended."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...columns.frames.coding import Frame
from ...engine import Array
from ...fitting.follow_ups import follow_up_columns
from ...runtime.errors import InputError
from ...targets.causes import censored_by_words, censored_code, outlasting, unknown_censoring


class FollowUps(NamedTuple):
    """Those of all rows."""

    entries: Array | None  # the times at which they start, unless all do at 0
    times: Array  # at which they end
    causes: Array  # the distinct ones, sorted
    numbers: Array  # of each row's cause among those, from 1; 0 for a censoring


def _marks_absence(name: str, flags: Array, lengths: Array) -> bool:
    """Whether 1 means that there was no event, in a column of this name with these 0/1 `flags`."""
    if (code := censored_code(name)) is not None:
        return bool(code)
    if by_rows := outlasting(flags == 1, lengths):
        return bool(by_rows.code)
    raise InputError(
        f'In y, does a 1 under "{name}" mark the event or a censoring? Call that column "event" '
        'or "censored".'
    )


def _is_event_by_words(name: str, values: Array) -> Array:
    words = np.unique(values).tolist()
    censored = censored_by_words(name, words)
    if len(words) > 1 and not censored:
        raise InputError(f'{unknown_censoring(name, words)} Write it as "censored".')
    return ~np.isin(values, censored)


def follow_ups_in(y: "ArrayLike | Frame") -> FollowUps:
    """Read and check `y`, in any of the forms that `AutoLVQSurvival.fit` takes."""
    *starts, status, ends = follow_up_columns(y)
    times = ends.to_numpy()
    entries = starts[0].to_numpy() if starts else None
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError("In y, each time must be a number of at least 0.")
    if entries is not None and not (entries <= times).all():
        raise InputError("In y, each time of entry must be a number, and not after the row's time.")

    values = status.to_numpy()
    if status.dtype.is_numeric():
        lengths = times if entries is None else times - entries
        if np.isin(values, (0, 1)).all() and _marks_absence(status.name, values, lengths):
            values = 1 - values
        is_event = values > 0
        values = values.astype(int)
    else:
        is_event = _is_event_by_words(status.name, values)
    causes = np.unique(values[is_event])
    numbers = np.where(is_event, np.searchsorted(causes, values) + 1, 0)
    return FollowUps(entries, times, causes, numbers)
