"""A sample of a table that stays on disk, which yet shows all that its columns hold.

Beside the random rows it has *witnesses*: rows with a column's extremes, its first words and gap,
and a few of each of its levels. Kinds, levels and ranges are thus those of all rows.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy import sparse

from ...columns.cells.column import MOST_CATEGORIES, Column
from ...columns.table import Table
from ...engine import Array
from ...runtime.errors import InputError
from ...runtime.progress import counted

SAMPLE_CELLS = 2**21
SAMPLE_ROWS = 50_000
ROWS_OF_A_LEVEL = 10  # so that a rare class is in every fold
_NUMBERED_LEVELS = 100  # numbers with more distinct values are not taken for levels


@dataclass(frozen=True)
class Reading:
    """A table or, if it streams, a sample of its `total` rows."""

    table: Table
    total: int
    matrix: sparse.csr_array | None = None  # the features of an svmlight file
    is_drawn: Array | None = None  # of a sample: which rows are random, and not witnesses
    gaps: Counter[str] | None = None  # of a sample: each column's, in all rows

    def missing(self, name: str) -> int:
        return self.table.kinds[name].missing if self.gaps is None else self.gaps[name]


@dataclass
class _Watch:
    """What has been seen of one column."""

    low: float = np.inf
    high: float = -np.inf
    words: int = 0
    gaps: int = 0
    levels: Counter[str | float] | None = field(default_factory=Counter)  # None once too many

    def witnesses(self, column: Column) -> list[int]:
        """The rows of this block that show something new."""
        numbers, words, *_ = column.parsed
        is_gap = np.isnan(numbers)
        rows = words[: max(ROWS_OF_A_LEVEL - self.words, 0)].tolist()
        if not is_gap.all():
            least, most = int(np.nanargmin(numbers)), int(np.nanargmax(numbers))
            rows += [least] * int(numbers[least] < self.low) + [most] * int(
                numbers[most] > self.high
            )
            self.low, self.high = min(self.low, numbers[least]), max(self.high, numbers[most])
        is_gap[words] = False
        if column.values is None and len(words):
            is_gap = column.notation.gaps(column.text)
        rows += np.flatnonzero(is_gap)[: int(not self.gaps)].tolist()
        self.words, self.gaps = self.words + len(words), self.gaps + int(is_gap.sum())
        return rows + self._new_levels(column)

    def _new_levels(self, column: Column) -> list[int]:
        if self.levels is None:
            return []
        cells = column.text if column.values is None else column.values.fill_nan(None)
        most = MOST_CATEGORIES if column.values is None else _NUMBERED_LEVELS
        if not self.levels and cells.n_unique() > most + 1:
            self.levels = None
            return []
        rows = []
        frame = pl.DataFrame({"value": cells}).with_row_index().drop_nulls()
        firsts = frame.group_by("value", maintain_order=True).agg(
            pl.col("index").head(ROWS_OF_A_LEVEL)
        )
        for value, first_row in firsts.rows():
            rows += first_row[: max(ROWS_OF_A_LEVEL - self.levels[value], 0)]
            self.levels[value] += len(first_row)
            if len(self.levels) > most + 1:
                self.levels = None
                break
        return rows


def sampled(blocks: Iterator[Table], rng: np.random.Generator) -> Reading:
    """Each row draws a lot, and those with the lowest stay, in their order."""
    kept: list[Table] = []
    watches: dict[str, _Watch] = defaultdict(_Watch)
    lots, is_witness, limit, total = np.empty(0), np.empty(0, bool), 1.0, 0
    for block in counted(blocks, "Sampling"):
        most = int(np.clip(SAMPLE_CELLS // len(block.columns), 1000, SAMPLE_ROWS))
        drawn, shows = rng.random(len(block)), np.zeros(len(block), bool)
        for column in block.columns:
            shows[watches[column.name].witnesses(column)] = True
        stays, total = shows | (drawn <= limit), total + len(block)
        kept.append(block.take(np.flatnonzero(stays)))
        lots, is_witness = np.r_[lots, drawn[stays]], np.r_[is_witness, shows[stays]]
        if (lots <= limit).sum() > 1.2 * most:
            limit = np.sort(lots)[most - 1]
            stays = is_witness | (lots <= limit)
            kept = [Table.joined(kept).take(np.flatnonzero(stays))]
            lots, is_witness = lots[stays], is_witness[stays]
    if not total:
        raise InputError("The table has no rows.")
    is_drawn = lots <= np.sort(lots)[:most][-1]
    stays = is_witness | is_drawn
    gaps = Counter({name: watch.gaps for name, watch in watches.items()})
    sample = Table.joined(kept).take(np.flatnonzero(stays)).with_spellings_settled()
    return Reading(sample, total, None, is_drawn[stays], gaps)
