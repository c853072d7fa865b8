"""Objects as JSON and arrays. Only known classes are rebuilt, and none of their code is run."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

import protolearn

from ..cluster.families import Family
from ..distances import Distance
from ..engine import Array
from ..errors import InputError

# Files name a class without its module, so that classes can move.
_PARTS = {
    "codebook": "Codebook",
    "engine.margins": "Activation",
    "distances": "CauchySchwarz Combined Correlation Cosine Euclidean Functional Gamma "
    "KullbackLeibler LocalRelevance Mahalanobis Manhattan MatrixRelevance Minkowski Projected "
    "Relevance Weighted",
    "distances.combined": "Part",
    "distances.irregular": "Partial Relational Sparse",
    "distances.scaler": "Scaler",
    "distances.evening": "EvenScaler",
    "distances.space": "Space",
    "engine.rows": "Rows",
    "classify.decisions": "HeldOut",
    "frames": "Columns Feature",
    "shaped.estimator": "Trial",
    "shaped.grid": "Grid",
    "shaped.intervals": "Spread",
    "shaped.landmarks": "Landmarks",
    "shaped.predictor": "Predictor",
    "shaped.prototypes": "Prototypes",
    "shaped.targets": "Link",
    "shaped.terms": "Scales Terms",
    "store.format1.auto": "MatrixAutoLVQ MatrixTrial",
    "classify.calibration": "Calibration",
    "classify.discriminant": "Discriminant",
    "classify.rbf": "OutputLayer",
    "classify.rules": "Likelihood Margin",
    "classify.solvers": "Adam",
    "cluster.gaussian": "Gaussian",
    "cluster.student": "StudentT",
    "cluster.families": "Bernoulli Multinomial Poisson",
    "maps": "Lattice MergeNeuralGas MergeSOM",
    "kernels": "EditDistance EmpiricalKernelMap KernelGLVQ Linear MedianGLVQ Polynomial "
    "Precomputed RBF RelationalGLVQ Spectrum Subsequence SubpolynomialSVC",
    "kernels.empirical": "Subpolynomial",
    "kernels.svm": "Candidate Machine",
    "kernels.inputs": "Anchors",
    "tables": "Schema TableModel",
    "tables.usual": "Usual",
}
_HOMES = dict.fromkeys(protolearn.__all__, "") | {
    name: home for home, names in _PARTS.items() for name in names.split()
}


def _class_named(name: str) -> Any:
    return getattr(import_module(f"protolearn.{_HOMES[name]}".rstrip(".")), name)


def _stored_name(kind: type) -> str:
    return vars(kind).get("stored_as", kind.__name__)


def is_ours(kind: type) -> bool:
    return _stored_name(kind) in _HOMES and _class_named(_stored_name(kind)) is kind


def _state_of(value: object) -> Mapping[str, object]:
    """What is stored of an object: nothing that is only cached, and no metadata routing."""
    if isinstance(value, tuple):
        return value._asdict()  # type: ignore[attr-defined]
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return {name: item for name, item in vars(value).items() if name != "_metadata_request"}


def _descendants(kind: type[Any]) -> Iterator[type]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)


class Writer:
    """`encode` gives JSON, and collects the `arrays` that it refers to."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}

    def encode(self, value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, float) and not np.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"objects": self.encode(value.ravel().tolist()), "shape": value.shape}
        if isinstance(value, np.ndarray):
            self.arrays[name := f"a{len(self.arrays)}"] = value
            return {"array": name}
        if sparse.issparse(value):
            rows = value.tocsr()
            parts = [rows.data, rows.indices, rows.indptr]
            return {"sparse": self.encode(parts), "shape": rows.shape}
        if isinstance(value, list | range):
            return [self.encode(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encode(list(value))}
        if isinstance(value, slice):
            return {"slice": self.encode([value.start, value.stop, value.step])}
        if isinstance(value, Mapping):
            return {"dict": [self.encode([key, item]) for key, item in value.items()]}
        if isinstance(value, np.random.Generator | np.random.RandomState):
            return None  # a stream of random numbers is no part of a model
        return self._object(value)

    def _object(self, value: Any) -> dict[str, Any]:
        kind = type(value)
        if is_ours(kind):
            head = {"class": _stored_name(kind)}
        elif isinstance(value, Distance | Family):
            head = {"user": kind.__name__}
        elif isinstance(value, BaseEstimator) and kind.__module__.startswith("sklearn."):
            head = {"sklearn": kind.__name__, "module": kind.__module__.split(".")[1]}
        else:
            raise InputError(f"A model file holds no code, so it cannot hold {value!r}.")
        state = _state_of(value)
        return head | {"state": {name: self.encode(item) for name, item in state.items()}}


class Reader:
    """The inverse of `Writer`."""

    def __init__(self, arrays: Mapping[str, Array], renamed: Mapping[str, str]) -> None:
        self.arrays, self.renamed = arrays, renamed

    def decode(self, value: Any) -> Any:
        match value:
            case list():
                return [self.decode(item) for item in value]
            case {"float": text}:
                return float(text)
            case {"objects": items, "shape": shape}:
                return np.fromiter(self.decode(items), object).reshape(shape)
            case {"array": name}:
                return self.arrays[name]
            case {"sparse": parts, "shape": shape}:
                rows = sparse.csr_array(tuple(self.decode(parts)), shape=tuple(shape))
                rows.check_format()
                return rows
            case {"tuple": items}:
                return tuple(self.decode(items))
            case {"slice": items}:
                return slice(*self.decode(items))
            case {"dict": pairs}:
                return dict(self.decode(pairs))
            case dict():
                kind = _class_of(value, self.renamed)
                state = {name: self.decode(item) for name, item in value["state"].items()}
                if issubclass(kind, tuple):
                    return kind(**state)
                built = object.__new__(kind)
                vars(built).update(state)
                return built
        return value


def _class_of(entry: dict[str, Any], renamed: Mapping[str, str]) -> Any:
    if "class" in entry:
        return _class_named(renamed.get(entry["class"], entry["class"]))
    if "user" in entry:
        defined = [*_descendants(Distance), *_descendants(Family)]
        if found := [kind for kind in defined if kind.__name__ == entry["user"]]:
            return found[-1]
        raise InputError(f"This model uses the class {entry['user']}; define or import it first.")
    kind = getattr(getattr(import_module("sklearn"), entry["module"]), entry["sklearn"])
    if not issubclass(kind, BaseEstimator):
        raise TypeError(kind)
    return kind
