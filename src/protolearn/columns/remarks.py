"""The words for what was found in a table's columns. Commands and estimators say the same."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ..engine import Array
from ..runtime.privacy import is_few
from ..runtime.wording import counted_as, listed
from .coded import Coded
from .kinds.shared.feature import Feature
from .schema import Unread
from .table import Table

_MOST = 10  # of each sort; the others are counted


class OfRow(str):
    """A remark that rests on fewer than five rows, and so is left out of an anonymous page."""


def resting_on(remark: str, *counts: int) -> str:
    """A remark that tells these `counts` of rows."""
    return OfRow(remark) if is_few(counts).any() else remark


def at_most(notes: Iterable[str], others: str) -> list[str]:
    """The first few `notes`, and then `others` with the count of the rest in place of {}."""
    notes = list(notes)
    rest = len(notes) - _MOST
    return [*notes[:_MOST], others.format(f"{rest:,}")] if rest > 0 else notes


def of_rows(notes: Iterable[str], others: str) -> list[str]:
    return [OfRow(note) for note in at_most(notes, others)]


def on_unread(unread: Unread) -> list[str]:
    # Polars counts values in no fixed order, so ties go by the alphabet.
    commonest_first = sorted(unread.items(), key=lambda item: (-item[1], item[0]))
    notes = (
        resting_on(
            f'"{value}" in column "{name}" is unknown to the model; it counts as empty in '
            f"{counted_as(count, 'row')}.",
            count,
        )
        for (name, value), count in commonest_first
    )
    return at_most(notes, "So do {} more values.")


def on_new_subjects(name: str, rows: int) -> str:
    said = f'In {counted_as(rows, "row")}, the "{name}" is new or not given, and gets no offset.'
    return resting_on(said, rows)


def on_rare(unread: Unread) -> list[str]:
    """On the values of a training table that its model will not know. It names none of them."""
    rows = Counter[str]()
    for (name, _), count in unread.items():
        rows[name] += count
    notes = (
        resting_on(
            f'In column "{name}", rare values count as empty, in {counted_as(count, "row")}.', count
        )
        for name, count in rows.items()
    )
    return at_most(notes, "So do some in {} more columns.")


def on_left_out(left_out: Mapping[str, str]) -> Iterator[str]:
    """`left_out` has the reason for each column."""
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name, why in left_out.items() if why == reason]
        yield f"Left out {listed(names)}: {reason}."


def _on_odd_values(table: Table, feature: Feature, cells: Array) -> tuple[list[str], list[str]]:
    """On a column's far values, and on those that stand apart."""
    name = feature.name
    seen = feature.seen
    if seen is None or feature.expansion.is_identity or not seen.extremes:
        return [], []
    others = f"the others, {seen.low:.6g} to {seen.high:.6g}"
    far = [
        f'{cells[row]:.10g} in column "{name}" on {table.place(row)} lies far from {others}; '
        "it is held at the edge of their scale."
        for row in np.flatnonzero(seen.is_far(cells)).tolist()
    ]
    apart = []
    for value in seen.apart:
        count = int((cells == value).sum())
        if count:
            said = (
                f'{feature.shown(value)} in column "{name}" ({counted_as(count, "row")}) stands '
                f"apart from {others}; it is kept out of their means, and has an effect of its own."
            )
            apart.append(resting_on(said, count))
    return far, apart


def on_cells(table: Table, coded: Coded) -> list[str]:
    """On limits, far values, values that stand apart, and spellings that were kept apart."""
    with_limits = []
    spellings = []
    far = []
    apart = []
    for feature, cells in zip(coded.columns.features, coded.array.T):
        column = table[feature.name]
        if not feature.is_typed and column.parsed.limits:
            with_limits.append(feature.name)
        if column.kept_apart:
            spellings.append(
                f'In column "{feature.name}", {listed(sorted(column.kept_apart))} stayed apart '
                "from the same letters in another case, as their rows differ."
            )
        own_far, own_apart = _on_odd_values(table, feature, cells)
        far += own_far
        apart += own_apart
    remarks = []
    if with_limits:
        remarks.append(
            'Limits such as "<5" or "5+" were read as numbers at the limit, in '
            f"{listed(with_limits)}."
        )
    remarks += at_most(spellings, "So did spellings in {} more columns.")
    remarks += at_most(apart, "So do {} more values.")
    remarks += of_rows(far, "So are {} more cells.")
    return remarks
