"""A table that has been read."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ..engine import Array
from ..errors import InputError
from .column import Column, key_of
from .kinds import Kind, kinds_of


@dataclass(frozen=True)
class Table:
    """Columns, the place of each row in its file, and `notes` on what was skipped."""

    columns: list[Column]
    lines: Array
    notes: list[str]
    headed: bool
    unit: str  # what `lines` count

    @classmethod
    def joined(cls, blocks: list["Table"]) -> "Table":
        """One table of all `blocks`, which are emptied on the way to save memory."""
        if not blocks:
            raise InputError("The table is empty.")
        if any(block.names != blocks[0].names for block in blocks[1:]):
            raise InputError("The parts of this table do not have the same columns.")
        columns = [Column.joined([b.columns.pop() for b in blocks]) for _ in blocks[0].names]
        lines, notes = (
            np.concatenate([b.lines for b in blocks]),
            [n for b in blocks for n in b.notes],
        )
        return replace(blocks[0], columns=columns[::-1], lines=lines, notes=notes)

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
    def kinds(self) -> dict[str, Kind]:
        """What each column is, by name."""
        return dict(zip(self.names, kinds_of(self.columns, self.headed)))

    @cached_property
    def _index(self) -> dict[str, Column]:
        keys = Counter(map(key_of, self.names))
        loose = {key_of(c.name): c for c in self.columns if keys[key_of(c.name)] == 1}
        return loose | {column.name: column for column in self.columns}

    def get(self, name: str) -> Column | None:
        """The column of this name, in any letter case."""
        return self._index.get(name, self._index.get(key_of(name)))

    def __getitem__(self, name: str | int) -> Column:
        """The column of this name, or else of this number, counted from 1."""
        if (column := self.get(name := str(name))) is not None:
            return column
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        close = difflib.get_close_matches(name, self.names[:5000], 3) or self.names
        raise InputError(f'There is no column "{name}". There is {listed(close, 8)}.')

    def take(self, rows: Array) -> "Table":
        return replace(self, columns=[c.take(rows) for c in self.columns], lines=self.lines[rows])

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def numbers(self, column: Column) -> Array:
        """The column as numbers. A word or an infinity among them is an error."""
        numbers, words = column.parsed
        if words.size:
            word = column.text[int(words[0])]
            more = f", and {len(words) - 1:,} more words" if len(words) > 1 else ""
            if np.isnan(numbers).all():
                raise InputError(
                    f'Column "{column.name}" should hold plain numbers, but has "{word}" on '
                    f"{self.place(words[0])}{more}. Move any unit into its name, use one "
                    "decimal mark in the whole file, or --ignore the column."
                )
            raise InputError(
                f'Column "{column.name}" has "{word}" on {self.place(words[0])}{more}; mend it, or '
                f'pass --missing "{word}" to treat it as empty.'
            )
        if (infinite := np.isinf(numbers)).any():
            raise InputError(
                f'Column "{column.name}" has an infinite value on '
                f"{self.place(int(infinite.argmax()))}; "
                f"mend it, or pass --missing={numbers[infinite.argmax()]} to treat it as empty."
            )
        return numbers

    def to_polars(self) -> pl.DataFrame:
        """All columns: those of numbers as floats, and the others as text."""
        return pl.DataFrame(
            pl.Series(c.name, self.numbers(c), nan_to_null=True)
            if self.kinds[c.name].name == "number"
            else c.labels.alias(c.name)
            for c in self.columns
        )

    def split(
        self, target: str | None = None, ignore: Sequence[str] = ()
    ) -> tuple[pl.DataFrame, Array]:
        """The features as numbers and the labels, of the labelled rows, as `fit` takes them."""
        from .roles import choose_target
        from .schema import Schema

        column, _ = choose_target(self, target, ignore)
        schema, known = Schema.of(self, [column.name, *ignore]), column.labels.is_not_null()
        frame = pl.from_numpy(schema.encode(self)[0], schema.names, orient="row")
        return frame.filter(known), column.labels.drop_nulls().to_numpy()


def unique_names(names: list[str]) -> list[str]:
    """A name for every column, and no two alike."""
    seen: Counter[str] = Counter()
    unique = []
    for j, given in enumerate(names):
        name = stem = " ".join(given.split()) or f"column {j + 1}"
        while seen[name]:
            seen[stem] += 1
            name = f"{stem} ({seen[stem]})"
        seen[name] += 1
        unique.append(name)
    return unique


def listed(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + rest
