"""What the three default models share: what a fit leaves, and what can be asked afterwards.

The methods here check their input and hand it on. The work is done in `learning` and
`explain/`, neither of which knows an estimator.
"""

from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..columns.channels import Channels
from ..columns.coded import Coded, Columns
from ..columns.frames.coding import Frame, frame_of
from ..columns.lowering import ProgramCells
from ..engine import Array
from ..engine.chunks.rows import Rows
from ..fitting.census import Census
from ..fitting.checks import check_choice
from ..fitting.counterfactuals import Moves
from ..fitting.inputs import Tabular, new_rows
from ..fitting.scant_rows import lowered_lack, notes_on_lack
from ..fitting.showing import table_of_cases
from ..program.operations import Output
from ..targets.objective import Objective
from .explain.case_distances import Prototypes
from .explain.column_relevances import evidence_shares, relevance_matrix
from .explain.landmark_effects import reach_and_pull, share_of_variance
from .explain.points_table import Line, as_cells
from .explain.projection import projected
from .explain.resemblance import Resemblance, differences_between
from .explain.shapley import Answer, Shapley, background_from
from .explain.tabulation import Tabulation
from .explain.training_ranges import outside_cells, usual_numbers
from .explain.unlike_rows import Pattern
from .inputs.binning import Binning
from .inputs.derived import Inputs
from .inputs.disclosure import Disclosure
from .learning import Settings, learn
from .model.coded_predictor import CodedPredictor
from .model.predictor import NearestPredictor, Predictor
from .model.terms import Design
from .search.candidates import ADDITIVE, LOCAL, NEAREST
from .search.job import Found

_ROUNDING = 1e-9  # by which a row may pass the reach; that is 0 if the rows equal their cases


class DefaultModel(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """Prototypes on learned scales, chosen by a search."""

    fits_in_chunks = True
    _takes_codes = True

    anonymous: bool  # the only one of the `Settings` that is read after the search

    columns_: Columns
    library_: str | None
    predictor_: Predictor
    grid_: Binning  # of all inputs, also those that the predictor has dropped
    cases_: Prototypes
    relevances_: Array
    reach_: float
    is_whole_: Array
    _prototype_shares: Array  # as `fit` left them, before any threshold
    # An older file may lack these.
    inputs_ = Inputs()
    curves_: Sequence[Channels] = ()
    pattern_: Pattern | None = None
    background_: Design | None = None
    # Only a recalibration, or a threshold, sets these.
    census_: Census | None = None
    recalibrated_on_: int | None = None  # rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _model(self) -> CodedPredictor:
        return CodedPredictor(self.predictor_, self.inputs_, self.columns_)

    # What each kind of target supplies.

    def _outcomes(self) -> dict[str, Array]:
        """The first column of `prototype_table`, by its name."""
        raise NotImplementedError

    def points_lines(self, at: Sequence[float] = ()) -> list[Line]:
        """The lines of `points_table`."""
        raise NotImplementedError

    def _nearest(self, design: Design) -> Array:
        """The prototype that serves each row."""
        return self.predictor_.serving(design, None)

    @property
    def _is_linear(self) -> bool:
        """Whether what `explain` splits is linear in the outputs."""
        return True

    # The fit.

    @property
    def _disclosure(self) -> Disclosure:
        return Disclosure(self.anonymous)

    def _anonymised(self, X: Tabular, rows: Rows) -> Rows:
        rows, self.columns_ = self._disclosure.recoded(X, rows, self.columns_)
        return rows

    def _search(self, rows: Rows, directions: Array, objectives: Sequence[Objective]) -> Found:
        """Learn from the `rows`, and keep the model. Returns how it did when held out."""
        settings = Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})
        learned = learn(settings, rows, self.columns_, directions, objectives)
        self.curves_ = learned.curves
        self.inputs_ = learned.inputs
        self.grid_ = learned.grid
        self.predictor_ = learned.predictor
        if portrait := learned.portrait:
            self.cases_ = portrait.cases
            self.pattern_ = portrait.pattern
            self.background_ = portrait.background
            self.reach_ = portrait.reach
            self.is_whole_ = portrait.is_whole
            self._prototype_shares = portrait.shares
            for name in ("census_", "recalibrated_on_"):  # they were those of an earlier fit
                self.__dict__.pop(name, None)
        if overview := learned.overview:
            self.relevances_ = overview.relevances
            self.history_ = overview.history
            self.n_iter_ = len(overview.history)
            self.trials_ = overview.trials
            self.chosen_ = overview.chosen
        return learned.found

    # The model as a whole.

    @property
    def form_(self) -> str:
        """The model's form: nearest, additive or local."""
        if isinstance(self.predictor_, NearestPredictor):
            return NEAREST
        return ADDITIVE if self.predictor_.is_additive else LOCAL

    @property
    def used_columns_(self) -> list[str]:
        """The columns that the model reads."""
        return self._model.used_columns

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

    def _tabulation(self) -> Tabulation:
        check_is_fitted(self)
        return Tabulation(self._model, self.is_whole_)

    # The prototypes.

    @property
    def prototypes_(self) -> Array:
        """The prototypes in the user's units. A category is a column for each level, with its
        share; `columns_.expanded_names` names them."""
        return self.cases_.in_units

    @property
    def typical_cases_(self) -> Coded:
        """The prototypes as rows that any method takes, with one level in each category."""
        return self.cases_.as_rows(self.columns_)

    @property
    def _case_design(self) -> Design:
        return self._model.design(self.typical_cases_.array)

    @property
    def prototype_shares_(self) -> Array:
        """The share of the training rows that each prototype serves."""
        return self.census_.prototypes if self.census_ else self._prototype_shares

    @property
    def biases_(self) -> Array:
        """What is added to each prototype's nearness; see `prototype_distances`."""
        return self.cases_.bias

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

    def nearest_prototype(self, X: Tabular) -> Array:
        """The prototype that serves each row, as an index into `prototypes_`.

        It has the largest share of the row, among those of the predicted class.
        """
        rows = new_rows(self, X)
        return self._model.map(rows, self._nearest)

    def prototype_distances(self, X: Tabular) -> Array:
        """The distance d from each row to each prototype; their shares are softmax(`biases_` −
        d)."""
        rows = new_rows(self, X)
        return self._model.map(rows, partial(self.cases_.distances, self.predictor_))

    def resemblance(self, X: Tabular) -> Resemblance:
        """In which columns each row is like the prototype that serves it, and in which it differs.

        Ask the result for the columns that are `alike(row)` and `unlike(row)`.
        """
        rows = new_rows(self, X)
        cases = self._case_design

        def compared(design: Design) -> tuple[Array, Array]:
            nearest = self._nearest(design)
            return nearest, differences_between(self._model, design, cases.take(nearest))

        nearest, differences = self._model.map(rows, compared)
        return Resemblance(nearest, differences, self.relevances_)

    def landmark_reach(self, X: Tabular) -> tuple[Array, Array]:
        """How the landmarks act on some rows.

        Returns
        -------
        reach : ndarray of shape (rows, landmarks)
            1 at the landmark itself, falling to 0 far from it.
        pull : ndarray of shape (landmarks,)
            How far each moves the answer there.
        """
        rows = new_rows(self, X)
        return reach_and_pull(self._model, rows)

    def landmark_share(self, X: Tabular) -> float:
        """The share of the answers' variance that the landmarks carry."""
        rows = new_rows(self, X)
        return share_of_variance(self._model, rows)

    # The columns.

    @property
    def evidence_shares_(self) -> Array:
        """The relevances, less what the model has learned from each column's gaps."""
        return evidence_shares(self._model, self.relevances_)

    @property
    def relevance_matrix_(self) -> Array:
        """(columns, columns), with a trace of 1. If the distance mixes columns, it is the mean of
        the prototypes' matrices on the learned scales; otherwise the relevances are its diagonal.
        """
        return relevance_matrix(self._model, self.relevances_, self._prototype_shares)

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
        matrix = self.relevance_matrix_ if self.predictor_.mixes_columns else None
        return projected(self._model, rows, self.relevances_, matrix)

    # Reasons.

    @property
    def shapley_(self) -> Shapley:
        """What splits the model's answers over the columns."""
        background = self.background_ or background_from(self.predictor_)
        return Shapley.of(self._model, background, is_linear=self._is_linear)

    def _splitting(
        self, against: str, shapley: Shapley
    ) -> Callable[[Design, Answer], tuple[Array, Array]]:
        """What gives the bases and the shares of some rows."""
        check_choice("against", against, ("average", "prototype"))
        if against == "average":
            return shapley
        if self.form_ == NEAREST:  # a row has its case's very answer, so no column has a share
            return lambda design, answer: shapley.between(design, design, answer)
        cases = self._case_design
        return lambda design, answer: shapley.between(
            cases.take(self._nearest(design)), design, answer
        )

    def moves(self, fixed: Sequence[str | int], table: Coded | None = None) -> Moves:
        """The values that a counterfactual may give each column that is not `fixed`. Those of a
        number are its knots, which are quantiles of the training rows."""
        numbers = usual_numbers(self._model, self.grid_)
        examples = self.typical_cases_.array
        return Moves.of(self.columns_, numbers, self.is_whole_, examples, self.relevances_, fixed)

    # Doubts.

    def outside(self, X: Tabular) -> Array:
        """Booleans, (rows, columns): the cells far outside the training range of a used column."""
        return new_rows(self, X).map(outside_cells, self._model, self.grid_, self.relevances_)

    def breaks_pattern(self, X: Tabular) -> Array:
        """Whether each row's cells go together otherwise than in training, where columns are
        tied."""
        rows = new_rows(self, X)
        return rows.map(self.pattern_.is_broken) if self.pattern_ else np.zeros(len(rows), bool)

    def is_far(self, X: Tabular) -> Array:
        """Whether each row is far from every prototype, has a cell `outside`, or
        `breaks_pattern`."""
        rows = new_rows(self, X)
        distances = self._model.map(rows, partial(self.cases_.untilted, self.predictor_))
        is_beyond_reach = distances.min(axis=1) > self.reach_ + _ROUNDING
        return is_beyond_reach | self.outside(X).any(axis=1) | self.breaks_pattern(X)

    def notes(self, X: Tabular) -> dict[int, str]:
        """Words for each row whose answer should be read with care, by its position."""
        note = "its cells do not go together as those of the training rows do"
        broken = np.flatnonzero(self.breaks_pattern(X)).tolist()
        return dict.fromkeys(broken, note) | notes_on_lack(self, X)

    def _lowered_notes(self, cells: ProgramCells) -> list[Output]:
        """What `notes` rests on, as parts of a program."""
        pattern = [Output("breaks_pattern", self.pattern_.lowered(cells))] if self.pattern_ else []
        return [*pattern, lowered_lack(self, cells)]
