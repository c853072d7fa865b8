"""What a fit decided by itself, in words."""

from collections.abc import Iterator

import numpy as np

from ..engine import Array
from ..frames.spelling import counted_as, listed
from .casting import Cast
from .dataset import Dataset, at_most


def on_roles(cast: Cast) -> Iterator[str]:
    target = cast.target
    sort = "a number" if target.is_number else counted_as(len(target.classes), "class", "classes")
    yield f'Took "{target.name}" as the target, {cast.why_target}: {sort}.'
    if cast.why_group:
        yield (
            f'Rows with the same "{cast.group}" were kept in the same fold, and it is no feature: '
            f"{cast.why_group}. --group names another column, and --no-group none."
        )
    elif cast.group:
        yield f'Rows with the same "{cast.group}" were kept in the same fold.'
    if cast.time:
        yield (
            f'Each fold was predicted from rows that are earlier by "{cast.time}", so the earliest '
            "rows are not scored."
        )


def _on_labels(data: Dataset, cast: Cast, labelled: int) -> Iterator[str]:
    table, target = data.table, cast.target
    if target.is_number:
        numbers = table[target.name].numbers
        wild = np.flatnonzero(np.isnan(cast.values(table)) & ~np.isnan(numbers))
        notes = [
            f'{numbers[row]:.10g} in "{target.name}" on {table.place(row)} lies far from the '
            "others; it counts as empty."
            for row in wild.tolist()
        ]
        data.private.extend(notes)
        yield from at_most(notes, "So do {} more values.")
    if lacking := len(table) - labelled:
        have, were = ("has", "was") if lacking == 1 else ("have", "were")
        rows = counted_as(lacking, "row") + (" of the sample" if data.is_sample else "")
        yield f"{rows} {have} no label, and {were} left out of training."


def on_folds(
    data: Dataset, cast: Cast, y: Array, records: Array, count: int, asked: int
) -> Iterator[str]:
    """`records` is equal for the copies of a record; `count` folds were made."""
    if data.is_sample:
        yield (
            f"Validation and figures use a random {len(data.table):,} of the {data.total:,} rows; "
            "the model learns from all."
        )
    yield from _on_labels(data, cast, len(y))
    if repeats := len(records) - len(np.unique(records)):
        rows = counted_as(repeats, "row repeats", "rows repeat")
        yield f"{rows} another; the copies of a record were kept in the same fold."
    if count < asked:
        yield (
            f"There are too few distinct {'times' if cast.time else 'rows or groups'} for more "
            f"than {counted_as(count, 'fold')}."
        )
    classes = cast.target.classes
    if len(classes) and (rare := classes[np.bincount(y, minlength=len(classes)) < count]).size:
        yield (
            f"With fewer rows than folds, these classes are hardly validated: "
            f"{listed(rare.tolist())}."
        )
