"""What SOM and GTM share: reading a trained map, and labelling it."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.extmath import randomized_svd

from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.inputs import Tabular, new_rows
from ..runtime.errors import InputError
from .regions import Regional

PLANE_ROWS = 8192  # enough to find the principal plane, and more only cost time
_MOST_UNITS = 2500  # by default; a finer map is slower to train, and no easier to read
_LONGEST = 2.5  # times as long as wide, so that even rows on a line get a sheet
_EDGES_AT_ONCE = 256  # since most distances pair each unit of a block with all the others
_NEIGHBOURING = 1.01  # neighbours lie 1 apart, but for rounding


def principal_plane(X: Array) -> tuple[Array, Array]:
    """The rows on their two leading principal axes, and those axes. Gaps count as the mean."""
    present = ~np.isnan(X)
    mean = np.nansum(X, axis=0, dtype=float) / np.maximum(present.sum(axis=0), 1)
    Z = np.nan_to_num(X - mean)
    # The SVD is randomised. Sorted by a fixed sum of their cells, columns in any order give one.
    order = np.argsort(np.cos(np.arange(len(Z))) @ Z)
    scores, roots, axes = randomized_svd(Z[:, order], 2, n_iter=7, random_state=0)
    axes = axes[:, np.argsort(order)]
    roots[roots < 1e-6 * roots[0]] = 0
    lacking = 2 - len(roots)
    return np.pad(scores * roots, [(0, 0), (0, lacking)]), np.pad(axes, [(0, lacking), (0, 0)])


def shape_for(rows: Rows, plane: Array, most: int = _MOST_UNITS) -> tuple[int, int]:
    """About 5 √rows units, with sides as the data's two leading spreads (Vesanto and others,
    2000)."""
    units = min(5 * rows.total_weight**0.5, most, len(rows))
    first, second = plane.std(axis=0)
    ratio = min(first / second, _LONGEST) if second > 0 else _LONGEST
    height = max(2 * round((units / ratio) ** 0.5 / 2), 2)  # even, as a hexagonal torus needs
    return height, max(round(units / height), 2)


def majority(units: Array, y: Array, n_units: int) -> Array:
    """Each unit's commonest label; None for a unit without rows, or with a tie."""
    classes, index = np.unique(y, return_inverse=True)
    votes = np.zeros((n_units, len(classes)), int)
    np.add.at(votes, (units, index), 1)
    most = votes.max(axis=1, keepdims=True)
    clear = ((votes == most).sum(axis=1) == 1) & (most[:, 0] > 0)
    labels = classes.astype(object)[votes.argmax(axis=1)]
    labels[~clear] = None
    return labels


class Map(Regional):
    """Prototypes on a `lattice_`. `predict` gives each row's unit, numbered row by row."""

    @property
    def shape_(self) -> tuple[int, int]:
        return self.lattice_.rows, self.lattice_.columns

    @property
    def hits_(self) -> Array:
        """The training rows on each unit, in the map's shape."""
        return self.counts_.reshape(self.shape_)

    @property
    def component_planes_(self) -> Array:
        """(columns of the data, *shape), in the user's units."""
        return self.prototypes_.T.reshape(-1, *self.shape_)

    @property
    def u_matrix_(self) -> Array:
        """Each unit's mean distance to its neighbours, in the map's shape."""
        a, b = self.lattice_.edges()
        lengths = self.codebook_.space.distance.reported(self._edge_distances(a, b))
        count = len(self.lattice_)
        means = np.bincount(a, lengths, count) / np.bincount(a, minlength=count).clip(1)
        return means.reshape(self.shape_)

    def _edge_distances(self, a: Array, b: Array) -> Array:
        search = self.codebook_.space.distance.search
        W = self.codebook_.W
        parts = np.array_split(np.arange(len(a)), len(a) // _EDGES_AT_ONCE + 1)
        return np.concatenate(
            [search.paired(W[a[edges]], W[b[edges]], np.arange(len(edges))) for edges in parts]
        )

    def quantization_error(self, X: Tabular) -> float:
        """The mean distance from a row to its unit; for the Euclidean distance, not squared."""
        rows = new_rows(self, X)
        _, distances = self.codebook_.assign(rows)
        return float(self.codebook_.space.distance.reported(distances.clip(0)).mean())

    def topographic_error(self, X: Tabular) -> float:
        """The share of rows whose two nearest units are no neighbours. Diagonals are none."""
        rows = new_rows(self, X)
        index = self.codebook_.neighbours(rows, min(2, len(self.lattice_)))[0]
        return float((self.lattice_.apart(index[:, 0], index[:, -1]) > _NEIGHBOURING).mean())

    def label_units(self, X: Tabular, y: ArrayLike) -> Self:
        """Set `unit_labels_` by majority. A unit without rows, or with a tie, has None."""
        labels = column_or_1d(y)
        check_consistent_length(X, labels)
        self.unit_labels_ = majority(self.predict(X), labels, len(self.lattice_))
        return self

    def value_units(self, X: Tabular, y: ArrayLike) -> Self:
        """Set `unit_values_` to the mean of `y` on each unit; NaN for a unit without rows."""
        values = column_or_1d(y, dtype=float)
        check_consistent_length(X, values)
        known = ~np.isnan(values)
        units = self.predict(X)[known]
        count = len(self.lattice_)
        hits = np.bincount(units, minlength=count)
        self.unit_values_ = np.bincount(units, values[known], count) / np.where(hits, hits, np.nan)
        return self

    def _nearest_defined(self, X: Tabular, defined: Array, method: str) -> Array:
        rows = new_rows(self, X)
        units = np.flatnonzero(defined)
        if not units.size:
            raise InputError(f"No unit is defined; call {method} with more rows.")
        return units[replace(self.codebook_, W=self.codebook_.W[units]).nearest(rows)]

    def classify(self, X: Tabular) -> Array:
        """The label of each row's nearest unit that has one; see `label_units`."""
        labels = getattr(self, "unit_labels_", np.array([]))
        defined = np.array([label is not None for label in labels])
        return np.array(labels[self._nearest_defined(X, defined, "label_units")].tolist())

    def regress(self, X: Tabular) -> Array:
        """The value of each row's nearest unit that has one; see `value_units`."""
        values = getattr(self, "unit_values_", np.array([]))
        return values[self._nearest_defined(X, ~np.isnan(values), "value_units")]
