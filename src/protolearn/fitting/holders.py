"""What may stand for a fitted estimator: a loaded model, or a study."""

import os
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ..io.frames import library_of
from .contracts import offers
from .inputs import Tabular

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


class ReadsTables:
    """An estimator together with the reading of its table, as a `TableModel` is."""

    estimator: "BaseEstimator"

    def encode(self, source: Any) -> Tabular:
        """The rows of a path or a frame, as the estimator takes them."""
        raise NotImplementedError


class HoldsModel(Protocol):
    """A study, with its final model."""

    @property
    def model(self) -> ReadsTables: ...


Fitted: TypeAlias = "BaseEstimator | ReadsTables | HoldsModel"


def held_by(model: Fitted) -> "BaseEstimator | ReadsTables":
    """A study's final model; anything else is its own."""
    return model.model if offers(model, HoldsModel) else model


def estimator_of(model: Fitted) -> "BaseEstimator":
    """The estimator itself, or that of a loaded model or of a study."""
    held = held_by(model)
    return held.estimator if isinstance(held, ReadsTables) else model


def rows_for(model: Fitted, X: Tabular) -> Tabular:
    """`X` as the estimator takes it. A loaded model or a study finds its columns by name."""
    held = held_by(model)
    is_table = library_of(X) or isinstance(X, str | os.PathLike)
    return held.encode(X) if is_table and isinstance(held, ReadsTables) else X
