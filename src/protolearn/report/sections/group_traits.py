"""Groups and rows, as words and tables in the user's own terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...columns.coded import Coded, Columns
from ...engine import Array
from ...insight import Trait
from ...insight.standings import Standing, standings
from ...runtime.wording import alike
from ..html.tables import Mark, TableView, number, some_of, table

AT_A_GLANCE = 8  # cases, on the first screen
_COLUMNS = 6  # there, if they fit
_ACROSS, _TRACK, _WRAPPED = 125, 13, 20  # letters: of a screen, a picture, and a long cell
_FIRST = 3  # of those are the leading ones, whatever sets the cases apart
_MOST_FEATURES = 30
_WORTH_NAMING = 0.05  # a share of gaps


class Member(NamedTuple):
    """A case in a line-up, with its expanded `vector`, and the columns of its `traits`."""

    name: str
    colour: str
    size: str
    rows: Array
    vector: Array
    traits: Sequence[int]


def lineup(
    X: Coded, members: Sequence[Member], leading: Sequence[int], dot: str, selection: str
) -> TableView:
    """The `members` over the `leading` columns of the rows `X`, and those that set them apart."""
    first_traits = [j for member in members for j in member.traits[:2] if j in leading]
    shown = list(dict.fromkeys([*leading[:_FIRST], *first_traits, *leading]))[:_COLUMNS]
    groups, vectors = [m.rows for m in members], np.array([m.vector for m in members])
    head, rows = ["", "rows"], [list[object]([m.name, m.size]) for m in members]
    found, letters = dict[int, tuple[str, list[Standing]]](), 0
    for j in shown:
        span, own = standings(X, j, groups, vectors)
        letters += _TRACK + min(max(len(number(standing.value)) for standing in own), _WRAPPED)
        if letters <= _ACROSS or len(found) < _FIRST:
            found[j] = span, own
    for j in sorted(found, key=leading.index):
        span, own = found[j]
        head.append(X.columns.names[j] + (f"\n({span})" if span else ""))
        for row, member, standing, value in zip(rows, members, own, _alike([s.value for s in own])):
            row.append(Mark(standing._replace(value=value), member.colour, j in member.traits))
    caption = (
        f"The dot is {dot}, and the bar the middle half of its rows. The line spans nearly all "
        "rows, with their middle half in grey. Bold sets it apart."
    )
    selections = [selection, some_of(len(found), len(X.columns), "columns")]
    return table(caption, head, rows, selections=selections)


def leading_features(weights: Array) -> tuple[Array, str]:
    """The columns that weigh most, and words for that if some are not among them."""
    selection = some_of(_MOST_FEATURES, len(weights), "columns")
    order = np.argsort(-weights, kind="stable") if selection else np.arange(len(weights))
    return order[:_MOST_FEATURES], selection


def _alike(values: Sequence[float | str]) -> list[str]:
    """One column's values, of which some may be words or gaps."""
    numbers = iter(alike([v for v in values if isinstance(v, float) and np.isfinite(v)]))
    return [next(numbers) if isinstance(v, float) and np.isfinite(v) else number(v) for v in values]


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
    return f"empty {gaps:.0%}" + (f"; else {value}" if gaps < 1 else "")


def side_by_side(
    caption: str,
    columns: Columns,
    weights: Array,
    heads: Sequence[str],
    vectors: Sequence[Array],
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
