"""From pandas, Polars and Dask frames to coded rows, and back."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, cast

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .coded import MOST_CATEGORIES, Coded, Columns, Feature
from .spelling import commonest_spellings, positions

if TYPE_CHECKING:
    import dask.dataframe
    import pandas
    import polars
    from typing_extensions import TypeIs

Frame: TypeAlias = "pandas.DataFrame | polars.DataFrame"
Series: TypeAlias = "pandas.Series | polars.Series"

_FEW_LEVELS = 8  # fewer are categories, however few the rows


class _Text(NamedTuple):
    """A column as its distinct spellings, and each row's index among them; −1 is a gap."""

    values: list[str]
    places: Array


def library_of(X: object) -> str | None:
    """ "pandas", "polars" or "dask" for a data frame, and else None."""
    for kind in type(X).__mro__:
        library = kind.__module__.partition(".")[0]
        if kind.__name__ == "DataFrame" and library in ("pandas", "polars", "dask"):
            return library
    return None


def is_polars_frame(value: object) -> "TypeIs[polars.DataFrame]":
    return library_of(value) == "polars"


def _is_polars(value: object) -> "TypeIs[polars.Series]":
    return type(value).__module__.startswith("polars")


def series_of(frame: Frame) -> list[Series]:
    return frame.get_columns() if is_polars_frame(frame) else [cells for _, cells in frame.items()]


def _sort_of(dtype: "np.dtype | polars.DataType") -> str:
    """What a column's type says: "number", "category", "date", or "text" if it leaves that open."""
    if isinstance(dtype, np.dtype) or not type(dtype).__module__.startswith("polars"):
        kind = "b" if dtype == "category" else dtype.kind  # type: ignore[union-attr]
        return {"b": "category", "M": "date", "m": "date", "O": "text", "U": "text"}.get(
            kind, "number"
        )
    if dtype.is_numeric() or dtype.is_temporal():
        return "number" if dtype.is_numeric() else "date"
    return "category" if type(dtype).__name__ in ("Boolean", "Categorical", "Enum") else "text"


def is_all_numbers(frame: Frame) -> bool:
    return all(_sort_of(dtype) == "number" for dtype in set(frame.dtypes))


def _text(cells: Series) -> _Text:
    if _is_polars(cells):
        words = cells.cast(str).fill_null("")
        values = words.unique(maintain_order=True).to_list()
        index = words.cast(import_module("polars").Enum(values)).to_physical().to_numpy()
    else:
        index, values = cells.factorize()
    spelled = [str(value).strip() for value in values]
    is_gap = np.array([not value for value in spelled] + [True])
    return _Text(spelled, np.where(is_gap[index], -1, index.astype(int)))


def _numbers(cells: Series) -> Array:
    if _sort_of(cells.dtype) == "number":
        if _is_polars(cells):
            return cells.cast(float).to_numpy()
        return cells.to_numpy(float, na_value=np.nan)
    values, index = _text(cells)
    spelled = {"": "nan", "true": "1", "false": "0"}
    return np.array([*(spelled.get(v.lower(), v) for v in values), "nan"], float)[index]


def _feature_of_counts(name: str, counts: Mapping[str, int]) -> Feature:
    categories = sorted(set(commonest_spellings(counts).values()))
    hardly_repeats = len(categories) >= _FEW_LEVELS and 2 * len(categories) > sum(counts.values())
    if hardly_repeats or not 0 < len(categories) <= MOST_CATEGORIES:
        return Feature(name, "unused")
    return Feature(name, "category", tuple(categories))


def _feature(name: str, cells: Series) -> Feature:
    sort = _sort_of(cells.dtype)
    if sort in ("number", "date"):
        return Feature(name, "number" if sort == "number" else "unused")
    values, index = _text(cells)
    if sort == "text":
        with suppress(ValueError):
            np.array([value for value in values if value], float)
            return Feature(name)
    counts: Counter[str] = Counter()
    for value, count in zip(values, np.bincount(index + 1, minlength=len(values) + 1)[1:]):
        counts[value] += int(count)
    return _feature_of_counts(name, +counts)


def columns_of(frame: "Frame | dask.dataframe.DataFrame") -> Columns:
    """What each column is. Text is a category, unless all of it is numbers or it hardly repeats."""
    features = []
    if library_of(frame) == "dask":
        for name, dtype in frame.dtypes.items():  # type: ignore[union-attr]
            if _sort_of(dtype) in ("number", "date"):
                features.append(_feature(str(name), frame._meta[name]))  # type: ignore[union-attr]
                continue
            counts = frame[name].value_counts().compute()
            spelled = {str(value).strip(): count for value, count in counts.items() if count}
            features.append(_feature_of_counts(str(name), spelled))
    else:
        features = [_feature(str(cells.name), cells) for cells in series_of(frame)]
    if unused := [feature.name for feature in features if feature.kind == "unused"]:
        warnings.warn(
            f"Nothing is learned from {listed(unused)}: dates, or text that hardly repeats.",
            stacklevel=2,
        )
    return Columns(tuple(features))


def _coded_matrix(frame: Frame, columns: Columns) -> Array:
    return _coded_series(series_of(frame), columns, len(frame))


def _coded_series(series: "Sequence[Series | None]", columns: Columns, rows: int) -> Array:
    by_column = np.full((len(columns), rows), np.nan)
    for feature, cells, out in zip(columns.features, series, by_column):
        if cells is None:
            continue
        if feature.kind == "category":
            values, index = _text(cells)
            levels = np.array([*positions(values, feature.categories), -1])[index]
            out[:] = np.where(levels < 0, np.nan, levels)
        elif feature.kind == "number":
            try:
                out[:] = _numbers(cells)
            except ValueError as error:
                raise InputError(f'Column "{feature.name}" should hold numbers: {error}') from None
    return np.ascontiguousarray(by_column.T)


def coded(frame: "Frame | dask.dataframe.DataFrame", columns: Columns) -> Coded:
    """`frame`, whose columns are `columns` in their order. An unknown category is a gap."""
    if library_of(frame) != "dask":
        return Coded(_coded_matrix(frame, columns), columns)
    blocks = frame.map_partitions(_coded_matrix, columns, meta=np.empty((0, len(columns))))  # type: ignore[union-attr]
    return Coded(blocks.compute_chunk_sizes(), columns)


def coded_by_name(frame: Frame, columns: Columns, needed: Sequence[str]) -> Coded:
    """The `needed` columns of `frame`, wherever they are; the others are gaps."""
    found = {str(cells.name): cells for cells in series_of(frame)}
    if absent := [name for name in needed if name not in found]:
        raise InputError(f"The frame lacks a column that the model needs: {listed(absent)}.")
    series = [found[name] if name in needed else None for name in columns.names]
    return Coded(_coded_series(series, columns, len(frame)), columns)


def frame_of(cells: Mapping[str, Sequence[object] | Array], library: str | None) -> Frame:
    """A pandas frame if that is the `library`, and else a Polars frame."""
    if library in ("pandas", "dask"):
        return import_module("pandas").DataFrame(cells)
    plain = {
        name: values.tolist() if getattr(values, "dtype", None) == object else values  # type: ignore[union-attr]  # noqa: E721
        for name, values in cells.items()
    }
    return import_module("polars").DataFrame(plain, nan_to_null=True)


def order_of(y: object) -> list[object] | None:
    """The levels of an ordered pandas categorical or a Polars Enum, in their order."""
    dtype = getattr(y, "dtype", None)
    if getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum":
        return list(dtype.categories)  # type: ignore[union-attr]
    return None


def enum_levels(y: object) -> tuple[Array, Array] | None:
    """The levels of a Polars Enum that has no gaps, and each row's index among them."""
    if type(getattr(y, "dtype", None)).__name__ != "Enum":
        return None
    cells = cast("polars.Series", y)
    return None if cells.has_nulls() else (np.array(order_of(y)), cells.to_physical().to_numpy())
