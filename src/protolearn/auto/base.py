"""What `AutoLVQ` and `AutoLVQRegressor` share: the fit, and reading its result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..columns.coded import Coded, Columns
from ..columns.curves import Channels, curves_in
from ..columns.frames import Frame, frame_of
from ..columns.number import Number
from ..columns.steps import Difference, Filter
from ..distances.scaler import copies_among
from ..engine import Array
from ..engine.chunks.rows import Mapped, Rows
from ..fitting.checks import Seed, as_counts, check_count, check_number, check_weights, generator
from ..fitting.counterfactuals import Moves
from ..fitting.inputs import Tabular, column_index, group_numbers, new_rows, time_ranks
from ..io.names import unique_names
from ..runtime.errors import InputError
from ..runtime.privacy import FEWEST_ROWS
from ..runtime.wording import listed
from ..targets.links import Link
from .attribution import Shapley, background_from, background_of, exchange_effects
from .binning import Binning
from .candidates import MOST_IN_ALL, CandidateFitter
from .curves import preparations
from .inputs import Inputs, learned_inputs
from .pattern import Pattern
from .predictor import Predictor
from .prototypes import Prototypes, placed
from .pruning import well_served
from .sampling import representative
from .search import Limits, Result, Search, standard_error
from .terms import Design
from .training import Problem, wanted_of
from .typical import Cases, with_typical_cases

_SEARCHED = 20_000  # rows
_HELD_CELLS = 2**22  # of the rows that the last descent draws from; L-BFGS then takes all
MOST_ROWS_FOR_LANDMARKS = 100_000  # among more, a thousand landmarks are too sparse to help
_FREE_PROTOTYPES = 16  # who allows fewer wants a small model, and so no landmarks either
_DESCRIBED = 5000  # rows, for the relevances
_OUTSIDE = 0.5  # a value this many ranges outside the training range makes its row far
_USED = 1e-3  # the relevance from which a column counts for that

_SMOOTHING = 0.015  # of a curve's channels, for their relevances

_ALIKE, _UNLIKE = 0.5, 1.0  # deviations
_WORTH_NAMING = 0.02  # a relevance


@dataclass(frozen=True)
class Trial:
    """One model that was tried, and how it did on rows held out from it."""

    scales: str  # "learned" or "straight"; "log " in front if the target is on a log scale
    prototypes_per_class: int  # for a number, all of them
    n_prototypes: int
    n_landmarks: int
    loss: float  # the log loss, or the root of the mean squared error
    loss_error: float  # its standard error
    accuracy: float | None  # None for a number
    error: float | None  # its standard error
    matrices: str | None = None  # "global" or "local", if the distance mixes columns

    @classmethod
    def of(cls, result: Result, n_classes: int, rows: int) -> "Trial":
        candidate, held = result.candidate, result.held
        scales = "learned" if candidate.penalty is None else "straight"
        sizes = (
            candidate.size,
            candidate.size * (n_classes or 1),
            min(candidate.landmarks, MOST_IN_ALL, rows // FEWEST_ROWS),
        )
        spread = standard_error(result.losses, held)
        if result.link is not None:
            root = result.loss**0.5
            scales = f"log {scales}" if result.link.is_log else scales
            return cls(scales, *sizes, root, spread / (2 * root or 1), None, None)
        right = result.outputs.argmax(axis=1) == held.y
        accuracy = float(np.average(right, weights=held.weight))
        return cls(
            scales,
            *sizes,
            result.loss,
            spread,
            accuracy,
            standard_error(right, held),
            candidate.matrices,
        )

    @property
    def kind(self) -> str:
        """What sort of model it is, whatever its size."""
        more = ["landmarks"] * bool(self.n_landmarks) + ["a matrix"] * bool(self.matrices)
        return f"{self.scales} scales" + (f" with {' and '.join(more)}" if more else "")


@dataclass(frozen=True)
class Resemblance:
    """How each row compares with the prototype that serves it."""

    nearest: Array  # index of that prototype
    differences: Array  # (rows, columns), in deviations on the learned scale; another level is 1
    relevances: Array

    def alike(self, row: int, most: int = 3) -> Array:
        """The most relevant columns in which the row is like its prototype."""
        return self._leading(self.relevances * (self.differences[row] <= _ALIKE), most)

    def unlike(self, row: int, most: int = 3) -> Array:
        """The columns in which it differs most, by their relevance."""
        apart = self.differences[row]
        return self._leading(np.sqrt(self.relevances) * apart * (apart >= _UNLIKE), most)

    def _leading(self, merit: Array, most: int) -> Array:
        merit = merit * (self.relevances >= min(_WORTH_NAMING, self.relevances.max() / 2))
        return np.argsort(-merit, kind="stable")[: min(most, np.count_nonzero(merit))]


class DefaultModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """Prototypes on learned scales, chosen by a search."""

    fits_in_chunks = _takes_codes = True
    max_prototypes: int
    max_landmarks: int
    max_columns: int | None
    monotone: Mapping[str | int, int] | None
    tolerance: float
    time_limit: float | None
    random_state: Seed
    columns_: Columns
    library_: str | None
    predictor_: Predictor
    inputs_ = Inputs()
    curves_: Sequence[Channels] = ()
    pattern_: Pattern | None = None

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
        self, rows: Rows, directions: Array, n_classes: int = 0, links: Sequence[Link] = ()
    ) -> tuple[Result, Problem]:
        """Choose a model, fit it on all `rows`, and keep it. Returns how it did when held out."""
        limits, columns = self._limits(len(rows)), self.columns_
        seed = int(generator(self.random_state).integers(2**31))
        coded = representative(rows, columns.levels, max(_HELD_CELLS // len(columns), _SEARCHED))
        self.curves_ = curves_in(columns, coded.X)
        prepared, wanted = (
            preparations(coded, self.curves_, directions, links),
            wanted_of(coded, links),
        )
        self.inputs_, held, levels = learned_inputs(coded, columns, wanted, directions, prepared)
        owners = self.inputs_.columns_of(len(columns))
        self.grid_ = Binning.of(held.X, levels)
        problem = Problem(self.grid_, n_classes, directions[owners], owners, tuple(links))
        search = Search(problem, representative(held, levels, _SEARCHED), limits, seed)
        best = search.best()
        everyone = self._inputs_of(rows) if len(held) < len(rows) else None
        bench = CandidateFitter(problem, held, seed, limits.columns, everyone)
        (predictor,) = bench.fit([best.candidate])
        searched = representative(coded, columns.levels, _SEARCHED)
        cases = Cases(searched, columns, self.inputs_, predictor.scales)
        if len(predictor.starts) < len(predictor.labels):
            predictor = predictor.keeping(well_served(predictor, cases.design, searched.y))
        # Where columns are tied, as in a curve, only their means make a possible row together.
        by_mean = predictor.scales.imputer is not None or bool(self.curves_)
        predictor, *typical = with_typical_cases(predictor, cases, self.max_prototypes, by_mean)
        self.predictor_ = predictor.tempered(best.tempering) if best.tempering else predictor
        self.cases_: Prototypes = placed(predictor, cases, *typical)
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

    def _design(self, X: Array) -> Design:
        return self.predictor_.scales.design(self.inputs_(X, len(self.columns_)))

    @property
    def _owners(self) -> Array:
        """The column of each scale and factor."""
        return self.inputs_.columns_of(len(self.columns_))[self.predictor_.scales.grid.sources]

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

    def _map(self, rows: Rows, function: Callable[[Design], Mapped]) -> Mapped:
        width = 3 * sum(self.predictor_.sizes) + 2 * (rows.n_features + len(self.inputs_.owners))
        return rows.map(lambda X: function(self._design(X)), width=width, work=width)

    def _nearest(self, design: Design) -> Array:
        return self.predictor_.serving(design, None)

    @property
    def shapley_(self) -> Shapley:
        """What splits the model's answers over the columns."""
        background = getattr(self, "background_", None) or background_from(self.predictor_)
        is_linear = not (hasattr(self, "link_") and self.link_.is_log)
        return Shapley(self.predictor_, background, self._owners, len(self.columns_), is_linear)

    def nearest_prototype(self, X: Tabular) -> Array:
        """The prototype that serves each row, as an index into `prototypes_`.

        It has the largest share of the row, among those of the predicted class.
        """
        return self._map(new_rows(self, X), self._nearest)

    def prototype_distances(self, X: Tabular) -> Array:
        """The distance d from each row to each prototype; their shares are softmax(`biases_` −
        d)."""
        return self._map(new_rows(self, X), partial(self.cases_.distances, self.predictor_))

    def resemblance(self, X: Tabular) -> Resemblance:
        """In which columns each row is like the prototype that serves it, and in which it differs.

        Parameters
        ----------
        X : data frame or array

        Returns
        -------
        resemblance : Resemblance
        """
        own, count = self._design(self.typical_cases_.array), len(self.predictor_.scales.values)

        def compared(design: Design) -> tuple[Array, Array]:
            nearest = self._nearest(design)
            apart = np.abs(design.z - own.z[nearest]), design.levels != own.levels[nearest]
            differences = np.zeros((len(self.columns_), len(nearest)))
            np.maximum.at(differences, self._owners[:count], apart[0].T)
            np.maximum.at(differences, self._owners[count:], apart[1].T.astype(float))
            return nearest, differences.T

        return Resemblance(*self._map(new_rows(self, X), compared), self.relevances_)

    def landmark_reach(self, X: Tabular) -> tuple[Array, Array]:
        """How the landmarks act on some rows.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        reach : ndarray of shape (rows, landmarks)
            1 at the landmark itself, falling to 0 far from it.
        pull : ndarray of shape (landmarks,)
            How far each moves the answer there.
        """
        rows, marks = new_rows(self, X), self.predictor_.landmarks
        if not marks:
            return np.zeros((len(rows), 0)), np.zeros(0)
        distances = self._map(rows, lambda design: marks.distances(marks.embedded(design.places)))
        return np.exp(-distances), np.abs(marks.values).max(axis=1)

    def landmark_share(self, X: Tabular) -> float:
        """The share of the answers' variance that the landmarks carry.

        Parameters
        ----------
        X : frame or array

        Returns
        -------
        float
        """
        rows, bare = new_rows(self, X), replace(self.predictor_, landmarks=None)
        whole, rest = (self._map(rows, own.outputs) for own in (self.predictor_, bare))
        if whole.shape[1] > 1:  # what all classes share changes no probability
            whole, rest = (own - own.mean(axis=1, keepdims=True) for own in (whole, rest))
        theirs, others = (whole - rest).var(axis=0).sum(), rest.var(axis=0).sum()
        return float(theirs / (theirs + others or 1))

    def outside(self, X: Tabular) -> Array:
        """Booleans, (rows, columns): the cells far outside the training range of a used column."""
        return new_rows(self, X).map(self._outside)

    def _outside(self, X: Array) -> Array:
        grid, count = self.grid_, len(self.columns_)
        inputs, outside = self.inputs_(X, count), np.zeros((len(X), count), bool)
        is_own = grid.numbers < count
        low, high = (grid.span + _OUTSIDE * np.diff(grid.span) * [-1, 1])[is_own].T
        cells = inputs[:, grid.numbers[is_own]]
        outside[:, grid.numbers[is_own]] = (cells < low) | (cells > high)
        is_number = [feature.kind == Number.kind for feature in self.columns_.features]
        return outside & (self.relevances_ >= _USED) & is_number

    def is_far(self, X: Tabular) -> Array:
        """Whether each row is far from every prototype, has a cell `outside`, or
        `breaks_pattern`."""
        distances = self._map(new_rows(self, X), partial(self.cases_.untilted, self.predictor_))
        beyond_reach = distances.min(axis=1) > self.reach_ + 1e-9
        return beyond_reach | self.outside(X).any(axis=1) | self.breaks_pattern(X)

    def breaks_pattern(self, X: Tabular) -> Array:
        """Whether each row's cells go together otherwise than in training, where columns are
        tied."""
        rows = new_rows(self, X)
        return rows.map(self.pattern_.is_broken) if self.pattern_ else np.zeros(len(rows), bool)

    def notes(self, X: Tabular) -> dict[int, str]:
        """Words for each row whose answer should be read with care, by its position."""
        note = "its cells do not go together as those of the training rows do"
        return dict.fromkeys(np.flatnonzero(self.breaks_pattern(X)).tolist(), note)

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the user's units. A category is a column for each level, with its
        share; `columns_.expanded_names` names them."""
        return self.cases_.in_units

    @property
    def typical_cases_(self) -> Coded:
        """The prototypes as rows that any method takes, with one level in each category."""
        cases = self.cases_
        coded = self.columns_.contract(cases.in_units) if cases.coded is None else cases.coded
        return Coded(coded, self.columns_)

    @property
    def biases_(self) -> Array:
        return self.cases_.bias

    @property
    def used_columns_(self) -> list[str]:
        """The columns that the model reads."""
        grid, used = self.predictor_.scales.grid, set(self._owners.tolist())
        for step, start in zip(self.inputs_.steps, self.inputs_.starts):
            if isinstance(step, Difference) and start in grid.sources:
                used.add(step.other)
            if isinstance(step, Filter) and used & set(step.cells.tolist()):
                used |= set(step.cells.tolist())
        return [self.columns_.names[j] for j in sorted(used)]

    def moves(self, fixed: Sequence[str | int], table: Coded | None = None) -> Moves:
        """The values that a counterfactual may give each column that is not `fixed`. Those of a
        number are its knots, which are quantiles of the training rows."""
        grid, columns = self.grid_, self.columns_
        knots = {
            int(j): own[np.isfinite(own)].clip(*span)
            for j, own, span in zip(grid.numbers, grid.knots, grid.span)
            if j < len(columns) and len(columns.features[j].sources) == 1
        }
        for step in self.inputs_.steps:  # a curve's channels cannot be changed one by one
            for j in step.cells.tolist() if isinstance(step, Filter) else ():
                knots.pop(j, None)
        examples = self.typical_cases_.array
        return Moves.of(columns, knots, self.is_whole_, examples, self.relevances_, fixed)

    def _outcomes(self) -> dict[str, Array]:
        raise NotImplementedError

    def prototype_table(self) -> Frame:
        """The prototypes as cases.

        Returns
        -------
        table : data frame
            A row for each prototype, in the library that `fit` was given, or else in Polars. It has
            the prototype's `class` or `value`, the `share` of the rows that it stands for, and
            every column of `X`. A number is the median or the mean of those rows. A category has
            their commonest level, and the share of each level in a column such as "home = rent".
        """
        check_is_fitted(self)
        columns, W = self.columns_, self.prototypes_
        cells = self.typical_cases_.cells()
        more = [*self._outcomes().items(), ("share", self.prototype_shares_)]
        for j, feature in enumerate(columns.features):
            shares = feature.shares(W[:, columns.span(j)])
            more += zip((f"{feature.name} = {name}" for name in feature.share_names), shares.T)
        names = unique_names([*cells, *(name for name, _ in more)])[len(cells) :]
        named = [(name, values) for name, (_, values) in zip(names, more)]
        return frame_of(dict(named[:2]) | cells | dict(named[2:]), self.library_)

    @property
    def relevance_matrix_(self) -> Array:
        """(columns, columns), with a trace of 1. If the distance mixes columns, it is the mean of
        the prototypes' matrices on the learned scales; otherwise the relevances are its diagonal.
        """
        if not (matrices := self.predictor_.matrices):
            return np.diag(self.relevances_)
        shares = np.bincount(matrices.owners, self.prototype_shares_, matrices.omegas.shape[1])
        roots = np.zeros((len(self.columns_), *matrices.omegas.shape[1:]))
        np.add.at(roots, self._owners[: len(matrices.omegas)], matrices.omegas)
        roots = (roots * np.sqrt(shares)[:, None]).reshape(len(roots), -1)
        return roots @ roots.T / (roots**2).sum()

    @property
    def eigenvalues_(self) -> Array:
        """Those of `relevance_matrix_`, largest first."""
        if self.predictor_.matrices:
            return np.linalg.eigvalsh(self.relevance_matrix_)[::-1].clip(0)
        return np.sort(self.relevances_)[::-1]

    @property
    def _n_features_out(self) -> int:
        return len(self.relevances_)

    def transform(self, X: Tabular) -> Array:
        """Each column on its learned scale, times the root of its relevance; the most relevant
        first. A category's levels are placed by their effects. If the distance mixes columns, the
        axes are the eigenvectors of `relevance_matrix_`."""
        return self._projected(new_rows(self, X))

    def project(self, points: ArrayLike) -> Array:
        """`transform` for a plain matrix in the user's units, such as `prototypes_`."""
        return self._projected(Rows.of(self.columns_.contract(np.asarray(points, float))))

    def _projected(self, rows: Rows) -> Array:
        scales, terms = self.predictor_.scales, self.predictor_.values or self.predictor_.nearness
        grid, places = scales.grid, np.zeros(len(terms.table))
        for start, stop in zip(grid.edges[:-1][grid.is_category], grid.edges[1:][grid.is_category]):
            table, seen = terms.table[start:stop], scales.frequencies[start:stop]
            widest = table[:, (seen @ table**2).argmax()]
            places[start:stop] = widest / (np.sqrt(seen @ widest**2) or 1)
        order = np.argsort(-self.relevances_, kind="stable")

        turn = None
        if self.predictor_.matrices:
            sizes, axes = np.linalg.eigh(self.relevance_matrix_)
            turn = (axes * np.sqrt(sizes.clip(0)))[:, ::-1]

        def projected(design: Design) -> Array:
            Z = np.zeros((len(order), len(design.z)))
            np.add.at(Z, self._owners, np.hstack([design.z, places[design.levels]]).T)
            found = (Z.T * np.sqrt(self.relevances_))[:, order] if turn is None else Z.T @ turn
            return found.astype(rows.X.dtype)

        return self._map(rows, projected)


def as_repeats(rows: Rows) -> Rows:
    """Rows with whole weights as that many rows each, unless there would be too many to search.

    Folds can then part the rows that are equal by chance, as they would in the table itself.
    """
    if rows.is_lazy or (rows.weight % 1).any() or rows.weight.sum() > _SEARCHED:
        return rows
    repeated = rows.take(np.arange(len(rows)).repeat(rows.weight.astype(int)))
    return replace(repeated, weight=np.ones(len(repeated)))
