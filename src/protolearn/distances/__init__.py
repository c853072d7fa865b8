"""Dissimilarities between rows and prototypes, with their gradients.

Wherever an estimator has a `distance`, it takes a name from `NAMED`, a `Distance`, or a
transformer that learns a linear map, such as `GMLVQ`, `LMNN` or scikit-learn's NCA.
"""

from .base import Distance
from .combined import Combined
from .divergences import CauchySchwarz, Gamma, KullbackLeibler
from .domains import Simplex, Sphere
from .euclidean import Correlation, Cosine, Euclidean
from .learnable import Learnable
from .learned import LocalRelevance, MatrixRelevance, Relevance
from .linear import Functional, Mahalanobis, Projected, Weighted
from .lookup import NAMED, DistanceLike, resolve
from .minkowski import Manhattan, Minkowski

__all__ = [
    "NAMED",
    "CauchySchwarz",
    "Combined",
    "Correlation",
    "Cosine",
    "Distance",
    "DistanceLike",
    "Euclidean",
    "Functional",
    "Gamma",
    "KullbackLeibler",
    "Learnable",
    "LocalRelevance",
    "Mahalanobis",
    "Manhattan",
    "MatrixRelevance",
    "Minkowski",
    "Projected",
    "Relevance",
    "Simplex",
    "Sphere",
    "Weighted",
    "resolve",
]

NAMED["combined"] = Combined  # it looks its own parts up by name, so it joins them last
