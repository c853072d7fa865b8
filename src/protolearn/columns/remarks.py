"""The words for what was found in a table's columns. Commands and estimators say the same."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from ..runtime.privacy import is_few
from ..runtime.wording import counted_as, listed
from .coded import Coded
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
    notes = (
        resting_on(
            f'"{value}" in column "{name}" is unknown to the model; it counts as empty in '
            f"{counted_as(count, 'row')}.",
            count,
        )
        for (name, value), count in unread.most_common()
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
        yield f"Left out {listed([n for n, why in left_out.items() if why == reason])}: {reason}."


def on_cells(table: Table, coded: Coded) -> list[str]:
    """On limits, far values, values that stand apart, and spellings that were kept apart."""
    far, apart, limited, spellings, X = [], [], [], [], coded.array
    for j, feature in enumerate(coded.columns.features):
        name, seen, column = feature.name, feature.seen, table[feature.name]
        if column.kept_apart:
            spellings.append(
                f'In column "{name}", {listed(sorted(column.kept_apart))} stayed apart from the '
                "same letters in another case, as their rows differ."
            )
        if not feature.is_typed and column.parsed.limits:
            limited.append(name)
        if seen is None or feature.expansion.is_identity or not seen.extremes:
            continue
        others = f"the others, {seen.low:.6g} to {seen.high:.6g}"
        far += [
            f'{X[row, j]:.10g} in column "{name}" on {table.place(row)} lies far from {others}; '
            "it is held at the edge of their scale."
            for row in np.flatnonzero(seen.is_far(X[:, j])).tolist()
        ]
        for value in seen.apart:
            if not (count := int((X[:, j] == value).sum())):
                continue
            apart.append(
                resting_on(
                    f'{feature.shown(value)} in column "{name}" ({counted_as(count, "row")}) '
                    f"stands apart from {others}; it is kept out of their means, and has an "
                    "effect of its own.",
                    count,
                )
            )
    limits = f'Limits such as "<5" or "5+" were read as numbers at the limit, in {listed(limited)}.'
    return [
        *([limits] if limited else []),
        *at_most(spellings, "So did spellings in {} more columns."),
        *at_most(apart, "So do {} more values."),
        *of_rows(far, "So are {} more cells."),
    ]
