"""What can be asked of a default model, once it is fitted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..columns.channels import Channels
from ..columns.coded import Coded, Columns
from ..columns.frames.coding import Frame, frame_of
from ..columns.kinds.derivations import Difference, Filter, without_spikes
from ..columns.kinds.number import Number
from ..columns.lowering import ProgramCells
from ..engine import Array
from ..engine.chunks.rows import Mapped, Rows
from ..fitting.census import Census
from ..fitting.checks import check_choice
from ..fitting.counterfactuals import Moves
from ..fitting.inputs import Tabular, new_rows
from ..fitting.scant_rows import lowered_lack, notes_on_lack
from ..fitting.showing import table_of_cases
from ..program.operations import Output
from .explain.case_distances import Prototypes, Resemblance
from .explain.points_table import Line, Tabulation, as_cells
from .explain.shapley import Answer, Shapley, background_from
from .explain.unlike_rows import Pattern
from .inputs.binning import Binning
from .inputs.derived import Inputs
from .model.influence import told_by_gaps
from .model.predictor import MatrixPredictor, NearestPredictor, Predictor
from .model.terms import Design
from .search.candidates import ADDITIVE, LOCAL, NEAREST

_OUTSIDE = 0.5  # a value this many ranges outside the training range makes its row far
_USED = 1e-3  # the relevance from which a column counts for that


class Readout(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """Its prototypes, its distances and its projection."""

    relevances_: Array
    grid_: Binning
    cases_: Prototypes
    reach_: float
    is_whole_: Array
    _prototype_shares: Array  # as `fit` left them, before any threshold
    census_: Census | None = None
    columns_: Columns
    library_: str | None
    predictor_: Predictor
    inputs_ = Inputs()
    curves_: Sequence[Channels] = ()
    pattern_: Pattern | None = None
    background_: Design | None = None
    recalibrated_on_: int | None = None  # rows

    def _design(self, X: Array) -> Design:
        return self.predictor_.scales.design(self.inputs_(X, len(self.columns_)))

    @property
    def _owners(self) -> Array:
        """The column of each scale and factor."""
        return self.inputs_.columns_of(len(self.columns_))[self.predictor_.scales.grid.sources]

    def _map(self, rows: Rows, function: Callable[[Design], Mapped]) -> Mapped:
        width = 3 * self.predictor_.n_sums + 2 * (rows.n_features + len(self.inputs_.owners))
        return rows.map(lambda X: function(self._design(X)), width=width, work=width)

    def _nearest(self, design: Design) -> Array:
        return self.predictor_.serving(design, None)

    @property
    def _is_linear(self) -> bool:
        """Whether what `explain` splits is linear in the outputs."""
        return True

    @property
    def shapley_(self) -> Shapley:
        """What splits the model's answers over the columns."""
        background = self.background_ or background_from(self.predictor_)
        return Shapley(
            self.predictor_, background, self._owners, len(self.columns_), self._is_linear
        )

    def _splitting(
        self, against: str, shapley: Shapley
    ) -> Callable[[Design, Answer], tuple[Array, Array]]:
        check_choice("against", against, ("average", "prototype"))
        if against == "average":
            return shapley
        cases = self._design(self.typical_cases_.array)
        is_nearest = self.form_ == NEAREST

        def from_case(design: Design, answer: Answer) -> tuple[Array, Array]:
            starts = design if is_nearest else cases.take(self._nearest(design))
            return shapley.between(starts, design, answer)

        return from_case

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
        case_design, count = (
            self._design(self.typical_cases_.array),
            len(self.predictor_.scales.values),
        )

        def compared(design: Design) -> tuple[Array, Array]:
            nearest = self._nearest(design)
            apart = (
                np.abs(design.z - case_design.z[nearest]),
                design.levels != case_design.levels[nearest],
            )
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
        whole, rest = (self._map(rows, predictor.outputs) for predictor in (self.predictor_, bare))
        if whole.shape[1] > 1:  # what all classes share changes no probability
            whole, rest = (
                outputs - outputs.mean(axis=1, keepdims=True) for outputs in (whole, rest)
            )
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
        for step in self.inputs_.steps:
            if isinstance(step, Filter):
                curves = X[:, step.cells]
                outside[:, step.cells] |= np.isnan(without_spikes(curves, step.limits)) > np.isnan(
                    curves
                )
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
        found = dict.fromkeys(np.flatnonzero(self.breaks_pattern(X)).tolist(), note)
        return found | notes_on_lack(self, X)

    @property
    def evidence_shares_(self) -> Array:
        """The relevances, less what the model has learned from each column's gaps."""
        count = len(self.columns_)
        is_read = np.isin(np.arange(count), self._owners)
        is_read &= [not feature.may_be_new for feature in self.columns_.features]
        shares = self.relevances_ * is_read / (self.relevances_ @ is_read or 1)
        return shares * (1 - told_by_gaps(self.predictor_, self._owners, count))

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the user's units. A category is a column for each level, with its
        share; `columns_.expanded_names` names them."""
        return self.cases_.in_units

    @property
    def prototype_shares_(self) -> Array:
        """The share of the training rows that each prototype serves."""
        return self.census_.prototypes if self.census_ else self._prototype_shares

    @property
    def typical_cases_(self) -> Coded:
        """The prototypes as rows that any method takes, with one level in each category."""
        cases = self.cases_
        coded = self.columns_.contract(cases.in_units) if cases.coded is None else cases.coded
        return Coded(coded, self.columns_)

    @property
    def form_(self) -> str:
        """The model's form: nearest, additive or local."""
        if isinstance(self.predictor_, NearestPredictor):
            return NEAREST
        return ADDITIVE if self.predictor_.is_additive else LOCAL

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
            int(j): knots[np.isfinite(knots)].clip(*span)
            for j, knots, span in zip(grid.numbers, grid.knots, grid.span)
            if j < len(columns) and len(columns.features[j].sources) == 1
        }
        for step in self.inputs_.steps:  # a curve's channels cannot be changed one by one
            for j in step.cells.tolist() if isinstance(step, Filter) else ():
                knots.pop(j, None)
        examples = self.typical_cases_.array
        return Moves.of(columns, knots, self.is_whole_, examples, self.relevances_, fixed)

    def _lowered_notes(self, cells: ProgramCells) -> list[Output]:
        pattern = [Output("breaks_pattern", self.pattern_.lowered(cells))] if self.pattern_ else []
        return [*pattern, lowered_lack(self, cells)]

    def _tabulation(self, contrast: Array) -> Tabulation:
        check_is_fitted(self)
        return Tabulation(self.predictor_, self.inputs_, self.columns_, self.is_whole_, contrast)

    def points_lines(self, at: Sequence[float] = ()) -> list[Line]:
        """The lines of `points_table`."""
        raise NotImplementedError

    def points_table(self, at: Sequence[float] = ()) -> Frame:
        """An additive model as a table, from which its answers can be worked out by hand.

        Add up the points of a row's cells, and look the total up under `(total)`. Between two
        listed numbers, points and answers run straight; beyond the ends, they stay.

        Parameters
        ----------
        at : sequence of float
            For the time to an event, the times at which the survival is listed.

        Returns
        -------
        table : data frame
            With a `column`, the `kind` of its `value`, and the `points`; and in the last lines a
            total of `points` with its `answer`. Three or more classes each have their own points.
        """
        return frame_of(as_cells(self.points_lines(at)), self.library_)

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
        leading = {**self._outcomes(), "share": self.prototype_shares_}
        return table_of_cases(leading, self.typical_cases_, self.prototypes_, self.library_)

    @property
    def relevance_matrix_(self) -> Array:
        """(columns, columns), with a trace of 1. If the distance mixes columns, it is the mean of
        the prototypes' matrices on the learned scales; otherwise the relevances are its diagonal.
        """
        if not isinstance(self.predictor_, MatrixPredictor):
            return np.diag(self.relevances_)
        matrices = self.predictor_.matrices
        shares = np.bincount(matrices.owners, self._prototype_shares, matrices.omegas.shape[1])
        roots = np.zeros((len(self.columns_), *matrices.omegas.shape[1:]))
        np.add.at(roots, self._owners[: len(matrices.omegas)], matrices.omegas)
        roots = (roots * np.sqrt(shares)[:, None]).reshape(len(roots), -1)
        return roots @ roots.T / (roots**2).sum()

    @property
    def eigenvalues_(self) -> Array:
        """Those of `relevance_matrix_`, largest first."""
        if self.predictor_.mixes_columns:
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
        scales, terms = self.predictor_.scales, self.predictor_.effects
        grid, places = scales.grid, np.zeros(len(terms.table))
        for start, stop in zip(grid.edges[:-1][grid.is_category], grid.edges[1:][grid.is_category]):
            table, seen = terms.table[start:stop], scales.frequencies[start:stop]
            widest = table[:, (seen @ table**2).argmax()]
            places[start:stop] = widest / (np.sqrt(seen @ widest**2) or 1)
        order = np.argsort(-self.relevances_, kind="stable")

        turn = None
        if self.predictor_.mixes_columns:
            sizes, axes = np.linalg.eigh(self.relevance_matrix_)
            turn = (axes * np.sqrt(sizes.clip(0)))[:, ::-1]

        def projected(design: Design) -> Array:
            Z = np.zeros((len(order), len(design.z)))
            np.add.at(Z, self._owners, np.hstack([design.z, places[design.levels]]).T)
            found = (Z.T * np.sqrt(self.relevances_))[:, order] if turn is None else Z.T @ turn
            return found.astype(rows.X.dtype)

        return self._map(rows, projected)
