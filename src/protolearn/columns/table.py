"""A table that has been read."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from ..engine import Array
from ..io.cells import numeric, units_in
from ..io.column_names import key_of
from ..io.raw_column import FILE_NAMES
from ..io.raw_table import RawTable
from ..runtime.errors import InputError
from ..runtime.wording import counted_as, listed
from .cells.column import Column
from .detect.recognition import ColumnKind, kinds_of
from .detect.rival_spellings import with_rivals_apart
from .detect.totals import row_of_totals
from .kinds.registry import recognised

_LETTERED = r"(?i)^\d+[a-c]$"  # such as 136A, which is a code and has no unit
_PAIR = 2  # samples, such as treated and untreated, whose labels differ and yet are no names
_SEARCHED = 5000  # names, for one that is like a mistyped one; more would keep the error waiting


@dataclass(frozen=True)
class Table:
    """Columns, the place of each row in its file, and `notes` on what was skipped."""

    columns: list[Column]
    lines: Array
    notes: list[str]
    headed: bool
    unit: str  # what `lines` count
    weights: Array | None = None  # of the rows, where the file gives any
    weighted_by: str | None = None  # the column of weights, where the file names one
    headers: dict[str, str] = field(default_factory=dict)  # as typed, by the tidied name
    sample: str | None = None  # the column of each row's sample, where the source tells it
    sample_labels: tuple[str, ...] = ()  # the columns that came from a table of samples

    @classmethod
    def of(cls, raw: RawTable) -> "Table":
        parts = {part.name: getattr(raw, part.name) for part in fields(raw)}
        parts["columns"] = list(map(Column.of, raw.columns))
        return cls(**parts)

    @classmethod
    def joined(cls, blocks: list["Table"]) -> "Table":
        """One table of all `blocks`, which are emptied on the way to save memory."""
        if not blocks:
            raise InputError("The table is empty.")
        if any(block.names != blocks[0].names for block in blocks[1:]):
            raise InputError("The parts of this table do not have the same columns.")
        first, *others = blocks
        last_first = []
        while first.columns:
            column = first.columns.pop()
            last_first.append(column.followed_by([block.columns.pop() for block in others]))
        lines = np.concatenate([block.lines for block in blocks])
        notes = [note for block in blocks for note in block.notes]
        return replace(first, columns=last_first[::-1], lines=lines, notes=notes)

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows and {len(self.columns):,} columns>"

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    @cached_property
    def kinds(self) -> dict[str, ColumnKind]:
        """What each column is, by name."""
        kinds = dict(zip(self.names, kinds_of(self.columns, recognised, self.headed)))
        if self.files is None or not len(self):
            return kinds
        # Numbers that count the rows start anew in each file, so only one file shows them.
        rows = np.flatnonzero(self.files.text == self.files.text[0])
        in_first = kinds_of([column.take(rows) for column in self.columns], recognised, self.headed)
        for name, kind in zip(self.names, in_first):
            if kind.name == "identifier" and kinds[name].name == "number":
                kinds[name] = replace(kind, missing=kinds[name].missing)
        return kinds

    @cached_property
    def files(self) -> Column | None:
        """The column that names each row's file, if the table is a folder's."""
        named = (column for column in reversed(self.columns) if column.declared == FILE_NAMES)
        return next(named, None)

    @property
    def of_samples(self) -> list[str]:
        """The columns that tell of each row's sample, and not of the row."""
        return [self.sample, *self.sample_labels] if self.sample else []

    def shared_labels(self) -> list[str]:
        """The `sample_labels` by which samples can be compared: amounts, and classes that are more
        than another name for each sample."""
        shared = []
        for name in self.sample_labels:
            labels = self[name].labels
            samples = self[str(self.sample)].text
            count = samples.filter(labels.is_not_null()).n_unique()
            is_shared = labels.drop_nulls().n_unique() < count or count <= _PAIR
            is_plain = self.kinds[name].name in ("number", "category")
            if is_plain and (is_shared or self[name].declared == "number"):
                shared.append(name)
        return shared

    @cached_property
    def _index(self) -> dict[str, Column]:
        keys = list(map(key_of, self.names))
        counts = Counter(keys)
        loose = {key: column for key, column in zip(keys, self.columns) if counts[key] == 1}
        return loose | {column.name: column for column in self.columns}

    def get(self, name: str) -> Column | None:
        """The column of this name, in any letter case."""
        return self._index.get(name, self._index.get(key_of(name)))

    def __getitem__(self, name: str | int) -> Column:
        """The column of this name, or else of this number, counted from 1."""
        name = str(name)
        if (column := self.get(name)) is not None:
            return column
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        close = difflib.get_close_matches(name, self.names[:_SEARCHED], n=3)
        raise InputError(f'There is no column "{name}". There is {listed(close or self.names, 8)}.')

    def take(self, rows: Array) -> Self:
        columns = [column.take(rows) for column in self.columns]
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, columns=columns, lines=self.lines[rows], weights=weights)

    def place(self, row: int) -> str:
        place = f"{self.unit} {self.lines[row]}"
        return place if self.files is None else f'{place} of "{self.files.text[int(row)]}"'

    def declaring(self, category: Sequence[str], number: Sequence[str]) -> "Table":
        """The table, with the kinds of these columns settled."""
        kinds = {self[name].name: "category" for name in category}
        for name in number:
            if kinds.setdefault(self[name].name, "number") != "number":
                raise InputError(f'"{name}" cannot be both a --category and a --number.')
        columns = [
            replace(column, declared=kinds[column.name], is_settled=True)
            if column.name in kinds
            else column
            for column in self.columns
        ]
        return replace(self, columns=columns)

    def without_totals(self) -> Self:
        """The table, less a last or a first row that is the sum of the others."""
        row = row_of_totals(self.columns, len(self))
        if row is None:
            return self
        note = f"Left out {self.place(row)}, which is the sum of the other rows."
        others = self.take(np.delete(np.arange(len(self)), row))
        return replace(others, notes=[*self.notes, note])

    def with_spellings_settled(self, target: ArrayLike | None = None) -> Self:
        """The table, in which two common spellings stay two values if they behave differently in
        another column, or in the `target` of its rows."""
        columns = with_rivals_apart(self.columns, target, recognised)
        is_same = all(new is old for new, old in zip(columns, self.columns))
        return self if is_same else replace(self, columns=columns)

    def _ambiguity(self, column: Column) -> InputError | None:
        """Where the words among a column's numbers are numbers too, but not to be compared."""
        words = column.parsed.words
        name = column.name
        units = units_in(column.text[words])
        if not units.has_nulls() and not column.text[words].str.contains(_LETTERED).all():
            rarest = units.value_counts(sort=True)[-1, 0]
            row = int(words[(units == rarest).arg_max() or 0])
            return InputError(
                f'Column "{name}" has "{column.text[row]}" on {self.place(row)}, but not all its '
                f'numbers have that unit. Give them one unit, or pass --category "{name}".'
            )
        word = column.text[int(words[0])]
        if numeric(column.text[words]).all():
            return InputError(
                f'Column "{name}" has "{word}" on {self.place(words[0])}, with another decimal '
                "mark than the file's other numbers. Use one mark throughout."
            )
        return None

    def words_in(self, column: Column) -> pl.Series:
        """The cells of a column of numbers that are words or infinite, and null for the others."""
        if column.parsed.words.size and (error := self._ambiguity(column)):
            raise error
        is_word = np.isinf(column.numbers)
        is_word[column.parsed.words] = True
        return column.categories.set(pl.Series(~is_word), None)

    def _word_among_numbers(self, column: Column) -> InputError:
        words = column.parsed.words
        name = column.name
        word = column.text[int(words[0])]
        more = f", and {counted_as(len(words) - 1, 'more word')}" if len(words) > 1 else ""
        return InputError(
            f'Column "{name}" has "{word}" on {self.place(words[0])}{more}. Mend it; or pass '
            f'--missing "{word}" to treat it as empty, --number "{name}" to treat all its words '
            f'so, or --category "{name}" if it holds codes.'
        )

    def numbers(self, column: Column) -> Array:
        """The column as numbers. An infinity is an error, and so is a word, unless the user has
        said that the column holds numbers."""
        numbers = column.numbers
        if column.parsed.words.size and column.declared != "number":
            raise self._ambiguity(column) or self._word_among_numbers(column)
        is_infinite = np.isinf(numbers)
        if is_infinite.any():
            row = int(is_infinite.argmax())
            raise InputError(
                f'Column "{column.name}" has an infinite value on {self.place(row)}; '
                f"mend it, or pass --missing={numbers[row]} to treat it as empty."
            )
        return numbers

    def weights_from(self, name: str | None) -> Array | None:
        """Those in the column of this `name`, if there is one; or else any that the file gives."""
        if not (name and self.get(name)):
            return self.weights
        weights = self.numbers(self[name])
        if (weights < 0).any():
            row = int((weights < 0).argmax())
            raise InputError(f'The weight "{name}" is negative on {self.place(row)}.')
        return weights

    def to_polars(self) -> pl.DataFrame:
        """All columns: those of numbers as floats, and the others as text."""
        series = []
        for column in self.columns:
            has_words = not column.declared and column.parsed.words.size > 0
            if self.kinds[column.name].name == "number" and not has_words:
                series.append(pl.Series(column.name, self.numbers(column), nan_to_null=True))
            else:
                series.append(column.labels.alias(column.name))
        return pl.DataFrame(series)
