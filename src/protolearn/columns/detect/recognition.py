"""What a column is: numbers, categories, or something that must not be learned from."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ...engine import Array
from ...io.cells import numeric, units_in
from ...io.column_names import unique_names
from ...io.raw_column import FILE_NAMES
from ..cells.column import MOST_CATEGORIES, Column
from ..cells.date_spellings import (
    DAY_FIRST,
    MONTH_FIRST,
    durations_of,
    is_named_like_a_date,
    look_like_dates,
    look_like_race_times,
    may_be_times,
    moments_of,
    numbers_as_dates,
    times_of_day,
)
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
_ROWS_OF_A_KIND = 100
_FEWEST_SUBJECTS = 4  # fewer values under such a name are more likely a yes or no, or a kind
_FEW_CODES = 12
_MOST_SECTIONS = 100
_TEMPORAL = ("date", "time of day", "duration")

# Whole numbers under such a name are measured, even where the rows happen to count them off.
_MEASURED = re.compile(
    r"^[xt]$|(^|[\W_])(year|yr|jahr|age|day|week|month|hour|minute|second|time|dose|depth|area"
    r"|size|length|height|weight|distance|temperature|temp|speed|count|amount|price|score)s?($|[\W_])",
    re.I,
)
_LOOKED_AT = 1000  # distinct values
_NEARLY_ALL = 0.8  # of them must be dates, for the column to be; the others may be words for a gap
_ONCE_ONLY = 0.9  # of the rows of an identifier have a value of their own
_CODE = (
    r"(?i)^(\d+\s?[a-z]{1,4}\d?|[a-z]{1,2}\d+[a-z]?"  # 3b, T2a
    r"|[a-z]|[iv]{1,3}[a-c]?|\d+\s?[-–/]\s?\d+|.*more)$"  # X, IIa, 18-65, 5 or more
)


@dataclass(frozen=True)
class ColumnKind:
    """`name` is the `kind` of a `Feature`; or identifier, constant or empty."""

    name: str
    missing: int
    reason: str = ""  # why the column is left out, if it is


def kinds_of(columns: list[Column], headed: bool) -> list[ColumnKind]:
    kinds = [_kind(column) for column in columns]
    if headed and kinds and _holds_row_names(columns[0], kinds[0]):
        kinds[0] = ColumnKind("identifier", kinds[0].missing, "the name of each row")
    if not headed and len(columns) >= 5:
        # With no name to go by: the only column of long whole numbers, nearly all different.
        serials = [
            j
            for j, c in enumerate(columns[:100])
            if kinds[j].name == "number" and _serial(c.numbers)
        ]
        if len(serials) == 1 and (j := serials[0]) < 3:
            kinds[j] = ColumnKind(
                "identifier", kinds[j].missing, "long whole numbers, like an identifier"
            )
    return kinds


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


def _whole(numbers: Array) -> bool:
    return bool((numbers[:100] % 1 == 0).all() and (numbers % 1 == 0).all())


def _serial(numbers: Array) -> bool:
    return _whole(numbers) and numbers.min() >= 1e4 and len(np.unique(numbers)) > 0.8 * len(numbers)


def _kind(column: Column) -> ColumnKind:
    if column.declared == "identifier":
        return ColumnKind("identifier", 0, "the name of each row")
    if column.declared == FILE_NAMES:
        return ColumnKind("identifier", 0, "the name of each row's file")
    if column.declared in _TEMPORAL:
        gaps = column.text.null_count()
        is_varied = column.text.drop_nulls().n_unique() > 1
        return ColumnKind(str(column.declared), gaps) if is_varied else _of_text(column)
    numbers, words, limits, _ = column.parsed
    present = numbers[~np.isnan(numbers)] if np.isnan(numbers).any() else numbers
    missing = len(numbers) - len(present) - len(words)
    if column.declared == "number":
        return ColumnKind("number", missing + len(words))
    is_bands = 0 < limits == len(present) and not column.parsed.unit  # such as ≤10 and 10+
    if _are_lists(column, words) and separator_of(column.categories):  # so "1,3" is no number
        return ColumnKind("several answers", missing)
    if column.declared or len(words) > len(present) or is_bands or _has_codes(column, present):
        return _of_text(column)
    if _are_numbered_labels(column):
        return ColumnKind("category", missing)
    if not len(present):
        return ColumnKind("empty", missing, "empty")
    if present[0] == present[-1] and not len(words) and present.min() == present.max():
        # What is a gap among numbers, such as "None", may be this column's other category.
        return _of_text(column) if missing else ColumnKind("constant", missing, "one value only")
    if is_named_like_a_date(column.name) and not np.isnan(numbers_as_dates(present)).any():
        return ColumnKind("date", missing)
    if _is_key_of_few(column.name, present):
        return ColumnKind("category", missing)
    if np.isfinite(present).all() and _whole(present) and _counts_rows(present, column.name):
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
    if not len(words) or (distinct := len(np.unique(numbers))) > _FEW_CODES:
        return False
    spellings = column.text[words].unique()
    if spellings.str.contains(_CODE).all() and _whole(numbers):
        return True
    return len(words) >= 0.1 * len(numbers) and distinct <= len(spellings)


def _named_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(name) or re.search("[a-z]I[Dd]$", name))


def _is_key_of_few(name: str, values: Array | pl.Series) -> bool:
    """Such as "store_id": it names a few places or kinds with many rows each, and no subjects."""
    if not _named_identifier(name) or _SUBJECT.match(name) or _PERSONAL.search(name):
        return False
    return (
        _FEW_CODES
        < pl.Series(values).n_unique()
        <= min(len(values) / _ROWS_OF_A_KIND, MOST_CATEGORIES)
    )


def _counts_rows(values: Array, name: str) -> bool:
    n, steps = len(values), np.diff(values)
    if _SUBJECT.match(name):
        return len(np.unique(values)) >= min(_FEWEST_SUBJECTS, n)
    if _named_identifier(name):
        return len(np.unique(values)) > min(10, n / 2)
    if _COUNTER.match(name) and name.lower() not in ("x", "n"):
        return len(np.unique(values)) > n / 2
    is_counted_off = n >= 20 and (steps == 1).mean() > 0.8 and len(np.unique(values)) > n / 4
    is_permutation = n >= 10 and np.ptp(values) == n - 1 and len(np.unique(values)) == n
    is_from_r = name == "X" and values[0] == 1  # what R calls the row names that it has written
    return (is_counted_off or is_permutation) and (is_from_r or not _MEASURED.search(name))


def _of_time(values: pl.Series) -> str | None:
    """The kind of date or time that these distinct values are, if they are any."""
    if _share(values.str.contains(r"\d")) <= _NEARLY_ALL:
        return None
    if look_like_dates(values).mean() > _NEARLY_ALL:
        days = (moments_of(values, order).days for order in (DAY_FIRST, MONTH_FIRST))
        if max(np.isfinite(day).mean() for day in days) > _NEARLY_ALL:
            return "date"
    if not may_be_times(values):
        return None
    is_time, is_duration = ~np.isnan(times_of_day(values)), ~np.isnan(durations_of(values))
    if is_duration.mean() > max(_NEARLY_ALL, is_time.mean()) or look_like_race_times(values):
        return "duration"
    return "time of day" if is_time.mean() > _NEARLY_ALL else None


def _of_text(column: Column) -> ColumnKind:
    present = column.categories.drop_nulls()
    missing, counts = len(column) - len(present), present.unique_counts()
    if len(counts) < 2:
        name, reason = ("constant", "one value only") if len(counts) else ("empty", "empty")
        return ColumnKind(name, missing, reason)
    if column.is_settled:
        return ColumnKind("category" if len(counts) <= MOST_CATEGORIES else "many levels", missing)
    values = present.unique(maintain_order=True).head(_LOOKED_AT)
    named = _named_identifier(column.name) or _COUNTER.match(column.name)
    if not column.declared and (kind := _of_time(values)):
        return ColumnKind(kind, missing)
    if not column.declared and separator_of(present):
        return ColumnKind("several answers", missing)
    is_numbered = values.str.contains(r"\d").all() and len(counts) >= _FEWEST_SUBJECTS
    if is_numbered and _SUBJECT.match(column.name):
        return ColumnKind("identifier", missing, "an identifier")
    if len(counts) > _FEW_CODES and not (column.declared or named) and is_numbered:
        units = units_in(values)
        if (numeric(values) | units.is_not_null().to_numpy()).all() and units.n_unique() <= 4:
            return ColumnKind("number", missing)  # using it asks for one unit and one decimal mark
    once = (counts == 1).sum()
    spaces = _share(values.str.count_matches(f" |{UNSPACED}"))
    many = len(counts) > MOST_CATEGORIES or (len(counts) > len(present) / 2 and len(counts) >= 8)
    if (many and spaces >= 2) or (spaces >= 3 and once > len(counts) / 3):
        return ColumnKind("text", missing)
    is_unique = once > _ONCE_ONLY * len(present) and (is_numbered or spaces < 0.5)
    is_key = named and not _is_key_of_few(column.name, present)
    if (many and is_unique) or (is_key and len(counts) > min(10, len(present) / 2)):
        reason = f"{len(counts):,} different values, like an identifier"
        return ColumnKind("identifier", missing, reason)
    return ColumnKind("many levels" if many else "category", missing)


def _share(values: pl.Series) -> float:
    return float(values.to_numpy().mean())


def is_named_like_a_key(name: str) -> bool:
    """Whether the name is that of an identifier, a row counter or a subject."""
    return _named_identifier(name) or bool(
        _SUBJECT.match(name) or (len(name) > 1 and _COUNTER.match(name))
    )


def is_named_like_a_measurement(name: str) -> bool:
    return bool(_MEASURED.search(name))


def is_named_like_a_subject(name: str) -> bool:
    """Whether the name says that its values stand for someone or something, each of its own."""
    return _named_identifier(name) or bool(_SUBJECT.match(name) or _PERSONAL.search(name))
