"""Objects as JSON and arrays. Only known classes are rebuilt, and none of their code is run."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.extensions import subclass_named
from .catalogue import KINDS
from .fields import StoredClass

Stored = dict[str, Any]  # an object of the manifest


def kind_of(python_class: type) -> StoredClass | None:
    kind = KINDS.get(python_class.__name__)
    if kind and kind.python_class is python_class:
        return kind
    return None


def _open_bases() -> tuple[type, ...]:
    """The classes that users may extend, and still store."""
    from ..cluster.families import Family
    from ..distances import Distance
    from ..lvq.online import OnlineLVQ

    return Distance, Family, OnlineLVQ


def can_store(value: object) -> bool:
    return kind_of(type(value)) is not None or isinstance(value, _open_bases())


# scikit-learn's routing; a forecaster's validation, which holds the series' own values; and the
# evidence for a guess at an event, which only the study's own report gives.
_UNSAVED = "_metadata_request", "backtest_", "why"


def arranged(kind: StoredClass, attributes: Mapping[str, object]) -> Stored:
    """An object's `attributes` under their names in the file. Any that a user has added to an
    estimator are "other"; a record has no more than its fields."""
    rest = {name: value for name, value in attributes.items() if name not in _UNSAVED}
    parameters = {name: rest.pop(name) for name in kind.parameters if name in rest}
    fields = {
        field.name: rest.pop(field.attribute) for field in kind.fields if field.attribute in rest
    }
    stored: Stored = {"class": kind.name, "parameters": parameters, "fields": fields}
    if rest and not kind.is_record:
        stored["other"] = rest
    return stored


class Writer:
    """`encode` gives JSON, and collects the `arrays` that it refers to."""

    def __init__(self, arrays: dict[str, Array] | None = None) -> None:
        self.arrays = {} if arrays is None else arrays

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not np.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return {"objects": self.encode(value.ravel().tolist()), "shape": value.shape}
        if isinstance(value, np.ndarray):
            name = f"a{len(self.arrays)}"
            self.arrays[name] = value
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

    def _each(self, values: Mapping[str, object]) -> Stored:
        return {name: self.encode(value) for name, value in values.items()}

    def _object(self, value: Any) -> Stored:
        name = type(value).__name__
        module = type(value).__module__
        if kind := kind_of(type(value)):
            is_named_tuple = hasattr(value, "_fields")
            state = value._asdict() if is_named_tuple else value.__getstate__()
            stored = arranged(kind, state or {})
            return {
                key: part if key == "class" else self._each(part) for key, part in stored.items()
            }
        if can_store(value):
            return {"user": name, "state": self._each(vars(value))}
        if isinstance(value, BaseEstimator) and module.startswith("sklearn."):
            return {
                "sklearn": name,
                "module": module.split(".")[1],
                "state": self._each(vars(value)),
            }
        raise InputError(f"A model file holds no code, so it cannot hold {value!r:.60}.")


class Reader:
    """The inverse of `Writer`."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays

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
                return self._object(value)
        return value

    def _object(self, stored: Stored) -> object:
        if "class" in stored:
            kind = KINDS[stored["class"]]
            attributes = {field.name: field.attribute for field in kind.fields}
            fields = {attributes[name]: value for name, value in stored["fields"].items()}
            python_class = kind.python_class
            state = stored.get("other", {}) | stored["parameters"] | fields
        else:
            python_class = _foreign_class(stored)
            state = stored["state"]
        state = {name: self.decode(value) for name, value in state.items()}
        if issubclass(python_class, tuple):
            return python_class(**state)
        built: object = object.__new__(python_class)
        vars(built).update(state)
        return built


def _foreign_class(entry: Stored) -> type:
    """A user's own class, or one of scikit-learn's estimators."""
    if "user" in entry:
        if users_class := subclass_named(entry["user"], *_open_bases()):
            return users_class
        raise InputError(f"This model uses the class {entry['user']}; define or import it first.")
    kind = getattr(getattr(import_module("sklearn"), entry["module"]), entry["sklearn"])
    if not issubclass(kind, BaseEstimator):
        raise TypeError(kind)
    return kind
