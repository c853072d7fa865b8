"""Counterfactuals: a small change of a row that brings a model to another answer."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..columns.coded import Coded, Columns
from ..columns.frames.editing import with_changes
from ..engine import Array
from ..io.frames import library_of
from ..runtime.wording import counted_as
from .inputs import Tabular, column_index

_MOST_COLUMNS = 60  # the most relevant ones are tried
_OTHER_LEVEL = 0.5  # another category costs as much as a move across half of a column's values
_STEPS = 32  # tried at once between a cell's own value and its new one
_ROUNDS = 2  # of those steps, which shorten a move to within a thousandth of its length
_DIGITS = 3  # significant ones of the usual step between a column's values, in a new value

# For coded rows: how near each is to the wanted answer, and whether it gets that answer.
Goal = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Moves:
    """The values that each free column may take."""

    columns: Columns
    values: dict[int, Array]  # ascending, by column
    is_whole: Array
    examples: Array  # coded rows to fall back on, where no single move helps

    @classmethod
    def of(
        cls,
        columns: Columns,
        numbers: dict[int, Array],
        is_whole: Array,
        examples: Array,
        relevances: Array,
        fixed: Sequence[str | int] | str,
    ) -> "Moves":
        """`numbers` has the possible values of the number columns."""
        names = [fixed] if isinstance(fixed, str) else fixed
        held = {column_index(columns, name) for name in names}
        ranked = [j for j in np.argsort(-relevances, kind="stable").tolist() if j not in held]
        values: dict[int, Array] = {}
        for j in ranked[:_MOST_COLUMNS]:
            if not relevances[j] > 0:
                continue
            if columns.levels[j]:
                values[j] = np.arange(columns.levels[j], dtype=float)
            elif j in numbers:
                values[j] = np.unique(np.rint(numbers[j]) if is_whole[j] else numbers[j])
        return cls(columns, values, is_whole, examples)

    def possible(self, column: int, values: Array) -> Array:
        """The nearest values that are in range, and whole or at least short."""
        low, high = self.values[column][[0, -1]]
        if self.columns.levels[column] or self.is_whole[column]:
            return np.rint(values).clip(low, high)
        step = np.median(np.diff(self.values[column])) if high > low else 1.0
        decimals = _DIGITS - 1 - int(np.floor(np.log10(step)))
        return np.round(values, decimals).clip(low, high)

    def costs(self, column: int, old: float) -> Array:
        """Of a move from `old` to each of the column's values; 1 across all of them."""
        values = self.values[column]
        if np.isnan(old):
            return np.ones(len(values))
        if self.columns.levels[column]:
            return np.full(len(values), _OTHER_LEVEL)
        ranks = np.linspace(0, 1, len(values))
        return np.abs(ranks - np.interp(old, values, ranks))


def _is_reached(row: Array, goal: Goal) -> bool:
    _, is_reached = goal(row[None])
    return bool(is_reached[0])


def _reaching(row: Array, moves: Moves, goal: Goal) -> Array | None:
    """Make the move that helps most, until one is enough; of those that are, the smallest."""
    columns = np.concatenate([np.full(len(tried), j) for j, tried in moves.values.items()])
    values = np.concatenate(list(moves.values.values()))
    costs = np.concatenate([moves.costs(j, row[j]) for j in moves.values])
    current = row
    nearness, _ = goal(row[None])
    best = nearness[0]
    for _ in range(2 * len(moves.values)):
        tried = np.tile(current, (len(values), 1))
        tried[np.arange(len(values)), columns] = values
        nearness, is_reached = goal(tried)
        if is_reached.any():
            return tried[np.where(is_reached, costs, np.inf).argmin()]
        if nearness.max() <= best:
            break
        current = tried[nearness.argmax()]
        best = nearness.max()
    return _like_an_example(row, moves, goal)


def _like_an_example(row: Array, moves: Moves, goal: Goal) -> Array | None:
    """The row with all free columns of the example that then reaches the goal best, if any does."""
    tried = np.tile(row, (len(moves.examples), 1))
    for j in moves.values:
        tried[:, j] = moves.possible(j, moves.examples[:, j])
    nearness, is_reached = goal(tried)
    return tried[np.where(is_reached, nearness, -np.inf).argmax()] if is_reached.any() else None


def _trimmed(row: Array, changed: Array, moves: Moves, goal: Goal) -> Array:
    """Undo the moves that are not needed, and shorten the others."""
    for j in reversed(moves.values):  # the least relevant first
        if changed[j] != row[j] and not np.isnan(changed[j]):
            undone = changed.copy()
            undone[j] = row[j]
            if _is_reached(undone, goal):
                changed = undone
    for j in moves.values:
        start = row[j]
        if moves.columns.levels[j] or np.isnan(start) or changed[j] == start:
            continue
        for _ in range(_ROUNDS):
            tried = np.tile(changed, (_STEPS, 1))
            tried[:-1, j] = moves.possible(j, np.linspace(start, changed[j], _STEPS)[:-1])
            _, is_reached = goal(tried)
            first = int(is_reached.argmax())
            start = tried[max(first - 1, 0), j]
            changed = tried[first]
    return changed


def counterfactuals(X: Tabular, table: Coded, moves: Moves, goals: Sequence[Goal]) -> Tabular:
    """`X`, which reads as `table`, with each row changed until it reaches its goal."""
    rows = table.array.copy()
    stuck = 0
    for row, goal in zip(rows, goals):
        if _is_reached(row, goal):
            continue
        changed = _reaching(row, moves, goal) if moves.values else None
        if changed is None:
            stuck += 1
        else:
            row[:] = _trimmed(row, changed, moves, goal)
    if stuck:
        warnings.warn(
            f"No change of the free columns was found for {counted_as(stuck, 'row')}, which "
            "stay as they are.",
            stacklevel=3,
        )
    moved = Coded(rows, table.columns)
    if library_of(X) in ("pandas", "polars"):
        return with_changes(X, table, moved)
    return moved if isinstance(X, Coded) else moved.expanded()
