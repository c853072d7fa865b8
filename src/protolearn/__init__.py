"""Prototype-based machine learning. Names load on first use, so importing this costs nothing."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "classify.glvq": ["GLVQ", "GRLVQ", "GMLVQ", "LocalGMLVQ", "SupervisedNeuralGas", "RSLVQ"],
    "classify.online": ["LVQ1", "LVQ21", "LVQ3", "LFM", "LVQPlus"],
    "shaped.classifier": ["AutoLVQ"],
    "shaped.regressor": ["AutoLVQRegressor"],
    "classify.sparsity": ["relevance_path"],
    "classify.neighbours": ["KNeighborsClassifier"],
    "classify.lmnn": ["LMNN"],
    "classify.per_class": ["ClusterClassifier", "MixtureClassifier"],
    "classify.discriminant": ["DiscriminantPrototypes"],
    "classify.rbf": ["RBFNetwork", "RBFNetworkRegressor"],
    "cluster.kmeans": ["KMeans"],
    "cluster.gas": ["VectorQuantizer", "NeuralGas"],
    "cluster.fuzzy": ["FuzzyCMeans"],
    "cluster.mixture": ["Mixture"],
    "cluster.hierarchy": ["Agglomerative", "Divisive"],
    "cluster.choice": ["choose_k"],
    "maps.som": ["SOM"],
    "maps.gtm": ["GTM"],
    "tables": ["read_table"],
    "store": ["save", "load"],
    "engine.journal": ["checkpoints"],
    "errors": ["InputError", "DivergenceError"],
}
_MODULES = ["distances", "dynamics", "insight", "kernels", "maps", "plot"]
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}

__all__ = sorted([*_HOME_OF, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOME_OF:
        return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
