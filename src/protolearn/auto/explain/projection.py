"""Rows as points in a model's own space, with an axis for each column."""

from itertools import pairwise

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ..model.coded_predictor import CodedPredictor
from ..model.predictor import Predictor
from ..model.terms import Design


def _level_places(predictor: Predictor) -> Array:
    """Each level of a category at its standardised effect, on the sum that the category moves
    most. Whether a number is a gap moves no row."""
    scales = predictor.scales
    effects = predictor.effects.table
    places = np.zeros(len(effects))
    for (start, stop), is_category in zip(pairwise(scales.grid.edges), scales.grid.is_category):
        if is_category:
            table = effects[start:stop]
            shares = scales.frequencies[start:stop]
            widest = table[:, (shares @ table**2).argmax()]
            places[start:stop] = widest / (np.sqrt(shares @ widest**2) or 1)
    return places


def _principal_axes(matrix: Array) -> Array:
    """The eigenvectors, each as long as the root of its eigenvalue; the longest first."""
    sizes, axes = np.linalg.eigh(matrix)
    return (axes * np.sqrt(sizes.clip(0)))[:, ::-1]


def projected(model: CodedPredictor, rows: Rows, relevances: Array, matrix: Array | None) -> Array:
    """Each column on its learned scale, times the root of its relevance; the most relevant first.
    With a relevance `matrix`, the axes are its eigenvectors instead."""
    level_places = _level_places(model.predictor)
    owners = model.owners
    order = np.argsort(-relevances, kind="stable")
    axes = None if matrix is None else _principal_axes(matrix)

    def of_chunk(design: Design) -> Array:
        by_column = np.zeros((len(relevances), len(design.z)))
        np.add.at(by_column, owners, np.hstack([design.z, level_places[design.levels]]).T)
        if axes is None:
            points = (by_column.T * np.sqrt(relevances))[:, order]
        else:
            points = by_column.T @ axes
        return points.astype(rows.X.dtype)

    return model.map(rows, of_chunk)
