"""Leaving columns out: where there are too many to descend on, or where the user wants few."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ..engine import Array
from ..engine.chunks.rows import Rows
from .training import Problem, Training

MOST_COLUMNS = 128  # for the descent; the models on straight scales take all
_CLEAR = 3.0  # an association that chance gives about one idle column in twenty
_BANDS = 4  # of a number column, in the screening
_SCREENED_CELLS = 2**22
_MEASURED = 2000  # rows, for the columns' influence
_EFFORT = 0.5  # a ranking of the columns needs less than a model does
_SIZE = 3  # prototypes: enough to notice columns that act only together
_SHORTLISTS = (3, 1.5, 1)  # each fit keeps this many times the columns that are wanted


def _on(problem: Problem, columns: Array) -> Problem:
    return replace(problem, grid=problem.grid.keeping(columns))


def _associations(problem: Problem, rows: Rows) -> Array:
    """For each scale and factor, how far the target's means over its bands or levels lie apart,
    in standard errors of what chance would give."""
    grid, (X, y, weight) = problem.grid, rows.chunk()
    cells, count = grid.places(X), len(grid.numbers)
    bands = np.minimum(cells[:, :count] * _BANDS / grid.segments.astype(np.float32), _BANDS - 1)
    sizes = np.r_[np.full(count, _BANDS), grid.sizes].astype(int)
    starts = sizes.cumsum() - sizes
    index = np.hstack([bands, cells[:, count:]]).astype(np.int32) + starts.astype(np.int32)
    pointers = np.arange(0, index.size + 1, len(sizes))
    members = sparse.csr_array((weight.repeat(len(sizes)), index.ravel(), pointers))
    members.resize(len(X), sizes.sum())
    wanted = (y[:, None] == np.unique(y) if problem.n_classes else y[:, None]).astype(float)
    wanted -= np.average(wanted, axis=0, weights=weight)
    wanted /= np.sqrt(np.average(wanted**2, axis=0, weights=weight)) + 1e-12
    mass = members.sum(axis=0)
    between = ((members.T @ wanted) ** 2).mean(axis=1) / np.maximum(mass, 1e-12)
    freedom = np.maximum(np.add.reduceat(mass > 0, starts, dtype=int) - 1, 1)
    return (np.add.reduceat(between, starts) - freedom) / np.sqrt(freedom)


def _leading(sources: Array, merit: Array, count: int) -> Array:
    """The `count` columns whose scale or factor has most `merit`."""
    ranked = sources[np.argsort(-merit, kind="stable")]
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])][:count]


class Screening:
    """The `problem` on fewer columns, judged by what each tells by itself about the `rows`."""

    def __init__(self, problem: Problem, rows: Rows) -> None:
        self.problem, self.rows, self.sources = problem, rows, problem.grid.sources
        self._measured: Array | None = None

    @property
    def _merit(self) -> Array:
        """No `cached_property`: under Python 3.11, all folds would queue for its one lock."""
        if self._measured is None:
            some = self.rows.sample(max(_SCREENED_CELLS // len(self.sources), 1000))
            self._measured = _associations(self.problem, some)
        return self._measured

    def narrow(self) -> Problem:
        """On the `MOST_COLUMNS` columns that tell most."""
        if len(np.unique(self.sources)) <= MOST_COLUMNS:
            return self.problem
        return _on(self.problem, _leading(self.sources, self._merit, MOST_COLUMNS))

    def associated(self) -> Problem:
        """On the columns that tell something."""
        return _on(self.problem, self.sources[self._merit >= min(_CLEAR, self._merit.max())])


def best_columns(problem: Problem, rows: Rows, count: int, seed: int) -> Problem:
    """The problem on `count` columns. The least influential go first, and after each cut the
    model is fitted anew, so that a column can take over from one that said the same."""
    if count < MOST_COLUMNS:
        problem = Screening(problem, rows).narrow()
    some = rows.sample(_MEASURED).chunk()
    for wanted in (int(np.ceil(factor * count)) for factor in _SHORTLISTS):
        sources = problem.grid.sources
        if len(np.unique(sources)) > wanted:
            training = Training(problem, rows, _SIZE, np.random.default_rng(seed))
            model = training.descend(_EFFORT).predictor()
            influence = model.influence(model.scales.design(some.X), some.weight)
            problem = _on(problem, _leading(sources, influence, wanted))
    return problem
