"""The list of the kinds, and the way from a table's columns to the features that a model knows."""

import re
from collections.abc import Collection, Sequence

import numpy as np

from ..cells.column import MOST_CATEGORIES, Column
from ..detect.recognition import TextCells
from .category import Category
from .dates import Date, Duration, TimeOfDay
from .free_text import Text
from .many_names import Names
from .number import Number
from .several_answers import SeveralAnswers
from .shared.feature import Feature, TableView
from .subject import Subject

# They are asked in this order whether they recognise a column of text.
KINDS: tuple[type[Feature], ...] = (
    Date,
    Duration,
    TimeOfDay,
    SeveralAnswers,
    Number,
    Category,
    Text,
    Names,
)
_BY_NAME = {kind.kind: kind for kind in KINDS}
_NOT_PLAIN = Date.kind, TimeOfDay.kind, Text.kind, Names.kind
NO_WORDS = "no word or value occurs in five rows"

_DATE_PARTS = ("year", "month", "day"), ("yr", "mo", "dy"), ("jahr", "monat", "tag")
_LONG_NAME = 40  # letters; such a name is a sentence that merely has the word "year"
_NEARLY_ALL = 0.95  # of the rows must make a date; the others may be slips or gaps
_EARLIEST_YEAR = 1000  # smaller numbers count years, or lack their century


def recognised(cells: TextCells) -> str | None:
    """The name of the first kind that recognises these cells."""
    return next((kind.kind for kind in KINDS if kind.recognises(cells)), None)


def feature_of(table: TableView, column: Column) -> Feature:
    """Also of a column that would be left out, such as an identifier."""
    if kind := _BY_NAME.get(table.kinds[column.name].name):
        return kind.of(table, column)
    if not column.parsed.words.size:
        return Number.of(table, column)
    if column.categories.n_unique() <= MOST_CATEGORIES:
        return Category.of(table, column)
    return Names.of(table, column)


def _date_in_parts(
    table: TableView, name: str, words: Sequence[str], free: Collection[str]
) -> Date | None:
    """The date whose year is in the column `name`, if others are named alike but for the `words`
    for year, month and day."""
    year, *others = words
    if year not in name.lower() or table.kinds[name].name not in ("number", "constant"):
        return None
    columns = [table.get(re.sub(year, word, name, flags=re.I)) for word in others]
    names = [column.name for column in columns if column is not None and column.name in free]
    if len(names) < len(others):
        return None
    date = Date.of_parts(table, name, *names)
    is_given = ~np.isnan(sum(table[source].numbers for source in date.sources))
    is_read = ~np.isnan(date.read(table, table[name]).cells)
    is_whole = is_read.sum() > _NEARLY_ALL * max(is_given.sum(), _NEARLY_ALL * len(table))
    return date if is_whole and np.nanmin(table[name].numbers) > _EARLIEST_YEAR else None


def dates_in_parts(table: TableView, free: Collection[str]) -> list[Date]:
    """The dates that are spread over `free` columns such as year, month and day."""
    names = (name for name in free if len(name) < _LONG_NAME)
    tried = (_date_in_parts(table, name, words, free) for name in names for words in _DATE_PARTS)
    return [date for date in tried if date is not None]


def _is_usable(feature: Feature) -> bool:
    """Whether it knows enough values to learn from."""
    if len(feature.levels) == 1:
        return feature.seen is not None and not feature.seen.gaps
    return bool(feature.expansion.names)


def features_in(
    table: TableView,
    free: list[str],
    used: Collection[str] = (),
    plain_only: bool = False,
    subject: Subject | None = None,
) -> tuple[list[Feature], dict[str, str]]:
    """The features among the `free` columns, and why each of the others is left out.

    `used` ones are never left out. With `plain_only`, dates and texts are, as for clusters.
    The `subject` is the feature of its column.
    """
    dates = {} if plain_only else {date.name: date for date in dates_in_parts(table, free)}
    date_of_part = {part: date.name for date in dates.values() for part in date.parts}

    def why_left_out(name: str) -> str:
        kind = table.kinds[name]
        if plain_only and kind.name in _NOT_PLAIN:
            return f"{kind.name}, which --use takes"
        if name in date_of_part:
            return f'part of the date in "{date_of_part[name]}"'
        return "" if name in dates else kind.reason

    features: list[Feature] = []
    left_out = {}
    for name in free:
        reason = why_left_out(name)
        if subject and name == subject.name:
            features.append(subject)
        elif reason and name not in used:
            left_out[name] = reason
        else:
            feature = dates[name] if name in dates else feature_of(table, table[name])
            if _is_usable(feature):
                features.append(feature)
            else:
                left_out[name] = NO_WORDS
    return features, left_out
