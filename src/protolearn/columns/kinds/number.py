"""A column of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import ClassVar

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
from .shared.anonymity import aggregated, support
from .shared.aspects import Aspect, of_choices, of_scale, put_cell
from .shared.derivations import Cut, Derived, Replace
from .shared.distribution import FEWEST_JUDGED, Distribution
from .shared.feature import (
    Checks,
    Evidence,
    Expansion,
    Feature,
    Lowering,
    Read,
    Summary,
    TableView,
    weighted_median,
)

_MOST_WORDS = 12  # the commonest; others are gaps
_FEWEST_FOR_A_MEDIAN = 10  # rows; fewer may be a few severe cases, each of which gets a note
_UNSEEN_WITH_A_UNIT = 0.25  # of the values lie beyond all training values, if the unit has changed
_OUTER = 0.1  # of the ordinary values, at either end, show what the target is like at the edge
_WORTH_NAMING = 0.05  # the share from which a value that stands apart is named
_QUARTER = 0.25  # of some rows must have a value, for it to be called usual among them
_CLOSE = 100  # quartiles that differ by less than one in so many need more than three digits
_FEWEST_CODES = 4  # a third difference needs as many
_MOST_CODES = 1000  # each becomes a level, and a category has no more
_ROWS_FOR_A_CODE = 3  # on average, so that the noise within a code can be measured
_GLANCE = 50  # values, which show of most columns that they are not whole
_THIRD_DIFFERENCE = [1, 9, 9, 1]  # the squares of its weights
# By chance: 2 for a squared normal, times 2.3 as neighbouring third differences overlap.
_VARIANCE_OF_A_RATIO = 4.6
_TRIMMED = 0.7  # the quantile at which third differences are held, so that a few do not decide
_JAGGED = 4.0  # standard errors by which neighbouring codes must differ more than chance has it


@dataclass(frozen=True)
class Number(Feature):
    """Its cell is the number.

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
    def of(cls, table: TableView, column: Column) -> "Number":
        is_declared = column.declared == "number"
        unit = column.parsed.unit
        spelled = cls(
            column.name,
            has_grouping_dots=_has_grouping_dots(column),
            written_limits=_written_limits(column),
        )
        if is_declared or not _has_words(column):
            seen = Distribution.of(table.numbers(column), unit, words_are_gaps=is_declared)
            return replace(spelled, seen=seen)
        counts = table.words_in(column).drop_nulls().rename("word").value_counts()
        counts = counts.filter(pl.col("count") > 1).sort("count", "word", descending=[True, False])
        words = tuple(counts["word"][:_MOST_WORDS])
        seen = Distribution.of(_finite_numbers(column), unit, words_are_gaps=True)
        return replace(spelled, seen=_with_words_apart(seen, len(words)), words=words)

    @property
    def apart(self) -> tuple[float, ...]:
        return self.seen.apart if self.seen else ()

    @property
    def may_be_boolean(self) -> bool:
        """Whether training had only 0 and 1, as far as is known."""
        seen = self.seen
        return not self.words and (seen is None or {*seen.extremes, *seen.cuts} <= {0, 1})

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

    def read(self, table: TableView, column: Column) -> Read:
        if column.parsed.words.size:
            column = self._with_truth_as_numbers(column)
        is_mostly_numbers = np.isfinite(column.numbers).sum() > column.parsed.words.size
        is_lenient = self.seen and (self.seen.words_are_gaps or is_mostly_numbers)
        must_be_numbers = column.declared == "number" and not self.words
        if must_be_numbers or not (_has_words(column) and is_lenient):
            return Read(table.numbers(column), {})
        words = Column(self.name, column.notation, cells=table.words_in(column))
        index, unseen = words.codes(self.words)
        return Read(np.where(np.isnan(index), _finite_numbers(column), WORD * (index + 1)), unseen)

    def shown(self, cell: Array | float) -> str:
        if self.words and WORD <= cell < np.inf:
            return self.words[round(float(cell) / WORD) - 1]
        return super().shown(cell)

    def decoded(self, cells: Array) -> Array:
        if not (cells >= WORD).any():
            return cells
        return np.array([None if np.isnan(cell) else self.shown(cell) for cell in cells], object)

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        cells = evidence.X[:, at]
        ordered = np.sort(cells)
        ordered = ordered[: np.searchsorted(ordered, WORD)]
        apart = np.r_[apart_values(ordered), _cells_of_words(len(self.words))]
        if apart.size and ordered.size:
            yield from _set_apart(at, apart, ordinary_part(ordered, apart), evidence)
        elif (codes := _jagged_codes(cells, ordered, evidence)) is not None:
            borders = (codes[1:] + codes[:-1]) / 2
            yield Derived(Cut(at, borders), ("as a code",), levels=len(codes))

    def anonymous(self, cells: Array, units: Array | None) -> tuple[Feature, Array]:
        if self.seen is None:
            return self, cells
        word = np.where(cells >= WORD, cells / WORD, 0)  # counted from 1
        is_kept = support(word, units, len(self.words) + 1)[1:] >= FEWEST_ROWS
        of_words = np.r_[np.nan, np.where(is_kept, WORD * is_kept.cumsum(), np.nan)]
        numbers = aggregated(np.where(word > 0, np.nan, cells), units)
        seen = Distribution.of(numbers, self.seen.unit, self.seen.words_are_gaps)
        words = tuple(compress(self.words, is_kept))
        seen = _with_words_apart(seen, len(words))
        limits = tuple(
            (text, number)
            for text, number in self.written_limits
            if support(cells == number, units, 2)[1] >= FEWEST_ROWS
        )
        cells = np.where(word > 0, of_words[word.astype(int)], cells)
        return replace(self, seen=seen, words=words, written_limits=limits), cells

    @property
    def expansion(self) -> Expansion:
        return _NumberExpansion(self)

    @property
    def summary(self) -> Summary:
        return NumberSummary(self)

    @property
    def lowering(self) -> Lowering:
        return NumberLowering(self)

    @property
    def checks(self) -> Checks:
        return _NumberChecks(self)


class _NumberExpansion(Expansion):
    """A far value lies at the edge of the training range, and each value that stands apart is a
    0/1 column beside a gap."""

    feature: Number

    @property
    def names(self) -> list[str]:
        name = self.feature.name
        return [name, *(f"{name} = {value}" for value in self.share_names)]

    @property
    def share_names(self) -> list[str]:
        return [self.feature.shown(value) for value in self.feature.apart]

    @property
    def is_identity(self) -> bool:
        seen = self.feature.seen
        is_tame = not (seen and seen.extremes) or seen.extremes == (seen.low, seen.high)
        return is_tame and not self.feature.words

    @property
    def limits(self) -> tuple[float, float]:
        """At the edge on a side where training had far values, and else where a value starts to be
        far."""
        seen = self.feature.seen
        if seen is None or self.feature.is_diluted or not seen.low < seen.high:
            return -np.inf, np.inf
        low, high = seen.far
        least, most = seen.extremes or (seen.low, seen.high)
        if least < seen.low:
            low = seen.low
        if most > seen.high:
            high = seen.high
        return low, high

    def expand(self, cells: Array) -> Array:
        seen = self.feature.seen
        held = cells.clip(*self.limits)
        if not (seen and seen.apart):
            return held[:, None]
        index = seen.apart_index(cells)
        flags = np.where(np.isnan(cells)[:, None], np.nan, index[:, None] == range(len(seen.apart)))
        return np.column_stack([np.where(index < 0, held, np.nan), flags])

    def contract(self, expanded: Array) -> Array:
        apart = self.feature.apart
        if not apart:
            return expanded[:, 0]
        shares = np.nan_to_num(expanded[:, 1:])
        is_apart = shares.max(axis=1) > 1 - shares.sum(axis=1)
        return np.where(is_apart, np.array(apart)[shares.argmax(axis=1)], expanded[:, 0])

    def shares(self, expanded: Array) -> Array:
        return expanded[..., 1:]

    def lowered(self, cell: Value) -> list[Value]:
        seen = self.feature.seen
        held = clip(cell.number, *self.limits)
        if not (seen and seen.apart):
            return [Value(held, cell.is_gap)]
        borders, below = borders_of(np.array(seen.apart), seen.low, seen.high)
        band = count_below(cell.number, borders)
        flags = [Value(equal(band, k), cell.is_gap) for k in range(len(borders) + 1) if k != below]
        return [Value(held, either(cell.is_gap, 1 - equal(band, below))), *flags]


class NumberSummary(Summary):
    feature: Number

    def readable(self, expanded: Array) -> float | str:
        named = self._apart_in_words(expanded[1:], least=_WORTH_NAMING)
        if not named:
            return float(expanded[0])
        return "; ".join(named if np.isnan(expanded[0]) else [short(expanded[0]), *named])

    def _apart_in_words(self, shares: Array, least: float) -> list[str]:
        """The values that stand apart, with their `shares`, if those are at `least` so large."""
        named = zip(self.feature.expansion.share_names, shares)
        return [f"{value} in {share:.0%}" for value, share in named if share >= least]

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        seen = self.feature.seen
        if not (seen and seen.apart):
            case = np.array([weighted_median(cells, weight)])
            return case, case
        index = seen.apart_index(cells)
        mass = np.bincount(index + 1, np.where(np.isnan(cells), 0, weight), len(seen.apart) + 1)
        ordinary = weighted_median(np.where(index < 0, cells, np.nan), weight)
        if np.isnan(ordinary):
            ordinary = float(np.median(everyone[seen.apart_index(everyone) < 0]))
        expanded = np.r_[ordinary, mass[1:] / (mass.sum() or 1)]
        return self.feature.expansion.contract(expanded[None]), expanded

    def usual(self, cells: Array, everyone: Array) -> str | None:
        seen = self.feature.seen
        values = cells[~np.isnan(cells)]
        said = []
        if seen and seen.apart and len(values):
            index = seen.apart_index(values)
            shares = np.bincount(index + 1, minlength=len(seen.apart) + 1)[1:] / len(values)
            said = self._apart_in_words(shares, least=_QUARTER)
            values = values[index < 0]
        distinct = np.unique(everyone[~np.isnan(everyone)])
        if len(distinct) == 2 and len(np.unique(values)) == 2:  # such as 0 and 1
            higher = distinct[1]
            share = np.mean(cells == higher)
            overall = np.mean(everyone == higher)
            return f"{self._brief(higher)} in {share:.0%} (overall {overall:.0%})"
        if len(values) >= _QUARTER * len(cells):
            said.insert(0, self._middle_half(values))
        return ", or ".join(said) or "mostly empty"

    def _middle_half(self, values: Array) -> str:
        ends = np.quantile(values, [0.25, 0.75], method="nearest").tolist()
        is_close = not self.feature.is_typed and np.ptp(ends) < abs(ends[0]) / _CLOSE
        low, high = alike(ends) if is_close else map(self._brief, ends)
        return low if low == high else f"{low} to {high}"

    def _brief(self, value: float) -> str:
        """To three digits, but with all those before the point."""
        return short(float(f"{value:.3g}") if abs(value) < 100 else round(value))

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        number = self.feature
        seen = number.seen
        cells = X[~np.isnan(X[:, at]), at]
        index = seen.apart_index(cells) if seen and seen.apart else np.full(len(cells), -1)
        ordinary = np.sort(cells[index < 0])
        if ordinary.size:
            yield of_scale(at, tame_part(ordinary), number.shown if number.is_typed else None)
        if (index >= 0).any():
            yield of_choices(
                "values that stand apart",
                shares=np.bincount(index[index >= 0]) / len(X),
                put=lambda rows, k: put_cell(at, rows, number.apart[int(k)]),
                written=lambda k: number.shown(number.apart[int(k)]),
            )


class NumberLowering(Lowering):
    feature: Number

    def cell(self) -> Value:
        number = self.feature
        values = _cells_of_words(len(number.words)).tolist()
        if number.may_be_boolean:
            keys = {key: float(k) for key, k in loose_keys(("0", "1")).items() if key.isalpha()}
        else:
            keys = {key: values[k] for key, k in loose_keys(number.words).items()}
        words = dict(zip(number.words, values)) | dict(number.written_limits)
        reader = NumberReader(
            number.name, words=words, keys=keys, doubts_dots=number.has_grouping_dots
        )
        return named_value(number_cell(reader))

    @property
    def has_words(self) -> bool:
        return bool(self.feature.words)

    def typed(self, cell: Array | float) -> dict[str, str | float]:
        number = self.feature
        is_text = number.is_typed or cell >= WORD
        return {number.name: number.shown(cell) if is_text else float(cell)}

    def form_field(self) -> dict[str, object]:
        seen = self.feature.seen
        far = seen.far if seen and seen.low < seen.high else None
        return {"far": far, "apart": self.feature.apart}


class _NumberChecks(Checks):
    feature: Number

    @property
    def can_shift(self) -> bool:
        return not self.feature.is_diluted

    def trouble(self, column: Column, cells: Array, is_leading: bool) -> str | None:
        seen = self.feature.seen
        if seen is None:
            return None
        unit = column.parsed.unit
        if unit and seen.unit and unit.casefold() != seen.unit.casefold():
            return f"is in {unit}, but was in {seen.unit} in training"
        values = cells[~np.isnan(cells)]
        values = values[~np.isin(values, seen.apart)]
        if len(values) < FEWEST_JUDGED or self.feature.is_diluted:
            return None
        unseen = seen.is_unseen(values).mean()
        if len(values) < _FEWEST_FOR_A_MEDIAN and unseen < 1:
            return None
        ranges = (
            f"its median is {np.median(values):.4g}, and training had {seen.low:.4g} to "
            f"{seen.high:.4g}"
        )
        if unseen > _UNSEEN_WITH_A_UNIT and seen.other_unit(values):
            return f"seems to be in another unit: {ranges}"
        return f"is mostly outside its training range: {ranges}" if unseen > 0.5 else None

    def far_notes(self, cells: Array) -> dict[int, str]:
        seen = self.feature.seen
        if seen is None or self.feature.is_diluted:
            return {}
        return {
            row: f"{self.feature.name} is {cells[row]:.6g}, far outside the training range of "
            f"{seen.low:.6g} to {seen.high:.6g}"
            for row in np.flatnonzero(seen.is_far(cells)).tolist()
        }


def diluted(feature: Feature) -> Feature:
    """For a model that takes a row at any dilution, which only concerns plain numbers."""
    if isinstance(feature, Number) and not feature.is_typed:
        return replace(feature, is_diluted=True)
    return feature


def number_cell(reader: NumberReader) -> Cell:
    return cell_of(reader.column, "number", [reader[:2]], reader[2])


def named_value(cell: Cell) -> Value:
    """Of a cell that gives a number and whether it is a gap, under its column's name."""
    return Value(cell[0].named(cell.column), cell[1])


def _has_words(column: Column) -> bool:
    """An infinity counts as a word."""
    return bool(column.parsed.words.size or np.isinf(column.numbers).any())


def _finite_numbers(column: Column) -> Array:
    return np.where(np.isinf(column.numbers), np.nan, column.numbers)


def _with_words_apart(seen: Distribution, words: int) -> Distribution:
    return replace(seen, apart=(*seen.apart, *_cells_of_words(words).tolist()))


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
    cells = evidence.X[:, at]
    borders, below = borders_of(apart, ordinary[0], ordinary[-1])
    low, high = np.r_[-np.inf, borders, np.inf][[below, below + 1]]
    inner, middle, outer = np.quantile(ordinary, [_OUTER, 0.5, 1 - _OUTER], method="nearest")
    is_ordinary = (cells > low) & (cells <= high)

    def mean_of(rows: Array) -> Array:
        return evidence.weight[rows] @ evidence.working[rows] / (evidence.weight[rows].sum() or 1)

    def place(rows: Array, beside: Array, edge: float) -> float:
        mean = mean_of(rows)
        to_edge = np.linalg.norm(mean - mean_of(beside & is_ordinary))
        to_middle = np.linalg.norm(mean - mean_of(is_ordinary))
        return float(edge if to_edge < to_middle else middle)

    for_lower = place(cells <= low, cells <= inner, ordinary[0])
    for_higher = place(cells > high, cells >= outer, ordinary[-1])
    on_scale = Replace(at, float(low), float(high), below=for_lower, above=for_higher)
    yield Derived(on_scale, ("value",), replaces=True)
    yield Derived(Cut(at, borders), ("values that stand apart",), levels=len(borders) + 1)


def _jagged_codes(cells: Array, ordered: Array, evidence: Evidence) -> Array | None:
    """The distinct values, if they are whole and the target jumps up and down along them, as it
    does along postcodes. A smooth effect has almost no third differences; codes have many."""
    if not len(ordered) or (thinned(ordered, _GLANCE) % 1).any():
        return None
    codes = np.unique(ordered)
    is_possible = _FEWEST_CODES <= len(codes) <= min(_MOST_CODES, len(ordered) / _ROWS_FOR_A_CODE)
    if not is_possible or (codes % 1).any():
        return None
    rows = ~np.isnan(cells)
    index = np.searchsorted(codes, cells[rows])
    weight = evidence.weight[rows]
    working = evidence.working[rows]
    mass = np.bincount(index, weight)
    means = np.column_stack([np.bincount(index, weight * target) / mass for target in working.T])
    noise = (weight @ (working - means[index]) ** 2).sum() / max(mass.sum() - len(codes), 1)
    chance = np.convolve(1 / mass, _THIRD_DIFFERENCE, "valid") * (noise + 1e-12)
    ratios = (np.diff(means, 3, axis=0) ** 2).sum(axis=1) / chance
    # A single step or bend touches three of the differences, and is for the scale to learn.
    typical = np.minimum(ratios, np.quantile(ratios, _TRIMMED)).mean()
    return codes if typical > 1 + _JAGGED * np.sqrt(_VARIANCE_OF_A_RATIO / len(ratios)) else None
