"""A program as a workbook with live formulas: a form for one case, and a sheet for many rows."""

import io
import re
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range_abs
from xlsxwriter.worksheet import Worksheet

from ..program.operations import WORD, Cell, Output, Program
from ..runtime.errors import InputError
from .lowering import check_plain
from .scalars import Formulas, Scalar

_FORM, _ROWS, _STEPS, _TABLES = "One case", "Many rows", "Steps", "Tables"
_MOST_LETTERS = 400_000  # of one row's formulas; beyond these, a sheet takes minutes to compute
_READY_ROWS, _READY_LETTERS = 1000, 30_000_000  # whichever is less
_LONGEST_FORMULA = 8192
_PLACE = re.compile(r"<(input|step)(\d+)>")
_FORMATS = {"date": "yyyy-mm-dd hh:mm", "time": "hh:mm", "duration": "[h]:mm:ss", "level": "@"}


class _Sheet(Formulas):
    """Its formulas hold places such as <step3>, which each sheet fills with its own addresses.
    Users' text never stands in a formula, only in the `tables`."""

    templates: ClassVar = {  # type: ignore[misc]
        "subtract": "({}-{})", "multiply": "({}*{})", "divide": "({}/{})",
        "minimum": "MIN({},{})", "maximum": "MAX({},{})", "less": "IF({}<{},1,0)",
        "select": "IF({}>0,{},{})", "abs": "ABS({})", "square": "POWER({},2)", "sqrt": "SQRT({})",
        "exp": "EXP({})", "log": "LN({})", "floor": "INT({})", "cos": "COS({})",
    }  # fmt: skip
    repeating = ("Interpolate",)

    def __init__(self, program: Program) -> None:
        self.inputs = {cell.column: cell for cell in program.cells}
        self.steps: dict[str, str] = {}  # labels, by formula
        self.tables: dict[tuple[float | str, ...], int] = {}
        super().__init__(program)

    def table(self, values: Sequence[float | str]) -> str:
        column = self.tables.setdefault(tuple(values), len(self.tables))
        return f"{_TABLES}!{xl_range_abs(0, column, len(values) - 1, column)}"

    def _named(self, label: str, formula: str) -> str:
        self.steps.setdefault(formula, label or f"step {len(self.steps) + 1}")
        return f"<step{list(self.steps).index(formula)}>"

    def step(self, scalar: Scalar, formula: str) -> str:
        return self._named(scalar.label, formula)

    def number(self, value: float) -> str:
        text = repr(value).removesuffix(".0").upper()
        return f"({text})" if text.startswith("-") else text

    def _level(self, cell: Cell, typed: str) -> str:
        """From 1; 0 for none. MATCH would take * and ? for patterns."""

        def among(spellings: dict[str, int], text: str) -> str:
            numbers = self.table([k + 1.0 for k in spellings.values()])
            return f"SUMPRODUCT(EXACT({self.table(list(spellings))},{text})*{numbers})"

        text = f'TRIM({typed}&"")'
        exact = among({level: k for k, level in enumerate(cell.levels)}, text)
        loose = among(cell.spellings, f"LOWER({text})") if cell.spellings else "0"
        return self._named(f"{cell.column} index", f"IF({exact}>0,{exact},{loose})")

    def cell(self, cell: Cell, place: int) -> str:
        typed = f"<input{list(self.inputs).index(cell.column)}>"
        if cell.reading == "level":
            level = self._level(cell, typed)
            return f"IF({level}=0,{len(cell.levels)},{level}-1)"
        if cell.reading == "text":
            return f'IF(TRIM({typed}&"")="",1,0)'
        number = (
            f'IF(ISNUMBER({typed}),{typed},IF(TRIM({typed}&"")="","",IFERROR(VALUE({typed}),"")))'
        )
        if cell.levels:
            word = self._level(cell, typed)
            number = f"IF({word}>0,{word}*2^{round(np.log2(WORD))},{number})"
        number = self._named(f"{cell.column} read", number)
        if place == cell.width - 1:
            return f"IF(ISNUMBER({number}),0,1)"
        if cell.reading != "date":
            return f"N({number})"
        parts = "YEAR({})", "MONTH({})", "DAY({})", "ROUND(MOD({},1)*86400,0)"
        return parts[place].format(f"N({number})")

    def look_up(self, index: str, values: list[float]) -> str:
        return f"INDEX({self.table(values)},{index}+1)"

    def count(self, x: str, borders: list[float]) -> str:
        return f"SUMPRODUCT(1*({self.table(borders)}<{x}))"

    def interpolate(self, x: str, knots: list[float], values: list[float]) -> str:
        held = self._named("", f"MEDIAN({self.number(knots[0])},{x},{self.number(knots[-1])})")
        at = self._named("", f"MATCH({held},{self.table(knots)},1)")
        slopes = [*(np.diff(values) / np.diff(knots)).tolist(), 0.0]
        start, low, slope = (f"INDEX({self.table(part)},{at})" for part in (values, knots, slopes))
        return f"({start}+({held}-{low})*{slope})"

    def output(self, output: Output) -> str:
        found = self.result_of(output.node)
        if output.labels:
            found = f'INDEX({self.table(output.labels)},{found}+1)&""'
        return f'IF({self.result_of(output.unless)}>0,"",{found})' if output.unless else found


def _write(sheet: Worksheet, row: int, column: int, formula: str, **places: Sequence[str]) -> None:
    """Without a stored value, so that every program computes it on opening."""
    filled = _PLACE.sub(lambda found: places[found[1]][int(found[2])], formula)
    sheet.write_formula(row, column, "=" + filled, None, "")


class _Book:
    def __init__(self, program: Program, book: xlsxwriter.Workbook) -> None:
        self.book, self.formulas = book, _Sheet(program)
        self.results = {output.name: self.formulas.output(output) for output in program.outputs}
        self.bold = book.add_format({"bold": True})
        self.fields = {
            name: book.add_format(
                {"bg_color": "#EEF5FA", "num_format": _FORMATS.get(cell.reading, "General")}
            )
            for name, cell in self.formulas.inputs.items()
        }
        lengths = list(map(len, [*self.formulas.steps, *self.results.values()]))
        self.letters = sum(lengths)
        if self.letters > _MOST_LETTERS or max(lengths) > _LONGEST_FORMULA:
            raise InputError(
                "This model is too large for a workbook. Fit it again with --form additive or "
                "--form nearest, or export it to .sql, .onnx or .js."
            )

    def _offer_levels(self, sheet: Worksheet, cell: Cell, *area: int) -> None:
        if cell.reading == "level":
            source = "=" + self.formulas.table(cell.levels)
            sheet.data_validation(
                *area, {"validate": "list", "source": source, "error_type": "warning"}
            )

    def form(self, form: Worksheet, steps: Worksheet) -> None:
        inputs = self.formulas.inputs
        places = {
            "input": [f"'{_FORM}'!$B${row + 2}" for row in range(len(inputs))],
            "step": [f"{_STEPS}!$B${row + 1}" for row in range(len(self.formulas.steps))],
        }
        form.write_row(0, 0, ["column", "your case", "", "answer"], self.bold)
        for row, (name, cell) in enumerate(inputs.items(), 1):
            form.write_string(row, 0, name)
            form.write_blank(row, 1, None, self.fields[name])
            self._offer_levels(form, cell, row, 1, row, 1)
        form.write_string(
            len(inputs) + 2, 0, "Fill in the blue cells. An empty one counts as a gap."
        )
        for row, (name, formula) in enumerate(self.results.items(), 1):
            form.write_string(row, 3, name)
            _write(form, row, 4, formula, **places)
        for row, (formula, label) in enumerate(self.formulas.steps.items()):
            steps.write_string(row, 0, label)
            _write(steps, row, 1, formula, **places)
        for sheet in (form, steps):
            sheet.set_column(0, 4, 24)
        form.set_column(2, 2, 3)

    def many_rows(self, sheet: Worksheet) -> None:
        """The steps stand hidden to the right, so that copying a whole row takes them along."""
        inputs, steps = self.formulas.inputs, self.formulas.steps
        rows = min(_READY_ROWS, _READY_LETTERS // self.letters)
        first_step = len(inputs) + len(self.results)
        for column, name in enumerate([*inputs, *self.results, *steps.values()]):
            sheet.write_string(0, column, name, self.bold)
        for column, (name, cell) in enumerate(inputs.items()):
            sheet.set_column(column, column, 16, self.fields[name])
            self._offer_levels(sheet, cell, 1, column, rows, column)
        sheet.set_column(len(inputs), first_step - 1, 16)
        sheet.set_column(first_step, first_step + len(steps), None, None, {"level": 1, "hidden": 1})
        sheet.freeze_panes(1, 0)
        letters = list(map(xl_col_to_name, range(first_step + len(steps))))
        for row in range(1, rows + 1):
            cells = [f"{letter}{row + 1}" for letter in letters]
            is_empty = f"COUNTA({cells[0]}:{cells[len(inputs) - 1]})=0" if inputs else "FALSE"
            for column, formula in enumerate([*self.results.values(), *steps], len(inputs)):
                formula = f'IF({is_empty},"",{formula})'
                _write(sheet, row, column, formula, input=cells, step=cells[first_step:])

    def tables(self, sheet: Worksheet) -> None:
        for column, values in enumerate(self.formulas.tables):
            for row, value in enumerate(values):
                (sheet.write_string if isinstance(value, str) else sheet.write_number)(
                    row, column, value
                )


def workbook_of(program: Program) -> bytes:
    check_plain(program, "A workbook", durations=True)
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        form, rows, steps, tables = map(book.add_worksheet, (_FORM, _ROWS, _STEPS, _TABLES))
        writer = _Book(program, book)
        writer.form(form, steps)
        writer.many_rows(rows)
        writer.tables(tables)
    return file.getvalue()
