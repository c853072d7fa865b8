"""A table's columns as the start of a program."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..engine import Array
from ..io.cells import ALWAYS_MISSING, AMONG_NUMBERS, USUALLY_MISSING
from ..program.formulas import Value, either, equal, less
from ..program.operations import Cell, Node, apply, cell_of, joined, node_of, rebuilt
from ..program.readers import GapReader, LevelReader, NumberReader, Reader
from .cells.spelling import loose_keys, loose_values
from .coded import Columns
from .kinds.number import number_cell
from .kinds.shared.derivations import Filter
from .kinds.shared.feature import Feature


class ProgramCells:
    """The coded cells of a row. `missing` are the user's spellings of a gap, and the `filters`
    prepare its curves. As in `predict`, the `spare` columns are never read, and count as gaps."""

    def __init__(
        self,
        columns: Columns,
        missing: Sequence[str] = (),
        filters: Sequence[Filter] = (),
        spare: Sequence[str] = (),
    ) -> None:
        self.columns = columns
        self._values: dict[int, Value] = {}
        self._missing = [spelling.strip() for spelling in missing]
        self._gap_codes = _numbers_among(missing)
        self._spare = set(spare)
        for step in filters:
            self._values |= zip(step.cells.tolist(), step.lowered(self))

    def __getitem__(self, cell: int) -> Value:
        if cell < len(self.columns) and self.columns.features[cell].name in self._spare:
            return Value(node_of(0.0), node_of(1.0))
        if cell not in self._values:
            self._values[cell] = self.of(self.columns.features[cell])
        return self._values[cell]

    def of(self, feature: Feature) -> Value:
        """Of any column, such as an exposure."""
        with_readers = rebuilt(feature.lowering.cell(), _with_reader)
        return Value(*rebuilt(with_readers, lambda node: self._knowing_gaps(node, feature)))

    def _knowing_gaps(self, node: Node, feature: Feature) -> Node:
        if not isinstance(node, Reader):
            return node
        usual = [gap for gap in USUALLY_MISSING if not feature.lowering.has_value(gap)]
        gaps = [*ALWAYS_MISSING, *usual, *self._missing]
        if not isinstance(node, NumberReader):
            # A database writes a code with a fraction, where its column is one of doubles.
            return replace(node, gaps=(*gaps, *map(str, self._gap_codes)))
        reader = replace(node, gaps=(*gaps, *AMONG_NUMBERS))
        if not self._gap_codes:
            return reader
        is_a_code = (equal(reader[0], code) for code in self._gap_codes)
        return joined([reader[0], either(reader[1], *is_a_code), reader[2]])

    def _owner(self, cell: int) -> int:
        """The column to which a coded cell belongs."""
        if cell < len(self.columns):
            return cell
        return next(j for j in range(len(self.columns)) if cell in self.columns.cells_of(j))

    def column_of(self, cell: int) -> str:
        return self.columns.names[self._owner(cell)]

    def token_sum(self, cell: int, table: Array, is_scaled: bool) -> Node:
        owner = self._owner(cell)
        return self.columns.features[owner].lowering.token_sum(self[owner], table, is_scaled)


def _numbers_among(spellings: Sequence[str]) -> list[float]:
    numbers = []
    for spelling in spellings:
        with suppress(ValueError):
            numbers.append(float(spelling.replace(",", ".")))
    return [number for number in numbers if np.isfinite(number)]


def _with_reader(node: Node) -> Node:
    """A cell that does not say how an export reads it is read as such cells usually are."""
    if not isinstance(node, Cell) or node.operands:
        return node
    if node.reading == "text":
        return cell_of(node.column, "text", [GapReader(node.column)], 0.0)
    if node.reading != "level":
        return number_cell(NumberReader(node.column))
    levels = node.levels
    index = LevelReader(
        node.column, levels=levels, keys=loose_keys(levels), values=loose_values(levels)
    )
    level = apply("minimum", index, len(levels))
    is_unread = less(len(levels), index)
    return replace(node, operands=(level, is_unread))
