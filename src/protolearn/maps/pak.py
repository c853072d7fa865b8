"""The data and codebook files of SOM_PAK and LVQ_PAK.

The first line has the dimension and, for a map, its lattice, columns, rows and neighbourhood.
Each other line is a vector, with `x` for a missing value, and then any labels. `#` starts a remark.
"""

import os
from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ..distances import Euclidean
from ..distances.irregular import Partial
from ..distances.scaler import Scaler
from ..distances.space import Space
from ..engine import Array
from ..fitting.checks import check_choice
from ..fitting.codebook import Codebook
from ..fitting.contracts import LabelledPrototypes, LabelledUnits, OnLattice, offers
from ..io.encoding import encoding_of
from ..lvq.online import LVQ1
from ..runtime.errors import InputError
from .lattice import Lattice
from .som import SOM

FilePath = str | os.PathLike[str]
_TOPOLOGIES = {"hexa": "hexagonal", "rect": "rectangular"}
_NO_LABELS = "weight=", "fixed="  # SOM_PAK's settings for a row, which stand among its labels


def _read(path: FilePath) -> tuple[list[str], Array, Array]:
    """The words of the first line, the vectors, and each one's first label or None."""
    content = Path(path).read_bytes()
    text = content.decode(encoding_of(content)).removeprefix("\ufeff")
    lines = [
        (number, line.split())
        for number, line in enumerate(text.splitlines(), 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    head = lines[0][1] if lines else []
    if len(lines) < 2 or not head[0].isdecimal():
        raise InputError(
            f"{path} is no SOM_PAK file: it must start with the dimension, then vectors."
        )
    d = int(head[0])
    vectors = []
    labels = []
    for number, words in lines[1:]:
        try:
            vectors.append([np.nan if words[j] in "xX" else float(words[j]) for j in range(d)])
        except (ValueError, IndexError):
            raise InputError(
                f"Line {number} of {path} does not start with {d} numbers or x."
            ) from None
        labels.append(next((word for word in words[d:] if not word.startswith(_NO_LABELS)), None))
    return head, np.array(vectors), np.array(labels, object)


def _write(path: FilePath, head: list[object], X: Array, labels: Collection[object] | None) -> None:
    if labels is None:
        labels = [None] * len(X)
    if len(labels) != len(X):
        raise InputError(f"There are {len(labels)} labels for {len(X)} rows.")
    lines = [" ".join(map(str, [X.shape[1], *head]))]
    for row, label in zip(X.tolist(), labels):
        words = ["x" if np.isnan(value) else repr(value) for value in row]
        if label is not None:
            words.append("_".join(str(label).split()))
        lines.append(" ".join(words))
    Path(path).write_text("\n".join(lines) + "\n", "utf-8")


def read_data(path: FilePath) -> tuple[Array, Array]:
    """The rows of a SOM_PAK or LVQ_PAK data file, with NaN for `x`, and each one's first label or
    None."""
    _, X, labels = _read(path)
    return X, labels


def write_data(
    path: FilePath,
    X: ArrayLike,
    labels: Collection[object] | None = None,
    model: BaseEstimator | None = None,
) -> None:
    """Write rows; with `model`, in its coordinates. Spaces in a label become underscores.

    Parameters
    ----------
    path : str or path
        The file.
    X : array-like or data frame of shape (rows, columns)
        The rows.
    labels : collection, optional
        One for each row.
    model : estimator, optional
        The fitted model whose codebook goes with these rows.
    """
    rows = np.array(X, float, order="C")
    if model is not None:
        rows = _flat(model.codebook_.space, model.codebook_.space.forward(rows))
    _write(path, [], rows, labels)


def _flat(space: Space, Z: Array) -> Array:
    if not space.distance.search.on_tiles:
        raise InputError(f"These files know no {type(space.distance).__name__} distance.")
    return space.distance.flatten(Z)


def write_codebook(path: FilePath, model: BaseEstimator, coordinates: str | None = None) -> None:
    """Write a map or an LVQ model.

    The format has no scaling or learned distance. A model with either needs `coordinates`: "user"
    for its prototypes as they read, or "model" to keep its decisions on data that `write_data`
    wrote with `model=`.

    Parameters
    ----------
    path : str or path
        The file.
    model : estimator
        A fitted map or LVQ model.
    coordinates : {"user", "model"}, optional
        In which units the prototypes are written.
    """
    check_choice("coordinates", coordinates, (None, "user", "model"))
    book = model.codebook_
    plain = book.space.scaler.is_identity and isinstance(book.space.distance, Euclidean)
    if coordinates is None and not plain:
        raise InputError(
            "The file cannot hold this model's distance; pass coordinates='user' or 'model'."
        )
    W = _flat(book.space, book.W) if coordinates == "model" else model.prototypes_
    neighborhood = model.get_params().get("neighborhood", "gaussian")
    if offers(model, OnLattice):
        lattice = model.lattice_
        topology = "hexa" if lattice.hexagonal else "rect"
        head = [topology, lattice.columns, lattice.rows, neighborhood]
        _write(path, head, W, model.unit_labels_ if offers(model, LabelledUnits) else None)
    else:
        _write(path, [], W, model.prototype_labels_ if offers(model, LabelledPrototypes) else None)


def read_codebook(path: FilePath) -> SOM | LVQ1:
    """A codebook of SOM_PAK or LVQ_PAK, ready to predict: a `SOM` if the file describes a lattice,
    else an `LVQ1`."""
    head, W, labels = _read(path)
    if np.isnan(W).any():
        raise InputError(f"A codebook must be complete, but {path} has missing values.")
    if len(head) >= 4 and head[1] in _TOPOLOGIES and (head[2] + head[3]).isdecimal():
        return _som_of(path, head, W, labels)
    if None in labels.tolist():
        raise InputError(f"{path} has neither a lattice nor a label on every vector.")
    return LVQ1.from_prototypes(W, labels.astype(str))


def _som_of(path: FilePath, head: list[str], W: Array, labels: Array) -> SOM:
    topology = _TOPOLOGIES[head[1]]
    columns, rows = int(head[2]), int(head[3])
    if rows * columns != len(W):
        raise InputError(f"{path} has {len(W)} vectors for a map of {rows} x {columns}.")
    neighborhood = "bubble" if "bubble" in head else "gaussian"
    space = Space(Scaler.identity(W.shape[1]), Partial(W.mean(axis=0)))
    som = SOM((rows, columns), topology=topology, neighborhood=neighborhood)
    som.lattice_ = Lattice.of((rows, columns), topology)
    som.unit_labels_ = labels
    som.counts_ = np.zeros(len(W))
    som.codebook_ = Codebook(space, W, np.arange(len(W)))
    som.n_features_in_ = W.shape[1]
    return som
