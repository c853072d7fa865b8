"""One column of a table, held as numbers or as text."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import polars as pl

from ...engine import Array
from ...io.raw_column import FILE_NAMES, RawColumn
from .spelling import commonest_spellings, is_a_code, positions

_MOST_RESPELLED = 100_000  # distinct values; more are identifiers or free text
_LABELS = ("category", FILE_NAMES)

MOST_CATEGORIES = 1000  # a column with more levels is of the kind "many levels"


@dataclass(frozen=True)
class Column(RawColumn):
    """A file's column, whose cells can be read as categories. The spellings that are
    `kept_apart` differ from another only by their letter case, and are values of their own."""

    kept_apart: frozenset[str] = frozenset()

    @classmethod
    def of(cls, raw: RawColumn) -> "Column":
        return cls(**{field.name: getattr(raw, field.name) for field in fields(raw)})

    @cached_property
    def categories(self) -> pl.Series:
        """`text`, with null for a gap, and one spelling for each category."""
        # The file says that each is a label, even "None" or "NA".
        if self.declared in _LABELS and not self.is_settled:
            return self.labels
        values = self.spellings["value"]
        is_gap = self.notation.gaps(values)
        if not is_gap.any():
            return self._tidied([])
        others = values.filter(~is_gap).head(MOST_CATEGORIES).to_list()

        def is_a_value(spelling: str) -> bool:
            if spelling in self.notation.missing:
                return False
            return is_a_code(spelling, others) or (spelling == "-" and "+" in others)

        return self._tidied([value for value in values.filter(is_gap) if not is_a_value(value)])

    @cached_property
    def labels(self) -> pl.Series:
        """As `categories`; but in a column that is declared to be one, even "NA" is a label."""
        if self.declared not in _LABELS:
            return self.categories
        values = self.spellings["value"]
        return self._tidied(values.filter(self.notation.gaps(values, ())).to_list())

    def _tidied(self, gaps: list[str]) -> pl.Series:
        """`text` without the `gaps`. All spellings of a value, such as "Male" and "MALE", become
        the commonest one."""
        text = self.text
        counts = self.spellings
        if gaps:
            text = text.set(text.is_in(gaps).fill_null(False), None)
            counts = counts.filter(~pl.col("value").is_in(gaps))
        if len(counts) > _MOST_RESPELLED:
            return text
        commonest = commonest_spellings(dict(counts.rows()), self.kept_apart)
        return text.replace(commonest) if commonest else text

    def codes(self, known: Sequence[str]) -> tuple[Array, dict[str, int]]:
        """Each row's index among `known`, however it is spelled; NaN for a gap or another value.
        Also those other values, with their counts."""
        exact = self.text.cast(pl.Enum(known), strict=False)
        if exact.null_count() == self.text.null_count():
            return exact.to_physical().cast(pl.Float64).to_numpy(), {}
        values = self.spellings["value"]
        index = np.array(positions(values.to_list(), known), float)
        is_gap = self.notation.gaps(values) & ~values.is_in(list(known)).to_numpy()
        others = dict(self.spellings.filter((index < 0) & ~is_gap).rows())
        index[(index < 0) | is_gap] = np.nan
        codes = self.text.replace_strict(values, index, default=None, return_dtype=pl.Float64)
        return codes.to_numpy(), others


def value_numbers(column: Column) -> Array:
    """A number for each row's value. A row without one is a group by itself."""
    ranks = column.categories.rank("dense").cast(pl.Int64).fill_null(-1).to_numpy()
    return np.where(ranks < 0, len(ranks) + 1 + np.arange(len(ranks)), ranks)
