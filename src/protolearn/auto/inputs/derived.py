"""From coded rows to what a default model learns from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...columns.coded import Columns
from ...columns.kinds.derivations import Derived, Step
from ...columns.kinds.feature import Evidence
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.ranks import ranks_of
from ...fitting.splits import inner_folds
from .rare_levels import rare_levels

_FOLDS = 5
_MOST_COLUMNS = 1000  # a wider table is all measurements, which are taken as they are


@dataclass(frozen=True)
class Inputs:
    """Input j is the first cell of column j, unless a step writes over it. Further inputs, such as
    a date's weekday, follow after those of all columns, and each belongs to one of them."""

    steps: tuple[Step, ...] = ()
    starts: tuple[int, ...] = ()  # the first input that each step writes
    owners: tuple[int, ...] = ()  # the column of each further input
    names: tuple[str, ...] = ()  # of each further input
    has_scores: bool = False  # whether a step was learned from the target, as words' scores are
    pooled: Array | None = None  # (levels, 2): the input and the level of those that count as gaps

    @property
    def are_cells(self) -> bool:
        """Whether the inputs are simply the cells."""
        return not self.steps and self.pooled is None

    def __call__(self, X: Array, columns: int) -> Array:
        if self.are_cells:
            return X
        return self._filled(X, columns, (step(X) for step in self.steps))

    def _filled(self, X: Array, columns: int, results: Iterable[Array]) -> Array:
        inputs = np.empty((len(X), columns + len(self.owners)))
        inputs[:, :columns] = X[:, :columns]
        for start, written in zip(self.starts, results):
            inputs[:, start : start + written.shape[1]] = written
        return self.pooling(inputs)

    def pooling(self, inputs: Array) -> Array:
        """These `inputs`, with a gap for each pooled level. They are changed in place."""
        pooled = np.empty((0, 2), int) if self.pooled is None else self.pooled
        for j in np.unique(pooled[:, 0]):
            inputs[np.isin(inputs[:, j], pooled[pooled[:, 0] == j, 1]), j] = np.nan
        return inputs

    def steps_by_input(self, cells: int) -> dict[int, Step]:
        """The step that writes each input, of rows with so many coded `cells`."""
        widths = (step(np.zeros((1, cells))).shape[1] for step in self.steps)
        spans = zip(self.steps, self.starts, widths)
        return {start + j: step for step, start, width in spans for j in range(width)}

    def columns_of(self, columns: int) -> Array:
        """The column that each input belongs to."""
        return np.r_[np.arange(columns), self.owners].astype(int)


def _evidence_in(rows: Rows, columns: Columns, working: Array) -> Evidence:
    folds, weight = np.zeros(len(rows), int), np.asarray(rows.weight)
    if rows.times is not None:
        folds = ranks_of(rows.times, "min").astype(int) * _FOLDS // (len(rows) + 1)
    elif not columns.are_numbers:
        for fold, (_, held) in enumerate(inner_folds(rows.X, rows.y, rows.groups, _FOLDS)):
            folds[held] = fold
    centred = working - np.average(working, axis=0, weights=weight)
    return Evidence(
        columns.features,
        columns.cells_of,
        rows.X,
        centred,
        weight,
        np.unique(folds, return_inverse=True)[1],
    )


def learned_inputs(
    rows: Rows,
    columns: Columns,
    working: Array,
    directions: Array,
    others: Iterable[tuple[int, Derived]],
    public: Rows,
    fewest: int,
) -> tuple[Inputs, Rows, Array, tuple[int, ...]]:
    """The inputs that the columns ask for, the training `rows` as those, each one's levels, and
    those that are scores learned from the target.

    A column with a direction stays as it is, and so do those that the `others` stand in for.
    Borders and limits come from the `public` form of the rows. A level needs `fewest` of them.
    """
    evidence, asked = _evidence_in(public, columns, working), list(others)
    is_free = directions == 0
    for start, derived in asked:
        is_free[start : start + len(derived.names)] = False
    for j in np.flatnonzero(is_free).tolist():
        if len(columns) <= _MOST_COLUMNS or columns.features[j].is_typed:
            asked += [(j, derived) for derived in columns.features[j].inputs(j, evidence)]
    levels, starts, owners, names = columns.levels.tolist(), [], list[int](), list[str]()
    for j, derived in asked:
        count = len(derived.names)
        starts.append(j if derived.replaces else len(levels))
        levels[starts[-1] : starts[-1] + count] = [derived.levels] * count
        if not derived.replaces:
            owners += [j] * count
            names += derived.names
    steps = tuple(derived.step for _, derived in asked)
    scores = [
        start + j
        for start, (_, derived) in zip(starts, asked)
        if derived.out_of_fold is not None
        for j in range(len(derived.names))
    ]
    inputs = Inputs(steps, tuple(starts), tuple(owners), tuple(names), bool(scores))
    if asked:
        results = (d.step(rows.X) if d.out_of_fold is None else d.out_of_fold for _, d in asked)
        rows = replace(rows, X=inputs._filled(rows.X, len(columns), results))
    if len(rare := rare_levels(rows, np.array(levels, int), fewest)):
        inputs = replace(inputs, pooled=rare)
        rows = replace(rows, X=inputs.pooling(rows.X.astype(float)))
    return inputs, rows, np.array(levels, int), tuple(scores)
