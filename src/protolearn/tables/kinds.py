"""What a column is: numbers, categories, or something that must not be learned from."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..engine import Array
from .cells import numeric
from .column import Column
from .options import MOST_CATEGORIES

_IDENTIFIER = re.compile(
    r"(^|[\W_])(id|uid|uuid|ident|identifier)$|^id[\W_]|^unnamed: ?0$|^__index", re.I
)
_COUNTER = re.compile(
    r"^(#|n|x|no\.?|nr\.?|num|index|idx|key|code|name|obs|(row|sample|subject|patient|case|record|serial"
    r"|observation|specimen|participant|customer)[\W_]*(code)?[\W_]*(s|#|no\.?|nr\.?|num|number|names?|code)?)$",
    re.I,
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
    numbers, words = column.parsed
    gaps = np.isnan(numbers)
    count, missing = len(numbers) - int(gaps.sum()), int(gaps.sum()) - len(words)
    if column.declared or len(words) > count or (len(words) and _mixed_codes(column, count)):
        return _of_text(column)
    if not count:
        return Kind("empty", missing, "empty")
    present = numbers[~gaps] if count < len(numbers) else numbers
    if present[0] == present[-1] and not len(words) and present.min() == present.max():
        return Kind("constant", missing, "one value only")
    if (
        np.isfinite(present[:100]).all()
        and present[0] % 1 == 0
        and np.isfinite(present).all()
        and _whole(present)
    ):
        if _counts_rows(present, column.name, position):
            return Kind("identifier", missing, "a row number or identifier")
        if (
            re.search("date|datum", column.name, re.I)
            and present.min() > 19e6
            and present.max() < 21e6
        ):
            return Kind("date", missing, "dates")
    return Kind("number", missing)


def _mixed_codes(column: Column, count: int) -> bool:
    """Categories such as 1, 2, 3 and "4+": few values, and the words are no rare slips."""
    numbers, words = column.parsed
    distinct, spellings = len(np.unique(numbers[~np.isnan(numbers)])), column.text[words].unique()
    if distinct > 10 or len(words) < 0.1 * count:
        return False
    coded = spellings.str.contains(r"\d|^.$|more").all() and len(spellings) <= len(words) / 3
    return coded or distinct <= len(spellings)


def _named_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(name) or re.search("[a-z]I[Dd]$", name))


def _counts_rows(values: Array, name: str, position: int) -> bool:
    n, steps = len(values), np.diff(values)
    named, counter = (
        _named_identifier(name),
        _COUNTER.match(name) and name.lower() not in ("x", "n"),
    )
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
    values, once = present.unique(maintain_order=True).head(1000), (counts == 1).sum()
    if column.declared == "date" or _share(values.str.contains(_DATE)) > 0.8:
        return Kind("date", missing, "dates")
    named = _named_identifier(column.name) or _COUNTER.match(column.name)
    if len(counts) == 1:
        return Kind("constant", missing, "one value only")
    units = values.str.extract(r"^-?\d[\d.,]*\s*([^\d\s.,]{1,6})$")
    if len(counts) > 10 and not units.has_nulls() and units.n_unique() <= 3 and not named:
        return Kind("number", missing)  # using it asks for the units to be taken out
    if len(counts) > 10 and not column.declared and numeric(values).all():
        return Kind("number", missing)  # or for one decimal mark throughout
    spaces = _share(values.str.count_matches(" "))
    many = len(counts) > MOST_CATEGORIES or (len(counts) > len(present) / 2 and len(counts) >= 8)
    if (many and spaces >= 2) or (spaces >= 3 and once > len(counts) / 3):
        return Kind("text", missing, "free text")
    if many or (named and len(counts) > min(10, len(present) / 2)):
        return Kind("identifier", missing, f"{len(counts):,} different values, like an identifier")
    return Kind("category", missing)


def _share(values: pl.Series) -> float:
    return float(values.to_numpy().mean())
