"""From a user's data frame to coded rows, by the same reading as a file's; and back."""

import warnings
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias, cast

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ...engine import Array
from ...engine.thinning import thinning
from ...io.frames import library_of, series_in
from ...io.options import Options
from ...io.typed_columns import from_series
from ...runtime.errors import InputError, TableWarning
from ..cells.column import MOST_CATEGORIES
from ..coded import Coded, Columns
from ..kinds.registry import dates_in_parts, features_in
from ..kinds.shared.feature import Feature, Unused
from ..remarks import on_cells, on_left_out, on_rare
from ..schema import Schema
from ..table import Table

if TYPE_CHECKING:
    import dask.dataframe
    import pandas

Frame: TypeAlias = "pandas.DataFrame | pl.DataFrame"
Series: TypeAlias = "pandas.Series | pl.Series"

_SAMPLED = 100_000  # rows of a Dask frame, from which its columns are worked out


def _table_of(frame: Frame) -> Table:
    return Table.of(from_series(series_in(frame), Options()))


def _sample_of(frame: "dask.dataframe.DataFrame") -> Frame:
    """Some rows of each partition, with the first rows of each level of its categories."""
    from_each = _SAMPLED // frame.npartitions + 1

    def sample(part: "pandas.DataFrame") -> "pandas.DataFrame":
        kept = np.zeros(len(part), bool)
        kept[thinning(len(part), from_each)] = True
        for _, cells in part.select_dtypes(exclude="number").items():
            if cells.nunique() <= MOST_CATEGORIES:
                kept |= ~cells.duplicated().to_numpy()
        return part[kept]

    return frame.map_partitions(sample).compute()


def _columns_of(table: Table) -> tuple[Columns, dict[str, str]]:
    """A feature for each of a frame's columns, and why some of those are `Unused`."""
    # A constant stays, so that the prototypes show it; and so does a counter that is all there is.
    kinds = [table.kinds[name] for name in table.names]
    is_alone = all(kind.reason for kind in kinds)
    needed = [
        column.name
        for column, kind in zip(table.columns, kinds)
        if column.values is not None and (is_alone or kind.name != "identifier")
    ]
    parts = {part for date in dates_in_parts(table, table.names) for part in date.parts}
    features, left_out = features_in(table, table.names, set(needed) - parts)
    by_name = {feature.name: feature for feature in features}
    columns = Columns(tuple(by_name.get(name) or Unused(name) for name in table.names))
    return columns, left_out


def read_frame(frame: Frame, y: ArrayLike | None = None) -> Coded:
    """Work out the columns of `frame`, as a command does those of a file, and warn of each remark
    that a command would make. The target `y` helps to tell spellings apart."""
    is_on_dask = library_of(frame) == "dask"
    table = _table_of(_sample_of(cast("dask.dataframe.DataFrame", frame)) if is_on_dask else frame)
    if not len(table):
        raise InputError("The frame has no rows.")
    for column in table.columns:  # several are a limit; one alone is more likely a mistake
        if column.values is not None and np.isinf(column.numbers).sum() == 1:
            raise InputError(f'Column "{column.name}" holds infinity; use NaN for a missing value.')
    has_target = y is not None and not is_on_dask and np.shape(y) == (len(table),)
    table = table.with_spellings_settled(y if has_target else None)
    columns, left_out = _columns_of(table)
    rows, unread = _schema_of(columns).encode(table)
    for remark in (*on_left_out(left_out), *on_rare(unread), *on_cells(table, rows)):
        warnings.warn(remark, TableWarning, stacklevel=2)
    return coded(frame, columns) if is_on_dask else rows


def _schema_of(columns: Columns, spare: Sequence[str] = ()) -> Schema:
    return Schema(columns.features, {}, None, tuple(columns.names), spare=tuple(spare))


def _as_it_is(feature: Feature, value: object) -> float | None:
    """The cell of a value that needs no reading: a known level, or a plain number."""
    if isinstance(value, str):
        return feature.levels.index(value) if value in feature.levels else None
    if isinstance(value, int | float) and not isinstance(value, bool) and not feature.is_typed:
        return value
    return None


def _coded_matrix(frame: Frame, columns: Columns) -> Array:
    if len(frame) == 1 and columns.width == len(columns) and library_of(frame) == "pandas":
        # One clean row is answered at once, without the fixed price of reading a table.
        row = list(map(_as_it_is, columns.features, frame.to_numpy()[0].tolist()))
        if None not in row:
            return np.array([row], float)
    schema, table = read_as(frame, columns)
    rows, _ = schema.encode(table)
    return rows.array


def read_as(frame: Frame, columns: Columns) -> tuple[Schema, Table]:
    """`frame`, whose columns are `columns` in their order, and the schema that encodes it."""
    series = [cells.alias(name) for cells, name in zip(series_in(frame), columns.names)]
    return _schema_of(columns), Table.of(from_series(series, Options()))


def coded(frame: "Frame | dask.dataframe.DataFrame", columns: Columns) -> Coded:
    """`frame`, whose columns are `columns` in their order. An unknown category is a gap."""
    if library_of(frame) != "dask":
        return Coded(_coded_matrix(frame, columns), columns)
    meta = np.empty((0, columns.width))
    blocks = cast("dask.dataframe.DataFrame", frame).map_partitions(
        _coded_matrix, columns, meta=meta
    )
    return Coded(blocks.compute_chunk_sizes(), columns)


def coded_by_name(frame: Frame, columns: Columns, needed: Sequence[str]) -> Coded:
    """The `needed` columns of `frame`, wherever they are; the others are gaps."""
    spare = [name for name in columns.names if name not in needed]
    return _schema_of(columns, spare).encode(_table_of(frame))[0]


def index_of(X: object) -> "pandas.Index | None":
    return cast("pandas.DataFrame", X).index if library_of(X) == "pandas" else None


def frame_of(
    cells: Mapping[str, Sequence[object] | Array],
    library: str | None,
    index: "pandas.Index | None" = None,
) -> Frame:
    """A pandas frame with this `index` if that is the `library`, and else a Polars frame."""
    if library in ("pandas", "dask"):
        return import_module("pandas").DataFrame(cells, index)
    plain = dict(cells)
    for name, values in cells.items():
        if isinstance(values, np.ndarray) and values.dtype == object:
            plain[name] = values.tolist()  # so that Polars finds their type
    return pl.DataFrame(plain, nan_to_null=True)


def order_of(y: object) -> list[object] | None:
    """The levels of an ordered pandas categorical or a Polars Enum, in their order."""
    dtype = getattr(y, "dtype", None)
    if getattr(dtype, "ordered", False) or isinstance(dtype, pl.Enum):
        return list(cast(pl.Enum, dtype).categories)
    return None


def polars_levels(y: object) -> tuple[Array, Array] | None:
    """The levels of a Polars Enum or Categorical without gaps, and each row's index among them."""
    if not isinstance(y, pl.Series) or y.dtype not in (pl.Enum, pl.Categorical) or y.has_nulls():
        return None
    if y.dtype == pl.Categorical:  # its own codes are shared with other columns
        y = y.cast(pl.Enum(y.unique().cast(pl.String)))
    return np.array(order_of(y)), y.to_physical().to_numpy()
