"""From the columns of a table to the features that a model knows."""

import re
from collections.abc import Callable, Collection

import numpy as np

from ..cells.column import MOST_CATEGORIES, Column
from ..table import Table
from .category import Category
from .dates import Date, Duration, TimeOfDay
from .feature import Feature
from .free_text import Text
from .many_names import Names
from .number import Number
from .several_answers import SeveralAnswers
from .subject import Subject

_READERS: dict[str, Callable[[Table, Column], Feature]] = {
    kind.kind: kind.of
    for kind in (Number, Category, Date, TimeOfDay, Duration, Text, SeveralAnswers, Names)
}
_PARTS = (("year", "month", "day"), ("yr", "mo", "dy"), ("jahr", "monat", "tag"))
NO_WORDS = "no word or value occurs in five rows"


def feature_of(table: Table, column: Column) -> Feature:
    """Also of a column that would be left out, such as an identifier."""
    if reader := _READERS.get(table.kinds[column.name].name):
        return reader(table, column)
    if not column.parsed.words.size:
        return Number.of(table, column)
    is_few = column.categories.n_unique() <= MOST_CATEGORIES
    return (Category if is_few else Names).of(table, column)


def dates_in_parts(table: Table, free: Collection[str]) -> list[Date]:
    """The dates that are spread over `free` columns such as year, month and day."""
    found = []
    for name in free:
        for year, *others in _PARTS if len(name) < 40 else ():
            if year not in name.lower() or table.kinds[name].name not in ("number", "constant"):
                continue
            parts = [table.get(re.sub(year, part, name, flags=re.I)) for part in others]
            names = [column.name for column in parts if column is not None and column.name in free]
            if len(names) == len(others):
                date = Date.of_parts(table, name, *names)
                is_given = ~np.isnan(sum(table[source].numbers for source in date.sources))
                is_read = ~np.isnan(date.read(table, table[name]).cells)
                is_whole = is_read.sum() > 0.95 * max(is_given.sum(), 0.95 * len(table))
                if is_whole and np.nanmin(table[name].numbers) > 1000:
                    found.append(date)
    return found


def features_in(
    table: Table,
    free: list[str],
    used: Collection[str] = (),
    plain_only: bool = False,
    subject: str | None = None,
) -> tuple[list[Feature], dict[str, str]]:
    """The features among the `free` columns, and why each of the others is left out.

    `used` ones are never left out. With `plain_only`, dates and texts are, as for clusters.
    The column `subject` is read as one of subjects.
    """
    dates = {} if plain_only else {date.name: date for date in dates_in_parts(table, free)}
    parts = {part: f'part of the date in "{d.name}"' for d in dates.values() for part in d.parts}
    features, left_out = list[Feature](), {}
    for name in free:
        kind = table.kinds[name]
        reason = parts.get(name) or (kind.reason if name not in dates else "")
        if plain_only and kind.name in (Date.kind, TimeOfDay.kind, Text.kind, Names.kind):
            reason = f"{kind.name}, which --use takes"
        if name == subject:
            features.append(Subject.of(table, table[name]))
        elif reason and name not in used:
            left_out[name] = reason
        elif (feature := dates.get(name) or feature_of(table, table[name])).is_usable:
            features.append(feature)
        else:
            left_out[name] = NO_WORDS
    return features, left_out
