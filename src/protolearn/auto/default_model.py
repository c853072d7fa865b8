"""What `AutoLVQ` and `AutoLVQRegressor` share: the fit, and reading its result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import scipy
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from ..columns.channels import curves_in
from ..columns.coded import Coded
from ..columns.kinds.anonymity import aggregated
from ..distances.scaler import groups_of_copies
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.checks import (
    Seed,
    as_counts,
    check_choice,
    check_count,
    check_number,
    check_weights,
    generator,
)
from ..fitting.inputs import Tabular, column_index
from ..fitting.per_row import group_numbers, time_ranks
from ..io.frames import library_of
from ..runtime.errors import InputError
from ..runtime.privacy import FEWEST_ROWS
from ..runtime.wording import listed
from ..targets.objective import Objective
from .explain.case_distances import with_cases
from .explain.shapley import background_of
from .explain.typical_cases import Cases, with_final_prototypes
from .explain.unlike_rows import Pattern
from .inputs.binning import Binning
from .inputs.derived import learned_inputs
from .inputs.held_rows import complement, representative
from .inputs.rare_levels import stand_ins_for_gaps, with_stand_ins
from .model.influence import exchange_effects
from .model.terms import Design
from .readout import Readout
from .search.briefs import Detail, Finish, current_brief, wanted_detail
from .search.candidates import FORMS, NEAREST
from .search.curve_choice import preparations
from .search.job import Found, Job, Trial
from .search.offsets import Offsets
from .search.standings import Limits
from .train.problem import Problem

_FEWEST_OF_A_LEVEL = 2  # rows or subjects, for it to have an effect of its own
_SEARCHED = 20_000  # rows
_HELD_CELLS = 2**22  # of the rows that the last descent draws from; L-BFGS then takes all
MOST_ROWS_FOR_LANDMARKS = 100_000  # among more, a thousand landmarks are too sparse to help
_FREE_PROTOTYPES = 16  # who allows fewer wants a small model, and so no landmarks either
_DESCRIBED = 5000  # rows, for the relevances

_SMOOTHING = 0.015  # of a curve's channels, for their relevances


class DefaultModel(Readout):
    """Prototypes on learned scales, chosen by a search."""

    fits_in_chunks = _takes_codes = True
    form: str
    anonymous: bool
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
        check_choice("form", self.form, ("auto", *FORMS))
        if self.form == NEAREST and self.monotone:
            raise InputError("A direction cannot be kept in the nearest form; choose another form.")
        is_free = self.max_prototypes >= _FREE_PROTOTYPES and rows <= MOST_ROWS_FOR_LANDMARKS
        landmarks, seconds = self.max_landmarks if is_free else 0, self.time_limit or np.inf
        return Limits(
            self.form, self.max_prototypes, landmarks, self.max_columns, self.tolerance, seconds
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

    def _search(self, rows: Rows, directions: Array, objectives: Sequence[Objective]) -> Found:
        """Choose a model, fit it on all `rows`, and keep it. Returns how it did when held out."""
        limits, columns = self._limits(len(rows)), self.columns_
        offsets = Offsets.among(columns)
        seed = int(generator(self.random_state).integers(2**31))
        cells = columns.width if rows.is_lazy else len(columns)  # a text has many
        count = max(_HELD_CELLS // cells, _SEARCHED)
        coded = representative(rows, columns.levels, count)
        subjects = coded.groups
        if offsets:  # the search is for known subjects
            coded = replace(coded, groups=None)
        public, fewest = self._public(coded), FEWEST_ROWS if self.anonymous else _FEWEST_OF_A_LEVEL
        self.curves_ = curves_in(columns, coded.X)
        prepared = preparations(coded, self.curves_, directions, objectives[0], public.X)
        working = objectives[-1].working(coded)
        self.inputs_, held, levels, scores = learned_inputs(
            coded, columns, working, directions, prepared, public, fewest
        )
        stand_ins = stand_ins_for_gaps(held, fewest)
        filled = partial(with_stand_ins, stand_ins=stand_ins)
        held, owners = replace(held, X=filled(held.X)), self.inputs_.columns_of(len(columns))
        self.grid_ = Binning.of(self._public_inputs(held, levels), levels)
        has_curves = bool(self.curves_)
        subject = offsets.source if offsets else None
        problem = Problem(
            self.grid_, tuple(objectives), directions[owners], owners, has_curves, scores, subject
        )
        everyone = self._last_rows(rows, count)
        if everyone is not None and stand_ins:
            everyone = everyone.transformed(filled)
        brief, finishes = current_brief()
        precedent = brief.precedents[len(finishes)] if brief.precedents else None
        job = Job(problem, held, levels, limits, seed, everyone, _SEARCHED, precedent)
        found = offsets.run(job, subjects) if offsets else job.run()
        finishes.append(Finish.of(found.best.candidate, found.tried, limits.tolerance))
        self._keep(found, representative(public, columns.levels, _SEARCHED), len(held))
        return found

    def _keep(self, found: Found, public: Rows, n_rows: int) -> None:
        """Take the model that was `found` on `n_rows`, and describe it by the `public` ones."""
        best, detail = found.best, wanted_detail()
        cases = Cases(public, self.columns_, self.inputs_, found.predictor.scales)
        self.predictor_ = with_final_prototypes(found.predictor, cases, self.max_prototypes)
        if detail == Detail.ANSWERS:
            return
        described = representative(public, self.columns_.levels, _DESCRIBED)
        design = cases.design if described is public else self._design(described.X)
        if detail == Detail.ALL:
            self.predictor_, self.cases_ = with_cases(
                self.predictor_, cases, self.max_prototypes, self.curves_, best.objective.answers
            )
            self._describe(described, design)
            self._count(public)
        self.relevances_ = self._relevances(design, np.asarray(described.weight))
        self.history_ = np.array(found.ground.history or [best.loss])
        self.n_iter_ = len(self.history_)
        self.trials_ = [Trial.of(result, n_rows) for result in found.tried]
        self.chosen_ = replace(
            Trial.of(best, n_rows),
            n_prototypes=len(self.predictor_.labels),
            n_landmarks=self.predictor_.n_landmarks,
        )

    def _anonymised(self, X: Tabular, rows: Rows) -> Rows:
        """For an anonymous model: the rows under columns that know no rare value. A command's
        coded rows come so already."""
        if not self.anonymous:
            return rows
        if len(rows if rows.groups is None else np.unique(rows.groups)) < 2 * FEWEST_ROWS:
            raise InputError(f"An anonymous model needs {2 * FEWEST_ROWS} rows, or subjects.")
        if isinstance(X, Coded) or library_of(X) is None:
            return rows
        if rows.is_lazy:
            raise InputError("An anonymous model needs its frame in memory, or the command.")
        table = Coded(rows.X, self.columns_).anonymous(rows.groups)
        self.columns_ = table.columns
        return replace(rows, X=table.array)

    def _public(self, rows: Rows) -> Rows:
        """The coded rows from which cases, knots and limits may be taken."""
        if not self.anonymous:
            return rows
        return replace(rows, X=Coded(rows.X, self.columns_).aggregated(rows.groups).array)

    def _public_inputs(self, rows: Rows, levels: Array) -> Array:
        if not self.anonymous:
            return rows.X
        X = rows.X.astype(float)
        for j in np.flatnonzero(levels == 0):
            X[:, j] = aggregated(X[:, j], rows.groups)
        return X

    def _public_values(self, values: Array, units: Array | None = None) -> Array:
        """Targets, as far as the model may know them one by one."""
        return (
            aggregated(values, units) if self.anonymous and len(values) >= FEWEST_ROWS else values
        )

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
        if self.inputs_.are_cells:
            return rows
        return rows.transformed(partial(self.inputs_, columns=len(self.columns_)))

    def _relevances(self, design: Design, weight: Array) -> Array:
        predictor, owners = self.predictor_, self._owners
        count = len(predictor.scales.values)
        influence = np.zeros(len(self.columns_))
        influence[np.unique(owners)] = exchange_effects(
            predictor, design, weight, owners, as_loss=True
        )
        # Each of c copies of a column has 1 / c of the effect, and so 1 / c² of its variance.
        # Each then gets the sum of them all, which is its share of the whole.
        is_cell = predictor.scales.grid.numbers < len(self.columns_)
        numbers = owners[:count][is_cell]
        group = groups_of_copies(design.places[:500, :count][:, is_cell])
        influence[numbers] = np.bincount(group, influence[numbers])[group]
        for curve in self.curves_:  # neighbours stand in for one another
            influence[curve.cells] = scipy.ndimage.gaussian_filter1d(
                influence[curve.cells], len(curve.cells) * _SMOOTHING
            )
        return influence / influence.sum() if influence.any() else influence

    def _describe(self, rows: Rows, design: Design) -> None:
        """Note what the training rows are like."""
        predictor, (X, _, weight) = self.predictor_, rows.chunk()
        is_used = np.isin(self.columns_.names, self.used_columns_) | (self.max_columns is None)
        is_plain = [
            not f.is_typed and f.is_read and len(f.expansion.names) == 1
            for f in self.columns_.features
        ]
        self.pattern_ = Pattern.of(X, np.flatnonzero(is_used & is_plain))
        self.background_ = background_of(design, weight, predictor)
        nearest = self.cases_.untilted(predictor, design).min(axis=1)
        self.reach_ = 2 * float(np.quantile(nearest, 0.99))
        self.is_whole_ = (np.nan_to_num(X[:, : len(self.columns_)]) % 1 == 0).all(axis=0)

    def _count(self, rows: Rows) -> None:
        """Note the share of the rows that each prototype stands for."""
        members = self.predictor_.given(self._design(rows.X))
        served = np.bincount(members, rows.weight, len(self.predictor_.labels))
        self._prototype_shares = served / served.sum()
        for name in ("census_", "recalibrated_on_"):
            self.__dict__.pop(name, None)


def as_repeats(rows: Rows) -> Rows:
    """Rows with whole weights as that many rows each, unless there would be too many to search.

    Folds can then part the rows that are equal by chance, as they would in the table itself.
    """
    if rows.is_lazy or (rows.weight % 1).any() or rows.weight.sum() > _SEARCHED:
        return rows
    repeated = rows.take(np.arange(len(rows)).repeat(rows.weight.astype(int)))
    return replace(repeated, weight=np.ones(len(repeated)))
