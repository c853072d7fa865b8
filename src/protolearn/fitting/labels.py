"""A classifier's classes: sorted for its callers, and numbered in their own order within it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import check_classification_targets

from ..columns.cells.spelling import positions
from ..columns.frames.coding import order_of, polars_levels
from ..engine import Array
from ..engine.thinning import thinned
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .checks import Label
from .per_row import is_missing, target_column

_CHECKED_LABELS = 10_000  # enough to tell classes from measurements; more only cost time
_LISTED = 20  # classes; more would swamp a message


class Labels(NamedTuple):
    """The classes in a `y`, their `order` if they have one, and each row's number."""

    classes: Array
    order: Array | None
    numbers: Array


def numbered(classes: Array, order: Array | None) -> Array:
    """The classes as a model numbers them, and as its prototypes, figures and tables have them.

    Three or more come in their `order`. Two stay sorted, so that the second is the one that
    scikit-learn takes for positive.
    """
    return classes if order is None or len(classes) < 3 else order


def labels_in(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> Labels:
    """The classes of `y`, which has `n` rows."""
    classes, index = _sorted_classes(estimator, y, n)
    if (levels := order_of(y)) is None:
        return Labels(classes, None, index)
    order = classes[np.argsort([levels.index(label) for label in classes])]
    return Labels(classes, order, np.argsort(numbered(classes, order))[index])


def _sorted_classes(estimator: BaseEstimator, y: ArrayLike | None, n: int) -> tuple[Array, Array]:
    """With each row's index among them."""
    if (levels := polars_levels(y)) is not None:
        names, codes = levels
        if len(codes) == n:
            return _sorted_levels(names, codes)
    labels = target_column(estimator, y, n)
    if labels.dtype == object:
        distinct = set(labels)
        if any(map(is_missing, distinct)):
            row = next(i for i, label in enumerate(labels) if is_missing(label))
            raise InputError(f"y has no label at position {row}; leave such rows out.")
        if len({isinstance(label, str) for label in distinct}) > 1:
            raise InputError("y mixes text with other labels; make all of them text.")
    assert_all_finite(labels, input_name="y")
    check_classification_targets(thinned(labels, _CHECKED_LABELS))
    classes = np.array(sorted(distinct), object) if labels.dtype == object else np.unique(labels)
    return classes, np.searchsorted(classes, labels)


def _sorted_levels(names: Array, codes: Array) -> tuple[Array, Array]:
    """The `names` that occur, sorted, and the `codes` as indices among those."""
    present = np.flatnonzero(np.bincount(codes))
    present = present[np.argsort(names[present])]
    index = np.zeros(len(names), np.intp)
    index[present] = np.arange(len(present))
    return names[present], index[codes]


class KnowsClasses:
    """`classes_` is sorted, as scikit-learn's scorers assume, and so is each public array that has
    an entry for each class. `order_` has them from the lowest to the highest, or is None."""

    classes_: Array
    order_: Array | None = None

    @property
    def numbered_classes_(self) -> Array:
        """The classes in their order, if three or more have one; and else sorted."""
        return numbered(self.classes_, self.order_)

    def _as_sorted(self, by_number: Array, axis: int = -1) -> Array:
        """Values for `numbered_classes_`, in the order of `classes_`."""
        if self.order_ is None:
            return by_number
        return by_number.take(np.argsort(self.numbered_classes_), axis)

    def _as_numbered(self, by_class: Array) -> Array:
        """Values for `classes_`, in the order of `numbered_classes_`."""
        return by_class[np.searchsorted(self.classes_, self.numbered_classes_)]


def class_index(classes: Array, label: Label) -> int:
    """The index of `label`, however it is spelled."""
    (index,) = positions([str(label)], [str(known) for known in classes])
    if index < 0:
        known = listed(classes.tolist(), _LISTED)
        raise InputError(f'There is no class "{label}". There is {known}.')
    return index


def class_numbers(classes: Array, y: ArrayLike) -> Array:
    """The index of each label in `y`, however it is spelled."""
    labels, index = np.unique(np.asarray(y).astype(str), return_inverse=True)
    return np.array([class_index(classes, label) for label in labels])[index.ravel()]


def positive_index(classes: Array, shares: Array, positive: Label | None) -> int:
    """The class that is looked for: `positive`, or else the rarer; of equals, the second."""
    if len(classes) != 2:
        raise InputError(
            f"A positive class needs two classes; there are {listed(classes.tolist(), _LISTED)}."
        )
    if positive is not None:
        return class_index(classes, positive)
    return 1 if shares[1] <= shares[0] else 0
