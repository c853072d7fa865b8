"""Rows and prototypes in a plane."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..distances.linear import Projection
from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..engine.thinning import thinned
from ..fitting.contracts import (
    Geometry,
    RelevanceMatrix,
    Relevances,
    classes_of,
    offers,
)
from ..fitting.holders import Fitted, estimator_of, rows_for
from ..fitting.inputs import Tabular, columns_in
from ..lvq.angle import AngleGMLVQ
from ..maps.base import principal_plane
from .models import MOST_POINTS, labels_of, leading_columns, rows_of
from .style import MOST_AS_SHAPES, axes, colour, legend, marker, plain
from .user_data import ColumnNames, numbered

_MANY_ROWS = 500  # from which dots are small, so that they cover each other less
_MOST_LARGE_MARKS = 40  # prototypes; the same for theirs
_MOST_MARKS = 300  # prototypes; more would hide the rows
_FEW_SPOTS = 30  # values along an axis, on which rows pile up
_ROWS_IN_A_PILE = 10  # on average; smaller piles hide little
_JITTER = 0.3  # of the gap between two spots, so that their clouds stay apart
_ROUNDING = 1e-9  # eigenvalues that differ by less are equal


def scatter(
    points: ArrayLike,
    y: ArrayLike,
    centres: ArrayLike | None = None,
    labels: ArrayLike = (),
    ax: Axes | None = None,
    *,
    classes: Sequence[object] | Array | None = None,
) -> Axes:
    """Points in a plane by class, under the `centres` of the classes `labels`.

    Parameters
    ----------
    points : array-like of shape (rows, 2)
    y : array-like of shape (rows,)
        Each row's class.
    centres : array-like of shape (prototypes, 2), optional
        The prototypes.
    labels : array-like of shape (prototypes,), optional
        Their classes.
    classes : sequence, optional
        All classes, in the order of their colours.
    """
    ax = axes(ax)
    points = np.asarray(points, float)
    n = len(np.asarray(y))
    known, index = numbered(np.r_[y, labels] if np.size(labels) else y, classes)
    of_rows, of_centres = index[:n], index[n:]
    shown = np.random.default_rng(0).permutation(n)[:MOST_POINTS]
    dot_size = 4 if n < _MANY_ROWS else 2.5
    mark_size = 10 if len(of_centres) <= _MOST_LARGE_MARKS else 5
    # The largest class is drawn first, so that it hides no other.
    for c in np.argsort(-np.bincount(index, minlength=len(known)), kind="stable").tolist():
        style: dict[str, Any] = {"color": colour(c), "marker": marker(c), "ls": ""}
        dots = points[shown[of_rows[shown] == c]]
        ax.plot(*dots.T, rasterized=n > MOST_AS_SHAPES, ms=dot_size, mew=0, alpha=0.6, **style)
        if centres is not None:
            marks = np.asarray(centres)[of_centres == c]
            ax.plot(*marks.T, ms=mark_size, mec="black", mew=mark_size / 10, zorder=3, **style)
    legend(ax, known)
    return ax


def projection(
    model: Fitted,
    X: Tabular,
    y: ArrayLike,
    names: ColumnNames = None,
    ax: Axes | None = None,
) -> Axes:
    """Rows and prototypes on the two directions that the model weighs most; for a model without
    relevances, on principal axes.

    Parameters
    ----------
    y : array-like of shape (rows,)
        Each row's class.
    """
    X = rows_for(model, X)
    model = estimator_of(model)
    X = rows_of(model, X)
    plane, titles = _plane(model, X, names)
    rows = plane[: len(X)].astype(float)
    centres = plane[len(X) :]

    rng = np.random.default_rng(0)
    for side, places in enumerate(rows.T):  # rows on one spot would show only the last one's class
        spots = np.unique(places)
        if 1 < len(spots) <= min(_FEW_SPOTS, len(places) / _ROWS_IN_A_PILE):
            places += np.ptp(spots) / len(spots) * rng.uniform(-_JITTER, _JITTER, len(places))
            titles[side] += "\n(jittered)"
    marked = centres if len(centres) <= _MOST_MARKS else None
    ax = scatter(rows, y, marked, labels_of(model), ax, classes=classes_of(model))
    ax.set(xlabel=titles[0], ylabel=titles[1])
    return ax


def _plane(model: BaseEstimator, X: Array, names: ColumnNames) -> tuple[Array, list[str]]:
    """The places of the rows `X` and then of the prototypes; and the titles of the axes."""
    both = np.vstack([X, model.prototypes_])
    if offers(model, RelevanceMatrix):
        shares = model.eigenvalues_
        # A distance that weighs all directions alike has no leading ones.
        if len(shares) > 1 and np.ptp(shares) > _ROUNDING:
            return model.project(both)[:, :2], _eigenvector_titles(model, shares, names)
    if X.shape[1] == 2:
        if names is None:
            names = columns_in(model).expanded_names
        return both, [plain(name) for name in names]
    Z = _on_its_scale(model, X, both)
    directions = principal_plane(thinned(Z[: len(X)], MOST_POINTS))[1]
    return (Z - Z.mean(axis=0)) @ directions.T, ["principal axis 1", "principal axis 2"]


def _eigenvector_titles(model: BaseEstimator, shares: Array, names: ColumnNames) -> list[str]:
    """Those of a diagonal matrix are columns, and have their names."""
    if isinstance(model, AngleGMLVQ):  # its axes are those along which the prototypes differ
        return ["direction 1", "direction 2"]
    titles = ["eigenvector 1", "eigenvector 2"]
    is_turned = offers(model, Geometry) or np.triu(model.relevance_matrix_, 1).any()
    if not is_turned and offers(model, Relevances):
        leading = leading_columns(model.relevances_, model, names)[1]
        titles = [f"{plain(name)}, on its scale" for name in leading]
    return [f"{title} ({share:.0%})" for title, share in zip(titles, shares)]


def _on_its_scale(model: BaseEstimator, X: Array, both: Array) -> Array:
    """`both` the rows `X` and the prototypes, as the model sees them; or else standardised."""
    if not offers(model, Geometry):
        return Scaler.of(Rows.of(X)).forward(both)
    space = model.codebook_.space
    if isinstance(space.distance, Projection):
        return np.vstack([space.forward(X), model.codebook_.W])
    return space.scaler.forward(both)
