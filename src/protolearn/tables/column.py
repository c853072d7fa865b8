"""One column of a table, held as numbers or as text."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from ..engine import Array
from .cells import Notation
from .options import MOST_CATEGORIES


@dataclass(frozen=True)
class Column:
    """Holds `values`, with any words among them in `strays` by row, or else `cells` as typed."""

    name: str
    notation: Notation
    values: pl.Series | None = None
    strays: dict[int, str] = field(default_factory=dict)
    cells: pl.Series | None = None
    declared: str | None = None  # the kind, where the file's format states it

    def __len__(self) -> int:
        return len(self.text if self.values is None else self.values)

    @cached_property
    def parsed(self) -> tuple[Array, Array]:
        """The numbers, and the rows that hold words."""
        if self.values is not None:
            return self.values.to_numpy(), np.array(list(self.strays), int)
        numbers, words = self.notation.parse(self.text)
        return numbers, np.flatnonzero(words)

    @property
    def numbers(self) -> Array:
        return self.parsed[0]

    @property
    def text(self) -> pl.Series:
        """The cells as typed, but for spaces around them."""
        if self.values is None:
            return pl.Series(self.cells)
        text = self.values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return text.scatter(list(self.strays), list(self.strays.values())) if self.strays else text

    @cached_property
    def categories(self) -> pl.Series:
        """`text`, with null for a gap, and one spelling for each category."""
        gaps = self.notation.gaps(self.text)
        if (self.text == "+").any():  # then a dash is a minus
            gaps = gaps & (self.text != "-").fill_null(True).to_numpy()
        return _one_spelling(self.text.set(pl.Series(gaps), None))

    @cached_property
    def labels(self) -> pl.Series:
        """Like `categories`, but "NA" is a label, unless all others are plain numbers."""
        known = self.categories.drop_nulls().unique()
        if len(known) > 1 and known.str.contains(r"^-?(0|[1-9]\d*)([.,]\d+)?$").all():
            return self.categories
        return _one_spelling(
            self.text.set(pl.Series(self.notation.gaps(self.text, ("#n/a",))), None)
        )

    def take(self, rows: Array) -> "Column":
        """The column at the ascending `rows`."""
        if self.values is None:
            return replace(self, cells=self.text[rows])
        at = np.flatnonzero(np.isin(rows, list(self.strays))).tolist() if self.strays else []
        return replace(self, values=self.values[rows], strays={i: self.strays[rows[i]] for i in at})

    @classmethod
    def joined(cls, parts: Sequence["Column"]) -> "Column":
        if len(parts) == 1:
            return parts[0]
        if any(part.values is None for part in parts):
            return replace(
                parts[0], values=None, strays={}, cells=pl.concat([p.text for p in parts])
            )
        starts = np.cumsum([0, *map(len, parts)]).tolist()
        strays = {at + row: word for at, p in zip(starts, parts) for row, word in p.strays.items()}
        return replace(
            parts[0],
            values=pl.concat([pl.Series(p.values) for p in parts], rechunk=True),
            strays=strays,
        )


def _one_spelling(text: pl.Series) -> pl.Series:
    """Give "Male", "male" and "MALE" their commonest spelling.

    Case stays where it may carry meaning: in single letters and in genotypes such as Aa and aa.
    """
    counts = (
        text.drop_nulls().rename("value").value_counts().sort("count", "value", descending=True)
    )
    values = counts["value"]
    if len(values) > 100 * MOST_CATEGORIES:  # identifiers or free text
        return text
    lower = pl.Series(list(map(folded, values)), dtype=pl.String)
    if lower.n_unique() == len(lower):
        return text
    coded = lower.str.contains(r"^(.|(aa|bb|cc|dd|ee|ff|gg|hh|ll|mm|pp|rr|ss|tt|ww|xx|yy)+)$").all()
    if coded and set(lower) not in ({"y", "n"}, {"m", "f"}, {"t", "f"}):
        return text
    commonest = dict(zip(lower[::-1], values[::-1]))
    return text.replace(values, [commonest[key] for key in lower])


def folded(category: str) -> str:
    """What two spellings of a category have in common."""
    return " ".join(unicodedata.normalize("NFKC", category).casefold().split()).rstrip(".")


def key_of(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return folded(name.replace("_", " "))
