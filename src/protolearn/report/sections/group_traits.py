"""Groups and rows, as words and tables in the user's own terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...columns.coded import Coded, Columns
from ...engine import Array
from ...insight import Trait
from ...insight.positions_in_column import Standing, standings
from ...runtime.wording import alike
from ..html.tables import Mark, TableView, number, some_of, table

AT_A_GLANCE = 8  # cases, which fit on the first screen
_COLUMNS = 6  # beside them, at the most, so that a line can be taken in at once
_FIRST = 3  # of those are the leading ones, whatever sets the cases apart
_TRAITS = 2  # of each case come next, as many as its line in the summary names
_ACROSS = 125  # letters that fit across a screen
_TRACK = 13  # letters that the picture in a cell takes
_WRAPPED = 20  # letters that a long cell takes, as it wraps
_MOST_FEATURES = 30  # lines of a table, about a screen of them
_WORTH_NAMING = 0.05  # a smaller share of gaps would only clutter a cell


class Member(NamedTuple):
    """A case in a line-up, with its expanded `vector`, and the columns of its `traits`."""

    name: str
    colour: str
    size: str
    rows: Array
    vector: Array
    traits: Sequence[int]


def _columns_that_fit(
    X: Coded, members: Sequence[Member], leading: Sequence[int]
) -> dict[int, tuple[str, list[Standing]]]:
    """For each column of a line-up, its range in words, and where each member stands."""
    traits = [j for member in members for j in member.traits[:_TRAITS] if j in leading]
    wanted = list(dict.fromkeys([*leading[:_FIRST], *traits, *leading]))[:_COLUMNS]
    groups = [member.rows for member in members]
    vectors = np.array([member.vector for member in members])
    fitting: dict[int, tuple[str, list[Standing]]] = {}
    letters = 0
    for j in wanted:
        span, of_members = standings(X, j, groups, vectors)
        longest = max(len(number(standing.value)) for standing in of_members)
        letters += _TRACK + min(longest, _WRAPPED)
        if letters <= _ACROSS or len(fitting) < _FIRST:
            fitting[j] = span, of_members
    return fitting


def lineup(
    X: Coded, members: Sequence[Member], leading: Sequence[int], dot: str, selection: str
) -> TableView:
    """The `members` over the `leading` columns of the rows `X`, and those that set them apart."""
    columns = _columns_that_fit(X, members, leading)
    head = ["", "rows"]
    rows: list[list[object]] = [[member.name, member.size] for member in members]
    for j in sorted(columns, key=leading.index):
        span, of_members = columns[j]
        name = X.columns.names[j]
        head.append(f"{name}\n({span})" if span else name)
        values = _alike([standing.value for standing in of_members])
        for row, member, standing, value in zip(rows, members, of_members, values):
            written = standing._replace(value=value)
            row.append(Mark(written, member.colour, is_strong=j in member.traits))
    caption = (
        f"The dot is {dot}, and the bar the middle half of its rows. The line spans nearly all "
        "rows, with their middle half in grey. Bold sets it apart."
    )
    selections = [selection, some_of(len(columns), len(X.columns), "columns")]
    return table(caption, head, rows, selections=selections)


def leading_features(weights: Array) -> tuple[Array, str]:
    """The columns that weigh most, and words for that if some are not among them."""
    selection = some_of(_MOST_FEATURES, len(weights), "columns")
    order = np.argsort(-weights, kind="stable") if selection else np.arange(len(weights))
    return order[:_MOST_FEATURES], selection


def _alike(values: Sequence[float | str]) -> list[str]:
    """One column's values, of which some may be words or gaps."""
    numbers = {at: v for at, v in enumerate(values) if isinstance(v, float) and np.isfinite(v)}
    written = dict(zip(numbers, alike(list(numbers.values()))))
    return [written[at] if at in written else number(value) for at, value in enumerate(values)]


def in_words(trait: Trait) -> str:
    if trait.level is not None:
        verb = "has" if trait.feature.width > 1 and trait.level != "empty" else "is"
        shares = f"in {trait.in_group:.0%} (overall {trait.overall:.0%})"
        return f"{trait.column} {verb} {trait.level} {shares}"
    values = [
        trait.feature.summary.readable(np.array([value]))
        for value in (trait.in_group, trait.overall)
    ]
    in_group, overall = _alike(values)
    side = "high" if trait.in_group > trait.overall else "low"
    return f"{trait.column} is {side} ({in_group}; overall {overall})"


def _with_gaps(value: str, gaps: float) -> str:
    if gaps < _WORTH_NAMING:
        return value
    empty = f"empty {gaps:.0%}"
    return f"{empty}; else {value}" if gaps < 1 else empty


def side_by_side(
    caption: str,
    columns: Columns,
    weights: Array,
    heads: Sequence[str],
    vectors: Sequence[Array],
    *,
    has_rows: bool = False,
    gaps: Sequence[Array] = (),
) -> TableView:
    """A line for each telling column, and a column for each expanded vector."""
    features, selection = leading_features(weights)
    values = [columns.readable(vector, features) for vector in vectors]
    lines = [[columns.names[j], *_alike(cells)] for j, cells in zip(features, zip(*values))]
    for k, of_group in enumerate(gaps, 1):
        for line, j in zip(lines, features):
            line[k] = _with_gaps(line[k], of_group[j])
    return table(caption, ["column", *heads], lines, selections=[selection], has_rows=has_rows)
