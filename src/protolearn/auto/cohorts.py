"""The `y` of a survival model, as times and causes."""

import numpy as np
from numpy.typing import ArrayLike

from ..columns.frames.coding import Frame
from ..engine import Array
from ..fitting.follow_ups import follow_up_columns
from ..runtime.errors import InputError
from ..targets.causes import censored_by_words, censored_code, outlasting, unknown_censoring


def _marks_absence(name: str, flags: Array, times: Array) -> bool:
    """Whether 1 means that there was no event, in a column of this name with these 0/1 `flags`."""
    if (index := censored_code(name)) is not None:
        return bool(index)
    if by_rows := outlasting(flags == 1, times):
        return bool(by_rows.code)
    raise InputError(
        f'In y, does a 1 under "{name}" mark the event or a censoring? Call that column "event" '
        'or "censored".'
    )


def follow_ups_in(y: "ArrayLike | Frame") -> tuple[Array | None, Array, Array, Array]:
    """The entries, if any; the times; the sorted causes; and each row's number among those, from 1,
    or 0 for a censoring."""
    *entries, status, ends = follow_up_columns(y)
    times, entry = ends.to_numpy(), entries[0].to_numpy() if entries else None
    if not (np.isfinite(times) & (times >= 0)).all():
        raise InputError("In y, each time must be a number of at least 0.")
    if entry is not None and not (entry <= times).all():
        raise InputError("In y, each time of entry must be a number, and not after the row's time.")
    values, start = status.to_numpy(), 0 if entry is None else entry
    if status.dtype.is_numeric():
        if np.isin(values, (0, 1)).all() and _marks_absence(status.name, values, times - start):
            values = 1 - values
        is_event, values = values > 0, values.astype(int)
    else:
        words = np.unique(values).tolist()
        censored = censored_by_words(status.name, words)
        if len(words) > 1 and not censored:
            raise InputError(f'{unknown_censoring(status.name, words)} Write it as "censored".')
        is_event = ~np.isin(values, censored)
    causes = np.unique(values[is_event])
    return entry, times, causes, np.where(is_event, np.searchsorted(causes, values) + 1, 0)
