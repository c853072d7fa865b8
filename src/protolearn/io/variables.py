"""Columns as statistics programs keep them: with a description, and with labels for their codes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from .options import Options
from .raw_table import RawTable
from .typed_columns import from_series

# A column with labels for only some of its codes is a category if it looks like one that lacks a
# few, and not like a scale or a count with labels for its special values.
_MOST_CODES = 12
_MOST_UNLABELLED = 1 / 4


class Variable(NamedTuple):
    cells: pl.Series
    description: str
    is_ordered: bool  # whether the order of its levels is a ranking


def labelled(cells: pl.Series, labels: Mapping[float | str, str]) -> pl.Series:
    """With the value labels in place of the codes. A number that has labels for only its ends, or
    for a few special values, stays a number."""
    is_numeric = cells.dtype.is_numeric()
    values = cells.drop_nulls().unique()
    if cells.dtype.is_float():
        values = values.drop_nans()
    lacking = [value for value in values if value not in labels]
    is_category = len(lacking) <= _MOST_UNLABELLED * len(values) and len(values) <= _MOST_CODES
    if lacking and is_numeric and not is_category:
        return cells
    words = {}
    for value in values:
        spelled = f"{value:.15g}" if is_numeric else value
        words[value] = labels.get(value) or spelled
    in_order = dict.fromkeys(words[value] for value in sorted(words))
    return cells.replace_strict(words, default=None, return_dtype=pl.Enum(list(in_order)))


def from_variables(variables: list[Variable], notes: list[str], options: Options) -> RawTable:
    table = from_series([variable.cells for variable in variables], options)
    columns = [
        replace(
            column,
            description=variable.description,
            order=column.order if variable.is_ordered else (),
        )
        for column, variable in zip(table.columns, variables)
    ]
    return replace(table, columns=columns, notes=notes)
