"""A column of free text."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from ...engine import Array
from ..cells.column import Column
from ..cells.words import words_of
from .shared.bag import Bag
from .shared.feature import TableView


@dataclass(frozen=True)
class Text(Bag):
    """A bag of its words and pairs of words. One that fewer than five rows have is never kept, as
    it may be a name."""

    kind: ClassVar = "text"
    verb: ClassVar = "mentions"

    with_slashes: bool = True  # whether "T/O" is one word

    @classmethod
    def of(cls, table: TableView, column: Column) -> "Text":
        return cls(column.name, vocabulary=(), slots=0).learned(column)

    def tokens(self, text: pl.Series) -> pl.Series:
        return words_of(text, with_slashes=self.with_slashes)

    def written(self, cell: Array | float) -> str:
        return " ".join(token for token in self._named(np.asarray(cell)) if " " not in token)

    @property
    def splitting(self) -> dict[str, object]:
        return {"pairs": True, "slashes": self.with_slashes}
