"""What `AutoLVQ` and `AutoLVQRegressor` share: the fit, and reading its result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from sklearn.utils import Tags

from ..columns.curves import curves_in
from ..distances.scaler import copies_among
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import Seed, as_counts, check_count, check_number, check_weights, generator
from ..fitting.inputs import column_index, group_numbers, time_ranks
from ..runtime.errors import InputError
from ..runtime.wording import listed
from ..targets.objective import Objective
from .attribution import background_of, exchange_effects
from .binning import Binning
from .candidates import CandidateFitter
from .curves import preparations
from .inputs import learned_inputs
from .pattern import Pattern
from .prototypes import placed
from .pruning import well_served
from .readout import Readout
from .sampling import complement, representative
from .search import Limits, Result, Search
from .training import Problem
from .trials import Trial
from .typical import Cases, with_typical_cases

_SEARCHED = 20_000  # rows
_HELD_CELLS = 2**22  # of the rows that the last descent draws from; L-BFGS then takes all
MOST_ROWS_FOR_LANDMARKS = 100_000  # among more, a thousand landmarks are too sparse to help
_FREE_PROTOTYPES = 16  # who allows fewer wants a small model, and so no landmarks either
_DESCRIBED = 5000  # rows, for the relevances

_SMOOTHING = 0.015  # of a curve's channels, for their relevances


class DefaultModel(Readout):
    """Prototypes on learned scales, chosen by a search."""

    fits_in_chunks = _takes_codes = True
    max_prototypes: int
    max_landmarks: int
    max_columns: int | None
    monotone: Mapping[str | int, int] | None
    tolerance: float
    time_limit: float | None
    random_state: Seed

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _limits(self, rows: int) -> Limits:
        check_count("max_prototypes", self.max_prototypes)
        check_count("max_landmarks", self.max_landmarks, 0)
        check_number("tolerance", self.tolerance)
        if self.max_columns is not None:
            check_count("max_columns", self.max_columns)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, strict=True)
        is_free = self.max_prototypes >= _FREE_PROTOTYPES and rows <= MOST_ROWS_FOR_LANDMARKS
        landmarks = self.max_landmarks if is_free else 0
        return Limits(
            self.max_prototypes,
            landmarks,
            self.max_columns,
            self.tolerance,
            self.time_limit or np.inf,
        )

    def _directions(self) -> Array:
        directions = np.zeros(len(self.columns_), int)
        if not isinstance(self.monotone, Mapping | None):
            raise InputError("monotone must map columns to 1 or -1, such as {'dose': 1}.")
        for name, direction in (self.monotone or {}).items():
            column = column_index(self.columns_, name)
            if direction not in (1, -1, 0):
                raise InputError(f'The direction of "{name}" must be 1 or -1, not {direction!r}.')
            if self.columns_.features[column].kind != "number":
                numbers = [f.name for f in self.columns_.features if f.kind == "number"]
                raise InputError(
                    f'"{name}" has no order, so no direction. These have: {listed(numbers, 20)}.'
                )
            directions[column] = direction
        return directions

    def _search(
        self, rows: Rows, directions: Array, objectives: Sequence[Objective]
    ) -> tuple[Result, Problem]:
        """Choose a model, fit it on all `rows`, and keep it. Returns how it did when held out."""
        limits, columns = self._limits(len(rows)), self.columns_
        seed = int(generator(self.random_state).integers(2**31))
        cells = columns.width if rows.is_lazy else len(columns)  # a text has many
        count = max(_HELD_CELLS // cells, _SEARCHED)
        coded = representative(rows, columns.levels, count)
        self.curves_ = curves_in(columns, coded.X)
        prepared = preparations(coded, self.curves_, directions, objectives[0])
        working, n_classes = objectives[-1].working(coded), objectives[0].n_classes
        self.inputs_, held, levels = learned_inputs(coded, columns, working, directions, prepared)
        owners = self.inputs_.columns_of(len(columns))
        self.grid_ = Binning.of(held.X, levels)
        problem = Problem(self.grid_, tuple(objectives), directions[owners], owners)
        search = Search(problem, representative(held, levels, _SEARCHED), limits, seed)
        best = search.best()
        bench = CandidateFitter(problem, held, seed, limits.columns, self._last_rows(rows, count))
        (predictor,) = bench.fit([best.candidate])
        searched = representative(coded, columns.levels, _SEARCHED)
        cases = Cases(searched, columns, self.inputs_, predictor.scales)
        if len(predictor.starts) < len(predictor.labels):
            predictor = predictor.keeping(well_served(predictor, cases.design, searched.y))
        # Where columns are tied, as in a curve, only their means make a possible row together.
        by_mean = predictor.scales.imputer is not None or bool(self.curves_)
        predictor, *typical = with_typical_cases(predictor, cases, self.max_prototypes, by_mean)
        self.predictor_ = predictor.rescaled(*best.objective.rescaling)
        self.cases_ = placed(predictor, cases, *typical)
        self._describe(representative(searched, columns.levels, _DESCRIBED))
        self.history_ = np.array(bench.history or [best.loss])
        self.n_iter_ = len(self.history_)
        self.trials_ = [Trial.of(result, n_classes, len(held)) for result in search.results]
        self.chosen_ = replace(
            Trial.of(best, n_classes, len(held)),
            n_prototypes=len(predictor.labels),
            n_landmarks=len(predictor.landmarks or ()),
        )
        self._count(searched)
        return best, bench.problem

    def _last_rows(self, rows: Rows, held: int) -> Rows | None:
        """The rows for the last passes of a fit, unless the `held` ones are all.

        Scores of words fit the rows that taught them too well, and the model would come to trust
        them too much. So it goes on with the other rows, if those are more.
        """
        if not self.inputs_.has_scores:
            return self._inputs_of(rows) if held < len(rows) else None
        if len(rows) < 2 * held:
            return None
        return self._inputs_of(complement(rows, self.columns_.levels, held))

    def _labelled(
        self,
        rows: Rows,
        y: Array,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        time: ArrayLike | None,
    ) -> Rows:
        weight, n = as_counts(check_weights(sample_weight, len(rows))), len(rows)
        return replace(
            rows, y=y, weight=weight, groups=group_numbers(groups, n), times=time_ranks(time, n)
        )

    def _inputs_of(self, rows: Rows) -> Rows:
        if not self.inputs_.steps:
            return rows
        return rows.transformed(partial(self.inputs_, columns=len(self.columns_)))

    def _describe(self, rows: Rows) -> None:
        """Measure the relevances, and what the training rows are like."""
        predictor, (X, _, weight), owners = self.predictor_, rows.chunk(), self._owners
        design, count = self._design(X), len(predictor.scales.values)
        influence, copies = np.zeros(len(self.columns_)), np.ones(len(self.columns_))
        influence[np.unique(owners)] = exchange_effects(predictor, design, weight, owners, True)
        # Each of c copies of a column has 1 / c of the effect, and so 1 / c² of its variance.
        is_own = predictor.scales.grid.numbers < len(self.columns_)
        copies[owners[:count][is_own]] = copies_among(design.places[:500, :count][:, is_own])
        influence *= copies
        for curve in self.curves_:  # neighbours stand in for one another
            influence[curve.cells] = gaussian_filter1d(
                influence[curve.cells], len(curve.cells) * _SMOOTHING
            )
        self.relevances_ = influence / influence.sum() if influence.any() else influence
        is_used = np.isin(self.columns_.names, self.used_columns_) | (self.max_columns is None)
        is_plain = [
            not f.is_typed and f.is_read and len(f.names) == 1 for f in self.columns_.features
        ]
        self.pattern_ = Pattern.of(X, np.flatnonzero(is_used & is_plain))
        self.background_ = background_of(design, weight, predictor)
        nearest = self.cases_.untilted(predictor, design).min(axis=1)
        self.reach_ = 2 * float(np.quantile(nearest, 0.99))
        self.is_whole_ = (np.nan_to_num(X[:, : len(self.columns_)]) % 1 == 0).all(axis=0)

    def _count(self, rows: Rows) -> None:
        """Note the share of the rows that each prototype stands for."""
        members = self.predictor_.serving(self._design(rows.X), rows.y)
        served = np.bincount(members, rows.weight, len(self.predictor_.labels))
        self.prototype_shares_ = served / served.sum()


def as_repeats(rows: Rows) -> Rows:
    """Rows with whole weights as that many rows each, unless there would be too many to search.

    Folds can then part the rows that are equal by chance, as they would in the table itself.
    """
    if rows.is_lazy or (rows.weight % 1).any() or rows.weight.sum() > _SEARCHED:
        return rows
    repeated = rows.take(np.arange(len(rows)).repeat(rows.weight.astype(int)))
    return replace(repeated, weight=np.ones(len(repeated)))
