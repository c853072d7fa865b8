"""A table's columns as the start of a program."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..engine import Array
from ..program.formulas import Value, either, equal
from ..program.operations import Node
from .coded import Columns
from .feature import Feature
from .steps import Filter


class ProgramCells:
    """The coded cells of a row. `missing` are the user's spellings of a gap, and the `filters`
    prepare its curves."""

    def __init__(
        self, columns: Columns, missing: Sequence[str] = (), filters: Sequence[Filter] = ()
    ) -> None:
        self.columns, self._values, self._gap_codes = columns, dict[int, Value](), list[float]()
        for spelling in missing:
            with suppress(ValueError):
                self._gap_codes.append(float(spelling))
        for step in filters:
            self._values |= zip(step.cells.tolist(), step.lowered(self))

    def __getitem__(self, cell: int) -> Value:
        if cell not in self._values:
            self._values[cell] = self.of(self.columns.features[cell])
        return self._values[cell]

    def of(self, feature: Feature) -> Value:
        """Of any column, such as an exposure."""
        value = feature.lowered()
        if feature.is_typed or not (codes := list(filter(np.isfinite, self._gap_codes))):
            return value
        is_gap = either(value.is_gap, *(equal(value.number, code) for code in codes))
        return Value(value.number, is_gap)

    def _owner(self, cell: int) -> int:
        is_first = cell < len(self.columns)
        owners = (j for j in range(len(self.columns)) if cell in self.columns.cells_of(j))
        return cell if is_first else next(owners)

    def column_of(self, cell: int) -> str:
        return self.columns.names[self._owner(cell)]

    def token_sum(self, cell: int, table: Array, is_scaled: bool) -> Node:
        owner = self._owner(cell)
        return self.columns.features[owner].token_sum(self[owner], table, is_scaled)
