"""A row that sums the others, as spreadsheets have at their foot."""

from dataclasses import replace

import numpy as np

from ..table import AnyTable, Table

_FEWEST_SUMMED = 5  # rows; among fewer, one may be the sum of the others by chance
_LOOKED_AT = 200  # columns
_COUNTED = 10_000  # rows, to see that a column is not nearly empty
_CLOSE = 1e-3  # of the sum, as the cells may be rounded


def _sums_the_others(table: Table, row: int) -> bool:
    """Whether the row is the sum in at least half the columns in which it has a number."""
    is_sum = []
    for column in table.columns[:_LOOKED_AT]:
        numbers = column.numbers
        row_values = numbers[row]
        if (
            np.isfinite(row_values)
            and np.count_nonzero(np.abs(numbers[:_COUNTED]) > 0) > _FEWEST_SUMMED
        ):
            total = np.nansum(numbers) if np.isnan(numbers).any() else numbers.sum()
            is_sum.append(
                row_values != 0 and abs(total - 2 * row_values) <= _CLOSE * abs(row_values)
            )
    if sum(is_sum) > 1:
        return 2 * sum(is_sum) >= len(is_sum)
    # One sum may be chance, unless the row has nothing else but its label.
    return sum(is_sum) == len(is_sum) == 1


def without_totals(table: AnyTable) -> AnyTable:
    """The table, less a last or a first row that is the sum of the others."""
    for row in (len(table) - 1, 0) if len(table) > _FEWEST_SUMMED else ():
        if _sums_the_others(table, row):
            note = f"Left out {table.place(row)}, which is the sum of the other rows."
            others = table.take(np.delete(np.arange(len(table)), row))
            return replace(others, notes=[*table.notes, note])
    return table
