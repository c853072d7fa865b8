"""How cells spell numbers and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import polars as pl

from ..engine import Array
from ..runtime.errors import InputError
from .distinct import distinct_in, each_once

ALWAYS_MISSING = ("", "?")
USUALLY_MISSING = (
    *("na", "n/a", "n.a.", "nan", "-nan", "null", "nil", "missing", "<na>", "\\n"),
    *(".", "-", "--", "–", "—"),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"),
)

AMONG_NUMBERS = ("none", *(f".{letter}" for letter in ascii_lowercase))  # as Stata and SAS write
# A number in groups of three digits; to be filled with the mark between them, and the decimal one.
_GROUPED = r"^[-+]?[1-9]\d{0,2}(?:%s\d{3})+(?:%s\d*)?$"
_SPACES = "[ '’\u00a0\u202f]"
# A number with a limit's sign before it or a plus after it, and then a unit, such as "<0.5 mg/L".
_MEASUREMENT = (
    r"^(?P<sign>[<>]=?|=[<>]|[≤≥⩽⩾≦≧])?\s*(?P<number>[-+−$€£]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*"
    r"(?P<plus>\+)?\s*(?P<unit>(?:[\pL°%‰€]|/\pL|[x×*]?10[\^*]?\d+/\pL)[\pL\d°%/^²³·.]{0,11})?$"
)
PAST_THE_LIMIT = 0.01  # "<5" is this share below 5: apart from a measured 5, and no wild value


class Numbers(NamedTuple):
    """A column's cells, read as numbers."""

    values: Array  # NaN for a gap or a word
    words: Array  # the rows that hold neither a number nor a gap
    limits: int = 0  # how many of the values were written as limits
    unit: str | None = None


def _measurements(cells: pl.Series) -> pl.DataFrame:
    """The groups of `_MEASUREMENT` in each cell, and whether it `is_limit`."""
    parts = cells.str.normalize("NFKC").str.extract_groups(_MEASUREMENT).struct.unnest()
    return parts.with_columns(is_limit=parts["sign"].is_not_null() | parts["plus"].is_not_null())


def _bare(cells: pl.Series) -> pl.Series:
    """Without a currency or percent sign, and with an accountant's minus as a plain one."""
    cells = cells.str.replace(r"^(-?\(?)[$€£¥]\s*", "$1").str.replace(r"\s*[%€](\)?)$", "$1")
    cells = cells.str.replace("−", "-", literal=True).str.replace(r"^\((\d.*)\)$", "-$1")
    has_amounts = cells.str.contains(r"[.,]\d+-$").any()  # and not the grade 2-, or the ages 65-
    return cells.str.replace(r"^(\d.*)-$", "-$1") if has_amounts else cells


def _amounts(cells: pl.Series) -> pl.Series:
    """The numbers in cells such as "$1,200.50" and "(3)"; null for others."""
    bare = _bare(cells.str.normalize("NFKC"))
    grouped = bare.str.contains(_GROUPED % (f"(?:,|{_SPACES})", r"\."))
    bare = bare.str.replace_all(f",|{_SPACES}", "").zip_with(grouped.fill_null(False), bare)
    return bare.cast(pl.Float64, strict=False)


@dataclass(frozen=True)
class Notation:
    """A file's decimal mark, and the user's own spellings of a gap. Cells come stripped."""

    decimal: str = "."
    missing: tuple[str, ...] = ()
    dates: str | None = None  # whether day or month comes first, if the user has said

    def gaps(self, cells: pl.Series, usual: tuple[str, ...] = USUALLY_MISSING) -> Array:
        spellings = [*ALWAYS_MISSING, *usual, *(gap.strip().lower() for gap in self.missing)]
        is_gap = pl.first().str.to_lowercase().is_in(spellings).fill_null(True)
        return cells.to_frame().select(is_gap).to_series().to_numpy()

    def parse(self, cells: pl.Series) -> tuple[Array, Array]:
        """The numbers, with NaN for all else; and a mask of the cells that are words."""
        swapped = cells if self.decimal == "." else cells.str.replace_many([",", "."], [".", ","])
        numbers = swapped.cast(pl.Float64, strict=False).to_numpy(writable=True)
        words = np.zeros(len(cells), bool)
        rest = np.flatnonzero(np.isnan(numbers))
        if rest.size:
            numbers[rest] = each_once(_amounts, swapped[rest]).to_numpy()
            gaps = self.gaps(cells[rest], (*USUALLY_MISSING, *AMONG_NUMBERS))
            words[rest] = np.isnan(numbers[rest]) & ~gaps
        return self.without_codes(pl.Series(numbers)).to_numpy(), words

    def measured(self, values: Array, rows: Array, words: pl.Series) -> Numbers:
        """`values`, with those `words` at `rows` that are limits, or that have the column's unit.

        A unit counts only if every number has it, and the same one.
        """
        distinct, index = distinct_in(words)
        parts = _measurements(distinct)
        if parts["number"].null_count() == len(parts):
            return Numbers(values, rows)
        has_plain_numbers = not np.isnan(values).all()
        numbers, _ = self.parse(parts["number"])
        if np.isnan(numbers).sum() > parts["number"].null_count():
            # With a sign or a unit on every number, the file's decimal mark was not to be seen.
            swapped = replace(self, decimal="." if self.decimal == "," else ",")
            is_marked = parts["sign"].is_not_null() | parts["unit"].is_not_null()
            if not has_plain_numbers and is_marked.all():
                numbers, _ = swapped.parse(parts["number"])
        has_unit = parts["unit"].is_not_null().to_numpy()
        is_limit = parts["is_limit"].to_numpy()[index]
        units = parts["unit"].drop_nulls()
        is_uniform = units.str.to_lowercase().n_unique() == 1 and not has_plain_numbers
        is_read = (~np.isnan(numbers) & (~has_unit | is_uniform))[index]
        side = parts["sign"].replace_strict({"<": -1, ">": 1}, default=0).to_numpy()
        shifted = numbers + side * PAST_THE_LIMIT * np.abs(numbers)
        values = values.copy()
        values[rows[is_read]] = shifted[index[is_read]]
        unit = units[0] if is_uniform else None
        limits = int((is_limit & is_read).sum())
        return Numbers(values, words=rows[~is_read], limits=limits, unit=unit)

    def without_codes(self, numbers: pl.Series) -> pl.Series:
        """NaN in place of the user's numeric codes for a gap, such as −999."""
        if not self.missing:
            return numbers
        codes = pl.Series(self.missing).str.replace(",", ".").cast(pl.Float64, strict=False)
        return numbers.set(numbers.is_in(codes.drop_nulls().to_list()).fill_null(False), np.nan)


def numeric(cells: pl.Series) -> Array:
    """Which cells are numbers or limits, under either decimal mark."""
    cells = cells.str.strip_chars_start("<>=≤≥ ")
    is_number = ~np.isnan(cells.cast(pl.Float64, strict=False).to_numpy())
    if (others := np.flatnonzero(~is_number)).size:
        point, comma = (Notation(mark).parse(cells[others])[0] for mark in ".,")
        is_number[others] = ~(np.isnan(point) & np.isnan(comma))
    return is_number


def units_in(cells: pl.Series) -> pl.Series:
    """Each cell's unit; null unless it is a number with one."""
    return _measurements(cells)["unit"]


def decimal_mark(cells: pl.Series, where: Sequence[int], width: int) -> str:
    """The mark that `cells` use. They are rows of `width`, from the lines `where`."""
    if not cells.str.contains(",", literal=True).any():
        return "."
    cells = cells.str.strip_chars_start("<>=≤≥ ")
    point, comma = (Notation(mark).parse(cells)[0] for mark in ".,")
    only_point = np.isnan(comma) & ~np.isnan(point)
    only_comma = np.isnan(point) & ~np.isnan(comma)
    if only_point.any() or only_comma.any():
        return "," if only_comma.sum() > only_point.sum() else "."
    doubtful = np.flatnonzero(cells.str.contains(",").to_numpy() & ~np.isnan(point))
    if doubtful.size:
        raise InputError(
            f'"{cells[int(doubtful[0])]}" on line {where[doubtful[0] // width]} may have a decimal '
            "comma or a thousands comma; say which with --decimal , or --decimal ."
        )
    return "."


def are_limits(cells: pl.Series) -> pl.Series:
    """Which cells are limits, such as "<0.5" and "3+"."""
    return _measurements(cells)["is_limit"]
