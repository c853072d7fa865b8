"""A program as a workbook with live formulas: a form for one case, and a sheet for many rows."""

import io
import re
from collections.abc import Sequence

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name
from xlsxwriter.worksheet import Worksheet

from ..program.formulas import first_highest, less
from ..program.operations import Cell, Output, Program, joined
from ..runtime.errors import InputError
from .lowering import check_plain
from .sheet import TABLES, Sheet

# The names of the sheets.
_FORM = "One case"
_ROWS = "Many rows"
_STEPS = "Steps"

_MOST_LETTERS = 400_000  # of one row's formulas; beyond these, a sheet takes minutes to compute
_READY_ROWS = 1000  # that have their formulas already; a user copies one for more
_READY_LETTERS = 30_000_000  # in all of those, so that a large model's workbook still opens soon
_LONGEST_FORMULA = 8192  # letters; Excel takes no more
# The widths of columns, in letters. The form's are wider, as they hold names.
_FORM_WIDTH = 24
_ROWS_WIDTH = 16
_SPACER_WIDTH = 3
_PLACE = re.compile(r"<(input|step)(\d+)>")
_FORMATS = {"date": "yyyy-mm-dd hh:mm", "time": "hh:mm", "duration": "[h]:mm:ss", "level": "@"}


def _with_note(program: Program) -> Program:
    """With one more output, which says why a row has no answer."""
    cells = program.cells
    flags = joined([*(less(0, cell.is_unread) for cell in cells), 1.0])
    notes = (*(f'no answer: cannot read "{cell.column}"' for cell in cells), "")
    return Program([*program.withholding().outputs, Output("note", first_highest(flags), notes)])


def _write(sheet: Worksheet, row: int, column: int, formula: str, **places: Sequence[str]) -> None:
    """Without a stored value, so that every program computes it on opening."""
    filled = _PLACE.sub(lambda place: places[place[1]][int(place[2])], formula)
    sheet.write_formula(row, column, "=" + filled, value="")


class _Book:
    def __init__(self, program: Program, book: xlsxwriter.Workbook) -> None:
        self.formulas = Sheet(program)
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

    def _offer_levels(self, sheet: Worksheet, cell: Cell, rows: range, column: int) -> None:
        if cell.reading == "level":
            source = "=" + self.formulas.table(cell.levels)
            rule = {"validate": "list", "source": source, "error_type": "warning"}
            sheet.data_validation(rows.start, column, rows.stop - 1, column, rule)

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
            self._offer_levels(form, cell, rows=range(row, row + 1), column=1)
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
            sheet.set_column(0, 4, _FORM_WIDTH)
        form.set_column(2, 2, _SPACER_WIDTH)

    def many_rows(self, sheet: Worksheet) -> None:
        """The steps stand hidden to the right, so that copying a whole row takes them along."""
        inputs = self.formulas.inputs
        steps = self.formulas.steps
        rows = min(_READY_ROWS, _READY_LETTERS // self.letters)
        first_step = len(inputs) + len(self.results)
        for column, name in enumerate([*inputs, *self.results, *steps.values()]):
            sheet.write_string(0, column, name, self.bold)
        for column, (name, cell) in enumerate(inputs.items()):
            sheet.set_column(column, column, _ROWS_WIDTH, self.fields[name])
            self._offer_levels(sheet, cell, rows=range(1, rows + 1), column=column)
        sheet.set_column(len(inputs), first_step - 1, _ROWS_WIDTH)
        sheet.set_column(first_step, first_step + len(steps), options={"level": 1, "hidden": 1})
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
                if isinstance(value, str):
                    sheet.write_string(row, column, value)
                else:
                    sheet.write_number(row, column, value)


def workbook_of(program: Program) -> bytes:
    check_plain(program, "A workbook")
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        form, rows, steps, tables = map(book.add_worksheet, (_FORM, _ROWS, _STEPS, TABLES))
        writer = _Book(_with_note(program), book)
        writer.form(form, steps)
        writer.many_rows(rows)
        writer.tables(tables)
    return file.getvalue()
