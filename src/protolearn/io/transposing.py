"""Turning a file that has its rows as columns, if `Options.transpose` says so."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO

from ..runtime.errors import InputError
from .layout import layout_of
from .options import Options
from .raw_table import RawTable
from .records import records
from .text import tab_separated, text_blocks


def oriented_text_blocks(file: IO[str], options: Options) -> Iterator[RawTable]:
    """`text_blocks`, of the text as it is or turned."""
    if not options.transpose:
        return text_blocks(file, options)
    text = file.read().removeprefix("\ufeff")
    layout = layout_of(text, replace(options, header=False))
    rows = [row for row in records(text, layout.separator) if row.line > layout.skipped]
    corner = [""] * (layout.width - len(rows[0].cells))  # R writes nothing above its row names
    rows[0] = rows[0]._replace(cells=corner + rows[0].cells)
    for line, cells in rows:
        if len(cells) != layout.width:
            raise InputError(
                f"Line {line} has {len(cells)} cells where the others have {layout.width}."
            )
    return _turned([row.cells for row in rows], replace(options, decimal=layout.notation.decimal))


def oriented(blocks: Iterable[RawTable], options: Options) -> Iterator[RawTable]:
    """The `blocks` of a table with typed columns, as they are or turned."""
    if not options.transpose:
        return iter(blocks)
    first, *others = blocks
    columns = []
    for j, column in enumerate(first.columns):
        cells = column.followed_by([block.columns[j] for block in others]).text.to_list()
        columns.append([column.name, *cells] if first.headed else cells)
    return _turned(list(zip(*columns)), options)


def _turned(rows: Sequence[Sequence[object]], options: Options) -> Iterator[RawTable]:
    for block in text_blocks(tab_separated(zip(*rows)), replace(options, separator="\t")):
        yield replace(block, unit="the file's column")
