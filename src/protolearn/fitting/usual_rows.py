"""`impute` and `score_samples`, for every clusterer and map that has prototypes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator

from ..columns.coded import Coded, Columns
from ..columns.frames.editing import unread_cells, with_gaps_filled
from ..distances.irregular import Relational, Sparse
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.chunks.threads import single_threaded_blas
from ..io.frames import library_of
from ..runtime.errors import InputError
from .codebook import Codebook
from .inputs import Tabular, columns_in, new_rows, table_rows
from .surroundings import Own, Sites, Standard, Surroundings
from .usualness import LIMIT, Usualness

_NOTE = "it is like no prototype"

MOST_MEASURED = 1024  # rows, so that `fit` takes little longer
_FEWEST_MEASURED = 128  # however wide the rows are, as the limit is read from their tail
_MOST_CELLS = 2**18  # of those rows and their distances; wide rows take longer, so fewer are taken
_SORTED_BY = 8  # columns, which are enough to part nearly all rows
_WORK = 16  # multiply-adds for each temporary value, which say whether threads pay
_LEAST_WITHIN = 0.05  # of a column's variance is taken to lie about the prototypes, if unknown


class UsualRows(BaseEstimator):
    """For a model with `prototypes_` and `counts_`, whose `fit` ends with `_note_usual`."""

    codebook_: Codebook
    _usualness: Usualness | None = None  # a file of format 4 or earlier has none
    _is_measured = True  # see `unmeasured`

    def _sites(self) -> Sites:
        book = getattr(self, "codebook_", None)
        counts = self._prototype_counts()
        if not counts.any():
            counts = np.ones(len(counts))
        if book and isinstance(book.space.distance, Relational | Sparse):
            return Sites(counts, None, book.pairwise)
        return Sites(counts, self.prototypes_)

    def _prototype_counts(self) -> Array:
        return self.counts_

    def _prototypes_of(self, rows: Rows) -> Array:
        """The prototype of each of some training rows, whose `y` is their place among all."""
        return self.codebook_.nearest(rows)

    def _own_scaler(self) -> Scaler | None:
        return self.codebook_.space.scaler if hasattr(self, "codebook_") else None

    def _measured(self, rows: Rows, sites: Sites) -> tuple[Rows, Own]:
        """A bounded sample of training `rows`, with their prototypes."""
        width = len(sites.counts)
        if sites.points is not None:
            width += rows.n_features
        count = min(max(_MOST_CELLS // width, _FEWEST_MEASURED), MOST_MEASURED)
        index = np.arange(len(rows)) if rows.weight.all() else np.flatnonzero(rows.weight)
        if len(index) > count:
            chosen = np.random.default_rng(0).choice(len(index), count, replace=False)
            index = index[np.sort(chosen)]
        sample = replace(rows.take(index), y=index)
        if sites.points is not None:
            dense = sample.X.toarray() if issparse(sample.X) else sample.X
            # Sorted, so that the order in which the rows were given plays no part.
            order = np.lexsort(np.nan_to_num(dense[:, :_SORTED_BY]).T)
            sample = replace(sample, X=dense).take(order)
        prototypes = self._prototypes_of(sample)
        shares = np.minimum(sample.weight / np.maximum(sites.counts[prototypes], 1e-300), 1)
        return sample, Own(prototypes, shares)

    def _usualness_of(self, rows: Rows, own: Own, sites: Sites) -> Usualness:
        standard = None
        if sites.points is not None:
            standard = Standard.of(np.asarray(rows.X, float), sites.points, self._own_scaler())
        with single_threaded_blas():
            return Usualness.of(sites, rows, own, standard, self._widths(sites))

    def _widths(self, sites: Sites) -> Array:
        """The expanded columns of each of the user's."""
        if sites.points is None:
            return np.empty(0, int)
        if hasattr(self, "columns_"):
            return np.diff(self.columns_.edges)
        return np.ones(sites.points.shape[1], int)

    def _note_usual(self, rows: Rows, is_batch: bool = False) -> None:
        """Measure how the training `rows` lie about the finished prototypes. A batch of
        `partial_fit` moves the limit, unless it is much larger than what was measured before."""
        if not self._is_measured:
            return
        sites = self._sites()
        before = self._usualness
        sample, own = self._measured(rows, sites)
        if not is_batch or before is None or len(sample) >= 2 * before.rows:
            self._usualness = self._usualness_of(sample, own, sites)
            return
        share = min(rows.total_weight / sites.counts.sum(), 1)
        with single_threaded_blas():
            self._usualness = before.after(sites, sample, own, self._widths(sites), share)

    def _stand_ins(self, sites: Sites) -> tuple[Array, Array]:
        """Rows like the training rows, and their prototypes: each column has the variance about
        the prototypes that these leave unexplained."""
        scaler = self.codebook_.space.scaler
        rng = np.random.default_rng(0)
        points = scaler.forward(np.array(sites.points))
        shares = sites.counts / sites.counts.sum()
        between = shares @ (points - shares @ points) ** 2
        within = np.maximum(scaler.variance - between, _LEAST_WITHIN * between)
        index = rng.choice(len(points), MOST_MEASURED, p=shares)
        noise = rng.standard_normal((len(index), len(within))) * np.sqrt(within)
        return scaler.backward(points[index] + noise), index

    def _usualness_for(self, sites: Sites) -> Usualness:
        """What `fit` has measured; or else a guess from what the model holds."""
        if self._usualness is not None:
            return self._usualness
        if sites.points is None:
            usual = getattr(self, "inertia_", 0) / sites.counts.sum()
            if usual <= 0:
                usual = 1.0
            return Usualness.nominal(Surroundings(np.full(len(sites.counts), usual)))
        X, index = self._stand_ins(sites)
        return self._usualness_of(Rows.of(X), Own(index, np.zeros(len(X))), sites)

    def _usual_scores(self, X: Tabular, unread: Array | None) -> Array:
        rows = new_rows(self, X)
        sites = self._sites()
        usualness = self._usualness_for(sites)
        width = usualness.surroundings.row_cells(sites)

        def of_chunk(X: Any) -> Array:
            is_densified = issparse(X) and sites.points is not None
            return usualness.scores(sites, X.toarray() if is_densified else X)

        scores = rows.map(of_chunk, width=width, work=width * _WORK)
        if unread is None or not unread.any():
            return scores
        return scores + unread @ _log_chances(columns_in(self), sites.counts.sum())

    def score_samples(self, X: Tabular) -> Array:
        """How usual each row is; higher for the more usual.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        scores : ndarray
            About the log of the share of rows from the training source that are less like their
            prototypes: −0.7 for a middling row, and −4.6 for one in a hundred. Rows with gaps are
            on the same scale. A level that training had not lowers the score.
        """
        if not hasattr(self, "columns_") or library_of(X) in (None, "dask"):
            return self._usual_scores(X, None)
        schema, table, coded = table_rows(self, X)
        return self._usual_scores(coded, unread_cells(schema, table, coded.array))

    def impute(self, X: Tabular) -> Any:
        """The rows with their gaps filled, from the prototypes that are like them.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        filled : data frame or array
            A copy of `X`, in which only gaps have changed. A category gets its likeliest level.
            Columns that the model does not use, and texts, stay as they are.
        """
        if library_of(X) == "dask":
            raise InputError("impute takes rows in memory; use X.map_partitions(model.impute).")
        if library_of(X):
            schema, table, coded = table_rows(self, X)
            # A model of plain numbers takes a frame as it is, in its own precision.
            filled = self._filled(coded if hasattr(self, "columns_") else X)
            guesses = coded.columns.contract(filled)
            return with_gaps_filled(X, schema, table, coded.array, guesses)
        filled = self._filled(X)
        columns = columns_in(self)
        given = X.array if isinstance(X, Coded) else np.array(X)
        if given.dtype.kind in "biu":
            return given
        if given.shape[1] == columns.width:
            filled = columns.contract(filled)
        complete = np.where(np.isnan(given.astype(float)), filled.astype(given.dtype), given)
        return Coded(complete, X.columns) if isinstance(X, Coded) else complete

    def _filled(self, X: Tabular) -> Array:
        """The expanded rows, without gaps."""
        rows = new_rows(self, X)
        sites = self._sites()
        if sites.points is None or issparse(rows.X):
            raise InputError(
                "impute needs dense rows, and a model fitted on such; sparse rows and a matrix of "
                "dissimilarities have no gaps to fill."
            )
        surroundings = self._usualness_for(sites).surroundings
        width = surroundings.row_cells(sites)
        return rows.map(partial(surroundings.filled, sites), width=width, work=width * _WORK)


@contextmanager
def unmeasured(model: BaseEstimator) -> Iterator[None]:
    """For a `fit` that is a step of other work, which needs neither `impute` nor `score_samples`.
    On a small table, measuring the rows for those takes as long as the fit."""
    vars(model)["_is_measured"] = False
    try:
        yield
    finally:
        del vars(model)["_is_measured"]


def _log_chances(columns: Columns, rows: float) -> Array:
    """That a usual row has a value in each column that training had not. Levels that were too rare
    to keep were counted with the gaps."""
    gaps = np.array([feature.seen.gaps if feature.seen else 0.0 for feature in columns.features])
    return np.log(np.minimum(gaps + 1 / (rows + 1), 1))


def table_scores(model: UsualRows, X: Tabular, unread: Array | None) -> Array:
    """`score_samples` of coded rows, whose `unread` cells look like gaps."""
    if type(model).score_samples is not UsualRows.score_samples:  # a density
        return model.score_samples(X)
    return model._usual_scores(X, unread)


def notes_on_unlike(model: UsualRows, X: Tabular, unread: Array | None = None) -> dict[int, str]:
    """Words for each row that is like no prototype, by its position. A model that has not
    measured its training rows knows no limit, and gives none."""
    if model._usualness is None:
        return {}
    is_unlike = model._usual_scores(X, unread) < LIMIT
    return dict.fromkeys(np.flatnonzero(is_unlike).tolist(), _NOTE)
