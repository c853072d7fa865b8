"""One column of a table, held as numbers or as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from ..engine import Array
from ..frames.columns import MOST_CATEGORIES
from ..frames.spelling import commonest_spellings, is_a_code, positions
from .cells import Notation, Numbers

_MOST_RESPELLED = 100_000  # distinct values; more are identifiers or free text


@dataclass(frozen=True)
class Column:
    """Holds `values`, with any words among them in `strays` by row, or else `cells` as typed."""

    name: str
    notation: Notation
    values: pl.Series | None = None
    strays: dict[int, str] = field(default_factory=dict)
    cells: pl.Series | None = None
    declared: str | None = None  # the kind, where the file's format or the user states it
    is_settled: bool = False  # whether it was the user
    order: tuple[str, ...] = ()  # the levels of an ordered category

    def __len__(self) -> int:
        return len(self.text if self.values is None else self.values)

    @cached_property
    def parsed(self) -> Numbers:
        if self.values is not None:
            values, rows = self.values.to_numpy(), np.array(list(self.strays), int)
            words = pl.Series(list(self.strays.values()), dtype=pl.String)
        else:
            values, is_word = self.notation.parse(self.text)
            rows, words = np.flatnonzero(is_word), self.text.filter(is_word)
        if not rows.size or not words.str.contains(r"\d").any():
            return Numbers(values, rows)
        return self.notation.measured(values, rows, words)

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

    @cached_property
    def categories(self) -> pl.Series:
        """`text`, with null for a gap, and one spelling for each category."""
        values = self.text.drop_nulls().unique()
        is_gap = self.notation.gaps(values)
        others, insisted = (
            values.filter(~is_gap).head(MOST_CATEGORIES).to_list(),
            self.notation.missing,
        )
        gaps = [
            value
            for value in values.filter(is_gap)
            if value in insisted
            or not (is_a_code(value, others) or (value == "-" and "+" in others))
        ]
        return _one_spelling(self.text.set(self.text.is_in(gaps).fill_null(False), None))

    @cached_property
    def labels(self) -> pl.Series:
        """As `categories`; but in a column that is declared to be one, even "NA" is a label."""
        if self.declared != "category":
            return self.categories
        return _one_spelling(self.text.set(pl.Series(self.notation.gaps(self.text, ())), None))

    def codes(self, known: Sequence[str]) -> tuple[Array, dict[str, int]]:
        """Each row's index among `known`, however it is spelled; NaN for a gap or another value.
        Also those other values, with their counts."""
        counts = self.text.drop_nulls().rename("value").value_counts()
        values = counts["value"]
        index = np.array(positions(values.to_list(), known), float)
        is_gap = self.notation.gaps(values) & ~values.is_in(list(known)).to_numpy()
        others = dict(counts.filter((index < 0) & ~is_gap).rows())
        index[(index < 0) | is_gap] = np.nan
        codes = self.text.replace_strict(values, index, default=None, return_dtype=pl.Float64)
        return codes.to_numpy(), others

    def take(self, rows: Array) -> "Column":
        """The column at the ascending `rows`."""
        if self.values is None:
            return replace(self, cells=self.text[rows])
        at = np.flatnonzero(np.isin(rows, list(self.strays))).tolist() if self.strays else []
        return replace(self, values=self.values[rows], strays={i: self.strays[rows[i]] for i in at})

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        if len(parts) == 1:
            return parts[0]
        if any(part.values is None for part in parts):
            return replace(
                parts[0], values=None, strays={}, cells=pl.concat([p.text for p in parts])
            )
        starts = np.cumsum([0, *map(len, parts)]).tolist()
        strays = {at + row: word for at, p in zip(starts, parts) for row, word in p.strays.items()}
        return replace(
            parts[0],
            values=pl.concat([pl.Series(p.values) for p in parts], rechunk=True),
            strays=strays,
        )


def _one_spelling(text: pl.Series) -> pl.Series:
    """Give all spellings of a value, such as "Male" and "MALE", the commonest one."""
    counts = text.drop_nulls().rename("value").value_counts()
    if len(counts) > _MOST_RESPELLED:
        return text
    commonest = commonest_spellings(dict(counts.rows()))
    others = {value: usual for value, usual in commonest.items() if value != usual}
    return text.replace(others) if others else text
