"""What clusterers and maps share: reading their input, and using their codebook."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    DensityMixin,
    TransformerMixin,
)
from sklearn.utils import Tags

from ..distances import Cosine, Distance, DistanceLike, Euclidean, resolve
from ..distances.domains import Domain
from ..distances.irregular import Partial, Relational, Sparse
from ..distances.linear import Projection
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..engine.chunks.rows import Chunk, Rows
from ..runtime.errors import InputError
from .batch_steps import membership
from .checks import check_dissimilarities, check_weights, fitting
from .codebook import Codebook
from .inputs import Tabular, checked_rows, columns_in, new_rows
from .order import SMALL, Order, canonical
from .scaling import scaler_for_groups
from .usual_rows import UsualRows

_RANGE_ROWS = 4096  # enough for the columns' ranges; more only cost time


def _sums_by_label(chunk: Chunk, count: int) -> tuple[Array, Array]:
    members = membership(chunk.y, chunk.weight, count).T
    return members @ np.nan_to_num(chunk.X), members @ ~np.isnan(chunk.X)


class Unsupervised(UsualRows):
    """An estimator that learns from rows alone. Columns keep their units unless `scale` is set."""

    distance: DistanceLike = "euclidean"
    scale: bool | str = False
    median = False
    fits_in_chunks = True  # whether `fit` needs only sums over the rows
    n_jobs: int | None
    codebook_: Codebook
    labels_: Array
    row_means_: Array | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = not self._precomputed
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._precomputed
        return tags

    def pop_labels(self) -> Array:
        """Hand over `labels_` and forget them: with many rows, they would swell a model file."""
        labels = self.labels_
        del self.labels_
        return labels

    @property
    def _precomputed(self) -> bool:
        return isinstance(self.distance, str) and self.distance == "precomputed"

    @property
    def _measure(self) -> DistanceLike:
        """The distance that `_space` starts from."""
        return self.distance

    def _rows(self, X: Tabular, sample_weight: ArrayLike | None = None, reset: bool = True) -> Rows:
        lazy = self.fits_in_chunks and reset and not self._precomputed
        rows = checked_rows(self, X, reset, lazy=lazy)
        if self._precomputed and reset:
            check_dissimilarities(rows.X)
        if sample_weight is None:
            return rows
        return replace(rows, weight=check_weights(sample_weight, len(rows)))

    def _canonical(self, rows: Rows) -> Rows:
        """A small table also gets an order of rows that is the same for any order of columns."""
        if self._precomputed:
            return rows
        rows = canonical(rows)
        is_small = len(rows) <= SMALL and not (rows.is_lazy or issparse(rows.X))
        return rows.take(Order.of(rows).rows) if is_small else rows

    def _space(self, rows: Rows, keep_gaps: bool = True) -> tuple[Space, Rows]:
        """The space for `rows`, and the rows in it; they are copied only if they must change."""
        identity = Scaler.identity(rows.n_features)
        if self._precomputed:
            return Space(identity, Relational(self.median)), rows
        distance = resolve(self._measure, type(self).__name__)
        if issparse(rows.X):
            space = Space(identity, self._sparse(distance))
            return space, Rows(space.forward(rows.X), rows.y, rows.weight, rows.n_jobs)
        scaler = self._scaler(rows, distance)
        if type(distance) is not Euclidean or (scaler.gaps and not keep_gaps):
            return Space.of(rows, distance, scaler)
        space = Space(scaler, Partial((scaler.mean - scaler.shift) * scaler.gain))
        return space, rows if scaler.is_identity else rows.transformed(space.forward)

    @property
    def _levels(self) -> Array:
        return columns_in(self).expanded_levels

    def _scaler(self, rows: Rows, distance: Distance, damps_unrelated: bool = True) -> Scaler:
        return scaler_for_groups(rows, columns_in(self), distance, self.scale, damps_unrelated)

    def _sparse(self, distance: Distance) -> Distance:
        if type(distance) not in (Euclidean, Cosine) or self.scale:
            raise InputError("Sparse rows take the Euclidean or cosine distance, and no scaling.")
        return Sparse(type(distance) is Cosine)

    def _note_centres(self, space: Space, W: Array, rows: Rows, labels: Array) -> None:
        """A scale-free distance keeps only a prototype's shape, and a projection only a part. In
        the user's units it is then the mean of its rows; without any, what is kept, within the
        rows' range."""
        is_whole = type(space.distance.domain) is Domain and type(space.distance) is not Projection
        if is_whole or issparse(rows.X):
            self.row_means_ = None
            return
        sums, mass = replace(rows, y=labels).sum(_sums_by_label, len(W))
        sample = rows.sample(_RANGE_ROWS).X
        low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
        shapes = np.fmin(np.fmax(space.backward(W), low), high)
        self.row_means_ = np.where(mass > 0, sums / np.maximum(mass, 1e-300), shapes)

    def _given_start(self, space: Space, init: str | ArrayLike, count: int) -> Array:
        """Prototypes from the user's `init`: rows in their units, or indices if precomputed."""
        shape = (count,) if self._precomputed else (count, len(space.scaler.mean))
        given = np.array(init, np.float64, order="C")
        if given.shape != shape or not np.isfinite(given).all():
            raise InputError(f"init must be a name, or finite numbers of shape {shape}.")
        if self._precomputed:
            return space.distance.search.prototypes_at(space.scaler.mean, given.astype(int))
        W = space.forward(given)
        return W.toarray() if issparse(W) else W  # type: ignore[attr-defined]


class Density(DensityMixin):
    """For models that give each row a density."""

    def score_samples(self, X: Tabular) -> Array:
        raise NotImplementedError

    def score(self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """The mean log density."""
        density = self.score_samples(X)
        return float(np.average(density, weights=check_weights(sample_weight, len(density))))


class Quantizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Unsupervised):
    """Gives each row its nearest prototype. Subclasses say how to `_learn` the prototypes."""

    counts_: Array

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _learn(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        """The space, the prototypes in it, and the cost at each iteration."""
        raise NotImplementedError

    def fit(self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows `X`; `y` is ignored."""
        with fitting(self):
            rows = self._rows(X, sample_weight)
            self._check_size(len(rows))
            space, W, history = self._learn_from(rows)
            self.codebook_ = Codebook(space, W, np.arange(len(W)))
            self.history_ = np.array(history)
            self.n_iter_ = len(history)
            self._conclude(rows)
        return self

    def _learn_from(self, rows: Rows) -> tuple[Space, Array, list[float]]:
        """`_learn`, from the rows as they were given."""
        return self._learn(self._canonical(rows))

    def _conclude(self, rows: Rows) -> None:
        """Take note of how the training `rows` lie about the finished prototypes."""
        self._summarise(rows)
        self._note_usual(rows)

    def _check_size(self, n_rows: int) -> None:
        """Refuse settings that `n_rows` rows cannot support."""

    def _summarise(self, rows: Rows) -> None:
        self.labels_, distances = self.codebook_.assign(rows)
        self.inertia_ = float(rows.weight @ distances)
        self.counts_ = np.bincount(self.labels_, rows.weight, len(self.codebook_.W))
        self._note_centres(self.codebook_.space, self.codebook_.W, rows, self.labels_)

    def _keep(self, order: Array) -> None:
        """Only these prototypes, and in this order."""
        places = np.zeros(len(self.counts_), self.labels_.dtype)
        places[order] = np.arange(len(order))
        self.codebook_ = replace(self.codebook_, W=self.codebook_.W[order])
        self.labels_ = places[self.labels_]
        self.counts_ = self.counts_[order]
        if self.row_means_ is not None:
            self.row_means_ = self.row_means_[order]

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the user's units; for a precomputed matrix, as mixtures of rows."""
        return self.codebook_.prototypes if self.row_means_ is None else self.row_means_

    @property
    def medoid_indices_(self) -> Array:
        """For a precomputed matrix: the row that each prototype is, or weighs most."""
        if not self._precomputed:
            raise AttributeError("Medoids exist only for distance='precomputed'.")
        return self.prototypes_.argmax(axis=1)

    @property
    def _n_features_out(self) -> int:
        return len(self.codebook_.W)

    def predict(self, X: Tabular) -> Array:
        """Each row's nearest prototype."""
        rows = new_rows(self, X)
        return self.codebook_.nearest(rows)

    def transform(self, X: Tabular) -> Array:
        """The distance from each row to each prototype."""
        rows = new_rows(self, X)
        D = self.codebook_.space.distance.reported(self.codebook_.distances(rows))
        return D.astype(rows.X.dtype, copy=False)

    def score(self, X: Tabular, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the summed distance from each row to its nearest prototype."""
        rows = new_rows(self, X)
        return -float(check_weights(sample_weight, len(rows)) @ self.codebook_.assign(rows)[1])
