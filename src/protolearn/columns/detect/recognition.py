"""What a column is: numbers, categories, or something that must not be learned from.

A kind that is told by its spelling, such as a date, says so in its own file. The rules here weigh
the others against each other, by a column's name and by how many values it has.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import polars as pl

from ...engine import Array
from ...io.cells import numeric, units_in
from ...io.column_names import unique_names
from ...io.raw_column import FILE_NAMES
from ..cells.column import MOST_CATEGORIES, Column
from ..cells.date_spellings import is_named_like_a_date, numbers_as_dates
from ..cells.words import UNSPACED, separator_of

_IDENTIFIER = re.compile(
    r"(^|[\W_])(id|uid|uuid|ident|identifier)$|^id[\W_]|^unnamed: ?0$|^__index", re.I
)
_COUNTER = re.compile(
    r"^(#|n|x|no\.?|nr\.?|num|index|idx|key|code|name|obs|(row|sample|subject|patient|case|record|serial"
    r"|observation|specimen|participant|customer)[\W_]*(code)?[\W_]*(s|#|no\.?|nr\.?|num|number|names?|code)?)$",
    re.I,
)
_SUBJECT = re.compile(
    r"^(subj|subject|patient|participant|person|individual|mouse|rat|animal|donor|speaker)"
    r"[\W_]*(id|#|no\.?|nr\.?|num|number|code)?$",
    re.I,
)

_PERSONAL = re.compile(
    r"^[\W_]*(u?u?id|ident\w*)$|subj|pat|person|user|customer|student|sample|record|case|session|device",
    re.I,
)
_TEMPORAL = ("date", "time of day", "duration")

# Whole numbers under such a name are measured, even where the rows happen to count them off.
_MEASURED = re.compile(
    r"^[xt]$|(^|[\W_])(year|yr|jahr|age|day|week|month|hour|minute|second|time|dose|depth|area"
    r"|size|length|height|weight|distance|temperature|temp|speed|count|amount|price|score)s?($|[\W_])",
    re.I,
)
_CODE = (
    r"(?i)^(\d+\s?[a-z]{1,4}\d?|[a-z]{1,2}\d+[a-z]?"  # 3b, T2a
    r"|[a-z]|[iv]{1,3}[a-c]?|\d+\s?[-–/]\s?\d+|.*more)$"  # X, IIa, 18-65, 5 or more
)

_LOOKED_AT = 1000  # distinct values show how a column is spelled; more only cost time
_GLANCE = 100  # numbers, which show of most columns that they are not whole
_ROWS_OF_A_KIND = 100  # a key with as many rows for each value names places, not subjects
_FEWEST_SUBJECTS = 4  # fewer values under such a name are more likely a yes or no, or a kind
_FEW_KEYS = 10  # so few values under an identifier's name are more likely kinds
_FEW_CODES = 12  # distinct values, as a list of grades or stages has
_AS_MANY_WORDS = 0.1  # of a column's numbers; fewer words are slips among them
_MOST_SECTIONS = 100  # distinct values such as 1.10; more are amounts
_MOST_UNITS = 4  # numbers with more different endings are codes
_FEWEST_OF_MANY = 8  # values; fewer are a category, however few rows each has
_ONCE_ONLY = 0.9  # of the rows of an identifier have a value of their own
_MOSTLY = 0.8  # of a serial number's rows show it; the others may repeat or skip one
_FEWEST_COUNTED = 20  # rows; fewer may rise by one by chance
_FEWEST_SHUFFLED = 10  # rows; fewer may have each number once by chance
_LONG_NUMBER = 1e4  # from five digits on, whole numbers look like serial numbers
_FEWEST_BESIDE_A_SERIAL = 5  # columns; among fewer, one unlike the others says little
_FIRST_COLUMNS = 3  # an identifier stands among these
_COMPARED_COLUMNS = 100  # show whether it is the only one of its sort; more only cost time


@dataclass(frozen=True)
class ColumnKind:
    """`name` is the `kind` of a `Feature`; or identifier, constant or empty."""

    name: str
    missing: int
    reason: str = ""  # why the column is left out, if it is


@dataclass(frozen=True)
class TextCells:
    """What a kind looks at, to say whether it recognises a column of text."""

    present: pl.Series  # the cells that are no gap

    @cached_property
    def distinct(self) -> pl.Series:
        """The first of the distinct values."""
        return self.present.unique(maintain_order=True).head(_LOOKED_AT)

    @cached_property
    def share_with_digits(self) -> float:
        """Of the `distinct` values."""
        return _mean(self.distinct.str.contains(r"\d"))


# Gives the name of the kind that knows these cells by their spelling, if one does.
Recogniser: TypeAlias = Callable[[TextCells], str | None]


def kinds_of(columns: list[Column], recognised: Recogniser, headed: bool) -> list[ColumnKind]:
    """What each of a table's columns is."""
    kinds = [_kind(column, recognised) for column in columns]
    if headed and kinds and _holds_row_names(columns[0], kinds[0]):
        kinds[0] = ColumnKind("identifier", kinds[0].missing, "the name of each row")
    if not headed and (j := _only_serial(columns, kinds)) is not None:
        reason = "long whole numbers, like an identifier"
        kinds[j] = ColumnKind("identifier", kinds[j].missing, reason)
    return kinds


def _only_serial(columns: list[Column], kinds: list[ColumnKind]) -> int | None:
    """With no name to go by: the only column of long whole numbers, nearly all different."""
    if len(columns) < _FEWEST_BESIDE_A_SERIAL:
        return None
    serials = [
        j
        for j, column in enumerate(columns[:_COMPARED_COLUMNS])
        if kinds[j].name == "number" and _are_serials(column.numbers)
    ]
    return serials[0] if len(serials) == 1 and serials[0] < _FIRST_COLUMNS else None


def is_unnamed_first(name: str) -> bool:
    """Whether a first column has this name because R or pandas wrote none above their rows'."""
    return name.lower() in (unique_names([""])[0], "unnamed: 0", "...1", "rownames", "row.names")


def _holds_row_names(column: Column, kind: ColumnKind) -> bool:
    if not is_unnamed_first(column.name) or kind.name in ("date", "empty"):
        return False
    return column.text.n_unique() > _ONCE_ONLY * len(column)


def _are_numbered_labels(column: Column) -> bool:
    """Whether 1.1 and 1.10 are the first and the tenth, as in the sections of a book. In an amount,
    other values would end in 0 too."""
    if column.values is not None or column.text.n_unique() > _MOST_SECTIONS:
        return False
    values = set(column.categories.drop_nulls().unique())
    padded = [value for value in values if re.fullmatch(r"\d+\.\d*0", value)]
    tenths = [value for value in padded if value.endswith(".10") and value[:-1] in values]
    follow_on = all(
        value.endswith(".10") or f"{float(value) - 0.01:.2f}" in values for value in padded
    )
    return bool(tenths) and follow_on and not any(re.search(r"\.0", value) for value in values)


def _are_whole(numbers: Array) -> bool:
    return bool((numbers[:_GLANCE] % 1 == 0).all() and (numbers % 1 == 0).all())


def _are_serials(numbers: Array) -> bool:
    is_long = _are_whole(numbers) and numbers.min() >= _LONG_NUMBER
    return is_long and len(np.unique(numbers)) > _MOSTLY * len(numbers)


def _kind(column: Column, recognised: Recogniser) -> ColumnKind:
    if column.declared == "identifier":
        return ColumnKind("identifier", 0, "the name of each row")
    if column.declared == FILE_NAMES:
        return ColumnKind("identifier", 0, "the name of each row's file")
    if column.declared in _TEMPORAL:
        gaps = column.text.null_count()
        is_varied = column.text.drop_nulls().n_unique() > 1
        return ColumnKind(str(column.declared), gaps) if is_varied else _of_text(column, recognised)
    numbers, words, limits, _ = column.parsed
    present = numbers[~np.isnan(numbers)] if np.isnan(numbers).any() else numbers
    missing = len(numbers) - len(present) - len(words)
    if column.declared == "number":
        return ColumnKind("number", missing + len(words))
    is_bands = 0 < limits == len(present) and not column.parsed.unit  # such as ≤10 and 10+
    if _are_lists(column, words) and separator_of(column.categories):  # so "1,3" is no number
        return ColumnKind("several answers", missing)
    if column.declared or len(words) > len(present) or is_bands or _has_codes(column, present):
        return _of_text(column, recognised)
    if _are_numbered_labels(column):
        return ColumnKind("category", missing)
    if not len(present):
        return ColumnKind("empty", missing, "empty")
    if present[0] == present[-1] and not len(words) and present.min() == present.max():
        # What is a gap among numbers, such as "None", may be this column's other category.
        if missing:
            return _of_text(column, recognised)
        return ColumnKind("constant", missing, "one value only")
    if is_named_like_a_date(column.name) and not np.isnan(numbers_as_dates(present)).any():
        return ColumnKind("date", missing)
    if _is_key_of_few(column.name, present):
        return ColumnKind("category", missing)
    if np.isfinite(present).all() and _are_whole(present) and _counts_rows(present, column.name):
        return ColumnKind("identifier", missing, "a row number or identifier")
    return ColumnKind("number", missing)


def _are_lists(column: Column, words: Array) -> bool:
    """Whether the column has `words`, and all of them are such as "1;3;4"."""
    if not len(words) or not column.text[int(words[0])][:1].isdigit():
        return False
    return column.text[words].str.contains(r"^\d+([,;|] ?\d+)+$").all()


def _has_codes(column: Column, numbers: Array) -> bool:
    """Categories such as 1, 2 and 3b: a few numbers, and words that look like codes or that are
    as many."""
    words = column.parsed.words
    if not len(words):
        return False
    distinct = len(np.unique(numbers))
    if distinct > _FEW_CODES:
        return False
    spellings = column.text[words].unique()
    if spellings.str.contains(_CODE).all() and _are_whole(numbers):
        return True
    return len(words) >= _AS_MANY_WORDS * len(numbers) and distinct <= len(spellings)


def _is_named_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(name) or re.search("[a-z]I[Dd]$", name))


def _is_key_of_few(name: str, values: Array | pl.Series) -> bool:
    """Such as "store_id": it names a few places or kinds with many rows each, and no subjects."""
    if not _is_named_identifier(name) or _SUBJECT.match(name) or _PERSONAL.search(name):
        return False
    most = min(len(values) / _ROWS_OF_A_KIND, MOST_CATEGORIES)
    return _FEW_CODES < pl.Series(values).n_unique() <= most


def _counts_rows(values: Array, name: str) -> bool:
    """Whether these whole numbers only number the rows, or their subjects."""
    rows = len(values)

    def distinct() -> int:  # a sort, which most columns of measurements are spared
        return len(np.unique(values))

    if _SUBJECT.match(name):
        return distinct() >= min(_FEWEST_SUBJECTS, rows)
    if _is_named_identifier(name):
        return distinct() > min(_FEW_KEYS, rows / 2)
    if _COUNTER.match(name) and name.lower() not in ("x", "n"):
        return distinct() > rows / 2
    rises_by_one = rows >= _FEWEST_COUNTED and (np.diff(values) == 1).mean() > _MOSTLY
    is_counted_off = rises_by_one and distinct() > rows / 4
    is_permutation = rows >= _FEWEST_SHUFFLED and np.ptp(values) == rows - 1 and distinct() == rows
    is_from_r = name == "X" and values[0] == 1  # what R calls the row names that it has written
    return (is_counted_off or is_permutation) and (is_from_r or not _MEASURED.search(name))


def _of_text(column: Column, recognised: Recogniser) -> ColumnKind:
    cells = TextCells(column.categories.drop_nulls())
    missing = len(column) - len(cells.present)
    counts = cells.present.unique_counts()
    if not len(counts):
        return ColumnKind("empty", missing, "empty")
    if len(counts) == 1:
        return ColumnKind("constant", missing, "one value only")
    if column.is_settled:
        return ColumnKind("category" if len(counts) <= MOST_CATEGORIES else "many levels", missing)
    if not column.declared and (name := recognised(cells)):
        return ColumnKind(name, missing)
    return _by_counts(column, cells, counts)


def _by_counts(column: Column, cells: TextCells, counts: pl.Series) -> ColumnKind:
    """Of text that no kind recognises. `counts` has the rows of each of its values."""
    rows = len(cells.present)
    missing = len(column) - rows
    distinct = len(counts)
    has_key_name = _is_named_identifier(column.name) or _COUNTER.match(column.name)
    is_numbered = cells.share_with_digits == 1 and distinct >= _FEWEST_SUBJECTS
    if is_numbered and _SUBJECT.match(column.name):
        return ColumnKind("identifier", missing, "an identifier")
    may_be_amounts = is_numbered and distinct > _FEW_CODES and not (column.declared or has_key_name)
    if may_be_amounts and _are_amounts(cells.distinct):
        return ColumnKind("number", missing)  # using it asks for one unit and one decimal mark

    once = (counts == 1).sum()
    spaces = _mean(cells.distinct.str.count_matches(f" |{UNSPACED}"))
    are_many = distinct > MOST_CATEGORIES or (distinct > rows / 2 and distinct >= _FEWEST_OF_MANY)
    are_phrases = are_many and spaces >= 2
    are_sentences = spaces >= 3 and once > distinct / 3
    if are_phrases or are_sentences:
        return ColumnKind("text", missing)
    is_unique = once > _ONCE_ONLY * rows and (is_numbered or spaces < 0.5)
    is_key = has_key_name and not _is_key_of_few(column.name, cells.present)
    if (are_many and is_unique) or (is_key and distinct > min(_FEW_KEYS, rows / 2)):
        reason = f"{distinct:,} different values, like an identifier"
        return ColumnKind("identifier", missing, reason)
    return ColumnKind("many levels" if are_many else "category", missing)


def _are_amounts(values: pl.Series) -> bool:
    """Whether each is a number, with or without one of a few units."""
    units = units_in(values)
    is_amount = numeric(values) | units.is_not_null().to_numpy()
    return bool(is_amount.all()) and units.n_unique() <= _MOST_UNITS


def _mean(values: pl.Series) -> float:
    return float(values.to_numpy().mean())


def is_named_like_a_key(name: str) -> bool:
    """Whether the name is that of an identifier, a row counter or a subject."""
    return _is_named_identifier(name) or bool(
        _SUBJECT.match(name) or (len(name) > 1 and _COUNTER.match(name))
    )


def is_named_like_a_measurement(name: str) -> bool:
    return bool(_MEASURED.search(name))


def is_named_like_a_subject(name: str) -> bool:
    """Whether the name says that its values stand for someone or something, each of its own."""
    return _is_named_identifier(name) or bool(_SUBJECT.match(name) or _PERSONAL.search(name))
