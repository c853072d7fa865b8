"""A column of free text."""

from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from .bag import Bag
from .column import Column
from .splitting import words_of
from .table import Table


@dataclass(frozen=True)
class Text(Bag):
    """A bag of its words and pairs of words. One that fewer than five rows have is never kept, as
    it may be a name."""

    kind: ClassVar = "text"
    verb: ClassVar = "mentions"

    @classmethod
    def of(cls, table: Table, column: Column) -> "Text":
        return cls(column.name, (), 0).learned(column)

    def tokens(self, text: pl.Series) -> pl.Series:
        return words_of(text)

    def form_field(self) -> dict[str, object]:
        return {"type": "bag", "vocabulary": self.vocabulary, "words": True, "pairs": True}
