"""Cells repeat, so a dear reading is done once for each distinct value."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import polars as pl

from ..engine import Array

Found = TypeVar("Found", pl.Series, pl.DataFrame)


def distinct_in(cells: pl.Series) -> tuple[pl.Series, Array]:
    """The distinct values, null among them, in their order; and each cell's index among those."""
    values = cells.unique(maintain_order=True)
    if len(values) == len(cells):
        return values, np.arange(len(values))
    numbered = values.to_frame("value").with_row_index()
    rows = cells.to_frame("value").join(numbered, "value", nulls_equal=True, maintain_order="left")
    return values, rows["index"].to_numpy()


def each_once(read: Callable[[pl.Series], Found], cells: pl.Series) -> Found:
    """`read(cells)`, for a reading on which the cells' order and counts have no bearing."""
    values, index = distinct_in(cells)
    return read(values)[index]
