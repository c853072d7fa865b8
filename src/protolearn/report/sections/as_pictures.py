"""Prototypes, relevances and directions of rows that are pictures, drawn as pictures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...columns.coded import Columns
from ...engine import Array
from ...io.pictures import ANGLES, STRIPES, WAVES, Canvas
from ...studies.data.dataset import Dataset
from ..html.figures import Picture
from ..html.page import Element
from ..html.tables import some_of

_MOST = 32  # pictures in a grid; more would make it longer than a page
_ACROSS = 4  # pictures in a line of the grid
_DIRECTIONS = _ACROSS - 1  # which fill one line, after the relevances
_WORTH_DRAWING = 0.2  # of the relevance; pixels or textures with less say little of the answer
_OF_STRIPES = (
    f"From top to bottom are stripes of {WAVES[0]} to {WAVES[-1]} pixels, and from left to right "
    f"their angles, from {ANGLES[0]}° (level) to {ANGLES[-1]}°."
)


def _arranged(names: Sequence[str], order: Sequence[str], vectors: Array) -> Array:
    """The `order` among the columns `names`. One that was left out, as constant, is 0."""
    place = {name: j for j, name in enumerate(names)}
    padded = np.column_stack([np.nan_to_num(vectors), np.zeros(len(vectors))])
    return padded[:, [place.get(name, -1) for name in order]]


def _pixels(canvas: Canvas, names: Sequence[str], vectors: Array) -> Array:
    pixels = _arranged(names, canvas.pixels, vectors)
    if canvas.has_colour:
        return pixels.reshape(len(pixels), canvas.height, canvas.width, 3)
    return pixels.reshape(len(pixels), canvas.height, canvas.width)


def _stripes(names: Sequence[str], vectors: Array) -> Array:
    return _arranged(names, STRIPES, vectors).reshape(len(vectors), len(WAVES), len(ANGLES))


def _grid(
    caption: str, pictures: Array, titles: Sequence[str], *, is_signed: bool = False
) -> Picture:
    shown = pictures[:_MOST]
    draw = partial(plot.picture_grid, shown, titles[:_MOST], is_signed=is_signed)
    line_height = 5.6 / np.clip(len(shown), 1.4, _ACROSS)  # inches; fewer pictures are larger
    height = 0.3 + line_height * np.ceil(len(shown) / _ACROSS)
    selection = some_of(_MOST, len(pictures), "cases")
    return Picture(caption, draw, size=(4.6, height), selection=selection)


def _pixel_share(canvas: Canvas, columns: Columns, weights: Array) -> float:
    of_pixels = _arranged(columns.names, canvas.pixels, weights[None]).sum()
    return float(of_pixels / (weights.sum() or 1))


def of_cases(
    data: Dataset,
    cases: Array,
    titles: Sequence[str],
    weights: Array,
    overall: Array,
    selection: str,
) -> list[Element]:
    """`cases` and `overall` are expanded rows; `weights` say which columns count."""
    canvas = data.canvas
    assert canvas is not None
    names = data.coded.columns.expanded_names
    share = _pixel_share(canvas, data.coded.columns, weights)
    parts = []
    if share > _WORTH_DRAWING:
        caption = "As pictures. A number in brackets is a prototype's."
        parts.append(_grid(caption, _pixels(canvas, names, cases), titles))
    if share < 1 - _WORTH_DRAWING and canvas.has_texture:
        caption = f"Their textures: red is more than in the mean picture. {_OF_STRIPES}"
        parts.append(_grid(caption, _stripes(names, cases - overall), titles, is_signed=True))
    return [replace(part, selection=part.selection or selection) for part in parts]


def of_rows(data: Dataset, rows: Sequence[int], titles: Sequence[str]) -> list[Element]:
    """Real pictures, as small as the model sees them."""
    canvas = data.canvas
    assert canvas is not None
    table = data.table.take(np.array(rows))
    cells = np.column_stack([table[name].numbers for name in canvas.pixels])
    pixels = _pixels(canvas, canvas.pixels, cells)
    grid = _grid("The real picture that is nearest to each.", pixels, titles)
    return [replace(grid, has_rows=True)]


def _directions(model: BaseEstimator, width: int) -> Array:
    """The leading axes of a matrix that mixes the `width` columns, each scaled to at most 1."""
    matrix = getattr(model, "relevance_matrix_", None)
    if matrix is None or len(matrix) != width or not np.triu(matrix, 1).any():
        return np.empty((0, width))
    axes = np.linalg.eigh(matrix).eigenvectors.T[::-1][:_DIRECTIONS]
    return axes / np.abs(axes).max(axis=1, keepdims=True)


def of_relevances(data: Dataset, model: BaseEstimator) -> list[Element]:
    """And of the leading directions of the model's matrix, if it has one."""
    canvas = data.canvas
    assert canvas is not None
    columns = data.coded.columns
    directions = _directions(model, len(columns))
    vectors = np.vstack([model.relevances_ / model.relevances_.max(), *directions])
    titles = ["relevance", *(f"direction {k + 1}" for k in range(len(directions)))]
    share = _pixel_share(canvas, columns, model.relevances_)
    parts: list[Element] = []
    if share > _WORTH_DRAWING:
        pixels = _pixels(canvas, columns.names, vectors)
        if canvas.has_colour:
            pixels = pixels.mean(axis=3)
        caption = f"The pixels have {share:.0%} of the relevance; red counts most."
        parts.append(_grid(caption, pixels, titles, is_signed=True))
    if share < 1 - _WORTH_DRAWING and canvas.has_texture:
        caption = f"The texture has {1 - share:.0%} of the relevance. {_OF_STRIPES}"
        parts.append(_grid(caption, _stripes(columns.names, vectors), titles, is_signed=True))
    return parts
