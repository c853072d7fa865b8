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
_ROUNDING = 1e-6  # of the largest value
_LOPSIDED = 0.25  # the mean difference between the two directions, over the mean dissimilarity


class Dissimilarities(NamedTuple):
    names: list[str] | None
    values: Array
    notes: list[str]
    corner: str = "item"  # the name of the column of names


def _cells(source: Readable, options: Options) -> list[list[str]]:
    """Rows may be of any length."""
    if (
        isinstance(source, str | os.PathLike)
        and Path(source).suffix.lower() in _TEXT
        and Path(source).is_file()
    ):
        check_room(30 * Path(source).stat().st_size, "The matrix", "Use fewer items.")
        with open_text(Path(source), options.encoding) as file:
            text = file.read().removeprefix("\ufeff")
        separator = options.separator or next((mark for mark in "\t;," if mark in text), " ")
        return [cells for _, cells in records(text, separator)]
    blocks = list(raw_blocks(source, replace(options, header=False)))
    rows = [row for block in blocks for row in zip(*(c.text.fill_null("") for c in block.columns))]
    head = [[column.name for column in blocks[0].columns]] * blocks[0].headed
    return [*head, *map(list, rows)]


def _numbers(rows: list[list[str]], options: Options) -> Array:
    """(rows, the longest), with NaN where a row has ended."""
    cells = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
    mark = options.decimal or ("," if cells.str.contains(r"^\d+,\d+$").any() else ".")
    values, is_word = Notation(mark, tuple(options.missing)).parse(cells)
    if is_word.any():
        raise InputError(f'The matrix has "{cells.filter(is_word)[0]}" among its numbers.')
    lengths = np.array(list(map(len, rows)))
    found = np.full((len(rows), lengths.max()), np.nan)
    found[np.arange(lengths.max()) < lengths[:, None]] = values
    return found


def _square(values: Array, count: int) -> Array:
    """Of a full matrix, or of a lower or an upper triangle with or without its diagonal."""
    if values.shape[1] > count or not count - 1 <= len(values) <= count:
        raise InputError(
            f"A matrix of dissimilarities is square, but this has {len(values):,} rows and "
            f"{values.shape[1]:,} columns of numbers."
        )
    lengths, square = (~np.isnan(values)).sum(axis=1), np.full((count, count), np.nan)
    if len(values) > 2 and (np.diff(lengths) == -1).all():
        for i, row in enumerate(values):
            square[i, count - lengths[i] :] = row[~np.isnan(row)]
    else:
        square[count - len(values) :, : values.shape[1]] = values
    return square


def _checked(square: Array, names: list[str]) -> tuple[Array, list[str]]:
    diagonal, is_other = square.diagonal(), ~np.eye(len(square), dtype=bool)
    square = np.where(np.isnan(square), square.T, square)
    if (lacking := np.argwhere(~np.isfinite(square) & is_other)).size:
        first, second = (names[k] for k in lacking[0])
        raise InputError(
            f'The matrix has no value between "{first}" and "{second}"; {len(lacking) // 2:,} '
            "pairs lack one. Fill them in, or leave such items out."
        )
    others = square[is_other]
    if (np.abs(diagonal) > _ROUNDING * np.abs(others).max()).any() and np.nanmean(
        diagonal
    ) >= others.mean():
        raise InputError(
            "The matrix holds similarities: each item is most like itself. Give dissimilarities, "
            "with 0 on the diagonal, such as 1 minus each correlation."
        )
    if (
        np.abs(diagonal) > 0.01 * np.abs(others).max()
    ).any() or others.min() < -_ROUNDING * others.max():
        raise InputError("Dissimilarities are never negative, and 0 between an item and itself.")
    lopsided = np.abs(square - square.T)[is_other].mean() / (others.mean() or 1)
    if lopsided > _LOPSIDED:
        raise InputError(
            f"The matrix is not symmetric: its two directions differ by {lopsided:.0%} in the "
            "mean. Are its rows and columns in the same order? If so, give the mean of both "
            "directions."
        )
    note = f"The matrix is not symmetric, by {lopsided:.1%}; took the mean of both directions."
    return np.where(is_other, (square + square.T).clip(0) / 2, 0), [note] * int(
        lopsided > _ROUNDING
    )


def read_matrix(source: Readable, options: Options) -> Dissimilarities:
    rows = _cells(source, options)
    if rows and len(rows[0]) == 1 and rows[0][0] == str(len(rows) - 1):  # as PHYLIP counts them
        rows = rows[1:]
    if len(rows) < 3:
        raise InputError("A matrix of dissimilarities needs at least three items.")
    firsts, top = [row[0] for row in rows], rows[0]
    is_word = ~numeric(pl.Series([*firsts, *top[1:]])) & np.array(
        [bool(c) for c in (*firsts, *top[1:])]
    )
    has_both = (
        len(rows) > 3 and set(firsts[1:]) <= set(top) and len(set(firsts[1:])) == len(rows) - 1
    )
    has_both &= len(top) == len(rows) - 1 or not re.fullmatch(r"0([.,]0*)?", top[0])
    has_head = has_both or bool(is_word[len(firsts) :].any())
    has_names = has_both or bool(is_word[1 : len(firsts)].all())
    body = rows[has_head:]
    down = [row[0] for row in body] if has_names else None
    across = top[-len(body) :] if has_head else None
    values = _numbers([row[has_names:] or [""] for row in body], options)
    names = down or across
    lacks_first = (
        not names
        and values.shape[1] == len(values)
        and np.isnan(values).any()
        and values[0, 0] != 0
    )
    square = _square(values, len(names) if names else len(values) + bool(lacks_first))
    if names and len(set(names)) < len(names):
        raise InputError("Two items of the matrix have the same name.")
    if down and across and set(down) == set(across):
        place = {name: j for j, name in enumerate(across)}
        square = square[:, [place[name] for name in down]]
    square, notes = _checked(square, names or [f"item {j + 1}" for j in range(len(square))])
    corner = (top[0] or "column 1") if has_head and has_names and len(top) > len(body) else "item"
    return Dissimilarities(names, square, notes, corner)
