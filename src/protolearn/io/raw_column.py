"""One column of a file, held as numbers or as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from ..engine import Array
from .cells import AMONG_NUMBERS, USUALLY_MISSING, Notation, Numbers

_MAY_BE_A_NUMBER = r"\pN|(?i)^[-+−]?inf"
FILE_NAMES = "file names"  # what the column is declared as that tells a folder's files apart


@dataclass(frozen=True)
class RawColumn:
    """Holds `values`, with any words among them in `strays` by row, or else `cells` as typed."""

    name: str
    notation: Notation
    values: pl.Series | None = None
    strays: dict[int, str] = field(default_factory=dict)
    cells: pl.Series | None = None
    declared: str | None = None  # the kind, where the file's format or the user states it
    is_settled: bool = False  # whether it was the user
    order: tuple[str, ...] = ()  # the levels of an ordered category
    description: str = ""  # such as a survey's question
    levels: tuple[str, ...] = ()  # of a category, in the order in which its file lists them
    zone: str | None = None  # of typed dates, whose cells are then by that zone's clock

    def __len__(self) -> int:
        return len(self.text if self.values is None else self.values)

    @cached_property
    def parsed(self) -> Numbers:
        if self.values is not None and not self.strays:
            return Numbers(self.values.to_numpy(), np.empty(0, int))
        if self.values is not None:
            values = self.values.to_numpy()
            rows = np.array(list(self.strays), int)
            words = pl.Series(list(self.strays.values()), dtype=pl.String)
        elif not self.spellings["value"].str.contains(_MAY_BE_A_NUMBER).any():
            return Numbers(np.full(len(self), np.nan), self._rows_of_plain_words())
        else:
            values, is_word = self.notation.parse(self.text)
            rows = np.flatnonzero(is_word)
            words = self.text.filter(is_word)
        if not rows.size or not words.str.contains(r"\d").any():
            return Numbers(values, rows)
        return self.notation.measured(values, rows, words)

    def _rows_of_plain_words(self) -> Array:
        """In a column without numbers, the rows that are no gaps."""
        values = self.spellings["value"]
        is_gap = self.notation.gaps(values, (*USUALLY_MISSING, *AMONG_NUMBERS))
        if not is_gap.any():
            return np.flatnonzero(self.text.is_not_null().to_numpy())
        return np.flatnonzero(~self.text.is_in(values.filter(is_gap).to_list()).fill_null(True))

    @cached_property
    def spellings(self) -> pl.DataFrame:
        """Each distinct `value` in `text`, with its `count`."""
        return self.text.drop_nulls().rename("value").value_counts()

    @property
    def numbers(self) -> Array:
        return self.parsed.values

    @property
    def text(self) -> pl.Series:
        """The cells as typed, but for spaces around them."""
        if self.values is None:
            return pl.Series(self.cells)
        text = self.values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return text.scatter(list(self.strays), list(self.strays.values())) if self.strays else text

    def take(self, rows: Array) -> Self:
        """The column at the ascending `rows`."""
        if self.values is None:
            return replace(self, cells=self.text[rows])
        strays = {}
        if self.strays:
            places = np.flatnonzero(np.isin(rows, list(self.strays))).tolist()
            strays = {place: self.strays[rows[place]] for place in places}
        return replace(self, values=self.values[rows], strays=strays)

    def _with_points(self) -> pl.Series:
        """`text`, with a decimal point in its numbers, since files may differ in their marks."""
        if self.values is not None or self.notation.decimal == ".":
            return self.text
        swapped = self.text.str.replace_many([",", "."], [".", ","])
        return self.text.zip_with(pl.Series(np.isnan(self.numbers)), swapped)

    def followed_by(self, others: Sequence[Self]) -> Self:
        """This column, with the rows of the `others` below its own."""
        if not others:
            return self
        parts = [self, *others]
        if all(part.values is None and part.notation == self.notation for part in parts):
            return replace(self, cells=pl.concat([part.text for part in parts]))
        if any(part.values is None for part in parts):
            cells = pl.concat([part._with_points() for part in parts])
            notation = replace(self.notation, decimal=".")
            return replace(self, notation=notation, values=None, strays={}, cells=cells)
        starts = np.cumsum([0, *map(len, parts)]).tolist()
        strays = {
            start + row: word
            for start, part in zip(starts, parts)
            for row, word in part.strays.items()
        }
        values = pl.concat([pl.Series(part.values) for part in parts], rechunk=True)
        return replace(self, values=values, strays=strays)
