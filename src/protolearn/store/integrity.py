"""Whether a model file is whole. Compiled kernels trust the shapes that they are given."""

import hashlib
import json
from collections.abc import Iterator, Mapping

import numpy as np

from ..engine import Array
from .catalogue import KINDS
from .codec import Stored
from .fields import Axis, Shape

# Under these distances a prototype has one coordinate for each expanded column.
_IN_PLACE = (
    "Euclidean",
    "Partial",
    "Manhattan",
    "Minkowski",
    "Cosine",
    "Correlation",
    "Relevance",
    "Matrix",
    "LocalMatrix",
    "Angle",
)


def checksum(model: object, arrays: Mapping[str, Array]) -> str:
    """SHA-256 of the manifest's `model` as compact JSON with sorted keys, and then of each array's
    name, type, shape and bytes, in the order of the names."""
    digest = hashlib.sha256(json.dumps(model, sort_keys=True, separators=(",", ":")).encode())
    for name in sorted(set(arrays) - {"manifest"}):
        array = arrays[name]
        digest.update(f"{name} {array.dtype.str} {list(array.shape)}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _objects(value: object) -> Iterator[Stored]:
    """Our objects in `value`, but not those within them."""
    if isinstance(value, dict) and "fields" in value:
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _objects(item)
    elif isinstance(value, list):
        for item in value:
            yield from _objects(item)


class _Axes:
    """The lengths that one model's axes have been seen to have."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays
        self.lengths: dict[Axis | int, int] = {}

    def shape(self, value: object) -> tuple[int, ...]:
        """Empty for what is no array."""
        if not isinstance(value, dict):
            return ()
        return self.arrays[value["array"]].shape if "array" in value else value.get("shape", ())

    def agree(self, shape: Shape, *lengths: int) -> None:
        """An axis that is seen for the first time takes its length from here."""
        for axis, length in zip(shape, lengths, strict=True):
            expected = axis if isinstance(axis, int) else self.lengths.setdefault(axis, length)
            if axis is not Axis.ANY and length != expected:
                raise ValueError(f"an array of shape {lengths} does not fit the others")

    def within(self, indices: Stored, length: int) -> None:
        if not np.isin(self.arrays[indices["array"]], range(length)).all():
            raise ValueError("an index points past the end of its array")


def _check_output_layer(fields: Stored, axes: _Axes) -> None:
    """It has a row of weights for each prototype, and one more. A single output has no axis."""
    n_rows, *n_outputs = axes.shape(fields["weights"])
    shape = (Axis.PROTOTYPES, Axis.OUTPUTS) if n_outputs else (Axis.PROTOTYPES,)
    axes.agree(shape, n_rows - 1, *n_outputs)


def _check_mixture(fields: Stored, axes: _Axes) -> None:
    """For each component, a parameter is a number, a vector or a matrix."""
    of_matrices = Axis.PROTOTYPES, Axis.EXPANDED, Axis.EXPANDED
    for name, value in fields["parameters"]["dict"]:
        if name in ("means", "chances", "covariances", "dof"):
            lengths = axes.shape(value)
            axes.agree(of_matrices[: len(lengths)], *lengths)


def _check_tree(stored: Stored, axes: _Axes) -> None:
    """It has one merge fewer than rows, and its codebook holds the rows."""
    fields = stored["fields"]
    axes.agree((Axis.ROWS,), axes.shape(fields["linkage"])[0] + 1)
    if stored["parameters"]["distance"] != "precomputed":
        axes.agree((Axis.ROWS,), *axes.shape(fields["codebook"]["fields"]["labels"]))


def _check_sizes(stored: Stored, axes: _Axes) -> None:
    """What the fields' shapes cannot say."""
    name = stored["class"]
    fields = stored["fields"]
    if "n_features_in" in fields:
        axis = Axis.COLUMNS if "columns" in fields else Axis.EXPANDED
        axes.agree((axis,), fields["n_features_in"])
    if name == "Lattice":
        axes.agree((Axis.PROTOTYPES,), fields["rows"] * fields["columns"])
    elif name == "MergeNeuralGas":
        axes.agree((Axis.PROTOTYPES,), stored["parameters"]["n_clusters"])
    elif name == "Anchors" and fields["rows"] is not None:
        axes.agree((Axis.ANCHORS,), axes.shape(fields["rows"])[0])
    elif name == "OutputLayer":
        _check_output_layer(fields, axes)
    elif name == "Mixture":
        _check_mixture(fields, axes)
    elif name in ("Agglomerative", "Divisive"):
        _check_tree(stored, axes)
    elif name in ("LocalRelevance", "LocalMatrix"):
        axes.within(fields["owners"], axes.shape(fields["weights"])[0])
    elif name == "Space" and fields["distance"].get("class") in _IN_PLACE:
        axes.agree((Axis.COORDINATES,), axes.lengths[Axis.EXPANDED])
    elif "classes" in fields and "codebook" in fields and name != "RBFNetwork":
        axes.within(fields["codebook"]["fields"]["labels"], axes.lengths[Axis.OUTPUTS])
    elif "classes" in fields and "labels" in fields:
        axes.within(fields["labels"], axes.lengths[Axis.OUTPUTS])


def _check_object(stored: Stored, axes: _Axes) -> None:
    kind = KINDS[stored["class"]]
    fields = stored["fields"]
    if absent := set(kind.parameters) - set(stored["parameters"]):
        raise ValueError(f"{kind.name} lacks the parameters {absent}")
    for field in kind.fields:
        if field.name not in fields and not field.is_optional:
            raise ValueError(f"{kind.name} lacks {field.name}")
        value = fields.get(field.name)
        if field.shape and (lengths := axes.shape(value)):
            axes.agree(field.shape, *lengths)
        for part in _objects(value):
            _check_object(part, _Axes(axes.arrays) if field.stands_apart else axes)
    _check_sizes(stored, axes)


def check_whole(stored: Stored, arrays: Mapping[str, Array]) -> None:
    """Raise a `ValueError` if a field is missing, or an array does not fit the others."""
    if "class" in stored:
        _check_object(stored, _Axes(arrays))
