"""A row that sums the others, as spreadsheets have at their foot."""

from collections.abc import Sequence

import numpy as np

from ..cells.column import Column

_FEWEST_SUMMED = 5  # rows; among fewer, one may be the sum of the others by chance
_LOOKED_AT = 200  # columns are enough to tell; more only cost time
_COUNTED = 10_000  # rows, to see that a column is not nearly empty
_CLOSE = 1e-3  # of the sum, as the cells may be rounded


def _sums_the_others(columns: Sequence[Column], row: int) -> bool:
    """Whether the row is the sum in at least half the columns in which it has a number."""
    is_sum = []
    for column in columns[:_LOOKED_AT]:
        numbers = column.numbers
        value = numbers[row]
        if not np.isfinite(value):
            continue
        if np.count_nonzero(np.abs(numbers[:_COUNTED]) > 0) <= _FEWEST_SUMMED:
            continue
        total = np.nansum(numbers) if np.isnan(numbers).any() else numbers.sum()
        is_sum.append(value != 0 and abs(total - 2 * value) <= _CLOSE * abs(value))
    if sum(is_sum) > 1:
        return 2 * sum(is_sum) >= len(is_sum)
    # One sum may be chance, unless the row has nothing else but its label.
    return sum(is_sum) == len(is_sum) == 1


def row_of_totals(columns: Sequence[Column], rows: int) -> int | None:
    """The last or the first of the `rows`, if it is the sum of the others."""
    if rows <= _FEWEST_SUMMED:
        return None
    return next((row for row in (rows - 1, 0) if _sums_the_others(columns, row)), None)
