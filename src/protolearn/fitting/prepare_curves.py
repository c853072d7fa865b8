"""The usual preparations of spectra and other curves, as a step of a pipeline."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..columns.channels import filter_of
from ..engine import Array


class PrepareCurves(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Prepare rows that are curves, each by itself. A gap is bridged from its neighbours.

    Parameters
    ----------
    steps : sequence of str
        Any of these, which act in this order: "log", the logs of each count's share; "snv", to
        standardise each curve; "baseline", to take a parabola away; and "smooth", "derivative"
        or "derivative2", by a Savitzky–Golay filter.

    Attributes
    ----------
    filter_ : Filter
        The steps; `filter_.name` has them in words.

    Examples
    --------
    >>> PrepareCurves(["snv"]).fit_transform([[1, 1, 1, 3, 3, 3]]).tolist()
    [[-1.0, -1.0, -1.0, 1.0, 1.0, 1.0]]
    """

    def __init__(self, steps: Sequence[str] = ("snv", "derivative")) -> None:
        self.steps = steps

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the number of channels; nothing is learned from the rows."""
        count = validate_data(self, X, ensure_all_finite="allow-nan").shape[1]
        self.filter_ = filter_of(np.arange(count), self.steps)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The prepared curves, with as many channels as before."""
        check_is_fitted(self)
        return self.filter_(validate_data(self, X, reset=False, ensure_all_finite="allow-nan"))
