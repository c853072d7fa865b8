"""The files of SPSS, Stata and SAS."""

import struct
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import polars as pl

from ..runtime.errors import InputError
from ..runtime.extras import needing
from .formats import from_series
from .options import Options
from .statistics_dates import of_sas, of_stata
from .table import RawTable

_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
STATISTICS = tuple(_READERS)
_DATED = {".dta": of_stata, ".sas7bdat": of_sas, ".xpt": of_sas}
_MOST_CODES = 12  # of a column that has labels for only some of them, and is still a category


def _labelled(cells: pl.Series, labels: Mapping[float | str, str]) -> pl.Series:
    """With the value labels in place of the codes. A number that has labels for only its ends, or
    for a few special values, stays a number."""
    values = (
        cells.drop_nulls().drop_nans().unique()
        if cells.dtype.is_float()
        else cells.drop_nulls().unique()
    )
    lacking = [value for value in values if value not in labels]
    is_category = len(lacking) <= len(values) / 4 and len(values) <= _MOST_CODES
    if lacking and cells.dtype.is_numeric() and not is_category:
        return cells
    words = {v: labels.get(v) or (f"{v:g}" if cells.dtype.is_numeric() else v) for v in values}
    in_order = dict.fromkeys(words[value] for value in sorted(words))
    return cells.replace_strict(words, default=None, return_dtype=pl.Enum(list(in_order)))


def _weight_variable(path: Path, widths: list[int]) -> int | None:
    """Its position. pyreadstat does not tell it; the header counts to it in cells of 8 bytes, from
    1
    (GNU PSPP's "System File Format")."""
    with path.open("rb") as file:
        header = file.read(80)
    order = "<" if header[64] else ">"  # the first byte of a code that is 2 or 3
    (index,) = struct.unpack_from(order + "i", header, 76)
    starts = list(accumulate((-(-width // 8) for width in widths), initial=1))
    return starts.index(index) if index in starts[:-1] else None


def from_statistics(path: Path, options: Options) -> RawTable:
    """Declared gaps are gaps, and variable labels describe the columns."""
    with needing("statistics", f"Reading {path.suffix} files"):
        import pyreadstat

    settings: dict[str, object] = {"output_format": "polars"}
    if options.encoding and path.suffix.lower() != ".por":
        settings["encoding"] = options.encoding
    if path.suffix.lower() == ".sas7bdat":
        catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
        settings["catalog_file"] = next(
            (str(catalog) for catalog in catalogs if catalog.exists()), None
        )
    if dated := _DATED.get(path.suffix.lower()):
        settings["disable_datetime_conversion"] = True
    read = getattr(pyreadstat, _READERS[path.suffix.lower()])
    try:
        frame, about = read(str(path), **settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    series = []
    for cells in frame:
        if labels := about.variable_value_labels.get(cells.name):
            cells = _labelled(cells, labels)
        elif dated and cells.dtype.is_numeric():
            cells = dated(cells, about.original_variable_types.get(cells.name) or "")
        series.append(cells)
    table = from_series(series, options)
    columns = []
    for column, name, label in zip(table.columns, about.column_names, about.column_labels):
        is_ordered = about.variable_measure.get(name) in ("ordinal", "scale")
        columns.append(replace(column, description=label or "", order=column.order * is_ordered))
    is_spss = path.suffix.lower() in (".sav", ".zsav")
    at = (
        _weight_variable(path, [about.variable_storage_width[name] for name in about.column_names])
        if is_spss
        else None
    )
    return replace(table, columns=columns, weighted_by=None if at is None else columns[at].name)
