"""What a column is: numbers, categories, or something that must not be learned from."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..engine import Array
from ..io.cells import numeric, units_in
from .coded import MOST_CATEGORIES
from .column import Column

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
_FEWEST_SUBJECTS = 4  # fewer values under such a name are more likely a yes or no, or a kind
_FEW_CODES = 12
_CODE = (
    r"(?i)^(\d+\s?[a-z]{1,4}\d?|[a-z]{1,2}\d+[a-z]?"  # 3b, T2a
    r"|[a-z]|[iv]{1,3}[a-c]?|\d+\s?[-–/]\s?\d+|.*more)$"  # X, IIa, 18-65, 5 or more
)
_MONTH = r"(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})",
    r"(19|20)\d\d-[01]\d",
    rf"\d\d?(\.|st|nd|rd|th)?[- /]?{_MONTH},?[- /]?\d{{2,4}}",
    rf"{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}",
)
_DATE = rf"(?i)^(([a-z]{{3,9}},? )?({'|'.join(_DAYS)})(,?[ t]{_TIME})?|{_TIME})$"


@dataclass(frozen=True)
class Kind:
    """`name` is number, category, identifier, date, text, constant or empty."""

    name: str
    missing: int
    reason: str = ""  # why the column is left out, if it is


def kinds_of(columns: list[Column], headed: bool) -> list[Kind]:
    kinds = [_kind(column, j) for j, column in enumerate(columns)]
    if not headed and len(columns) >= 5:
        # With no name to go by: the only column of long whole numbers, nearly all different.
        serials = [
            j
            for j, c in enumerate(columns[:100])
            if kinds[j].name == "number" and _serial(c.numbers)
        ]
        if len(serials) == 1 and (j := serials[0]) < 3:
            kinds[j] = Kind(
                "identifier", kinds[j].missing, "long whole numbers, like an identifier"
            )
    return kinds


def _whole(numbers: Array) -> bool:
    return bool((numbers[:100] % 1 == 0).all() and (numbers % 1 == 0).all())


def _serial(numbers: Array) -> bool:
    return _whole(numbers) and numbers.min() >= 1e4 and len(np.unique(numbers)) > 0.8 * len(numbers)


def _kind(column: Column, position: int) -> Kind:
    numbers, words, limits, _ = column.parsed
    present = numbers[~np.isnan(numbers)] if np.isnan(numbers).any() else numbers
    missing = len(numbers) - len(present) - len(words)
    if column.declared == "number":
        return Kind("number", missing + len(words))
    is_bands = 0 < limits == len(present) and not column.parsed.unit  # such as ≤10 and 10+
    if column.declared or len(words) > len(present) or is_bands or _has_codes(column, present):
        return _of_text(column)
    if not len(present):
        return Kind("empty", missing, "empty")
    if present[0] == present[-1] and not len(words) and present.min() == present.max():
        # What is a gap among numbers, such as "None", may be this column's other category.
        return _of_text(column) if missing else Kind("constant", missing, "one value only")
    if np.isfinite(present).all() and _whole(present):
        if _counts_rows(present, column.name, position):
            return Kind("identifier", missing, "a row number or identifier")
        is_day = present.min() > 19e6 and present.max() < 21e6  # as in 20240131
        if is_day and re.search("date|datum", column.name, re.I):
            return Kind("date", missing, "dates")
    return Kind("number", missing)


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


def _counts_rows(values: Array, name: str, position: int) -> bool:
    n, steps = len(values), np.diff(values)
    named, counter = (
        _named_identifier(name),
        _COUNTER.match(name) and name.lower() not in ("x", "n"),
    )
    if _SUBJECT.match(name):
        return len(np.unique(values)) >= min(_FEWEST_SUBJECTS, n)
    rising = (steps > 0).all() or (steps < 0).all()
    if not (named or counter or rising or np.ptp(values) == n - 1 or (steps == 1).mean() > 0.8):
        return False
    distinct = len(np.unique(values))
    if named or counter:
        return distinct > (min(10, n / 2) if named else min(n / 2, max(10, n / 10)))
    if (
        n >= 10
        and distinct == n
        and (np.ptp(values) == n - 1 or (rising and position == 0 and n >= 30))
    ):
        return True
    return n >= 20 and (steps == 1).mean() > 0.8 and distinct > n / 4


def _of_text(column: Column) -> Kind:
    present = column.categories.drop_nulls()
    missing, counts = len(column) - len(present), present.unique_counts()
    if not len(present):
        return Kind("empty", missing, "empty")
    if column.is_settled and len(counts) > 1:
        return Kind("category", missing)
    values, once = present.unique(maintain_order=True).head(1000), (counts == 1).sum()
    if column.declared == "date" or _share(values.str.contains(_DATE)) > 0.8:
        return Kind("date", missing, "dates")
    named = _named_identifier(column.name) or _COUNTER.match(column.name)
    if len(counts) == 1:
        return Kind("constant", missing, "one value only")
    is_numbered = values.str.contains(r"\d").all() and len(counts) >= _FEWEST_SUBJECTS
    if is_numbered and _SUBJECT.match(column.name):
        return Kind("identifier", missing, "an identifier")
    if len(counts) > _FEW_CODES and not (column.declared or named):
        units = units_in(values)
        if (numeric(values) | units.is_not_null().to_numpy()).all() and units.n_unique() <= 4:
            return Kind("number", missing)  # using it asks for one unit and one decimal mark
    spaces = _share(values.str.count_matches(" "))
    many = len(counts) > MOST_CATEGORIES or (len(counts) > len(present) / 2 and len(counts) >= 8)
    if (many and spaces >= 2) or (spaces >= 3 and once > len(counts) / 3):
        return Kind("text", missing, "free text")
    if many or (named and len(counts) > min(10, len(present) / 2)):
        return Kind("identifier", missing, f"{len(counts):,} different values, like an identifier")
    return Kind("category", missing)


def _share(values: pl.Series) -> float:
    return float(values.to_numpy().mean())
