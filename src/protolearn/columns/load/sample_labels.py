"""A small table with a row for each sample, which gives that sample's rows their labels."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from ...io.column_names import unique_names
from ...io.folders import Folder, table_files
from ...io.options import Options
from ...io.raw_table import ending_with
from ...io.reading import Readable, raw_blocks
from ...io.sample_names import sample_key, sample_keys
from ...runtime.errors import InputError
from ...runtime.wording import listed
from ..cells.column import Column
from ..table import Table
from .target_column import holds_classes


@dataclass(frozen=True)
class _Match:
    """The column of the rows' `sample`; and in the table of samples, the `key` that names them,
    the row of each `sample_key`, and the other columns."""

    sample: str
    key: Column
    rows: dict[str, int]
    labels: list[Column]

    @classmethod
    def of(cls, block: Table, samples: Table, group: str | None) -> "_Match":
        sample, key = _matching_columns(block, samples, group)
        keys = sample_keys(key)
        counts = Counter(name for name in keys if name)
        if repeated := [cell for cell, name in zip(key.text, keys) if counts[name] > 1]:
            raise InputError(
                f'The table of samples has several rows for "{repeated[0]}"; keep one of them.'
            )
        others = [column for column in samples.columns if column is not key]
        all_names = unique_names([*block.names, *(column.name for column in others)])
        named = zip(others, all_names[len(block.names) :])
        labels = [replace(_settled(samples, column), name=name) for column, name in named]
        rows = {name: row for row, name in enumerate(keys) if name}
        return cls(sample.name, key, rows, labels)

    def labelled(self, block: Table, seen: dict[str, int | None]) -> Table:
        """`seen` gets each of the block's samples, with its row if it has one."""
        cells = block[self.sample].text
        rows = {name: self.rows.get(sample_key(name)) for name in _distinct(cells)}
        seen |= rows
        index = cells.replace_strict(rows, default=None, return_dtype=pl.UInt32)
        labels = [_spread(column, index) for column in self.labels]
        names = tuple(column.name for column in labels)
        columns = [*block.columns, *labels]
        return replace(block, columns=columns, sample=self.sample, sample_labels=names)

    def notes(self, seen: dict[str, int | None]) -> list[str]:
        notes = []
        used = set(seen.values())
        if unlabelled := [name for name, row in seen.items() if name and row is None]:
            notes.append(
                f"Not in the table of samples, and so without labels: {listed(unlabelled)}."
            )
        if absent := [self.key.text[row] for row in self.rows.values() if row not in used]:
            notes.append(f"In the table of samples, but not in the data: {listed(absent)}.")
        return notes


def _distinct(cells: pl.Series) -> list[str]:
    return cells.drop_nulls().unique(maintain_order=True).to_list()


def _matching_columns(block: Table, samples: Table, group: str | None) -> tuple[Column, Column]:
    """The column of the data that names the samples, and that of the table of `samples`."""
    named = [block.get(name) for name in (block.sample, group) if name]
    tried = [column for column in named if column is not None]
    if not tried:
        tried = [column for column in block.columns if samples.get(column.name) is not None]
    if not tried:
        raise InputError(
            "The table of samples shares no column's name with the data. Name the data's column "
            "of samples with --group."
        )
    for sample in tried:
        keys = set(map(sample_key, sample.levels or _distinct(sample.text))) - {""}
        namesake = None if sample is block.files else samples.get(sample.name)
        rivals = samples.columns if namesake is None else [namesake]
        counts = [len(keys.intersection(sample_keys(rival))) for rival in rivals]
        if max(counts):
            return sample, rivals[counts.index(max(counts))]
    wanted = listed(tried[0].levels or _distinct(tried[0].text), 3)
    raise InputError(
        f"No column of the table of samples names the samples, which are {wanted}. "
        f"Its columns are {listed(samples.names)}."
    )


def _settled(samples: Table, column: Column) -> Column:
    """Eight donors' ages are numbers, though among their cells eight values look like classes."""
    is_number = samples.kinds[column.name].name == "number" and not column.parsed.words.size
    if is_number and not holds_classes(samples, column):
        return replace(column, declared="number")
    return column


def _spread(column: Column, index: pl.Series) -> Column:
    """The column's cells at the rows `index`, with a gap where that is null."""
    if column.values is None:
        return replace(column, cells=column.text.gather(index))
    words = index.replace_strict(column.strays, default=None, return_dtype=pl.String)
    strays = dict(zip(words.is_not_null().arg_true(), words.drop_nulls()))
    return replace(column, values=column.values.gather(index), strays=strays)


def _read_samples(source: Readable, options: Options) -> Table:
    try:
        return Table.joined(list(map(Table.of, raw_blocks(source, options.for_samples()))))
    except InputError as error:
        raise InputError(f"The table of samples: {error}") from error


def _labelled(
    blocks: Iterator[Table], samples: Table, group: str | None, notes: list[str]
) -> Iterator[Table]:
    first = next(blocks, None)
    if first is None or not len(first):
        return iter(())
    match = _Match.of(first, samples, group)
    notes = notes + [f"The table of samples: {note}" for note in samples.notes]
    seen: dict[str, int | None] = {}
    labelled = (match.labelled(block, seen) for block in chain([first], blocks))
    return ending_with(labelled, lambda: notes + match.notes(seen))


def blocks_with_labels(
    source: Readable, options: Options, samples: "Readable | None", group: str | None
) -> Iterator[Table]:
    """The rows of a table or a folder, with the labels from a table of `samples`, which by default
    is one that lies in the folder. It is matched on the files' names, or on the column `group`."""
    notes = []
    if files := table_files(source):
        folder = Folder.of(files, options, samples)
        blocks = map(Table.of, folder.blocks(options))
        if samples is None and len(folder.labels) > 1:
            names = listed([file.name for file in folder.labels])
            raise InputError(f"Each of {names} names the samples; choose one with --samples.")
        if samples is None and folder.labels:
            samples = folder.labels[0]
            notes.append(f'Took "{samples.name}" as the table of samples, as it names the files.')
    else:
        blocks = map(Table.of, raw_blocks(source, options))
    if samples is None:
        return blocks
    return _labelled(blocks, _read_samples(samples, options), group, notes)
