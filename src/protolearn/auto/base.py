"""What `AutoLVQ` and `AutoLVQRegressor` share: the fit, and reading its result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..columns.coded import Coded, Columns
from ..columns.frames import Frame, frame_of
from ..distances.scaler import copies_among
from ..engine import Array
from ..engine.chunks.rows import Mapped, Rows
from ..fitting.checks import Seed, check_count, check_number, generator
from ..fitting.counterfactuals import Moves
from ..fitting.inputs import Tabular, column_index, new_rows
from ..io.names import unique_names
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .binning import Binning
from .candidates import CandidateFitter
from .predictor import Predictor
from .prototypes import Prototypes, placed, simplified
from .sampling import representative
from .search import Limits, Result, Search, standard_error
from .terms import Design
from .training import Problem

_SEARCHED = 20_000  # rows
_HELD_CELLS = 2**22  # of the rows that the last descent draws from; L-BFGS then takes all
MOST_ROWS_FOR_LANDMARKS = 100_000  # among more, a thousand landmarks are too sparse to help
_FREE_PROTOTYPES = 16  # who allows fewer wants a small model, and so no landmarks either
_DESCRIBED = 5000  # rows, for the prototypes' places and the relevances
_OUTSIDE = 0.5  # a value this many ranges outside the training range makes its row far
_USED = 1e-3  # the relevance from which a column counts for that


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

    @classmethod
    def of(cls, result: Result, n_classes: int, rows: int) -> "Trial":
        candidate, held = result.candidate, result.held
        scales = "learned" if candidate.penalty is None else "straight"
        sizes = candidate.size, candidate.size * (n_classes or 1), min(candidate.landmarks, rows)
        spread = standard_error(result.losses, held)
        if result.link is not None:
            root = result.loss**0.5
            scales = f"log {scales}" if result.link.is_log else scales
            return cls(scales, *sizes, root, spread / (2 * root or 1), None, None)
        right = result.outputs.argmax(axis=1) == held.y
        accuracy = float(np.average(right, weights=held.weight))
        return cls(scales, *sizes, result.loss, spread, accuracy, standard_error(right, held))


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

    def _search(self, rows: Rows, n_classes: int, directions: Array) -> tuple[Result, Problem]:
        """Choose a model, fit it on all `rows`, and keep it. Returns how it did when held out."""
        limits, levels = self._limits(len(rows)), self.columns_.levels
        seed = int(generator(self.random_state).integers(2**31))
        held = representative(rows, levels, max(_HELD_CELLS // rows.n_features, _SEARCHED))
        searched = representative(held, levels, _SEARCHED)
        self.grid_ = Binning.of(held.X, levels, directions != 0)
        problem = Problem(self.grid_, n_classes, directions)
        search = Search(problem, searched, limits, seed)
        best = search.best()
        everyone = rows if len(held) < len(rows) else None
        bench = CandidateFitter(problem, held, seed, limits.columns, everyone)
        (predictor,) = bench.fit([best.candidate])

        described = representative(searched, levels, _DESCRIBED)
        predictor = simplified(predictor, described, self.max_prototypes)
        self.predictor_ = best.tempering.applied(predictor) if best.tempering else predictor
        self.cases_: Prototypes = placed(predictor, described, self.grid_, self.columns_)
        self._describe(described)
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

    def _describe(self, rows: Rows) -> None:
        """Measure the relevances, and how far rows usually are from their prototypes."""
        predictor, (X, _, weight) = self.predictor_, rows.chunk()
        scales = predictor.scales
        design = scales.design(X)
        influence = predictor.harm(design, weight)
        # Each of c copies of a column has 1 / c of the effect, and so 1 / c² of its variance.
        influence[: design.z.shape[1]] *= copies_among(design.places[:500, : design.z.shape[1]])
        influence = scales.by_column(influence[None], len(self.columns_))[0]
        self.relevances_ = influence / influence.sum() if influence.any() else influence
        nearest = self.cases_.distances(scales)(design).min(axis=1)
        self.reach_ = 2 * float(np.quantile(nearest, 0.99))
        self.is_whole_ = (np.nan_to_num(X) % 1 == 0).all(axis=0)

    def _count(self, rows: Rows) -> None:
        """Note the share of the rows that each prototype serves."""
        count = len(self.predictor_.labels)
        served = np.bincount(self._map(rows, self._nearest), rows.weight, count)
        self.prototype_shares_ = served / served.sum()

    def _map(self, rows: Rows, function: Callable[[Design], Mapped]) -> Mapped:
        predictor = self.predictor_
        width = 4 * len(predictor.labels) + 2 * rows.n_features + len(predictor.landmarks or ())
        return rows.map(lambda X: function(predictor.scales.design(X)), width=width, work=width)

    def _nearest(self, design: Design) -> Array:
        return self.predictor_.nearness(design).argmax(axis=1)

    def nearest_prototype(self, X: Tabular) -> Array:
        """The prototype that serves each row, as an index into `prototypes_`.

        It has the largest share of the row, among those of the predicted class.
        """
        return self._map(new_rows(self, X), self._nearest)

    def prototype_distances(self, X: Tabular) -> Array:
        """The distance d from each row to each prototype; their shares are softmax(`biases_` −
        d)."""
        rows = new_rows(self, X)
        return self._map(rows, self.cases_.distances(self.predictor_.scales))

    def outside(self, X: Tabular) -> Array:
        """Booleans, (rows, columns): the cells far outside the training range of a used column."""
        return new_rows(self, X).map(self._outside)

    def _outside(self, X: Array) -> Array:
        grid, outside = self.grid_, np.zeros(X.shape, bool)
        low, high = (grid.span + _OUTSIDE * np.diff(grid.span) * [-1, 1]).T
        outside[:, grid.numbers] = (X[:, grid.numbers] < low) | (X[:, grid.numbers] > high)
        return outside & (self.relevances_ >= _USED)

    def is_far(self, X: Tabular) -> Array:
        """Whether each row is far from every prototype, or has a cell that is `outside`."""
        beyond_reach = self.prototype_distances(X).min(axis=1) > self.reach_ + 1e-9
        return beyond_reach | self.outside(X).any(axis=1)

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the user's units. A category is a column for each level, with its
        share; `columns_.expanded_names` names them."""
        return self.cases_.in_units

    @property
    def biases_(self) -> Array:
        return self.cases_.bias

    @property
    def used_columns_(self) -> list[str]:
        """The columns that the model reads."""
        return [self.columns_.names[j] for j in np.unique(self.predictor_.scales.grid.sources)]

    def _moves(self, table: Coded, fixed: Sequence[str | int]) -> Moves:
        """A number may take the values of its knots, which are quantiles of the training rows."""
        grid, columns = self.grid_, self.columns_
        knots = {int(j): own[np.isfinite(own)] for j, own in zip(grid.numbers, grid.knots)}
        examples = columns.contract(self.prototypes_)
        return Moves.of(columns, knots, self.is_whole_, examples, self.relevances_, fixed)

    def _outcomes(self) -> dict[str, Array]:
        raise NotImplementedError

    def prototype_table(self) -> Frame:
        """The prototypes as cases.

        Returns
        -------
        table : data frame
            A row for each prototype, in the library that `fit` was given, or else in Polars. It has
            the prototype's `class` or `value`, the `share` of the rows that it serves, and every
            column of `X`. A category has its likeliest level there, and the share of each level in
            a column such as "home = rent". Numbers are within the training range.
        """
        check_is_fitted(self)
        columns, W = self.columns_, self.prototypes_
        cells: dict[str, Array] = {}
        more = [*self._outcomes().items(), ("share", self.prototype_shares_)]
        for j, feature in enumerate(columns.features):
            own = W[:, columns.span(j)]
            cells[feature.name] = own[:, 0]
            if feature.categories:
                shares = feature.shares(own)
                cells[feature.name] = np.array(feature.categories, object)[shares.argmax(axis=1)]
                more += zip((f"{feature.name} = {c}" for c in feature.categories), shares.T)
        names = unique_names([*cells, *(name for name, _ in more)])[len(cells) :]
        named = [(name, values) for name, (_, values) in zip(names, more)]
        return frame_of(dict(named[:2]) | cells | dict(named[2:]), self.library_)

    @property
    def relevance_matrix_(self) -> Array:
        """The relevances on a diagonal: this distance mixes no columns."""
        return np.diag(self.relevances_)

    @property
    def eigenvalues_(self) -> Array:
        """The relevances, largest first."""
        return np.sort(self.relevances_)[::-1]

    @property
    def _n_features_out(self) -> int:
        return len(self.relevances_)

    def transform(self, X: Tabular) -> Array:
        """Each column on its learned scale, times the root of its relevance; the most relevant
        first. A category's levels are placed by their effects."""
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

        def projected(design: Design) -> Array:
            Z = scales.by_column(np.hstack([design.z, places[design.levels]]), len(order))
            return (Z * np.sqrt(self.relevances_))[:, order].astype(rows.X.dtype)

        return self._map(rows, projected)


def as_repeats(rows: Rows) -> Rows:
    """Rows with whole weights as that many rows each, unless there would be too many to search.

    Folds can then part the rows that are equal by chance, as they would in the table itself.
    """
    if rows.is_lazy or (rows.weight % 1).any() or rows.weight.sum() > _SEARCHED:
        return rows
    repeated = rows.take(np.arange(len(rows)).repeat(rows.weight.astype(int)))
    return replace(repeated, weight=np.ones(len(repeated)))
