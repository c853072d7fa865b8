"""Leaving columns out: where there are too many to descend on, or where the user wants few."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ...engine import Array
from ...engine.chunks.rows import Rows
from ..inputs.binning import SEGMENTS
from ..model.influence import influence_of
from .descent import Training
from .problem import Placed, Problem

MOST_COLUMNS = 128  # for the descent; the models on straight scales take all
_CLEAR = 3.0  # an association that chance gives about one idle column in twenty
_BANDS = 4  # of a number column: enough to see a bend, and each still has many rows
_SCREENED_CELLS = 2**22  # bounds the time and the memory of a screening
_FEWEST_SCREENED = 1000  # rows, however wide the table, or chance would decide
_EFFORT = 0.5  # a ranking of the columns needs less than a model does
_SIZE = 3  # prototypes: enough to notice columns that act only together
_SHORTLISTS = (3, 1.5, 1)  # each fit keeps this many times the columns that are wanted
_MOST_PAIRED = 2000  # inputs, whose products cost the square of their number
_MOST_CONTRASTS = 4  # classes, each of which takes all those products again
_MOST_PAIRS = 8  # so that the model on their columns stays narrow
_FALSE_PAIRS = 0.1  # that chance gives in a table, about


def _on(problem: Problem, columns: Array) -> Problem:
    return replace(problem, grid=problem.grid.keeping(columns))


def _standardised(cells: Array, weight: Array) -> Array:
    shares = weight / weight.sum()
    centred = cells - shares @ cells
    return centred / (np.sqrt(shares @ centred**2) + 1e-12)


def _telling_pairs(problem: Problem, rows: Rows) -> Array:
    """The inputs of the pairs whose product goes with the target beyond chance, best first."""
    grid = problem.grid
    X, _, weight = rows.chunk()
    is_binary = grid.is_category & (grid.sizes == 3)  # two levels and the gap
    is_usable = np.r_[np.ones(len(grid.numbers), bool), is_binary]
    usable = np.flatnonzero(is_usable)[:_MOST_PAIRED]
    if len(usable) < 2:
        return np.empty(0, int)
    cells = _standardised(grid.places(X)[:, usable].clip(max=SEGMENTS), weight).astype(np.float32)
    targets = _standardised(problem.working(rows)[:, :_MOST_CONTRASTS], weight) * weight[:, None]
    scores: Array = np.zeros((len(usable), len(usable)), np.float32)
    for residual in targets.T.astype(np.float32):
        pulled = cells * residual[:, None]
        scores = np.maximum(scores, (pulled.T @ cells) ** 2 / ((pulled**2).T @ cells**2 + 1e-12))
    scores = np.triu(scores, 1).ravel()
    by_chance = 2 * np.log(len(scores) * targets.shape[1] / _FALSE_PAIRS)
    telling = np.flatnonzero(scores > by_chance)
    best = telling[np.argsort(-scores[telling], kind="stable")][:_MOST_PAIRS]
    pairs = np.column_stack(np.divmod(best, len(usable)))
    return grid.sources[usable[pairs.ravel()]]


def _associations(problem: Problem, rows: Rows) -> Array:
    """For each scale and factor, how far the target's means over its bands or levels lie apart,
    in standard errors of what chance would give."""
    grid = problem.grid
    X, _, weight = rows.chunk()
    cells = grid.places(X)
    count = len(grid.numbers)
    bands = np.minimum(cells[:, :count] * _BANDS / grid.segments.astype(np.float32), _BANDS - 1)
    sizes = np.r_[np.full(count, _BANDS), grid.sizes].astype(int)
    starts = sizes.cumsum() - sizes
    index = np.hstack([bands, cells[:, count:]]).astype(np.int32) + starts.astype(np.int32)
    pointers = np.arange(0, index.size + 1, len(sizes))
    members = sparse.csr_array((weight.repeat(len(sizes)), index.ravel(), pointers))
    members.resize(len(X), sizes.sum())
    targets = _standardised(problem.working(rows), weight)
    mass = members.sum(axis=0)
    between = ((members.T @ targets) ** 2).mean(axis=1) / np.maximum(mass, 1e-12)
    freedom = np.maximum(np.add.reduceat(mass > 0, starts, dtype=int) - 1, 1)
    return (np.add.reduceat(between, starts) - freedom) / np.sqrt(freedom)


def _leading(sources: Array, strengths: Array, count: int) -> Array:
    """The `count` columns whose scale or factor has the highest of the `strengths`."""
    ranked = sources[np.argsort(-strengths, kind="stable")]
    return ranked[np.sort(np.unique(ranked, return_index=True)[1])][:count]


class Screening:
    """The `problem` on fewer columns, judged by what each tells by itself about the `rows`."""

    def __init__(self, problem: Problem, rows: Rows) -> None:
        self.problem = problem
        self.rows = rows
        self.sources = problem.grid.sources
        self._measured: Array | None = None
        self._pairs: Array | None = None

    @property
    def _strengths(self) -> Array:
        """No `cached_property`: under Python 3.11, all folds would queue for its one lock."""
        if self._measured is None:
            sample = self.rows.sample(max(_SCREENED_CELLS // len(self.sources), _FEWEST_SCREENED))
            self._measured = _associations(self.problem, sample)
        return self._measured

    @property
    def pairs(self) -> Array:
        """Inputs that tell only two by two."""
        if self._pairs is None:
            sample = self.rows.sample(
                max(_SCREENED_CELLS // 4 // len(self.sources), _FEWEST_SCREENED)
            )
            self._pairs = np.setdiff1d(_telling_pairs(self.problem, sample), self._clear)
        return self._pairs

    @property
    def _clear(self) -> Array:
        return self.sources[self._strengths >= _CLEAR + np.log(len(self.sources))]

    def narrow(self) -> Problem:
        """On the `MOST_COLUMNS` columns that tell most."""
        if len(np.unique(self.sources)) <= MOST_COLUMNS:
            return self.problem
        strengths = np.where(np.isin(self.sources, self.pairs), np.inf, self._strengths)
        return _on(self.problem, _leading(self.sources, strengths, MOST_COLUMNS))

    def paired(self) -> Problem:
        """On the columns that clearly tell something, alone or in pairs."""
        kept = np.r_[self.pairs, self._clear, self.sources[self._strengths.argmax()]]
        return _on(self.problem, kept[:MOST_COLUMNS])

    def associated(self) -> Problem:
        """On the columns that tell something."""
        least = min(_CLEAR, self._strengths.max())
        return _on(self.problem, self.sources[self._strengths >= least])


def best_columns(problem: Problem, rows: Rows, count: int, seed: int) -> Problem:
    """The problem on `count` columns. The least influential go first, and after each cut the
    model is fitted anew, so that a column can take over from one that said the same."""
    if count < MOST_COLUMNS:
        problem = Screening(problem, rows).narrow()
    for length in (int(np.ceil(factor * count)) for factor in _SHORTLISTS):
        owners = problem.owners[problem.grid.sources]
        if len(np.unique(owners)) > length:
            training = Training(
                Placed(problem, rows), _SIZE, np.random.default_rng(seed), problem.objectives[-1]
            )
            influence = influence_of(training.descend(_EFFORT).predictor(), rows)
            kept = _leading(owners, np.bincount(owners, influence)[owners], length)
            problem = _on(problem, np.flatnonzero(np.isin(problem.owners, kept)))
    return problem
