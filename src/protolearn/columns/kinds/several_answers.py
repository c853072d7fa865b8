"""A column with several answers in a cell, such as "Bus;Bike" or "1,3,7"."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from ...engine import Array
from ..cells.column import Column
from ..cells.words import MOST_OPTIONS, options_of, separator_of
from ..table import Table
from .bag import Bag
from .derivations import BagSum, Derived
from .feature import Evidence

_OWN_INPUTS = 40  # the commonest options; the others act through one learned score


@dataclass(frozen=True)
class SeveralAnswers(Bag):
    """A bag of its options, each of which counts by itself."""

    kind: ClassVar = "several answers"
    has_loose_tokens: ClassVar = True
    most_expanded: ClassVar = MOST_OPTIONS

    separator: str

    @classmethod
    def of(cls, table: Table, column: Column) -> "SeveralAnswers":
        return cls(column.name, (), 0, separator_of(column.categories) or ";").learned(column)

    @property
    def joint(self) -> str:
        return self.separator

    def tokens(self, text: pl.Series) -> pl.Series:
        return options_of(text, self.separator)

    def _typical_tokens(self, shares: Array, cells: Array, everyone: Array) -> Array:
        return np.flatnonzero(shares > 0.5) if shares.max() > 0.5 else np.array([shares.argmax()])

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        indicators = np.eye(len(self.vocabulary), min(len(self.vocabulary), _OWN_INPUTS))
        slots = evidence.cells_of(at)[1:]
        yield self._presence(at)
        yield Derived(BagSum(slots, indicators, False), self.vocabulary[:_OWN_INPUTS], 2)
        if len(self.vocabulary) > _OWN_INPUTS:
            yield from self._scores(at, evidence)

    @property
    def splitting(self) -> dict[str, object]:
        return {"separator": self.separator}
