"""Which column is to be predicted, and whether it holds classes or a number."""

import re
from collections.abc import Sequence

import numpy as np

from ...io.column_names import key_of
from ...io.options import MOST_CLASSES
from ...runtime.errors import InputError
from ...runtime.wording import listed
from ..cells.column import Column
from ..table import Table

_CLASS_NAMES = ("class", "classes", "label", "labels")
_LIKE_CLASSES = re.compile(
    r"\b(species|diagnosis|outcome|disease|status|variety|cultivar|category|type|class|label)\b"
)
_LIKE_AMOUNTS = re.compile(
    r"price|cost|charges|sales|revenue|salary|wage|\b(rent|yield|value|amount|score|response)\b"
)
_FEW_CLASSES = 10  # up to so many distinct numbers are classes
_NUMBERED_CLASSES = 30  # and up to so many, if they count from 0 or 1 and are about equally common
_EVEN = 3  # the commonest of those has at most this many times the rows of the rarest
_AMOUNTS = "number", "duration", "time of day"
_SEARCHED = 2000  # columns, for those that a message suggests; more would keep it waiting


def named_like_labels(name: str) -> bool:
    return key_of(name) in (*_CLASS_NAMES, "target")


def named_like_a_target(name: str) -> bool:
    return bool(_LIKE_CLASSES.search(key_of(name)) or _LIKE_AMOUNTS.search(key_of(name)))


def holds_classes(table: Table, column: Column) -> bool:
    """Whether a target is classes. Numbers are, if they are few or if they merely number them."""
    values, words, *_ = column.parsed
    present = values[~np.isnan(values)]
    if column.declared:
        return column.declared not in _AMOUNTS
    if len(words) > len(present):
        return table.kinds[column.name].name not in _AMOUNTS
    distinct, counts = np.unique(present, return_counts=True)
    if len(distinct) > max(len(present) / 2, 2):
        return False
    if len(distinct) <= _FEW_CLASSES or table.kinds[column.name].name == "category":
        return True
    if not np.isfinite(distinct).all() or (distinct % 1).any():
        return False
    if key_of(column.name) in _CLASS_NAMES or column.text.str.contains(r"^0\d").any():
        return True
    is_numbering = distinct[0] in (0, 1) and np.ptp(distinct) == len(distinct) - 1
    is_even = counts.max() <= _EVEN * counts.min()
    return bool(is_numbering and is_even and len(distinct) <= _NUMBERED_CLASSES)


def could_be_target(table: Table, column: Column) -> bool:
    kind = table.kinds[column.name]
    return kind.name in ("category", "number") and kind.missing <= len(table) / 2


def _by_position(table: Table, columns: list[Column]) -> tuple[Column, str] | None:
    """The last column, unless it is a number and the table's only category is the likelier."""
    if not columns or table.kinds[columns[-1].name].name == "constant":
        return None  # it may be the target of a table with one class
    last = columns[-1]
    usable = [column for column in columns if not table.kinds[column.name].reason]
    categories = [column for column in usable if table.kinds[column.name].name == "category"]
    lone = categories[0] if len(categories) == 1 else None
    as_last = last, "as the last column"
    as_lone = None
    if lone and could_be_target(table, lone):
        as_lone = lone, "as the only column of categories"
    if not could_be_target(table, last):
        return as_lone
    is_category = table.kinds[last.name].name == "category"
    if is_category or not categories or _LIKE_AMOUNTS.search(key_of(last.name)):
        return as_last
    if holds_classes(table, last):  # it may be a year or a grade, while the classes have names
        return as_last if last.labels.drop_nulls().n_unique() <= 2 else as_lone
    if lone and (lone is usable[0] or _LIKE_CLASSES.search(key_of(lone.name))):
        return as_lone
    is_in_doubt = any(_LIKE_CLASSES.search(key_of(column.name)) for column in categories)
    return None if is_in_doubt else as_last


def choose_target(
    table: Table, given: str | None, ignore: Sequence[str] = ()
) -> tuple[Column, str]:
    """The target, and why it was taken."""
    if given is not None:
        return table[given], "as asked"
    ignored = {table.sample, *(table[name].name for name in ignore)}
    columns = [
        column
        for column in table.columns
        if column.name not in ignored and table.kinds[column.name].name != "empty"
    ]
    for column in reversed(columns):
        is_y = key_of(column.name) == "y" and table.get("x") is None
        if named_like_labels(column.name) or (is_y and could_be_target(table, column)):
            return column, "because of its name"
    if by_position := _by_position(table, columns):
        return by_position
    for column in columns:
        if key_of(column.name) in ("outcome", "diagnosis") and could_be_target(table, column):
            return column, "because of its name"
    likely = [column for column in columns[:_SEARCHED] if could_be_target(table, column)]
    classes_first = sorted(likely, key=lambda column: not holds_classes(table, column))
    names = [column.name for column in classes_first]
    hint = f" It could be {listed(names, 8)}." if names else ""
    raise InputError(f"Which column is to be predicted? Name it with --target.{hint}")


def check_classes(name: str, classes: Sequence[str], rows: int) -> None:
    if len(classes) < 2:
        held = f'only one class, "{classes[0]}"' if classes else "no labels"
        raise InputError(f'Column "{name}" has {held}; a classifier needs two classes.')
    if len(classes) > min(MOST_CLASSES, max(rows / 2, 2)):
        raise InputError(
            f'Column "{name}" has {len(classes):,} different values in {rows:,} rows, so they are '
            f"no classes (the limit is {MOST_CLASSES:,}, and half the rows). Name another with "
            "--target."
        )
