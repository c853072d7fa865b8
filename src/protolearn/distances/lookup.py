"""A distance by its name."""

from typing import TypeAlias

from sklearn.base import TransformerMixin, clone

from ..runtime.errors import InputError
from ..runtime.extensions import subclass_named
from .base import Distance
from .divergences import CauchySchwarz, Gamma, KullbackLeibler
from .euclidean import Correlation, Cosine, Euclidean
from .learnable import Learnable
from .learned import LocalRelevance, MatrixRelevance, Relevance
from .linear import Functional, Mahalanobis, Projected
from .minkowski import Manhattan, Minkowski

NAMED: dict[str, type[Distance]] = {
    "euclidean": Euclidean,
    "manhattan": Manhattan,
    "minkowski": Minkowski,
    "cosine": Cosine,
    "correlation": Correlation,
    "mahalanobis": Mahalanobis,
    "kl": KullbackLeibler,
    "cauchy-schwarz": CauchySchwarz,
    "gamma": Gamma,
    "functional": Functional,
    "relevance": Relevance,
    "matrix": MatrixRelevance,
    "local": LocalRelevance,
}


DistanceLike: TypeAlias = str | Distance | TransformerMixin


def resolve(distance: DistanceLike, fixed_for: str | None = None) -> Distance:
    """An unfitted `Distance`, from a name, a `Distance` or a linear transformer.

    `fixed_for` names a method that cannot learn a distance's weights; a distance that has any is
    then refused in that name.
    """
    if isinstance(distance, str) and distance.lower() in NAMED:
        resolved = NAMED[distance.lower()]()
    elif isinstance(distance, str) and (added := subclass_named(distance, Distance)):
        resolved = added()
    elif isinstance(distance, Distance) and not isinstance(distance, Projected):
        resolved = clone(distance)
    elif hasattr(distance, "transform") or isinstance(distance, Projected):
        resolved = Projected(getattr(distance, "transformer", distance))  # a clone would be unfit
    else:
        raise InputError(f"Unknown distance {distance!r}. Choose from: {', '.join(NAMED)}.")
    if fixed_for and isinstance(resolved, Learnable):
        raise InputError(
            f"{fixed_for} cannot learn the weights of the {type(resolved).__name__} distance. "
            "Pass a model that has learned one, as in distance=GMLVQ().fit(X, y), "
            "or fixed weights with distances.Weighted."
        )
    return resolved
