"""Files that state their cells' types, and frames and arrays in memory."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..errors import InputError
from .cells import Notation, decimal_mark
from .column import Column
from .options import MOST_COLUMNS, MOST_EXPANDED_BYTES, Options
from .table import Table, unique_names
from .text import open_text


def from_series(
    series: list[pl.Series], options: Options, headed: bool = True, start: int = 1
) -> Table:
    if not 0 < len(series) <= MOST_COLUMNS:
        raise InputError(
            f"The table has {len(series):,} columns; the limit is 1 to {MOST_COLUMNS:,}."
        )
    typed = [cells.head(100) for cells in series if cells.dtype == pl.String][:1000]
    mark, lines = options.decimal or ".", list(range(start, start + min(len(series[0]), 100)))
    if typed and not options.decimal:
        mark = decimal_mark(pl.concat(typed).fill_null("").str.strip_chars(), lines * len(typed), 1)
    notation = Notation(mark, tuple(options.missing))
    columns = []
    for name, cells in zip(unique_names([s.name for s in series]), series):
        kind = cells.dtype
        if kind.is_integer() and (cells.cast(pl.Float64).abs() > 2**53).any():
            kind = pl.String()
        if kind.is_numeric():
            columns.append(Column(name, notation, notation.without_codes(cells.cast(pl.Float64))))
            continue
        if kind.is_nested() or kind in (pl.Binary, pl.Object, pl.Duration):
            cells = pl.Series(
                [None if cell is None else str(cell) for cell in cells], dtype=pl.String
            )
        declared = (
            "date"
            if kind.is_temporal()
            else "category"
            if kind in (pl.Categorical, pl.Enum)
            else None
        )
        columns.append(
            Column(name, notation, cells=cells.cast(pl.String).str.strip_chars(), declared=declared)
        )
    return Table(columns, np.arange(start, start + len(series[0])), [], headed, "row")


def from_memory(data: Any, options: Options) -> Table:
    """A Polars or pandas frame, or anything that NumPy takes as a matrix."""
    if isinstance(data, pl.DataFrame):
        return from_series(data.get_columns(), options)
    if hasattr(data, "iloc"):
        if data.index.dtype.kind not in "iu" or data.index.name is not None:
            data = data.reset_index(allow_duplicates=True)
        return from_series(
            [_from_pandas(str(name), cells) for name, cells in data.items()], options
        )
    array = np.asarray(data)
    if array.dtype.names:
        return from_series(
            [pl.Series(name, array[name].ravel()) for name in array.dtype.names], options
        )
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(f"A table is a real matrix, not {array.dtype} of shape {array.shape}.")
    array = array.reshape(len(array), -1).astype(
        float if array.dtype.kind in "biuf" else str, copy=False
    )
    return from_series([pl.Series(column) for column in array.T], options, headed=False)


def _from_pandas(name: str, cells: Any) -> pl.Series:
    if cells.dtype.kind in "iuf" and not cells.hasnans:
        return pl.Series(name, cells.to_numpy())
    if cells.dtype.kind in "iuf":
        return pl.Series(name, cells.to_numpy(float, na_value=np.nan))
    text = pl.Series(
        name, [None if gap else str(c) for c, gap in zip(cells, cells.isna())], pl.String
    )
    return text.cast(pl.Categorical) if cells.dtype == "category" else text


def parquet_blocks(path: Path, options: Options) -> Iterator[Table]:
    """A file, or a folder of them; folders named column=value add that column."""
    files = (
        sorted(f for f in path.rglob("*") if f.suffix in (".parquet", ".pq"))
        if path.is_dir()
        else [path]
    )
    if not files:
        raise InputError(f"{path} is a folder without Parquet files.")
    start = 1
    for file in files:
        parts = [part.partition("=") for part in file.relative_to(path).parts[:-1]]
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        scan = scan.with_columns(**{name: pl.lit(value) for name, sign, value in parts if sign})
        scan = scan.drop("__null_dask_index__", strict=False)
        step = max(2**22 // len(scan.collect_schema()), 1000)
        for offset in range(0, scan.select(pl.len()).collect().item(), step):
            frame = scan.slice(offset, step).collect()
            yield from_series(frame.get_columns(), options, start=start)
            start += len(frame)


def from_arff(path: Path, options: Options) -> Table:
    import arff

    try:
        with open_text(path, options.encoding) as file:
            content = arff.load(line.removeprefix("\ufeff") for line in file)
    except arff.ArffException as error:
        raise InputError(f"{path.name} is not valid ARFF: {error}") from None
    series = []
    for (name, kind), cells in zip(content["attributes"], zip(*content["data"])):
        dtype = (
            pl.Categorical
            if isinstance(kind, list)
            else pl.String
            if kind == "STRING"
            else pl.Float64
        )
        series.append(pl.Series(name, cells, dtype, strict=False))
    return from_series(series, options)


def _check_expanded(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_EXPANDED_BYTES:
                raise InputError(
                    f"{path.name} expands past the limit of {MOST_EXPANDED_BYTES >> 30} GiB."
                )


def from_arrays(path: Path, options: Options) -> Table:
    """The largest matrix in a NumPy or MATLAB file, and each vector that is as long as it."""
    _check_expanded(path)
    if path.suffix.lower() == ".mat":
        from scipy.io import loadmat

        content = loadmat(path, squeeze_me=True)
    else:
        content = np.load(path, allow_pickle=False)
    if not isinstance(content, Mapping):
        return from_memory(content, options)
    arrays = {
        name: a for name, a in content.items() if isinstance(a, np.ndarray) and a.ndim in (1, 2)
    }
    main = _pick(options.sheet, {name: a.size * a.ndim for name, a in arrays.items()}, "matrix")
    table = from_memory(arrays.pop(main), options)
    vectors = [(name, a) for name, a in arrays.items() if a.shape == (len(table),)]
    if not vectors:
        return table
    extra = [pl.Series(name, a if a.dtype.kind in "iuf" else a.astype(str)) for name, a in vectors]
    return Table(table.columns + from_series(extra, options).columns, table.lines, [], False, "row")


def _pick(wanted: str | None, sizes: dict[str, int], what: str) -> str:
    """The `wanted` name or number; by default the first that is not dwarfed by another."""
    for number, (name, size) in enumerate(sizes.items(), 1):
        if (
            wanted.casefold() in (name.casefold(), str(number))
            if wanted
            else 4 * size > max(sizes.values())
        ):
            return name
    raise InputError(
        f"There is no {what} {wanted or 'with data'}; there are: {', '.join(sizes) or 'none'}."
    )


def sheet_text(path: Path, options: Options) -> tuple[io.StringIO, str, list[str]]:
    """A sheet as tab-separated text, since it has titles and gaps just as a text file has; with
    its decimal mark, and notes."""
    from python_calamine import CalamineError, CalamineWorkbook

    _check_expanded(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {name: book.get_sheet_by_name(name) for name in book.sheet_names}
            name = _pick(options.sheet, {n: s.height * s.width for n, s in sheets.items()}, "sheet")
            rows = sheets[name].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path.name} is not a workbook that can be read: {error}") from None
    notes = (
        [f'Read the sheet "{name}"; --sheet picks another.']
        if len(sheets) > 1 and not options.sheet
        else []
    )
    # Numbers typed as text keep their own decimal mark, so the real ones are spelled to match.
    typed = [cell.strip() if isinstance(cell, str) else "" for row in rows[:1000] for cell in row]
    cells, lines = pl.Series(typed, dtype=pl.String), range(1, len(rows) + 1)
    mark = options.decimal or decimal_mark(cells, lines, len(rows[0]))
    return as_text([_spelled(cell, mark) for cell in row] for row in rows), mark, notes


def _spelled(cell: Any, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return " ".join(str(cell).splitlines())


def as_text(rows: Iterable[Iterable[Any]]) -> io.StringIO:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    text.seek(0)
    return text
