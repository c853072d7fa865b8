"""Distances with weights that training adapts."""

from typing import Self

import numpy as np

from ..engine import Array
from .base import Distance


class Learnable(Distance):
    """A distance whose `weights_` the GLVQ family learns with the prototypes."""

    weights_: Array
    anchor_: Array  # where `weights_` start, and what regularisation pulls them to

    def gradients(self, X: Array, W: Array, pull: Array) -> tuple[Array, Array]:
        """`gradient`, and the gradient of the same sum by `weights_`."""
        raise NotImplementedError

    def gradient(self, X: Array, W: Array, pull: Array) -> Array:
        return self.gradients(X, W, pull)[0]

    def for_prototypes(self, labels: Array) -> Self:
        """This distance, ready for prototypes of the classes `labels`."""
        return self

    def with_weights(self, weights: Array) -> Self:
        changed = object.__new__(type(self))  # copy.copy would go through scikit-learn's pickling
        changed.__dict__ = vars(self) | {"weights_": weights}
        return changed


def weights_of(distance: Distance) -> Array:
    """What training adapts in `distance`; empty if that is fixed."""
    return distance.weights_ if isinstance(distance, Learnable) else np.empty(0)


def ready_for(distance: Distance, labels: Array) -> Distance:
    """`distance`, with weights for prototypes of the classes `labels` if it has any."""
    return distance.for_prototypes(labels) if isinstance(distance, Learnable) else distance
