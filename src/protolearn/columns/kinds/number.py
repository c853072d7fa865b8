"""A column of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import ClassVar, cast

import numpy as np
import polars as pl

from ...engine import Array
from ...engine.thinning import thinned
from ...io.cells import are_limits
from ...program.formulas import Value, clip, count_below, either, equal
from ...program.operations import WORD as WORD, Cell, cell_of
from ...program.readers import NumberReader
from ...runtime.privacy import FEWEST_ROWS
from ...runtime.wording import alike, short
from ..cells.column import Column
from ..cells.spelling import loose_keys
from ..detect.far_values import apart_values, borders_of, ordinary_part, tame_part
from ..table import Table
from .anonymity import aggregated, support
from .aspects import Aspect, of_choices, of_scale, put_cell
from .derivations import Cut, Derived, Replace
from .distribution import Distribution
from .feature import Evidence, Feature, Read, weighted_median

_MOST_WORDS = 12  # the commonest; others are gaps
_FEWEST_JUDGED = 5  # rows of a new table; fewer may be unusual cases, and are judged one by one
_FEWEST_FOR_A_MEDIAN = 10
_UNSEEN_WITH_A_UNIT = 0.25  # of the values lie beyond all training values, if the unit has changed
_OUTER = 0.1  # of the ordinary values, at either end, show what the target is like at the edge
_WORTH_NAMING = 0.05  # the share from which a value that stands apart is named
_FEWEST_CODES, _MOST_CODES = 4, 1000
_ROWS_FOR_A_CODE = 3  # on average
_JAGGED = 4.0  # standard errors by which neighbouring codes must differ more than chance has it


@dataclass(frozen=True)
class Number(Feature):
    """Its cell is the number. Expanded, a far value lies at the edge of the training range, and
    each value that stands apart is a 0/1 column beside a gap.

    Some `words` may stand among the numbers, such as "rotary" among cylinders. The cell of the
    k-th is k times `WORD`, so it stands apart and has an effect of its own.
    """

    kind: ClassVar = "number"
    is_typed: ClassVar = False
    is_ordered: ClassVar = True

    words: tuple[str, ...] = field(default=(), kw_only=True)
    # Whether 1.234 in its file was over a thousand, so that an export must not read such a text.
    has_grouping_dots: bool = field(default=False, kw_only=True, compare=False)
    # The commonest limits in its file, such as "<0.5", with their numbers. An export reads these.
    written_limits: tuple[tuple[str, float], ...] = field(default=(), kw_only=True, compare=False)
    # For a model that takes a row at any dilution: no value is then too large or too small.
    is_diluted: bool = field(default=False, kw_only=True, compare=False)

    @classmethod
    def of(cls, table: Table, column: Column) -> "Number":
        is_declared, unit = column.declared == "number", column.parsed.unit
        spelled = cls(
            column.name,
            has_grouping_dots=_has_grouping_dots(column),
            written_limits=_written_limits(column),
        )
        if is_declared or not (column.parsed.words.size or np.isinf(column.numbers).any()):
            seen = Distribution.of(table.numbers(column), unit, is_declared)
            return replace(spelled, seen=seen)
        counts = table.words_in(column).drop_nulls().rename("word").value_counts()
        counts = counts.filter(pl.col("count") > 1).sort("count", "word", descending=[True, False])
        words = tuple(counts["word"][:_MOST_WORDS])
        seen = Distribution.of(
            np.where(np.isinf(column.numbers), np.nan, column.numbers), unit, True
        )
        seen = replace(seen, apart=(*seen.apart, *_cells_of_words(len(words)).tolist()))
        return replace(spelled, seen=seen, words=words)

    @property
    def apart(self) -> tuple[float, ...]:
        return self.seen.apart if self.seen else ()

    @property
    def has_words(self) -> bool:
        return bool(self.words)

    @property
    def share_names(self) -> list[str]:
        return [self.shown(value) for value in self.apart]

    @property
    def names(self) -> list[str]:
        return [self.name, *(f"{self.name} = {value}" for value in self.share_names)]

    @property
    def is_its_own_expansion(self) -> bool:
        seen = self.seen
        is_tame = not (seen and seen.extremes) or seen.extremes == (seen.low, seen.high)
        return is_tame and not self.words

    @property
    def limits(self) -> tuple[float, float]:
        """Where `expand` holds a value: at the edge on a side where training had far values, and
        else where a value starts to be far."""
        seen = self.seen
        if seen is None or self.is_diluted or not seen.low < seen.high:
            return -np.inf, np.inf
        (low, high), (least, most) = seen.far, seen.extremes or (seen.low, seen.high)
        return seen.low if least < seen.low else low, seen.high if most > seen.high else high

    def diluted(self) -> "Number":
        return replace(self, is_diluted=self.kind == Number.kind)

    def _with_truth_as_numbers(self, column: Column) -> Column:
        """TRUE and FALSE are 1 and 0, where the column is known to have had no other numbers, or
        has no others now."""
        if not self.may_be_boolean:
            return column
        flags, others = column.codes(("0", "1"))
        if others and not (self.seen and (self.seen.extremes or self.seen.cuts)):
            return column
        cells = pl.Series(flags, nan_to_null=True).cast(pl.Int8).cast(pl.String)
        return replace(column, values=None, strays={}, cells=cells.fill_null(column.text))

    def read(self, table: Table, column: Column) -> Read:
        if column.parsed.words.size:
            column = self._with_truth_as_numbers(column)
        has_words = column.parsed.words.size or np.isinf(column.numbers).any()
        is_mostly_numbers = np.isfinite(column.numbers).sum() > column.parsed.words.size
        is_lenient = self.seen and (self.seen.words_are_gaps or is_mostly_numbers)
        if not (has_words and is_lenient) or (column.declared == "number" and not self.words):
            return Read(table.numbers(column), {})
        words = Column(self.name, column.notation, cells=table.words_in(column))
        index, unseen = words.codes(self.words)
        cells = np.where(np.isinf(column.numbers), np.nan, column.numbers)
        return Read(np.where(np.isnan(index), cells, WORD * (index + 1)), unseen)

    def shown(self, cell: Array | float) -> str:
        if self.words and WORD <= cell < np.inf:
            return self.words[round(float(cell) / WORD) - 1]
        return super().shown(cell)

    def decoded(self, cells: Array) -> Array:
        if not (cells >= WORD).any():
            return cells
        return np.array([None if np.isnan(cell) else self.shown(cell) for cell in cells], object)

    def as_it_is(self, value: object) -> float | None:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return cast("float", value) if is_number and not self.is_typed else None

    def expand(self, cells: Array) -> Array:
        held = cells.clip(*self.limits)
        if not (self.seen and self.apart):
            return held[:, None]
        index = self.seen.apart_index(cells)
        flags = np.where(np.isnan(cells)[:, None], np.nan, index[:, None] == range(len(self.apart)))
        return np.column_stack([np.where(index < 0, held, np.nan), flags])

    def contract(self, expanded: Array) -> Array:
        if not self.apart:
            return expanded[:, 0]
        shares = np.nan_to_num(expanded[:, 1:])
        is_apart = shares.max(axis=1) > 1 - shares.sum(axis=1)
        return np.where(is_apart, np.array(self.apart)[shares.argmax(axis=1)], expanded[:, 0])

    def shares(self, expanded: Array) -> Array:
        return expanded[..., 1:]

    def readable(self, expanded: Array) -> float | str:
        named = [
            f"{value} in {share:.0%}"
            for value, share in zip(self.share_names, expanded[1:])
            if share >= _WORTH_NAMING
        ]
        if not named:
            return float(expanded[0])
        return "; ".join(named if np.isnan(expanded[0]) else [short(expanded[0]), *named])

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        if not (self.seen and self.apart):
            case = np.array([weighted_median(cells, weight)])
            return case, case
        index, is_present = self.seen.apart_index(cells), ~np.isnan(cells)
        mass = np.bincount(index + 1, weight * is_present, len(self.apart) + 1)
        ordinary = weighted_median(np.where(index < 0, cells, np.nan), weight)
        if np.isnan(ordinary):
            ordinary = float(np.median(everyone[self.seen.apart_index(everyone) < 0]))
        expanded = np.r_[ordinary, mass[1:] / (mass.sum() or 1)]
        return self.contract(expanded[None]), expanded

    def usual(self, cells: Array, everyone: Array) -> str | None:
        values = cells[~np.isnan(cells)]
        index = self.seen.apart_index(values) if self.seen and self.apart else None
        said = []
        if index is not None and len(values):
            shares = np.bincount(index + 1, minlength=len(self.apart) + 1)[1:] / len(values)
            said = [f"{v} in {s:.0%}" for v, s in zip(self.share_names, shares) if s >= 0.25]
            values = values[index < 0]
        both = np.unique(everyone[~np.isnan(everyone)])
        if len(both) == 2 and len(np.unique(values)) == 2:  # such as 0 and 1
            share, overall = (np.mean(some == both[1]) for some in (cells, everyone))
            return f"{self.brief(both[1])} in {share:.0%} (overall {overall:.0%})"
        if len(values) >= len(cells) / 4:
            ends = np.quantile(values, [0.25, 0.75], method="nearest").tolist()
            is_close = not self.is_typed and np.ptp(ends) < abs(ends[0]) / 100
            low, high = alike(ends) if is_close else map(self.brief, ends)
            said.insert(0, low if low == high else f"{low} to {high}")
        return ", or ".join(said) or "mostly empty"

    def brief(self, value: float) -> str:
        return short(float(f"{value:.3g}") if abs(value) < 100 else round(value))

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        cells = evidence.X[:, at]
        ordered = np.sort(cells)
        ordered = ordered[: np.searchsorted(ordered, WORD)]
        apart = np.r_[apart_values(ordered), _cells_of_words(len(self.words))]
        if apart.size and ordered.size:
            yield from _set_apart(at, apart, ordinary_part(ordered, apart), evidence)
        elif (codes := _jagged_codes(cells, ordered, evidence)) is not None:
            yield Derived(Cut(at, (codes[1:] + codes[:-1]) / 2), ("as a code",), len(codes))

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        cells = X[~np.isnan(X[:, at]), at]
        index = self.seen.apart_index(cells) if self.seen and self.apart else -np.ones(len(cells))
        if (ordinary := np.sort(cells[index < 0])).size:
            yield of_scale(at, tame_part(ordinary), self.shown if self.is_typed else None)
        if (index >= 0).any():
            yield of_choices(
                "values that stand apart",
                np.bincount(index[index >= 0]) / len(X),
                lambda rows, k: put_cell(at, rows, self.apart[int(k)]),
                lambda k: self.share_names[int(k)],
            )

    @property
    def may_be_boolean(self) -> bool:
        """Whether training had only 0 and 1, as far as is known."""
        seen = self.seen
        return not self.words and (seen is None or {*seen.extremes, *seen.cuts} <= {0, 1})

    def lowered(self) -> Value:
        values = _cells_of_words(len(self.words)).tolist()
        keys = {key: values[k] for key, k in loose_keys(self.words).items()}
        if self.may_be_boolean:
            keys = {key: float(k) for key, k in loose_keys(("0", "1")).items() if key.isalpha()}
        words = dict(zip(self.words, values)) | dict(self.written_limits)
        reader = NumberReader(self.name, words=words, keys=keys, doubts_dots=self.has_grouping_dots)
        cell = number_cell(reader)
        return Value(cell[0].named(self.name), cell[1])

    def lowered_expansion(self, cell: Value) -> list[Value]:
        held = clip(cell.number, *self.limits)
        if not (self.seen and self.apart):
            return [Value(held, cell.is_gap)]
        borders, below = borders_of(np.array(self.apart), self.seen.low, self.seen.high)
        band = count_below(cell.number, borders)
        flags = [Value(equal(band, k), cell.is_gap) for k in range(len(borders) + 1) if k != below]
        return [Value(held, either(cell.is_gap, 1 - equal(band, below))), *flags]

    def typed(self, cell: Array | float) -> dict[str, str | float]:
        return {self.name: self.shown(cell) if self.is_typed or cell >= WORD else float(cell)}

    def form_field(self) -> dict[str, object]:
        far = self.seen.far if self.seen and self.seen.low < self.seen.high else None
        return {"far": far, "apart": self.apart}

    def anonymous(self, cells: Array, units: Array | None) -> tuple[Feature, Array]:
        if self.seen is None:
            return self, cells
        word = np.where(cells >= WORD, cells / WORD, 0)
        is_kept = support(word, units, len(self.words) + 1)[1:] >= FEWEST_ROWS
        of_words = np.r_[np.nan, np.where(is_kept, WORD * is_kept.cumsum(), np.nan)]
        numbers = aggregated(np.where(word > 0, np.nan, cells), units)
        seen = Distribution.of(numbers, self.seen.unit, self.seen.words_are_gaps)
        words = tuple(compress(self.words, is_kept))
        seen = replace(seen, apart=(*seen.apart, *_cells_of_words(len(words)).tolist()))
        limits = tuple(
            (text, number)
            for text, number in self.written_limits
            if support(cells == number, units, 2)[1] >= FEWEST_ROWS
        )
        cells = np.where(word > 0, of_words[word.astype(int)], cells)
        return replace(self, seen=seen, words=words, written_limits=limits), cells

    def trouble(self, column: Column, cells: Array, is_leading: bool) -> str | None:
        seen, unit, values = self.seen, column.parsed.unit, cells[~np.isnan(cells)]
        if seen is None:
            return None
        if unit and seen.unit and unit.casefold() != seen.unit.casefold():
            return f"is in {unit}, but was in {seen.unit} in training"
        values = values[~np.isin(values, seen.apart)]
        if len(values) < _FEWEST_JUDGED or self.is_diluted:
            return None
        unseen = seen.is_unseen(values).mean()
        if (
            len(values) < _FEWEST_FOR_A_MEDIAN and unseen < 1
        ):  # a few severe cases, each with a note
            return None
        ranges = (
            f"its median is {np.median(values):.4g}, and training had {seen.low:.4g} to "
            f"{seen.high:.4g}"
        )
        if unseen > _UNSEEN_WITH_A_UNIT and seen.other_unit(values):
            return f"seems to be in another unit: {ranges}"
        return f"is mostly outside its training range: {ranges}" if unseen > 0.5 else None

    def notes(self, cells: Array) -> dict[int, str]:
        if (seen := self.seen) is None or self.is_diluted:
            return {}
        return {
            row: f"{self.name} is {cells[row]:.6g}, far outside the training range of "
            f"{seen.low:.6g} to {seen.high:.6g}"
            for row in np.flatnonzero(seen.is_far(cells)).tolist()
        }


def number_cell(reader: NumberReader) -> Cell:
    return cell_of(reader.column, "number", [reader[:2]], reader[2])


def _has_grouping_dots(column: Column) -> bool:
    """Under a decimal comma, with values of a thousand or more and none of three decimals."""
    if column.notation.decimal != ",":
        return False
    numbers = column.numbers[np.isfinite(column.numbers)]
    is_large = (np.abs(numbers) >= 1000).sum() >= FEWEST_ROWS
    return bool(is_large and (numbers.round(2) == numbers).all())


def _written_limits(column: Column) -> tuple[tuple[str, float], ...]:
    if not column.parsed.limits or column.parsed.unit:
        return ()
    cells = pl.DataFrame({"text": column.text, "number": column.numbers})
    cells = cells.filter(are_limits(column.text) & cells["number"].is_finite())
    counts = cells.group_by("text", "number").len().filter(pl.col("len") >= FEWEST_ROWS)
    commonest = counts.sort("len", "text", descending=[True, False]).head(_MOST_WORDS)
    return tuple(commonest.drop("len").rows())


def _cells_of_words(count: int) -> Array:
    return WORD * np.arange(1, count + 1)


def _set_apart(at: int, apart: Array, ordinary: Array, evidence: Evidence) -> Iterator[Derived]:
    """Each value that stands apart as a level. On the scale itself its rows lie at the edge or in
    the middle, wherever the target is more like theirs, so that the level has least to make up."""
    cells, (borders, below) = evidence.X[:, at], borders_of(apart, ordinary[0], ordinary[-1])
    low, high = np.r_[-np.inf, borders, np.inf][[below, below + 1]]
    inner, middle, outer = np.quantile(ordinary, [_OUTER, 0.5, 1 - _OUTER], method="nearest")
    is_ordinary = (cells > low) & (cells <= high)

    def mean_of(rows: Array) -> Array:
        return evidence.weight[rows] @ evidence.working[rows] / (evidence.weight[rows].sum() or 1)

    def place(rows: Array, beside: Array, edge: float) -> float:
        value_mean, others = mean_of(rows), (mean_of(beside & is_ordinary), mean_of(is_ordinary))
        to_edge, to_middle = (np.linalg.norm(value_mean - other) for other in others)
        return float(edge if to_edge < to_middle else middle)

    places = (
        place(cells <= low, cells <= inner, ordinary[0]),
        place(cells > high, cells >= outer, ordinary[-1]),
    )
    yield Derived(Replace(at, float(low), float(high), *places), ("value",), replaces=True)
    yield Derived(Cut(at, borders), ("values that stand apart",), len(borders) + 1)


def _jagged_codes(cells: Array, ordered: Array, evidence: Evidence) -> Array | None:
    """The distinct values, if they are whole and the target jumps up and down along them, as it
    does along postcodes. A smooth effect has almost no third differences; codes have many."""
    if not len(ordered) or (thinned(ordered, 50) % 1).any():
        return None
    codes = np.unique(ordered)
    is_possible = _FEWEST_CODES <= len(codes) <= min(_MOST_CODES, len(ordered) / _ROWS_FOR_A_CODE)
    if not is_possible or (codes % 1).any():
        return None
    rows = ~np.isnan(cells)
    index, weight = np.searchsorted(codes, cells[rows]), evidence.weight[rows]
    mass, working = np.bincount(index, weight), evidence.working[rows]
    means = np.column_stack([np.bincount(index, weight * target) / mass for target in working.T])
    noise = (weight @ (working - means[index]) ** 2).sum() / max(mass.sum() - len(codes), 1)
    chance = np.convolve(1 / mass, [1, 9, 9, 1], "valid") * (noise + 1e-12)
    ratios = (np.diff(means, 3, axis=0) ** 2).sum(axis=1) / chance
    # A single step or bend touches three of the differences, and is for the scale to learn.
    typical = np.minimum(ratios, np.quantile(ratios, 0.7)).mean()
    return codes if typical > 1 + _JAGGED * np.sqrt(4.6 / len(ratios)) else None
