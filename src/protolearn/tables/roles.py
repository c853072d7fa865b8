"""Which column holds the classes."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from .column import Column, key_of
from .options import MOST_CLASSES
from .table import Table, listed

_NAMES = ("class", "classes", "label", "labels", "target")


def named_like_labels(name: str) -> bool:
    return key_of(name) in _NAMES


def _could_be_labels(table: Table, column: Column) -> bool:
    kind = table.kinds[column.name]
    if kind.name in ("category", "constant"):  # a constant may have "NA" as its other label
        return (
            column.labels.null_count() <= len(table) / 2
            and column.labels.drop_nulls().n_unique() > 1
        )
    if kind.name != "number" or kind.missing > len(table) / 2:
        return False
    values = np.unique(column.numbers[~np.isnan(column.numbers)])
    few = len(values) <= min(max(len(table) ** 0.5, 2), 100)
    return (
        few
        and len(values) > 0
        and bool(np.isfinite(values).all() and (len(values) <= 3 or (values % 1 == 0).all()))
    )


def choose_target(
    table: Table, given: str | None, ignore: Sequence[str] = ()
) -> tuple[Column, str]:
    """The target, and why it was taken."""
    if given is not None:
        return table[given], "as asked"
    ignored = {table[name].name for name in ignore}
    columns = [
        c for c in table.columns if c.name not in ignored and table.kinds[c.name].name != "empty"
    ]
    for column in reversed(columns):
        if named_like_labels(column.name) or (
            key_of(column.name) == "y" and _could_be_labels(table, column)
        ):
            return column, "because of its name"
    categories = [c for c in columns if table.kinds[c.name].name == "category"]
    if (
        columns
        and table.kinds[columns[-1].name].name == "constant"
        and not _could_be_labels(table, columns[-1])
    ):
        categories = []  # it may be the target of a table with one class
    if columns and _could_be_labels(table, last := columns[-1]):
        # Whole numbers at the end may be a year or a score, while the classes have names.
        rivals = (
            table.kinds[last.name].name == "number"
            and len(categories) > 0
            and last.labels.n_unique() > 2
        )
        if not rivals:
            return last, "as the last column"
    if len(categories) == 1 and _could_be_labels(table, categories[0]):
        return categories[0], "as the only column of categories"
    likely = [c.name for c in columns[:2000] if _could_be_labels(table, c)]
    hint = f" It could be {listed(likely, 8)}." if likely else " No column looks like classes."
    raise InputError(f"Which column holds the classes? Name it with --target.{hint}")


def check_classes(name: str, classes: Sequence[str], rows: int) -> None:
    if len(classes) < 2:
        found = f'only one class, "{classes[0]}"' if classes else "no labels"
        raise InputError(f'Column "{name}" has {found}; a classifier needs two classes.')
    if len(classes) > min(MOST_CLASSES, max(rows / 2, 2)):
        raise InputError(
            f'Column "{name}" has {len(classes):,} different values in {rows:,} rows, so they '
            "are no "
            f"classes (the limit is {MOST_CLASSES:,}, and half the rows). Name another with "
            "--target."
        )
