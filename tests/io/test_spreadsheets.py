"""Workbooks."""

import numpy as np
import xlsxwriter

import protolearn as pl

from .doses import FRAME, check


def test_numbers_typed_as_text_with_decimal_commas(tmp_path):
    typed = FRAME.assign(Größe=[str(value).replace(".", ",") for value in FRAME["Größe"]])
    typed.to_excel(tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    check(pl.read_table(tmp_path / "t.xlsx"))
    check(pl.read_table(typed))


def test_a_hidden_sheet_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for name, rows in (("old", 90), ("new", 9)):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, [name, *np.arange(rows) / 2])
        sheet.activate()
        book.get_worksheet_by_name("old").hide()
    assert pl.read_table(tmp_path / "t.xlsx").names == ["new"]
