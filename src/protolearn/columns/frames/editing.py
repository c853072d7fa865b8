"""Writing changed cells back into the user's own frame, in its own types."""

from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ...engine import Array
from ..cells.spelling import folded, positions
from ..coded import Coded
from ..kinds.feature import Feature
from .coding import Frame, Series

if TYPE_CHECKING:
    import pandas


def series_of(frame: Frame) -> list[Series]:
    if isinstance(frame, pl.DataFrame):
        return frame.get_columns()
    return [cells for _, cells in frame.items()]


def typed_values(cells: Series, feature: Feature, codes: Array) -> list[object]:
    """Numbers, or levels, as the Python values that this column would hold."""
    kind = str(cells.dtype).lower()
    if feature.is_typed and not feature.levels:
        is_typed_so = any(word in kind for word in ("date", "duration", "timedelta"))
        return feature.decoded(codes).tolist() if is_typed_so else list(map(feature.shown, codes))
    if not feature.levels:
        is_whole = "int" in kind and not (codes % 1).any()
        return codes.astype(int if is_whole else float).tolist()
    levels = feature.decoded(codes).tolist()
    if kind.startswith("bool"):
        return [folded(level) == "1" for level in levels]
    known = list(getattr(cells.dtype, "categories", cells.unique()))
    found = positions(levels, [str(value) for value in known])
    return [known[at] if at >= 0 else level for at, level in zip(found, levels)]


def in_pandas(cells: "pandas.Series", values: list[object]) -> "pandas.Series":
    pandas = import_module("pandas")
    dtype = cells.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        new = [value for value in dict.fromkeys(values) if not pandas.isna(value)]
        dtype = pandas.CategoricalDtype(dtype.categories.union(new, sort=False), dtype.ordered)
    plain = pandas.Series(values, cells.index, object)
    if dtype.kind == "f" and cells.isna().all():  # an empty column, which pandas takes for numbers
        return plain.infer_objects()
    has_fractions = any(isinstance(value, float) for value in values)
    is_lossy = has_fractions and pandas.api.types.is_integer_dtype(dtype)
    return pandas.to_numeric(plain) if is_lossy else plain.astype(dtype)


def with_changes(frame: Frame, before: Coded, after: Coded) -> Frame:
    """`frame`, which reads as `before`, with the cells in which `after` differs."""
    edited = frame.clone() if isinstance(frame, pl.DataFrame) else frame.copy()
    changed = ~np.isclose(before.array, after.array, rtol=0, atol=0, equal_nan=True)
    by_name = {str(cells.name): cells for cells in series_of(frame)}
    for j in np.flatnonzero(changed.any(axis=0)):
        feature, rows = before.columns.features[j], np.flatnonzero(changed[:, j])
        cells = by_name[feature.name] if feature.name in by_name else series_of(frame)[j]
        values = cells.to_list()
        for row, value in zip(rows, typed_values(cells, feature, after.array[rows, j])):
            values[row] = value
        if isinstance(edited, pl.DataFrame):
            new_cells = pl.Series(cells.name, values, strict=False)
            same = new_cells.cast(cells.dtype, strict=False)
            edited = edited.with_columns(
                same if same.to_list() == new_cells.to_list() else new_cells
            )
        else:
            edited[cells.name] = in_pandas(cells, values)
    return edited
