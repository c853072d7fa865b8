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

SAMPLE_CELLS = 2**21  # so that the sample of a wide table takes little memory too
SAMPLE_ROWS = 50_000  # enough to choose and validate a model; more only cost time
_FEWEST_ROWS = 1000  # however wide the table, as fewer would validate too roughly
_SURPLUS = 1.2  # the sample may grow to this multiple, so that it is not cut after each block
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
        return [
            *self._new_words(column),
            *self._new_extremes(column.parsed.values),
            *self._first_gap(column),
            *self._new_levels(column),
        ]

    def _new_words(self, column: Column) -> list[int]:
        words = column.parsed.words
        wanted = max(ROWS_OF_A_LEVEL - self.words, 0)
        self.words += len(words)
        return words[:wanted].tolist()

    def _new_extremes(self, numbers: Array) -> list[int]:
        if np.isnan(numbers).all():
            return []
        least, most = int(np.nanargmin(numbers)), int(np.nanargmax(numbers))
        rows = []
        if numbers[least] < self.low:
            self.low = numbers[least]
            rows.append(least)
        if numbers[most] > self.high:
            self.high = numbers[most]
            rows.append(most)
        return rows

    def _first_gap(self, column: Column) -> list[int]:
        words = column.parsed.words
        if column.values is None and len(words):
            is_gap = column.notation.gaps(column.text)
        else:
            is_gap = np.isnan(column.parsed.values)
            is_gap[words] = False
        rows = [] if self.gaps else np.flatnonzero(is_gap)[:1].tolist()
        self.gaps += int(is_gap.sum())
        return rows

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
        for value, first_rows in firsts.rows():
            rows += first_rows[: max(ROWS_OF_A_LEVEL - self.levels[value], 0)]
            self.levels[value] += len(first_rows)
            if len(self.levels) > most + 1:
                self.levels = None
                break
        return rows


def sampled(blocks: Iterator[Table], rng: np.random.Generator) -> Reading:
    """Each row draws a lot, and those with the lowest stay, in their order."""
    kept: list[Table] = []
    watches: dict[str, _Watch] = defaultdict(_Watch)
    lots = np.empty(0)  # of the kept rows
    is_witness = np.empty(0, bool)
    limit = 1.0  # no higher lot can stay
    total = 0
    for block in counted(blocks, "Sampling"):
        total += len(block)
        most = int(np.clip(SAMPLE_CELLS // len(block.columns), _FEWEST_ROWS, SAMPLE_ROWS))
        new_lots = rng.random(len(block))
        shows_news = np.zeros(len(block), bool)
        for column in block.columns:
            shows_news[watches[column.name].witnesses(column)] = True
        stays = shows_news | (new_lots <= limit)
        kept.append(block.take(np.flatnonzero(stays)))
        lots = np.r_[lots, new_lots[stays]]
        is_witness = np.r_[is_witness, shows_news[stays]]
        if (lots <= limit).sum() > _SURPLUS * most:
            limit = np.sort(lots)[most - 1]
            stays = is_witness | (lots <= limit)
            kept = [Table.joined(kept).take(np.flatnonzero(stays))]
            lots = lots[stays]
            is_witness = is_witness[stays]
    if not total:
        raise InputError("The table has no rows.")
    is_drawn = lots <= np.sort(lots)[:most][-1]
    stays = is_witness | is_drawn
    gaps = Counter({name: watch.gaps for name, watch in watches.items()})
    sample = Table.joined(kept).take(np.flatnonzero(stays)).with_spellings_settled()
    return Reading(sample, total, is_drawn=is_drawn[stays], gaps=gaps)
