"""The workbooks of Excel and OpenDocument. A sheet has titles and gaps just as a text file has,
so it is read as one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from ..runtime.errors import InputError
from .archives import check_expanded
from .cells import decimal_mark
from .column_names import typed_headers
from .options import Options
from .raw_table import RawTable, starting_with
from .text import tab_separated
from .transposing import oriented_text_blocks

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SAMPLE_ROWS = 1000  # enough to show the decimal mark; more only cost time
_HEADER_ROWS = 100  # a header is looked for among these, which leaves room for titles above it

_Corner = tuple[int, int]  # the row and the column of a sheet's cell
_Rows = Sequence[Sequence[object]]


def sheet_blocks(path: Path, options: Options) -> Iterator[RawTable]:
    """The rows of the sheet that `options` names, or else of the first large visible one."""
    check_expanded(path)
    rows, notes = _chosen_sheet(path, options)
    # Numbers typed as text keep their own decimal mark, so the real ones are spelled to match.
    mark = options.decimal or _decimal_mark_of(rows)
    text = tab_separated([_spelled(cell, mark) for cell in row] for row in rows)
    with_breaks = _cells_of_several_lines(rows[:_HEADER_ROWS], mark)
    del rows  # they take far more memory than their text
    blocks = oriented_text_blocks(text, replace(options, separator="\t", decimal=mark))
    for block in starting_with(blocks, notes):
        names = [column.name for column in block.columns]
        typed = [block.headers.get(name, name) for name in names]
        typed = [with_breaks.get(header, header) for header in typed]
        yield replace(block, headers=typed_headers(names, typed))


def _chosen_sheet(path: Path, options: Options) -> tuple[_Rows, list[str]]:
    """Its rows; and a note, if it is one of several and was not asked for."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = {name: _with_merges(book, name) for name in book.sheet_names}
            visible = {
                about.name
                for about in book.sheets_metadata
                if about.visible == SheetVisibleEnum.Visible
            }
            sizes = {
                name: sheet.height * sheet.width if name in visible else 0
                for name, (sheet, _) in sheets.items()
            }
            name = options.chosen_part(sizes, "sheet")
            rows = _rows_of(*sheets[name])
    except CalamineError as error:
        raise InputError(f"{path.name} is not a workbook that can be read: {error}") from None
    if len(sheets) > 1 and not options.sheet:
        return rows, [f'Read the sheet "{name}"; --sheet picks another.']
    return rows, []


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


def _spelled(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return " ".join(str(cell).splitlines())


def _rows_of(sheet: "CalamineSheet", merges: list[tuple[_Corner, _Corner]]) -> _Rows:
    """A merged cell stands for each row that it spans. Across columns, it is a heading."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in merges:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _decimal_mark_of(rows: _Rows) -> str:
    """That of the numbers that are typed as text."""
    texts = [
        cell.strip() if isinstance(cell, str) else "" for row in rows[:_SAMPLE_ROWS] for cell in row
    ]
    lines = range(1, len(rows) + 1)
    return decimal_mark(pl.Series(texts, dtype=pl.String), lines, width=len(rows[0]))


def _cells_of_several_lines(rows: _Rows, decimal: str) -> dict[str, str]:
    """By their spelling on one line; of those that share it, the first."""
    cells: dict[str, str] = {}
    for row in rows:
        for cell in row:
            if isinstance(cell, str) and "\n" in cell:
                cells.setdefault(_spelled(cell, decimal), cell)
    return cells
