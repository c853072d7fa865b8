"""A column of subjects, such as schools or farms, of which new rows may bring new ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import polars as pl

from ...runtime.privacy import FEWEST_ROWS
from ..cells.column import Column
from .category import Category
from .shared.derivations import Derived
from .shared.distribution import Distribution
from .shared.feature import Evidence, TableView


@dataclass(frozen=True)
class Subject(Category):
    """Its levels are the subjects that had five rows or more. Any other is new, and is a gap."""

    may_be_new: ClassVar = True
    words_for_gaps: ClassVar = "a rare one in"

    @classmethod
    def of(cls, table: TableView, column: Column) -> "Subject":
        counts = column.categories.drop_nulls().rename("level").value_counts()
        levels = tuple(counts.filter(pl.col("count") >= FEWEST_ROWS)["level"].sort())
        seen = Distribution.of_levels(column.codes(levels)[0], len(levels))
        return cls(column.name, levels, seen=seen)

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        return iter(())
