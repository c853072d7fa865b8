"""A column with several answers in a cell, such as "Bus;Bike" or "1,3,7"."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from ...engine import Array
from ..cells.column import Column
from ..cells.words import MOST_OPTIONS, options_of, separator_of
from ..detect.recognition import TextCells
from .shared.bag import Bag, BagSummary, score_inputs
from .shared.derivations import BagSum, Derived, presence
from .shared.feature import Evidence, Summary, TableView

_OWN_INPUTS = 40  # the commonest options; the others act through one learned score


@dataclass(frozen=True)
class SeveralAnswers(Bag):
    """A bag of its options, each of which counts by itself."""

    kind: ClassVar = "several answers"
    has_loose_tokens: ClassVar = True
    most_expanded: ClassVar = MOST_OPTIONS

    separator: str

    @classmethod
    def recognises(cls, cells: TextCells) -> bool:
        return separator_of(cells.present) is not None

    @classmethod
    def of(cls, table: TableView, column: Column) -> "SeveralAnswers":
        separator = separator_of(column.categories) or ";"
        return cls(column.name, vocabulary=(), slots=0, separator=separator).learned(column)

    @property
    def joint(self) -> str:
        return self.separator

    def tokens(self, text: pl.Series) -> pl.Series:
        return options_of(text, self.separator)

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        indicators = np.eye(len(self.vocabulary), min(len(self.vocabulary), _OWN_INPUTS))
        slots = evidence.cells_of(at)[1:]
        yield presence(at)
        step = BagSum(slots, indicators, is_scaled=False)
        yield Derived(step, self.vocabulary[:_OWN_INPUTS], levels=2)
        if len(self.vocabulary) > _OWN_INPUTS:
            yield from score_inputs(self, at, evidence)

    @property
    def splitting(self) -> dict[str, object]:
        return {"separator": self.separator}

    @property
    def summary(self) -> Summary:
        return _AnswersSummary(self)


class _AnswersSummary(BagSummary):
    def _typical_tokens(self, shares: Array, cells: Array, everyone: Array) -> Array:
        """The options that most of the rows have, or else the commonest one."""
        return np.flatnonzero(shares > 0.5) if shares.max() > 0.5 else np.array([shares.argmax()])
