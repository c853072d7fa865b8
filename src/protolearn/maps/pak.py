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


def _read(path: FilePath) -> tuple[list[str], Array, Array]:
    content = Path(path).read_bytes()
    text = content.decode(encoding_of(content)).removeprefix("\ufeff")
    lines = enumerate(text.splitlines(), 1)
    entries = [
        (n, line.split()) for n, line in lines if line.strip() and not line.lstrip().startswith("#")
    ]
    if len(entries) < 2 or not entries[0][1][0].isdecimal():
        raise InputError(
            f"{path} is no SOM_PAK file: it must start with the dimension, then vectors."
        )
    (_, head), *entries = entries
    d, vectors, labels = int(head[0]), [], []
    for number, words in entries:
        try:
            vectors.append([np.nan if words[f] in "xX" else float(words[f]) for f in range(d)])
        except (ValueError, IndexError):
            raise InputError(
                f"Line {number} of {path} does not start with {d} numbers or x."
            ) from None
        labels.append(next((w for w in words[d:] if not w.startswith(("weight=", "fixed="))), None))
    return head, np.array(vectors), np.array(labels, object)


def _write(path: FilePath, head: list[object], X: Array, labels: Collection[object] | None) -> None:
    if labels is not None and len(labels) != len(X):
        raise InputError(f"There are {len(labels)} labels for {len(X)} rows.")
    lines = [" ".join(map(str, [X.shape[1], *head]))]
    for row, label in zip(X.tolist(), [None] * len(X) if labels is None else labels):
        words = ["x" if np.isnan(value) else repr(value) for value in row]
        lines.append(" ".join(words if label is None else [*words, "_".join(str(label).split())]))
    Path(path).write_text("\n".join(lines) + "\n", "utf-8")


def read_data(path: FilePath) -> tuple[Array, Array]:
    """The rows, with NaN for `x`, and each one's first label or None.

    Parameters
    ----------
    path : str or path
        A data file of SOM_PAK or LVQ_PAK.

    Returns
    -------
    tuple of ndarray
        The rows, and the labels.
    """
    return _read(path)[1:]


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
    shape = model.get_params().get("neighborhood", "gaussian")
    if offers(model, OnLattice):
        lattice = model.lattice_
        head = ["hexa" if lattice.hexagonal else "rect", lattice.columns, lattice.rows, shape]
        _write(path, head, W, model.unit_labels_ if offers(model, LabelledUnits) else None)
    else:
        _write(path, [], W, model.prototype_labels_ if offers(model, LabelledPrototypes) else None)


def read_codebook(path: FilePath) -> SOM | LVQ1:
    """A fitted `SOM` if the file describes a lattice, else a fitted `LVQ1`.

    Parameters
    ----------
    path : str or path
        A codebook of SOM_PAK or LVQ_PAK.

    Returns
    -------
    SOM or LVQ1
        Ready to predict.
    """
    head, W, labels = _read(path)
    if np.isnan(W).any():
        raise InputError(f"A codebook must be complete, but {path} has missing values.")
    identity = Scaler.identity(W.shape[1])
    if len(head) >= 4 and head[1] in ("hexa", "rect") and (head[2] + head[3]).isdecimal():
        shape, topology = (
            (int(head[3]), int(head[2])),
            "hexagonal" if head[1] == "hexa" else "rectangular",
        )
        if shape[0] * shape[1] != len(W):
            raise InputError(f"{path} has {len(W)} vectors for a map of {shape[0]} x {shape[1]}.")
        som = SOM(
            shape, topology=topology, neighborhood="bubble" if "bubble" in head else "gaussian"
        )
        som.lattice_, som.unit_labels_, som.counts_ = (
            Lattice.of(shape, topology),
            labels,
            np.zeros(len(W)),
        )
        som.codebook_ = Codebook(Space(identity, Partial(W.mean(axis=0))), W, np.arange(len(W)))
        som.n_features_in_ = W.shape[1]
        return som
    if None in labels.tolist():
        raise InputError(f"{path} has neither a lattice nor a label on every vector.")
    return LVQ1.from_prototypes(W, labels.astype(str))
