"""Whether a row of text is a header, a row of units, or a part of a header of two rows."""

import numpy as np
import polars as pl

from ..engine import Array
from .cells import Notation, numeric
from .column_names import key_of
from .records import Record

_ALONE = ("class", "label", "target", "outcome")  # under an empty cell, these continue no span
_GAPS = ("na", "nan", "n/a", "none", "null")  # other spellings, such as "missing", may be names
_MOST_VOTES = 200  # columns that are asked whether their first cell is a name; more only cost time
_UNEVEN = 0.1  # of a step; rounding makes the steps between wavelengths differ a little
_FEWEST_STEPS = 3  # fewer are even by chance too often


def _series(cells: list[str]) -> pl.Series:
    return pl.Series(cells, dtype=pl.String)


def is_header(first: list[str], rest: list[Record], of_numbers: Array) -> bool:
    """Whether the `first` row names the columns. `of_numbers` marks those of mostly numbers."""
    cells = _series(first)
    is_number = numeric(cells)
    if not rest:
        return not is_number.any()
    is_filled = ~Notation().gaps(cells, _GAPS)
    word_over_numbers = of_numbers & is_filled & ~is_number
    number_over_numbers = of_numbers & is_number
    if word_over_numbers.any() and word_over_numbers.sum() >= number_over_numbers.sum():
        return True

    votes = _votes_for_names(first, rest, columns=np.flatnonzero(~of_numbers & is_filled))
    has_names = 2 * sum(votes) > len(votes)
    if not number_over_numbers.any():
        return has_names or not votes

    # Numbers as names are wavelengths, years or positions: in order, as a row seldom is.
    steps = _steps(first, number_over_numbers)
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    if has_names or word_over_numbers.any():
        return True
    second = rest[0].cells
    if _are_years(first, number_over_numbers) and not _are_years(second, of_numbers):
        return True
    return _is_axis(first, second, number_over_numbers)


def _votes_for_names(first: list[str], rest: list[Record], columns: Array) -> list[bool]:
    """For each of the `columns` that holds a category, whether its first cell does not recur."""
    votes = []
    for j in columns[:_MOST_VOTES]:
        below = [row.cells[j] for row in rest if row.cells[j]]
        if len(set(below)) <= len(below) / 2:
            votes.append(first[j] not in below)
    return votes


def _is_axis(first: list[str], second: list[str], which: Array) -> bool:
    """Whether the `first` row's numbers go in even steps, and those of the `second` do not."""
    steps = _steps(first, which)
    if len(steps) >= _FEWEST_STEPS:
        return _is_even(steps) and not _is_even(_steps(second, which))
    # pandas numbers the columns from 0, which shows even in a few, if fractions stand below.
    if not len(steps) or first[0] not in ("", "0"):
        return False
    return _is_even(steps) and bool(steps[0] == 1) and any("." in cell for cell in second)


def _steps(row: list[str], which: Array) -> Array:
    numbers, _ = Notation().parse(_series(row).str.replace(",", "."))
    return np.diff(numbers[which])


def _are_years(row: list[str], which: Array) -> bool:
    cells = _series(row).filter(which)
    return len(cells) > 1 and bool(cells.str.contains(r"^(1[6-9]|20)\d\d$").all())


def _is_even(steps: Array) -> bool:
    return bool(np.ptp(steps) < _UNEVEN * np.abs(steps).min())


def has_units(cells: list[str], of_numbers: Array) -> bool:
    """One word among numbers could be a row's, unless it is in brackets or all that the row has."""
    row = _series(cells)
    over_numbers = row.filter(of_numbers)
    if len(over_numbers) > 1 and over_numbers.str.contains(r"^\(\d\d?\)$").all():
        return True  # the columns' numbers, as printed tables have them
    is_filled = ~Notation().gaps(row)
    if numeric(over_numbers).any() or not is_filled[of_numbers].any():
        return False
    has_several = is_filled[of_numbers].sum() > 1
    has_brackets = over_numbers.str.contains(r"^[(\[].*[)\]]$").any()
    is_alone = is_filled.sum() == 1 and len(row) > 1
    return bool(has_several or has_brackets or is_alone)


def joined_names(upper: list[str], lower: list[str]) -> list[str] | None:
    """The names in a header of two rows; None unless a cell of `upper` spans several below it.

    Such a cell is followed by empty ones, or repeated. A title or a row of units spans none.
    """
    if len(upper) != len(lower):
        return None
    names = []
    spanned = 0  # columns that go on under the heading of the one before
    heading = ""
    for top, bottom in zip(upper, lower):
        if heading and bottom and top in ("", heading) and key_of(bottom) not in _ALONE:
            spanned += 1
        else:
            heading = top
        names.append(heading if heading == bottom else f"{heading} {bottom}".strip())
        if not bottom:
            heading = ""
    if not spanned:
        return None
    headings = [cell for cell in upper if cell]
    used = [j for j, name in enumerate(names) if name]
    lower_suffices = len({lower[j] for j in used} - {""}) == len(used)
    is_at_left_alone = bool(upper[used[0]]) and not any(upper[used[0] + 2 :])
    is_title = lower_suffices and (spanned < len(headings) or is_at_left_alone)
    return None if is_title or numeric(_series(headings)).all() else names
