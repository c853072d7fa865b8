"""An additive model as a points table, from which a reader can work out its answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...columns.coded import Columns
from ...columns.kinds.dates import CYCLES, TimeOfDay
from ...columns.kinds.derivations import Cut, Cycle, Difference, Filter, Replace
from ...columns.kinds.feature import Feature
from ...engine import Array
from ...program.operations import WORD
from ...runtime.errors import InputError
from ..inputs.derived import Inputs
from ..model.predictor import Predictor

EMPTY, TOTAL, MODEL = "(empty)", "(total)", "(model)"
LEVEL, WORD_KIND, SINCE, START, DOUBLING = "level", "word", "days since ", "start", "odds double in"
_WIDEST = 100.0  # points, of the column with the largest effect, as in a nomogram
_TOLERANCE = 0.3  # points, by which the line between two listed values may miss the model
_OF_SCORES = 0.02  # the same in log odds, where a point is worth much: half a percent of chance
_OF_ANSWERS = 0.002  # the same for the last table, as a share of its range
_SMALLEST = 0.05  # of that range; down to here, a smaller answer gets a smaller tolerance
_MINUTE = 1 / 1440  # days
_TRIED = 160  # round values along a scale


class Line(NamedTuple):
    """One line of the table. `label` is the class that its points are for, if there are many."""

    column: str
    kind: str
    value: str
    label: str | None = None
    points: float | None = None
    answer: float | None = None


class _Part(NamedTuple):
    """The effect of one column, or of one part of a date, at some `values`."""

    column: str
    kind: str
    values: Array
    written: Callable[[float], str]
    effects: Array  # (values, scores)
    is_scale: bool = False


def round_values(low: float, high: float, count: int = _TRIED) -> Array:
    """At most about `count` even and round values that reach from `low` to `high`."""
    rough = (high - low or 1.0) / count
    unit = 10 ** np.floor(np.log10(rough))
    step = min(size * unit for size in (1, 2, 5, 10) if size * unit >= rough)
    multiples = np.arange(np.floor(low / step), np.ceil(high / step) + 1)
    return np.array([float(f"{value:.12g}") for value in multiples * step])


def corners(x: Array, y: Array, tolerance: Array | float) -> Array:
    """Few of the points, between which straight lines stay within the `tolerance` of all. Of those
    that would mend the worst miss about as well, the roundest is taken."""
    kept, digits = (
        [0, len(x) - 1],
        np.array([len(f"{v:.12g}".strip("-0.").rstrip("05")) for v in x]),
    )
    while True:
        lines = np.column_stack([np.interp(x, x[kept], values[kept]) for values in y.T])
        misses = (np.abs(lines - y) / tolerance).max(axis=1)
        if misses.max() <= 1:
            return np.unique(kept)
        worst = np.flatnonzero(misses >= max(0.9 * misses.max(), 1))
        kept = sorted([*kept, worst[np.lexsort([-misses[worst], digits[worst]])[0]]])


def _plain(value: float) -> str:
    return f"{value:.12g}"


class Tabulation:
    """Of the scores `contrast`ᵀ outputs of an additive predictor."""

    def __init__(
        self,
        predictor: Predictor,
        inputs: Inputs,
        columns: Columns,
        is_whole: Array,
        contrast: Array,
    ) -> None:
        if not predictor.is_additive:
            raise InputError("Only an additive model has a points table; fit it with that form.")
        self.predictor, self.inputs, self.columns = predictor, inputs, columns
        self.is_whole, self.contrast, self.grid = is_whole, contrast, predictor.scales.grid
        self.owners = inputs.columns_of(len(columns))[self.grid.sources]
        self.step_of = inputs.steps_by_input(columns.width)

    def _rows(self, column: int, values: Array) -> Array:
        X = np.full((len(values), self.columns.width), -1.0)
        X[:, : len(self.columns)], X[:, column] = 0, values
        return X

    def _effects(self, column: int, sources: Array, values: Array) -> Array:
        predictor = self.predictor
        design = predictor.scales.design(self.inputs(self._rows(column, values), len(self.columns)))
        sums = predictor.effects.each(design)[sources].sum(axis=0)
        return predictor.gain * sums[: len(self.contrast)].T @ self.contrast

    def _kind_of(self, source: int) -> str:
        step, feature = (
            self.step_of.get(self.grid.sources[source]),
            self.columns.features[self.owners[source]],
        )
        if isinstance(step, Filter) or feature.width > 1:
            raise InputError(f'A points table cannot hold "{feature.name}", a text or a curve.')
        if isinstance(step, Difference):
            return SINCE + self.columns.names[step.other]
        if isinstance(step, Cut | Cycle) and step.period:
            return next(name for name, period in CYCLES.items() if period == step.period)
        return LEVEL if feature.levels else feature.kind

    def _values(self, column: int, kind: str, sources: Array) -> Array:
        """Round ones, and those at which the effect bends or jumps."""
        grid, feature, found = self.grid, self.columns.features[column], list[Array]()
        if kind in CYCLES:
            unit = 24 if CYCLES[kind] == 1 else 1  # hours, or days
            steps = (self.step_of[grid.sources[source]] for source in sources)
            jumps = [
                np.floor(100 * unit * step.borders) / 100 for step in steps if isinstance(step, Cut)
            ]
            values = np.r_[round_values(0, CYCLES[kind] * unit), *jumps, *(x + 0.01 for x in jumps)]
            return (
                np.unique(values.clip(max=np.floor(100 * unit * CYCLES[kind] - 1) / 100).round(2))
                / unit
            )
        for source in sources:
            step = self.step_of.get(grid.sources[source])
            if source < len(grid.numbers) and isinstance(step, Replace | Difference | None):
                knots = self.predictor.scales.curve(source)[0]
                if kind == feature.kind and feature.seen and feature.seen.low >= 0:
                    knots = np.unique(knots.clip(0))  # a straight scale reaches past the data
                if kind == TimeOfDay.kind:
                    knots = np.unique(knots.clip(0, 1))
                found.append(round_values(knots[0], knots[-1]))
                found += [round_values(a, b, 20) for a, b in pairwise(knots)]
            elif isinstance(step, Cut):
                borders = step.borders[np.abs(step.borders) < WORD / 4]
                finest = 1 if self.is_whole[column] else _MINUTE if feature.is_typed else 0
                found += [(np.floor(borders / finest) + side) * finest for side in (0, 1) if finest]
        apart = feature.seen.apart if feature.seen else ()
        values = np.unique(np.concatenate([*found, apart, [] if found else [0.0]]))
        values = values[values < WORD]
        return np.unique(values.round()) if self.is_whole[column] and SINCE not in kind else values

    def _parts_of(self, column: int, kind: str, sources: Array) -> Iterator[_Part]:
        feature: Feature = self.columns.features[column]

        def part(
            kind: str, values: Array, written: Callable[[float], str], is_scale: bool = False
        ) -> _Part:
            return _Part(
                feature.name,
                kind,
                values,
                written,
                self._effects(column, sources, values),
                is_scale,
            )

        def typed(value: float) -> str:
            is_number = kind != feature.kind or not feature.is_typed
            return (
                _plain(value * (24 if kind == "hour" else 1))
                if is_number
                else feature.written(value)
            )

        if kind == LEVEL:
            yield part(kind, np.arange(len(feature.levels), dtype=float), feature.shown)
        elif kind == "weekday":
            yield part(
                kind, np.arange(4.0, 11), lambda day: f"{np.datetime64(int(day), 'D').item():%A}"
            )
        else:
            values = self._values(column, kind, sources)
            firsts = np.unique(list(map(typed, values)), return_index=True)[
                1
            ]  # as they are written
            yield part(kind, values[np.sort(firsts)], typed, True)
        if kind == feature.kind and (
            words := [v for v in (feature.seen.apart if feature.seen else ()) if v >= WORD]
        ):
            yield part(WORD_KIND, np.array(words), feature.shown)
        yield part(kind, np.array([np.nan]), lambda _: EMPTY)

    def lines(
        self, labels: Sequence[str | None], answers: Callable[[Array], Mapping[str, Array]] | None
    ) -> list[Line]:
        """For one score, `answers` gives the last tables, by their kind. Several scores are those
        of the classes `labels`."""
        kinds = np.array(list(map(self._kind_of, range(len(self.owners)))))
        groups = [
            list(
                self._parts_of(
                    column, kind, np.flatnonzero((self.owners == column) & (kinds == kind))
                )
            )
            for column, kind in sorted(
                dict.fromkeys(zip(self.owners.tolist(), kinds.tolist())), key=lambda pair: pair[0]
            )
        ]
        stacked = [np.vstack([part.effects for part in parts]) for parts in groups]
        unit = max((np.ptp(effects, axis=0).max() for effects in stacked), default=0) / _WIDEST or 1
        tolerance = min(_TOLERANCE, _OF_SCORES / unit)
        digits = int(np.ceil(-np.log10(tolerance / 2)))
        predictor, found, names = self.predictor, list[Line](), labels or [None]
        constant = predictor.effects.constant[: len(self.contrast)]
        start, most = (predictor.gain * constant + predictor.offset) @ self.contrast, 0.0
        for parts, effects in zip(groups, stacked):
            least = effects.min(axis=0)
            start, most = start + least, most + np.ptp(effects) / unit
            for column, kind, values, written, effects, is_scale in parts:
                points = (effects - least) / unit
                for k in corners(values, points, tolerance) if is_scale else range(len(values)):
                    each = zip(names, points[k].round(digits).tolist())
                    found += [Line(column, kind, written(values[k]), *pair) for pair in each]
        if answers is None:
            each = zip(names, ((start - start.min()) / unit).round(digits).tolist())
            doubling = Line(TOTAL, DOUBLING, "", points=float(f"{np.log(2) / unit:.4g}"))
            return [*found, *(Line(TOTAL, START, "", *pair) for pair in each), doubling]
        totals = round_values(0, most, 5 * _TRIED)
        return [*found, *_answer_lines(totals, answers(start + unit * totals))]


def _answer_lines(totals: Array, answers: Mapping[str, Array]) -> Iterator[Line]:
    """Each kind of answer, at the same few of the `totals`."""
    given = np.column_stack(list(answers.values()))
    ranges = np.ptp(given, axis=0) + 1e-300
    # The highest totals of a risk or a rate are far above those of any row.
    is_growing = (given.min(axis=0) > 0) & (given.max(axis=0) > 1)
    smallest = _SMALLEST * np.where(
        is_growing, np.minimum(np.median(given, axis=0), ranges), ranges
    )
    tolerance = _OF_ANSWERS * np.clip(10 * np.abs(given), smallest, ranges)
    kept, digits = corners(totals, given, tolerance), -np.floor(np.log10(tolerance / 2)).astype(int)
    for j, kind in enumerate(answers):
        for k in kept:
            answer = round(float(given[k, j]), int(digits[k, j]))
            yield Line(TOTAL, kind, "", None, float(totals[k]), answer)


def as_cells(lines: Sequence[Line]) -> dict[str, list[object]]:
    """The table by column; with `class` only if there are many."""
    names = ["class" if name == "label" else name for name in Line._fields]
    cells: dict[str, list[object]] = {
        name: [line[j] for line in lines] for j, name in enumerate(names)
    }
    return {name: values for name, values in cells.items() if name != "class" or any(values)}
