"""How cells spell numbers and gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..engine import Array
from ..errors import InputError

ALWAYS_MISSING = ("", "?")
# These mean a gap among numbers and categories, but may well be the name of a class.
USUALLY_MISSING = (
    *(
        "na",
        "n/a",
        "n.a.",
        "nan",
        "-nan",
        "null",
        "nil",
        "missing",
        "<na>",
        "\\n",
        ".",
        "-",
        "--",
        "–",
        "—",
    ),
    *("#n/a", "#na", "#div/0!", "#value!", "#num!", "#null!", "#ref!", "#name?"),
)
_GROUPED = r"^[-+]?[1-9]\d{0,2}(?:%s\d{3})+(?:%s\d*)?$"
_SPACES = "[ '’\u00a0\u202f]"


def _bare(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all(r"^[$€£¥]\s*|\s*[%€]$", "").str.replace("−", "-", literal=True)


@dataclass(frozen=True)
class Notation:
    """A file's decimal mark, and the user's own spellings of a gap. Cells come stripped."""

    decimal: str = "."
    missing: tuple[str, ...] = ()

    def gaps(self, cells: pl.Series, usual: tuple[str, ...] = USUALLY_MISSING) -> Array:
        spellings = [*ALWAYS_MISSING, *usual, *(m.strip().lower() for m in self.missing)]
        return cells.str.to_lowercase().is_in(spellings).fill_null(True).to_numpy()

    def parse(self, cells: pl.Series) -> tuple[Array, Array]:
        """The numbers, with NaN for all else; and a mask of the cells that are words."""
        swapped = cells if self.decimal == "." else cells.str.replace_many([",", "."], [".", ","])
        numbers = swapped.cast(pl.Float64, strict=False).to_numpy(writable=True)
        words, rest = np.zeros(len(cells), bool), np.flatnonzero(np.isnan(numbers))
        if rest.size:
            bare = _bare(swapped[rest])
            grouped = bare.str.contains(_GROUPED % (f"(?:,|{_SPACES})", r"\."))
            bare = bare.str.replace_all(f",|{_SPACES}", "").zip_with(grouped.fill_null(False), bare)
            numbers[rest] = bare.cast(pl.Float64, strict=False).to_numpy()
            gaps = self.gaps(cells[rest], (*USUALLY_MISSING, "none"))
            words[rest] = np.isnan(numbers[rest]) & ~gaps
        return self.without_codes(pl.Series(numbers)).to_numpy(), words

    def without_codes(self, numbers: pl.Series) -> pl.Series:
        """NaN in place of the user's numeric codes for a gap, such as −999."""
        if not self.missing:
            return numbers
        codes = pl.Series(self.missing).str.replace(",", ".").cast(pl.Float64, strict=False)
        return numbers.set(numbers.is_in(codes.drop_nulls().to_list()).fill_null(False), np.nan)


def numeric(cells: pl.Series) -> Array:
    """Which cells are numbers under either decimal mark."""
    return ~(np.isnan(Notation(".").parse(cells)[0]) & np.isnan(Notation(",").parse(cells)[0]))


def decimal_mark(cells: pl.Series, where: Sequence[int], width: int) -> str:
    """The mark that `cells` use. They are rows of `width`, from the lines `where`."""
    point, comma = (Notation(mark).parse(cells)[0] for mark in ".,")
    only_point, only_comma = np.isnan(comma) & ~np.isnan(point), np.isnan(point) & ~np.isnan(comma)
    if only_point.any() or only_comma.any():
        return "," if only_comma.sum() > only_point.sum() else "."
    doubtful = np.flatnonzero(cells.str.contains(",").to_numpy() & ~np.isnan(point))
    if doubtful.size:
        raise InputError(
            f'"{cells[int(doubtful[0])]}" on line {where[doubtful[0] // width]} may have a decimal '
            "comma or a thousands comma; say which with --decimal , or --decimal ."
        )
    return "."
