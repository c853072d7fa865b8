"""From a table's columns to coded rows, in a way that a model file can repeat."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.memory import check_room
from ..runtime.wording import listed
from .coded import MOST_CATEGORIES, Coded, Columns, Feature
from .column import Column
from .table import Table
from .usual import Usual

Unread = Counter[tuple[str, str | float]]  # rows, by column and unseen category or code for a gap


@dataclass(frozen=True)
class Schema:
    """The features of a model, and what else its table had."""

    features: tuple[Feature, ...]
    left_out: dict[str, str]  # why, by name
    identifier: str | None
    source: tuple[str, ...]  # all columns in their order, for files without a header
    sparse_width: int = 0  # for svmlight files, which have no named columns
    usual: tuple[Usual, ...] = ()  # of each feature, if that is known
    spare: tuple[str, ...] = ()  # features that the model does not read, and a table may lack
    is_dna: bool = False  # whether the sequences are bases, whose letter case means nothing

    @classmethod
    def of(cls, table: "Table", exclude: Sequence[str] = (), use: Sequence[str] = ()) -> "Schema":
        """All columns that can be learned from, less `exclude`, plus those to `use` regardless."""
        excluded, wanted = ({table[name].name for name in names} for names in (exclude, use))
        features, usual, left_out = [], [], {}
        for column in table.columns:
            name, kind = column.name, table.kinds[column.name]
            if name in excluded:
                continue
            if kind.reason and name not in wanted:
                left_out[name] = kind.reason
            elif kind.name == "number" or (kind.reason and not column.parsed.words.size):
                features.append(Feature(name))
                is_lenient = column.declared == "number"
                usual.append(Usual.of(table.numbers(column), column.parsed.unit, is_lenient))
            else:
                levels = categories_of(column)
                features.append(Feature(name, "category", levels))
                usual.append(Usual.of_levels(column.codes(levels)[0], len(levels)))
        if not features:
            reasons = "; ".join(f'"{name}": {why}' for name, why in list(left_out.items())[:4])
            raise InputError(f"No column is left to learn from. {reasons}".strip())
        source = tuple(table.names)
        return cls(tuple(features), left_out, identifier_of(table), source, usual=tuple(usual))

    @classmethod
    def of_sequences(cls, table: "Table", name: str) -> "Schema":
        column = table[name]
        is_dna = column.text.str.contains(r"(?i)^[acgtun\s-]*$").all()
        feature, identifier = Feature(column.name, "sequence"), identifier_of(table, column.name)
        return cls((feature,), {}, identifier, tuple(table.names), is_dna=bool(is_dna))

    @cached_property
    def columns(self) -> Columns:
        return Columns(self.features)

    @property
    def names(self) -> list[str]:
        """The names of the expanded columns."""
        return self.columns.expanded_names

    @property
    def is_sequence(self) -> bool:
        return bool(self.features) and self.features[0].kind == "sequence"

    @property
    def text_columns(self) -> list[str]:
        """The columns whose cells a new file must keep as typed."""
        typed = [feature.name for feature in self.features if feature.kind != "number"]
        return [*typed, self.identifier] if self.identifier else typed

    def lookup(self, table: "Table") -> Callable[[str], Column | None]:
        """Finds a column by name or, if the table has no header, by position."""
        if table.headed:
            return table.get
        names = self.columns.names
        kept, needed = {*names, *self.left_out}, [n for n in names if n not in self.spare]
        for order in (self.source, [name for name in self.source if name in kept], names, needed):
            if len(order) == len(table.columns):
                return dict(zip(order, table.columns)).get
        raise InputError(
            f"The table has no header and {len(table.columns):,} columns, but the model needs "
            f"{len(needed):,}: {listed(needed)}."
        )

    def needed(self, table: "Table") -> dict[int, Column]:
        """The column of each feature that the model reads, by the feature's index."""
        find, spare = self.lookup(table), set(self.spare)
        found = {j: find(f.name) for j, f in enumerate(self.features) if f.name not in spare}
        if absent := [self.features[j].name for j, column in found.items() if column is None]:
            raise InputError(f"The table lacks a column that the model needs: {listed(absent)}.")
        return {j: column for j, column in found.items() if column is not None}

    def sequences(self, table: "Table") -> Array:
        text = self.needed(table)[0].text.fill_null("").str.replace_all(r"\s", "")
        return np.array((text.str.to_uppercase() if self.is_dna else text).to_list(), object)

    def encode(self, table: "Table") -> tuple[Coded, Unread]:
        """The coded rows, with NaN for gaps; and the cells that were taken as gaps."""
        width, unread = len(self.features), Unread()
        check_room(8 * len(table) * width, "The features", "Use --stream, or --ignore columns.")
        parts = [np.broadcast_to(np.nan, len(table))] * width
        for j, column in self.needed(table).items():
            feature = self.features[j]
            others: Mapping[float, int] | Mapping[str, int]
            if feature.kind == "number":
                parts[j], others = self._numbers(j, table, column)
            else:
                parts[j], others = column.codes(feature.categories)
            unread.update({(feature.name, value): count for value, count in others.items()})
        X = np.empty((len(table), width))
        step = max(2**16 // width, 2048)
        for start in range(0, len(X), step):  # turned in pieces that stay in cache
            X[start : start + step] = np.array([part[start : start + step] for part in parts]).T
        return Coded(X, self.columns), unread

    def _numbers(self, j: int, table: "Table", column: Column) -> tuple[Array, dict[float, int]]:
        if not self.usual:
            return table.numbers(column), {}
        usual = self.usual[j]
        numbers = table.numbers(column, usual.words_are_gaps)
        if not (rows := usual.coded_rows(numbers)).size:
            return numbers, {}
        codes, numbers = Counter(numbers[rows].tolist()), numbers.copy()
        numbers[rows] = np.nan
        return numbers, codes


def categories_of(column: Column) -> tuple[str, ...]:
    categories = column.categories.drop_nulls().unique().sort()
    if len(categories) > MOST_CATEGORIES:
        raise InputError(
            f'Column "{column.name}" has {len(categories):,} categories; the limit is '
            f"{MOST_CATEGORIES:,}."
        )
    return tuple(categories)


def identifier_of(table: "Table", but: str | None = None) -> str | None:
    """The column that best tells rows apart, among those that are identifiers."""
    names = [
        name for name, kind in table.kinds.items() if kind.name == "identifier" and name != but
    ]
    return max(names[:20], key=lambda name: table[name].text.n_unique(), default=None)
