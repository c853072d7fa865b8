"""A square or triangular matrix of dissimilarities, with or without the items' names."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from .cells import Notation, numeric
from .encoding import open_text
from .options import Options
from .reading import Readable, raw_blocks
from .records import records

_TEXT = ("", ".csv", ".tsv", ".txt", ".dat", ".dist", ".phy", ".phylip")
_ROUNDING = 1e-6  # of the largest value; less than this is what single precision leaves
_NEARLY_ZERO = 0.01  # of the largest value; a diagonal up to this is taken for noise about 0
# The mean difference between the two directions, over the mean dissimilarity. Past this, the rows
# and columns are more likely in different orders than measured twice.
_LOPSIDED = 0.25
_BYTES_PER_BYTE = 30  # of the file, since each short cell becomes a string of Python


class Dissimilarities(NamedTuple):
    names: list[str] | None
    values: Array
    notes: list[str]
    corner: str = "item"  # the name of the column of names


def _cells(source: Readable, options: Options) -> list[list[str]]:
    """Rows may be of any length."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if path.suffix.lower() in _TEXT and path.is_file():
            return _cells_of_text(path, options)
    blocks = list(raw_blocks(source, replace(options, header=False)))
    rows = [[column.name for column in blocks[0].columns]] if blocks[0].headed else []
    for block in blocks:
        texts = [column.text.fill_null("") for column in block.columns]
        rows += map(list, zip(*texts))
    return rows


def _cells_of_text(path: Path, options: Options) -> list[list[str]]:
    check_room(_BYTES_PER_BYTE * path.stat().st_size, "The matrix", "Use fewer items.")
    with open_text(path, options.encoding) as file:
        text = file.read().removeprefix("\ufeff")
    separator = options.separator or next((mark for mark in "\t;," if mark in text), " ")
    return [row.cells for row in records(text, separator)]


def _numbers(rows: list[list[str]], options: Options) -> Array:
    """(rows, the longest), with NaN where a row has ended."""
    cells = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
    mark = options.decimal or ("," if cells.str.contains(r"^\d+,\d+$").any() else ".")
    values, is_word = Notation(mark, tuple(options.missing)).parse(cells)
    if is_word.any():
        raise InputError(f'The matrix has "{cells.filter(is_word)[0]}" among its numbers.')
    lengths = np.array(list(map(len, rows)))
    padded = np.full((len(rows), lengths.max()), np.nan)
    padded[np.arange(lengths.max()) < lengths[:, None]] = values
    return padded


def _square(values: Array, count: int) -> Array:
    """Of a full matrix, or of a lower or an upper triangle with or without its diagonal."""
    if values.shape[1] > count or not count - 1 <= len(values) <= count:
        raise InputError(
            f"A matrix of dissimilarities is square, but this has {len(values):,} rows and "
            f"{values.shape[1]:,} columns of numbers."
        )
    lengths = (~np.isnan(values)).sum(axis=1)
    square = np.full((count, count), np.nan)
    is_upper = len(values) > 2 and (np.diff(lengths) == -1).all()
    if is_upper:
        for i, row in enumerate(values):
            square[i, count - lengths[i] :] = row[~np.isnan(row)]
    else:
        square[count - len(values) :, : values.shape[1]] = values
    return square


def _symmetric(square: Array, names: list[str]) -> tuple[Array, list[str]]:
    """The whole matrix, with the mean of both directions; and a note, if those differ."""
    diagonal = square.diagonal()
    is_other = ~np.eye(len(square), dtype=bool)
    square = np.where(np.isnan(square), square.T, square)
    if (lacking := np.argwhere(~np.isfinite(square) & is_other)).size:
        first, second = (names[k] for k in lacking[0])
        raise InputError(
            f'The matrix has no value between "{first}" and "{second}"; {len(lacking) // 2:,} '
            "pairs lack one. Fill them in, or leave such items out."
        )
    others = square[is_other]
    _check_dissimilar(diagonal, others)
    lopsided = np.abs(square - square.T)[is_other].mean() / (others.mean() or 1)
    if lopsided > _LOPSIDED:
        raise InputError(
            f"The matrix is not symmetric: its two directions differ by {lopsided:.0%} in the "
            "mean. Are its rows and columns in the same order? If so, give the mean of both "
            "directions."
        )
    notes = []
    if lopsided > _ROUNDING:
        notes = [
            f"The matrix is not symmetric, by {lopsided:.1%}; took the mean of both directions."
        ]
    return np.where(is_other, (square + square.T).clip(0) / 2, 0), notes


def _check_dissimilar(diagonal: Array, others: Array) -> None:
    largest = np.abs(others).max()
    has_diagonal = (np.abs(diagonal) > _ROUNDING * largest).any()
    if has_diagonal and np.nanmean(diagonal) >= others.mean():
        raise InputError(
            "The matrix holds similarities: each item is most like itself. Give dissimilarities, "
            "with 0 on the diagonal, such as 1 minus each correlation."
        )
    is_negative = others.min() < -_ROUNDING * others.max()
    if is_negative or (np.abs(diagonal) > _NEARLY_ZERO * largest).any():
        raise InputError("Dissimilarities are never negative, and 0 between an item and itself.")


def _are_words(cells: list[str]) -> Array:
    is_filled = np.array([bool(cell) for cell in cells], bool)
    return is_filled & ~numeric(pl.Series(cells, dtype=pl.String))


def _margins(rows: list[list[str]]) -> tuple[bool, bool]:
    """Whether the first row has the items' names, and whether the first column has."""
    top = rows[0]
    left = [row[0] for row in rows[1:]]
    # Names that are numbers show by standing in both, unless the corner is a diagonal's 0.
    are_in_both = len(left) > 2 and set(left) <= set(top) and len(set(left)) == len(left)
    starts_diagonal = len(top) != len(left) and re.fullmatch(r"0([.,]0*)?", top[0])
    if are_in_both and not starts_diagonal:
        return True, True
    is_word = _are_words([top[0], *left, *top[1:]])
    return bool(is_word[len(rows) :].any()), bool(is_word[1 : len(rows)].all())


def _count_of_items(values: Array) -> int:
    """Without names. A triangle that lacks its diagonal has one row fewer than there are items."""
    is_triangle = values.shape[1] == len(values) and np.isnan(values).any()
    return len(values) + 1 if is_triangle and values[0, 0] != 0 else len(values)


def read_matrix(source: Readable, options: Options) -> Dissimilarities:
    rows = _cells(source, options)
    if rows and len(rows[0]) == 1 and rows[0][0] == str(len(rows) - 1):  # as PHYLIP counts them
        rows = rows[1:]
    if len(rows) < 3:
        raise InputError("A matrix of dissimilarities needs at least three items.")
    top = rows[0]
    has_head, has_names = _margins(rows)
    body = rows[1:] if has_head else rows
    down = [row[0] for row in body] if has_names else None
    across = top[-len(body) :] if has_head else None
    values = _numbers([row[1:] or [""] for row in body] if has_names else body, options)
    names = down or across
    square = _square(values, len(names) if names else _count_of_items(values))
    if names and len(set(names)) < len(names):
        raise InputError("Two items of the matrix have the same name.")
    if down and across and set(down) == set(across):
        place = {name: j for j, name in enumerate(across)}
        square = square[:, [place[name] for name in down]]
    square, notes = _symmetric(square, names or [f"item {j + 1}" for j in range(len(square))])
    corner = "item"
    if has_head and has_names and len(top) > len(body):
        corner = top[0] or "column 1"
    return Dissimilarities(names, square, notes, corner)
