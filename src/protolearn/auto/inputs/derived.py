"""From coded rows to what a default model learns from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...columns.coded import Columns
from ...columns.kinds.shared.derivations import Derived, Step
from ...columns.kinds.shared.feature import Evidence
from ...engine import Array
from ...engine.chunks.rows import Rows
from ...engine.ranks import ranks_of
from ...fitting.splits import inner_folds
from .rare_levels import rare_levels

_FOLDS = 5  # a score that is learned out of fold then rests on most of the rows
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
        """The inputs of coded rows with so many `columns`."""
        if self.are_cells:
            return X
        return self.filled(X, columns, (step(X) for step in self.steps))

    def of_rows(self, rows: Rows, columns: int) -> Rows:
        """The same for any number of rows, chunk by chunk."""
        return rows if self.are_cells else rows.transformed(partial(self, columns=columns))

    def filled(self, X: Array, columns: int, results: Iterable[Array]) -> Array:
        """The inputs of coded rows, given the `results` of the steps."""
        inputs = np.empty((len(X), columns + len(self.owners)))
        inputs[:, :columns] = X[:, :columns]
        for start, written in zip(self.starts, results):
            inputs[:, start : start + written.shape[1]] = written
        return self.pooling(inputs)

    def pooling(self, inputs: Array) -> Array:
        """These `inputs`, with a gap for each pooled level. They are changed in place."""
        if self.pooled is None:
            return inputs
        sources, levels = self.pooled.T
        for j in np.unique(sources):
            inputs[np.isin(inputs[:, j], levels[sources == j]), j] = np.nan
        return inputs

    def steps_by_input(self, cells: int) -> dict[int, Step]:
        """The step that writes each input, of rows with so many coded `cells`."""
        widths = (step(np.zeros((1, cells))).shape[1] for step in self.steps)
        spans = zip(self.steps, self.starts, widths)
        return {start + j: step for step, start, width in spans for j in range(width)}

    def columns_of(self, columns: int) -> Array:
        """The column that each input belongs to."""
        return np.r_[np.arange(columns), self.owners].astype(int)


class LearnedInputs(NamedTuple):
    """The `inputs` that the columns ask for, and the training `rows` as those."""

    inputs: Inputs
    rows: Rows
    levels: Array  # each input's count of them; 0 for a number
    scores: tuple[int, ...]  # the inputs that were learned from the target


def _folds_of(rows: Rows, columns: Columns) -> Array:
    """Each row's fold, from 0. Plain numbers learn nothing out of fold, and so need none."""
    folds = np.zeros(len(rows), int)
    if rows.times is not None:
        folds = ranks_of(rows.times, "min").astype(int) * _FOLDS // (len(rows) + 1)
    elif not columns.are_numbers:
        for fold, (_, held) in enumerate(inner_folds(rows.X, rows.y, rows.groups, _FOLDS)):
            folds[held] = fold
    return np.unique(folds, return_inverse=True)[1]


def _evidence_in(rows: Rows, columns: Columns, working: Array) -> Evidence:
    weight = np.asarray(rows.weight)
    return Evidence(
        features=columns.features,
        cells_of=columns.cells_of,
        X=rows.X,
        working=working - np.average(working, axis=0, weights=weight),
        weight=weight,
        folds=_folds_of(rows, columns),
    )


def _asked_by(columns: Columns, is_free: Array, evidence: Evidence) -> list[tuple[int, Derived]]:
    """What the free columns ask for, each with its column."""
    asked = []
    for j in np.flatnonzero(is_free).tolist():
        feature = columns.features[j]
        if len(columns) <= _MOST_COLUMNS or feature.is_typed:
            asked += [(j, derived) for derived in feature.inputs(j, evidence)]
    return asked


def _laid_out(asked: Sequence[tuple[int, Derived]], columns: Columns, rows: Rows) -> LearnedInputs:
    """Give each derived input its place: that of its column, or one after all others."""
    levels = columns.levels.tolist()
    starts: list[int] = []
    owners: list[int] = []
    names: list[str] = []
    scores: list[int] = []
    for column, derived in asked:
        count = len(derived.names)
        start = column if derived.replaces else len(levels)
        starts.append(start)
        levels[start : start + count] = [derived.levels] * count
        if not derived.replaces:
            owners += [column] * count
            names += derived.names
        if derived.out_of_fold is not None:
            scores += range(start, start + count)
    steps = tuple(derived.step for _, derived in asked)
    inputs = Inputs(steps, tuple(starts), tuple(owners), tuple(names), has_scores=bool(scores))
    if asked:
        results = (
            derived.step(rows.X) if derived.out_of_fold is None else derived.out_of_fold
            for _, derived in asked
        )
        rows = replace(rows, X=inputs.filled(rows.X, len(columns), results))
    return LearnedInputs(inputs, rows, np.array(levels, int), tuple(scores))


def learned_inputs(
    rows: Rows,
    columns: Columns,
    *,
    of_curves: Sequence[tuple[int, Derived]],
    working: Array,
    directions: Array,
    public: Rows,
    fewest: int,
) -> LearnedInputs:
    """The inputs of these coded rows, whose `working` target they should go with.

    A column with a direction stays as it is, and so do those that the inputs `of_curves` stand in
    for. Borders and limits come from the `public` form of the rows. A level needs `fewest` of them.
    """
    is_free = directions == 0
    for start, derived in of_curves:
        is_free[start : start + len(derived.names)] = False
    asked = [*of_curves, *_asked_by(columns, is_free, _evidence_in(public, columns, working))]
    learned = _laid_out(asked, columns, rows)

    rare = rare_levels(learned.rows, learned.levels, fewest)
    if not len(rare):
        return learned
    inputs = replace(learned.inputs, pooled=rare)
    pooled = replace(learned.rows, X=inputs.pooling(learned.rows.X.astype(float)))
    return learned._replace(inputs=inputs, rows=pooled)
