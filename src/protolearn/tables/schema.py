"""From a table's columns to a matrix, in a way that a model file can repeat."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ..engine import Array
from ..errors import InputError
from ..memory import check_room
from .column import Column, folded
from .options import MOST_CATEGORIES
from .reading import read_table
from .table import Table, listed, unique_names

Unseen = Counter[tuple[str, str]]  # rows, by column and category


@dataclass(frozen=True)
class Feature:
    """A number, a sequence, or a category: 0 or 1 if there are two, else a 0/1 column for each."""

    name: str
    kind: str = "number"
    categories: tuple[str, ...] = ()

    @property
    def coded(self) -> tuple[str, ...]:
        return self.categories[1:] if len(self.categories) == 2 else self.categories

    @property
    def names(self) -> list[str]:
        return [f"{self.name} = {category}" for category in self.coded] or [self.name]

    def codes(self, column: Column, unseen: Unseen) -> Array:
        """The index of each row's category; NaN for a gap or a category not seen in training."""
        known = column.text.is_in(list(self.categories)).fill_null(False).to_numpy()
        text = column.text.set(pl.Series(column.notation.gaps(column.text) & ~known), None)
        exact = {category: j for j, category in enumerate(self.categories)}
        loose = {folded(category): j for category, j in exact.items()}
        codes = {}
        for value, count in text.drop_nulls().rename("value").value_counts().rows():
            codes[value] = exact.get(value, loose.get(folded(value), np.nan))
            if np.isnan(codes[value]):
                unseen[self.name, value] += count
        numbers = pl.Series(list(codes.values()), dtype=pl.Float64, strict=False)
        keys = pl.Series(list(codes), dtype=pl.String)
        return text.replace_strict(keys, numbers, default=None, return_dtype=pl.Float64).to_numpy()


@dataclass(frozen=True)
class Schema:
    """The features of a model, and what else its table had."""

    features: tuple[Feature, ...]
    left_out: dict[str, str]  # why, by name
    identifier: str | None
    source: tuple[str, ...]  # all columns in their order, for files without a header
    sparse_width: int = 0  # for svmlight files, which have no named columns

    @classmethod
    def of(cls, table: Table, exclude: Sequence[str] = (), use: Sequence[str] = ()) -> "Schema":
        """All columns that can be learned from, less `exclude`, plus those to `use` regardless."""
        excluded, wanted = ({table[name].name for name in names} for names in (exclude, use))
        features, left_out = [], {}
        for column in table.columns:
            kind = table.kinds[column.name]
            if column.name in excluded:
                continue
            if kind.reason and column.name not in wanted:
                left_out[column.name] = kind.reason
            elif kind.name == "number" or (kind.reason and not column.parsed[1].size):
                features.append(Feature(column.name))
            else:
                features.append(Feature(column.name, "category", categories_of(column)))
        if not features:
            reasons = "; ".join(f'"{name}": {why}' for name, why in list(left_out.items())[:4])
            raise InputError(f"No column is left to learn from. {reasons}".strip())
        return cls(tuple(features), left_out, identifier_of(table), tuple(table.names))

    @cached_property
    def names(self) -> list[str]:
        """The names of the matrix's columns."""
        return unique_names([name for feature in self.features for name in feature.names])

    @property
    def is_sequence(self) -> bool:
        return bool(self.features) and self.features[0].kind == "sequence"

    @property
    def reading(self) -> dict[str, Any]:
        """The `Options` that keep a new file's cells as this schema needs them."""
        typed = [f.name for f in self.features if f.kind != "number"]
        return {
            "as_text": typed + [self.identifier] * bool(self.identifier),
            "expected": self.source,
        }

    def lookup(self, table: Table) -> Callable[[str], Column | None]:
        """Finds a column by name or, if the table has no header, by position."""
        if table.headed:
            return table.get
        names = [feature.name for feature in self.features]
        kept = {*names, *self.left_out}
        for order in (self.source, [name for name in self.source if name in kept], names):
            if len(order) == len(table.columns):
                return dict(zip(order, table.columns)).get
        raise InputError(
            f"The table has no header and {len(table.columns):,} columns, but the model needs "
            f"{len(names):,}: {listed(names)}."
        )

    def columns(self, table: Table) -> list[Column]:
        """Each feature's column."""
        find = self.lookup(table)
        found = {feature.name: find(feature.name) for feature in self.features}
        if absent := [name for name, column in found.items() if column is None]:
            raise InputError(f"The table lacks a column that the model needs: {listed(absent)}.")
        return [column for column in found.values() if column is not None]

    def encode(self, table: Table) -> tuple[Array, Unseen]:
        """The matrix, with NaN for gaps; and the categories that it took as gaps."""
        columns, unseen = self.columns(table), Unseen()
        if self.is_sequence:
            text = columns[0].text.fill_null("").str.replace_all(r"\s", "")
            return np.array(text.to_list(), object), unseen
        check_room(
            8 * len(table) * len(self.names), "The features", "Use --stream, or --ignore columns."
        )
        parts: list[Array] = []
        for feature, column in zip(self.features, columns):
            if feature.kind == "number":
                parts.append(table.numbers(column))
                continue
            codes, first = feature.codes(column, unseen), len(feature.categories) == 2
            parts += [
                np.where(np.isnan(codes), np.float32("nan"), codes == j)
                for j in range(first, len(feature.categories))
            ]
        X = np.empty((len(table), len(parts)))
        step = max(2**16 // len(parts), 2048)
        for start in range(0, len(X), step):  # turned in pieces that stay in cache
            X[start : start + step] = np.array([part[start : start + step] for part in parts]).T
        return X, unseen

    def readable(self, row: Array) -> list[tuple[str, float | str]]:
        """A row of the matrix as each feature's number, or its likeliest category."""
        values: list[tuple[str, float | str]] = []
        at = 0
        for feature in self.features:
            own = row[at : (at := at + len(feature.names))]
            if feature.kind == "number" or np.isnan(own).any():
                values.append((feature.name, float(own[0])))
            else:
                shares = np.r_[1 - own, own] if len(feature.categories) == 2 else own
                values.append((feature.name, feature.categories[shares.argmax()]))
        return values


def categories_of(column: Column) -> tuple[str, ...]:
    categories = column.categories.drop_nulls().unique().sort()
    if len(categories) > MOST_CATEGORIES:
        raise InputError(
            f'Column "{column.name}" has {len(categories):,} categories; the limit is '
            f"{MOST_CATEGORIES:,}."
        )
    return tuple(categories)


def identifier_of(table: Table, but: str | None = None) -> str | None:
    """The column that best tells rows apart, among those that are identifiers."""
    names = [
        name for name, kind in table.kinds.items() if kind.name == "identifier" and name != but
    ]
    return max(names[:20], key=lambda name: table[name].text.n_unique(), default=None)


@dataclass(frozen=True)
class TableModel:
    """An estimator with the preprocessing of its table. Its methods take a path, a data frame or
    a `Table`; fitted attributes such as `prototypes_` are the estimator's."""

    schema: Schema
    estimator: Any
    missing: tuple[str, ...] = ()  # the user's spellings of a gap
    unit_labels: Array | None = None  # of a map: each unit's majority label
    unit_regions: Array | None = None

    def __getattr__(self, name: str) -> Any:
        if name.endswith("_") and not name.startswith("_"):
            return getattr(self.estimator, name)
        raise AttributeError(name)

    def encode(self, source: Any) -> Array:
        if sparse.issparse(source):
            return source
        if not isinstance(source, Table):
            source = read_table(source, missing=self.missing, **self.schema.reading)
        return self.schema.encode(source)[0]

    def predict(self, source: Any) -> Array:
        return self.estimator.predict(self.encode(source))

    def predict_proba(self, source: Any) -> Array:
        return self.estimator.predict_proba(self.encode(source))

    def transform(self, source: Any) -> Array:
        return self.estimator.transform(self.encode(source))

    def explain(self, source: Any) -> Any:
        return self.estimator.explain(self.encode(source))
