"""A column of very many levels, such as towns, products or firms."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from ...engine import Array
from ..cells.column import Column
from ..cells.words import words_of
from .shared.bag import Bag, BagLowering, BagSummary
from .shared.feature import Lowering, Summary, TableView

WHOLE = "="  # marks the token that is a whole level, and no word of it


@dataclass(frozen=True)
class Names(Bag):
    """A bag of its level and of that level's words. So rare levels are shrunk towards the rest,
    and levels with words in common share strength."""

    kind: ClassVar = "many levels"

    @classmethod
    def of(cls, table: TableView, column: Column) -> "Names":
        return cls(column.name, vocabulary=(), slots=0).learned(column)

    def tokens(self, text: pl.Series) -> pl.Series:
        words = words_of(text, with_pairs=False)
        whole = WHOLE + text.str.normalize("NFKC").str.to_lowercase()
        parts = pl.when(words.list.len() > 1).then(words).otherwise(words.list.head(0))
        return pl.select(
            pl.when(whole.is_not_null()).then(pl.concat_list(whole, parts))
        ).to_series()

    def _named(self, cell: Array) -> list[str]:
        named = super()._named(cell)
        levels = [token.removeprefix(WHOLE) for token in named if token.startswith(WHOLE)]
        return levels if levels else named

    def word(self, token: int) -> str:
        return self.vocabulary[token].removeprefix(WHOLE)

    @property
    def splitting(self) -> dict[str, object]:
        return {"whole": WHOLE}

    @property
    def summary(self) -> Summary:
        return _NamesSummary(self)

    @property
    def lowering(self) -> Lowering:
        return _NamesLowering(self)


class _NamesSummary(BagSummary):
    def _typical_tokens(self, shares: Array, cells: Array, everyone: Array) -> Array:
        """The level that stands out among the rows, if one does."""
        telling, _ = self._telling(cells, everyone)
        levels = [token for token in telling if self.feature.vocabulary[token].startswith(WHOLE)]
        return np.array(levels[:1], int)


class _NamesLowering(BagLowering):
    def has_value(self, spelling: str) -> bool:
        return WHOLE + spelling in self.feature.vocabulary
