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

_MOST = 32
_DIRECTIONS = 4
_WORTH_DRAWING = 0.2  # of the relevance


def _arranged(names: Sequence[str], order: Sequence[str], vectors: Array) -> Array:
    """The `order` among the columns `names`. One that was left out, as constant, is 0."""
    place = {name: j for j, name in enumerate(names)}
    padded = np.column_stack([np.nan_to_num(vectors), np.zeros(len(vectors))])
    return padded[:, [place.get(name, -1) for name in order]]


def _pixels(canvas: Canvas, names: Sequence[str], vectors: Array) -> Array:
    found = _arranged(names, canvas.pixels, vectors)
    return found.reshape(len(found), canvas.height, canvas.width, *[3] * canvas.has_colour)


def _stripes(names: Sequence[str], vectors: Array) -> Array:
    return _arranged(names, STRIPES, vectors).reshape(len(vectors), len(WAVES), len(ANGLES))


def _grid(caption: str, pictures: Array, titles: Sequence[str], is_signed: bool = False) -> Picture:
    shown = pictures[:_MOST]
    draw = partial(plot.picture_grid, shown, titles[:_MOST], is_signed=is_signed)
    height = 0.3 + 5.6 / np.clip(len(shown), 1.4, 4) * np.ceil(len(shown) / 4)
    return Picture(caption, draw, (4.6, height), selection=some_of(_MOST, len(pictures), "cases"))


_OF_STRIPES = (
    f"From top to bottom are stripes of {WAVES[0]} to {WAVES[-1]} pixels, and from left to right "
    f"their angles, from {ANGLES[0]}° (level) to {ANGLES[-1]}°."
)


def _pixel_share(canvas: Canvas, columns: Columns, weights: Array) -> float:
    return float(
        _arranged(columns.names, canvas.pixels, weights[None]).sum() / (weights.sum() or 1)
    )


def of_cases(
    data: Dataset,
    cases: Array,
    titles: Sequence[str],
    weights: Array,
    overall: Array,
    selection: str,
) -> list[Element]:
    """`cases` and `overall` are expanded rows; `weights` say which columns count."""
    columns, canvas, parts = data.coded.columns, data.canvas, list[Picture]()
    assert canvas is not None
    names, share = columns.expanded_names, _pixel_share(canvas, columns, weights)
    if share > _WORTH_DRAWING:
        parts.append(
            _grid(
                "As pictures. A number in brackets is a prototype's.",
                _pixels(canvas, names, cases),
                titles,
            )
        )
    if share < 1 - _WORTH_DRAWING and canvas.has_texture:
        caption = f"Their textures: red is more than in the mean picture. {_OF_STRIPES}"
        parts.append(_grid(caption, _stripes(names, cases - overall), titles, True))
    return [replace(part, selection=part.selection or selection) for part in parts]


def of_rows(data: Dataset, rows: Sequence[int], titles: Sequence[str]) -> list[Element]:
    """Real pictures, as small as the model sees them."""
    table, canvas = data.table.take(np.array(rows)), data.canvas
    assert canvas is not None
    cells = np.column_stack([table[name].numbers for name in canvas.pixels])
    grid = _grid(
        "The real picture that is nearest to each.", _pixels(canvas, canvas.pixels, cells), titles
    )
    return [replace(grid, has_rows=True)]


def of_relevances(data: Dataset, model: BaseEstimator) -> list[Element]:
    """And of the leading directions of the model's matrix, if it has one."""
    columns, canvas, parts = data.coded.columns, data.canvas, list[Element]()
    assert canvas is not None
    vectors, titles = model.relevances_[None] / model.relevances_.max(), ["relevance"]
    matrix = model.relevance_matrix_ if hasattr(model, "relevance_matrix_") else np.eye(1)
    if len(matrix) == len(columns) and np.triu(matrix, 1).any():
        axes = np.linalg.eigh(matrix)[1].T[::-1][: _DIRECTIONS - 1]
        vectors = np.vstack([vectors, axes / np.abs(axes).max(axis=1, keepdims=True)])
        titles += [f"direction {k + 1}" for k in range(len(axes))]
    share = _pixel_share(canvas, columns, model.relevances_)
    if share > _WORTH_DRAWING:
        pixels = _pixels(canvas, columns.names, vectors)
        caption = f"The pixels have {share:.0%} of the relevance; red counts most."
        parts.append(
            _grid(caption, pixels.mean(axis=3) if canvas.has_colour else pixels, titles, True)
        )
    if share < 1 - _WORTH_DRAWING and canvas.has_texture:
        caption = f"The texture has {1 - share:.0%} of the relevance. {_OF_STRIPES}"
        parts.append(_grid(caption, _stripes(columns.names, vectors), titles, True))
    return parts
