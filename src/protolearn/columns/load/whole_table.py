"""From a path or a frame to a `Table`."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

import polars as pl

from ...engine import Array
from ...io.options import Options
from ...io.reading import Readable
from ...runtime.errors import InputError
from ...runtime.memory import check_room
from ..schema import Schema
from ..table import Table
from .sample_labels import blocks_with_labels
from .target_column import choose_target, holds_classes

_BYTES_FOR_A_CELL = 40  # a rough allowance, so that reading stops before memory runs out


class WholeTable(Table):
    """All rows of a table, as `read_table` gives them."""

    def split(
        self, target: str | None = None, ignore: Sequence[str] = ()
    ) -> tuple[pl.DataFrame, Array]:
        """The features and the target of the labelled rows.

        Parameters
        ----------
        target : str, optional
            By default, the column that `protolearn fit` would take.
        ignore : sequence of str
            Columns to leave out.

        Returns
        -------
        X : polars.DataFrame
            Numbers only: a category is a 0/1 column for each level.
        y : ndarray
            Labels as text, or numbers.
        """
        column, _ = choose_target(self, target, ignore)
        schema = Schema.of(self, [column.name, *ignore])
        rows, _ = schema.encode(self)
        frame = pl.from_numpy(rows.expanded(), schema.names, orient="row")
        if holds_classes(self, column):
            y = column.labels
        else:
            y = pl.Series(self.numbers(column), nan_to_null=True)
        return frame.filter(y.is_not_null()), y.drop_nulls().to_numpy()


def read_table(source: Readable, **options: Any) -> WholeTable:
    """Read a file ("-" is standard input), a folder of files, a data frame or an array.

    The keywords are those of `Options`. `Table.split` then gives features and labels.

    Parameters
    ----------
    source : path, data frame or array
        What to read.
    **options
        How to read it, such as `separator`, `decimal`, `sheet` or `missing`.

    Returns
    -------
    Table
        The columns, each with its kind.
    """
    given = Options(**options)
    return whole_table(read_blocks(source, given), given)


def whole_table(parts: Iterator[Table], options: Options) -> WholeTable:
    """Of the `parts` that `read_blocks` gives under these `options`."""
    blocks = []
    for block in parts:
        blocks.append(block)
        size = _BYTES_FOR_A_CELL * len(block) * len(block.columns)
        check_room(size, "More rows", "Use the command, with --stream.")
    table = Table.joined(blocks)
    if not len(table):
        raise InputError("The table has a header but no rows.")
    whole = WholeTable(**{field.name: getattr(table, field.name) for field in fields(table)})
    is_new = bool(options.expected)  # a model gives an answer for each of its rows
    return whole if is_new else whole.without_totals().with_spellings_settled()


def read_blocks(
    source: Readable, options: Options, samples: "Readable | None" = None, group: str | None = None
) -> Iterator[Table]:
    """The table, some rows at a time where its format allows. A table of `samples` adds their
    labels; in a single table, the column `group` names them."""
    blocks = blocks_with_labels(source, options, samples, group)
    if not (options.category or options.number):
        return blocks
    return (block.declaring(options.category, options.number) for block in blocks)
