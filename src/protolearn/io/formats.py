"""Files that state their cells' types, and frames and arrays in memory."""

import csv
import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np
import polars as pl
from scipy import sparse

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.extras import needing
from ..runtime.memory import check_room
from .archives import too_large
from .cells import Notation, decimal_mark
from .column_names import typed_headers, unique_names
from .frames import library_of, series_in
from .options import MOST_COLUMNS, MOST_EXPANDED_BYTES, Options
from .pictures import on_pages, series_of_array, series_of_files
from .raw_column import RawColumn
from .raw_table import RawTable

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_Corner = tuple[int, int]  # the row and the column of a sheet's cell
_DAY = 86_400_000_000  # microseconds
# The kind of column that each type declares. Only text is left to be guessed.
_DECLARED: dict[object, str] = {
    pl.Categorical: "category",
    pl.Enum: "category",
    pl.Date: "date",
    pl.Datetime: "date",
    pl.Time: "time of day",
    pl.Duration: "duration",
}


def from_series(
    series: list[pl.Series], options: Options, headed: bool = True, start: int = 1
) -> RawTable:
    if not 0 < len(series) <= MOST_COLUMNS:
        raise InputError(
            f"The table has {len(series):,} columns; the limit is 1 to {MOST_COLUMNS:,}."
        )
    typed = [cells.head(100) for cells in series if cells.dtype == pl.String][:1000]
    mark, lines = options.decimal or ".", list(range(start, start + min(len(series[0]), 100)))
    if typed and not options.decimal:
        mark = decimal_mark(pl.concat(typed).fill_null("").str.strip_chars(), lines * len(typed), 1)
    notation = Notation(mark, tuple(options.missing), options.dates)
    columns = []
    for name, cells in zip(unique_names([s.name for s in series]), series):
        kind = cells.dtype
        if kind.is_integer() and (cells.cast(pl.Float64).abs() >= 2**53).any():
            kind = pl.String()
        if kind.is_numeric():
            columns.append(
                RawColumn(name, notation, notation.without_codes(cells.cast(pl.Float64)))
            )
            continue
        levels = tuple(kind.categories) if isinstance(kind, pl.Enum) else ()
        column = RawColumn(
            name,
            notation,
            cells=_as_text(cells).cast(pl.String).str.strip_chars(),
            declared=_DECLARED.get(kind.base_type()),
            order=levels,
            levels=levels,
            zone=kind.time_zone if isinstance(kind, pl.Datetime) else None,
        )
        columns.append(column)
    headers = typed_headers([column.name for column in columns], [s.name for s in series])
    rows = np.arange(start, start + len(series[0]))
    return RawTable(columns, rows, [], headed, "row", headers=headers)


def _as_text(cells: pl.Series) -> pl.Series:
    """Cells as a text file would spell them: a duration with its days, a list with semicolons."""
    kind = cells.dtype
    if kind == pl.Duration:
        days, rest = cells.dt.total_microseconds() // _DAY, cells.dt.total_microseconds() % _DAY
        return days.cast(pl.String) + " days " + _as_text((rest * 1000).cast(pl.Time))
    if kind == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    if kind == pl.Datetime:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f")
    if isinstance(kind, pl.List) and not kind.inner.is_nested():
        return cells.cast(pl.List(pl.String)).list.join(";")
    if kind.is_nested() or kind in (pl.Binary, pl.Object):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return cells


def _of_pictures(series: list[pl.Series], options: Options) -> RawTable:
    table = from_series(series, options)
    kinds = {"file": "identifier", "class": None}
    return replace(
        table, columns=[replace(c, declared=kinds.get(c.name, "number")) for c in table.columns]
    )


def from_pictures(path: Path, options: Options) -> RawTable:
    table = _of_pictures(series_of_files(path, options.expected), options)
    return replace(table, notes=[*table.notes, *on_pages(path)])


def from_memory(data: Any, options: Options) -> RawTable:
    """A data frame of any library, or anything that NumPy takes as a matrix."""
    if library := library_of(data):
        if library == "pandas" and (data.index.dtype.kind not in "iu" or data.index.name):
            data = data.reset_index(allow_duplicates=True)
        return from_series(series_in(data), options)
    array = np.asarray(data)
    if array.dtype == object and array.ndim == 2:
        array = np.where(np.equal(array, None), "", array)  # type: ignore[call-overload]
    if array.dtype.names:
        return from_series(
            [pl.Series(name, array[name].ravel()) for name in array.dtype.names], options
        )
    if array.ndim in (3, 4) and array.dtype.kind in "biuf" and array.size:
        return _of_pictures(series_of_array(array, options.expected), options)
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise InputError(f"A table is a real matrix, not {array.dtype} of shape {array.shape}.")
    array = array.reshape(len(array), -1).astype(
        float if array.dtype.kind in "biuf" else str, copy=False
    )
    return from_series([pl.Series(column) for column in array.T], options, headed=False)


def natural_order(path: Path) -> list[str | int]:
    """Puts part.2 before part.10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]


def parquet_files(path: Path) -> list[Path]:
    """A file, or those in a folder; as in Hive, names that start with . or _ are not data."""
    if not path.is_dir():
        return [path]

    def is_data(file: Path) -> bool:
        parts = file.relative_to(path).parts
        is_hidden = any(part[0] == "." or (part[0] == "_" and "=" not in part) for part in parts)
        return file.suffix.lower() in (".parquet", ".pq") and file.is_file() and not is_hidden

    return sorted(filter(is_data, path.rglob("*")), key=natural_order)


def _says_ordered(file: Path, form: str) -> bool:
    """Whether pandas has noted an ordered column in the file."""
    return form == "parquet" and '"ordered": true' in pl.read_parquet_metadata(file).get(
        "pandas", ""
    )


def _with_orders(scan: pl.LazyFrame, file: Path, form: str) -> pl.LazyFrame:
    """Polars reads an ordered dictionary of Arrow as unordered; the file itself knows better."""
    if not (names := [n for n, kind in scan.collect_schema().items() if kind == pl.Categorical]):
        return scan
    if find_spec("pyarrow") is None and not _says_ordered(file, form):
        return scan
    with needing("arrow", "The order of a categorical column"):
        from pyarrow import dataset

    stored = dataset.dataset(file, format=form)
    for name in (name for name in names if stored.schema.field(name).type.ordered):
        cells = stored.to_table([name]).unify_dictionaries()[name]
        levels = cells.chunk(0).dictionary.to_pylist() if cells.num_chunks else []
        scan = scan.with_columns(pl.col(name).cast(pl.String).cast(pl.Enum(map(str, levels))))
    return scan


def from_feather(path: Path, options: Options) -> RawTable:
    frame = _with_orders(pl.scan_ipc(path, glob=False), path, "feather").collect()
    return from_series(frame.get_columns(), options)


def parquet_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    """A file, or a folder of them; folders named column=value add that column."""
    if not (files := parquet_files(path)):
        raise InputError(
            f"{path} is a folder without Parquet files or pictures, and no FCS or CSV file lies "
            "directly in it."
        )
    start = 1
    for file in files:
        scan = pl.scan_parquet(file, glob=False, hive_partitioning=False)
        # Polars would guess the values' types, and also take the folders above `path`.
        for name, sign, value in (p.partition("=") for p in file.relative_to(path).parts[:-1]):
            if sign:
                cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
                scan = scan.with_columns(pl.lit(cell, pl.String).alias(unquote(name)))
        scan = _with_orders(scan.drop("__null_dask_index__", strict=False), file, "parquet")
        step = max(2**22 // len(scan.collect_schema()), 1000)
        for offset in range(0, scan.select(pl.len()).collect().item(), step):
            frame = scan.slice(offset, step).collect()
            yield from_series(frame.get_columns(), options, start=start)
            start += len(frame)


def _check_expanded(path: Path) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_EXPANDED_BYTES:
                raise too_large(path)


def _variables(path: Path) -> Mapping[str, Array | sparse.sparray]:
    if path.suffix.lower() == ".mat":
        from scipy.io.matlab import MatReadError, loadmat

        try:
            return loadmat(path, squeeze_me=True, spmatrix=False)
        except MatReadError as error:
            raise InputError(f"Cannot read {path}: {error}") from error
    try:
        content = np.load(path, allow_pickle=False)
    except ValueError:  # whose own words advise to unpickle it
        raise InputError(f"{path} is no NumPy file of numbers or text.") from None
    if not isinstance(content, np.lib.npyio.NpzFile):
        return {"X": content}
    with content:
        is_sparse = {"format", "shape", "data"} <= set(content)
        return {"X": sparse.load_npz(path)} if is_sparse else dict(content)


def from_arrays(path: Path, options: Options) -> RawTable:
    """The largest matrix in a NumPy or MATLAB file, and each vector that is as long as it."""
    _check_expanded(path)
    found = _variables(path)
    arrays = {name: a for name, a in found.items() if 0 < getattr(a, "ndim", 0) <= 4}
    if len(found) == 1 and not arrays:
        return from_memory(next(iter(found.values())), options)  # which says what is wrong
    sizes = {
        name: math.prod(a.shape) * (1 + (min(a.shape) > 1 < a.ndim)) for name, a in arrays.items()
    }
    main = _pick(options.sheet, sizes, "matrix")
    table = from_memory(_dense(arrays.pop(main)), options)
    n, extra, notes = len(table), [], []
    for name, array in arrays.items():
        if array.shape in ((n,), (n, 1), (1, n)):
            vector = _dense(array).ravel()
            extra.append(
                pl.Series(name, vector if vector.dtype.kind in "iuf" else vector.astype(str))
            )
        else:
            notes.append(f'Left out the variable "{name}", which has no single value for each row.')
    columns = table.columns + (from_series(extra, options).columns if extra else [])
    return replace(table, columns=columns, notes=notes)


def _dense(array: Array | sparse.sparray) -> Array:
    if isinstance(array, np.ndarray):
        return array
    check_room(24 * math.prod(array.shape), "The sparse rows, filled in,", "Save them as svmlight.")
    return array.toarray()


def _pick(asked: str | None, sizes: dict[str, int], what: str) -> str:
    """The `asked` name or number; by default the first that is not dwarfed by another."""
    for number, (name, size) in enumerate(sizes.items(), 1):
        if (
            asked.casefold() in (name.casefold(), str(number))
            if asked
            else 4 * size > max(sizes.values())
        ):
            return name
    raise InputError(
        f"There is no {what} {asked or 'with data'}; there are: {', '.join(sizes) or 'none'}."
    )


def _with_merges(
    book: "CalamineWorkbook", name: str
) -> tuple["CalamineSheet", list[tuple[_Corner, _Corner]]]:
    """A sheet, and the corners of its merged cells. calamine cannot tell those of OpenDocument."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def sheet_text(path: Path, options: Options) -> tuple[io.StringIO, str, list[str], dict[str, str]]:
    """A sheet as tab-separated text, since it has titles and gaps just as a text file has; with
    its decimal mark, notes, and those of its first cells that had several lines, by their text."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    _check_expanded(path)
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {name: _with_merges(book, name) for name in book.sheet_names}
            visible = {
                s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible
            }
            sizes = {n: s.height * s.width * (n in visible) for n, (s, _) in sheets.items()}
            name = _pick(options.sheet, sizes, "sheet")
            sheet, merges = sheets[name]
            rows = sheet.to_python(skip_empty_area=False)
            # A merged cell stands for each row that it spans. Across columns, it is a heading.
            for (top, left), (bottom, _) in merges:
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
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
    text = as_text([_spelled(cell, mark) for cell in row] for row in rows)
    first = (cell for row in rows[:100] for cell in row if isinstance(cell, str) and "\n" in cell)
    return text, mark, notes, {_spelled(cell, mark): cell for cell in reversed(list(first))}


def _spelled(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return " ".join(str(cell).splitlines())


def as_text(rows: Iterable[Iterable[object]]) -> io.StringIO:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    text.seek(0)
    return text
