"""The files of NumPy and MATLAB."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from .archives import check_expanded
from .in_memory import from_memory
from .options import Options
from .raw_table import RawTable
from .typed_columns import from_series

ARRAYS = (".npy", ".npz", ".mat")
_MOST_AXES = 4  # those of pictures in colour: row, height, width and colour
_BYTES_PER_CELL = 24  # a double, with room for the copies on its way into a table


def from_arrays(path: Path, options: Options) -> RawTable:
    """The largest matrix in a NumPy or MATLAB file, and each vector that is as long as it."""
    check_expanded(path)
    variables = _variables(path)
    arrays = {
        name: value
        for name, value in variables.items()
        if 0 < getattr(value, "ndim", 0) <= _MOST_AXES
    }
    if len(variables) == 1 and not arrays:
        return from_memory(next(iter(variables.values())), options)  # which says what is wrong
    main = options.chosen_part({name: _size(array) for name, array in arrays.items()}, "matrix")
    table = from_memory(_dense(arrays.pop(main)), options)
    rows = len(table)
    vectors = []
    notes = []
    for name, array in arrays.items():
        if array.shape in ((rows,), (rows, 1), (1, rows)):
            vector = _dense(array).ravel()
            cells = vector if vector.dtype.kind in "iuf" else vector.astype(str)
            vectors.append(pl.Series(name, cells))
        else:
            notes.append(f'Left out the variable "{name}", which has no single value for each row.')
    further = from_series(vectors, options).columns if vectors else []
    return replace(table, columns=table.columns + further, notes=notes)


def _size(array: Array | sparse.sparray) -> int:
    """Its cells. Those of a matrix count twice, so that it goes before a vector."""
    cells = math.prod(array.shape)
    is_matrix = array.ndim > 1 and min(array.shape) > 1
    return 2 * cells if is_matrix else cells


def _variables(path: Path) -> Mapping[str, Array | sparse.sparray]:
    if path.suffix.lower() == ".mat":
        from scipy.io.matlab import MatReadError, loadmat

        try:
            return loadmat(path, squeeze_me=True, spmatrix=False)
        except MatReadError as error:
            raise InputError(f"Cannot read {path}: {error}") from error
    try:
        content = np.load(path, allow_pickle=False)
    except ValueError:  # whose own words advise to unpickle it
        raise InputError(f"{path} is no NumPy file of numbers or text.") from None
    if not isinstance(content, np.lib.npyio.NpzFile):
        return {"X": content}
    with content:
        is_sparse = {"format", "shape", "data"} <= set(content)
        return {"X": sparse.load_npz(path)} if is_sparse else dict(content)


def _dense(array: Array | sparse.sparray) -> Array:
    if isinstance(array, np.ndarray):
        return array
    size = _BYTES_PER_CELL * math.prod(array.shape)
    check_room(size, "The sparse rows, filled in,", "Save them as svmlight.")
    return array.toarray()
