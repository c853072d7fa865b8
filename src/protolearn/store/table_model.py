"""An estimator together with the reading of its table."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import is_regressor

from ..columns.frames.coding import Frame, frame_of, index_of
from ..columns.frames.editing import with_gaps_filled
from ..columns.kinds.shared.feature import Feature
from ..columns.load.whole_table import read_table
from ..columns.schema import Schema
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..fitting.conformal import USUAL_COVERAGE
from ..fitting.contracts import Recalibrates, Relevances, Survival, UsedColumns, offers
from ..fitting.follow_ups import with_numbered_causes
from ..fitting.holders import Fitted, ReadsTables, held_by
from ..fitting.input_kinds import Features, Inputs, SparseInputs, inputs_of
from ..fitting.inputs import columns_in, takes_any_dilution
from ..fitting.named import Named
from ..fitting.showing import shown
from ..fitting.usual_rows import UsualRows, table_scores
from ..io.frames import library_of
from ..io.reading import Readable
from ..runtime.errors import InputError, TableWarning
from ..targets.as_learned import as_learned, target_of
from ..targets.target import Target

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.utils import Tags

NewRows: TypeAlias = "Readable | Table | sparse.csr_array"


def check_recalibrates(estimator: "BaseEstimator") -> None:
    if not offers(estimator, Recalibrates):
        raise InputError(
            f"A {type(estimator).__name__} cannot be recalibrated. The model.npz of a default "
            "model can, and so can that of a classical classifier without a kernel."
        )


@dataclass(frozen=True)
class TableModel(ReadsTables):
    """What the commands store. Its methods take a path, a data frame or a `Table`; fitted
    attributes such as `prototypes_` are the estimator's."""

    schema: Schema
    estimator: "BaseEstimator"
    missing: tuple[str, ...] = ()  # the user's spellings of a gap
    unit_labels: Array | None = None  # of a map: each unit's majority label
    target: Target | None = None  # None for clusters and maps
    group: str | None = None  # the column of subjects
    coverage: float | None = None  # of the sets or intervals that `predict` gives

    @classmethod
    def around(cls, schema: Schema, estimator: "BaseEstimator") -> "TableModel":
        """For an estimator that was fitted from Python. Its target has no name."""
        return cls(schema, estimator, target=target_of(estimator))

    def __getattr__(self, name: str) -> object:
        if name.endswith("_") and not name.startswith("_") and "estimator" in vars(self):
            return getattr(self.estimator, name)
        raise AttributeError(name)

    def __sklearn_tags__(self) -> "Tags":
        return self.estimator.__sklearn_tags__()

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: object, y: object = None) -> NoReturn:
        """A stored model is finished. Within scikit-learn's tools, wrap it in `FrozenEstimator`."""
        raise InputError("A loaded model is not fitted again; use fit_study, or FrozenEstimator.")

    def recalibrate(self, source: NewRows, y: ArrayLike, **options: ArrayLike) -> "TableModel":
        """The estimator's. The table's own weights and exposures count, unless others are given."""
        check_recalibrates(self.estimator)
        table, inputs = self._read(source)
        target = self._named_target
        if target and offers(self.estimator, Survival):
            y = with_numbered_causes(y, target.feature.levels, self.causes_.tolist())
        of_table: dict[str, ArrayLike] = {}
        if table is not None and self.target:
            if (weights := table.weights_from(self.target.weight)) is not None:
                of_table["sample_weight"] = np.nan_to_num(weights / np.nanmean(weights))
            if (exposures := self.exposures_in(table)) is not None:
                of_table["exposure"] = exposures
        return self.with_estimator(self.estimator.recalibrate(inputs.X, y, **(of_table | options)))

    @property
    def _named_target(self) -> Target | None:
        """The target, if it came from a table and so knows more than the estimator does."""
        return self.target if self.target and self.target.name else None

    @property
    def causes_(self) -> Array:
        """Of the time to an event, as the table names them: the event, and those that compete."""
        numbers = self.estimator.causes_
        target = self._named_target
        if not target:
            return numbers
        return np.array([target.feature.levels[-1], *target.competing])

    def points_table(self) -> Frame:
        target = self._named_target
        return self.estimator.points_table(target.answer_times if target else ())

    def with_estimator(self, fitted: "BaseEstimator") -> "TableModel":
        """With this estimator, and with the target as that has learned it."""
        target = self.target
        if target and target.name:
            target = as_learned(target, fitted)
        elif target:
            target = target_of(fitted, weight=target.weight)
        return replace(self, estimator=fitted, target=target)

    def holding(self, fitted: "BaseEstimator") -> "TableModel":
        """With this estimator. Tables need only the columns that it uses."""
        schema = self.schema
        if offers(fitted, UsedColumns):
            used = set(fitted.used_columns_)
            spare = tuple(name for name in schema.columns.names if name not in used)
            schema = replace(schema, spare=spare)
        if takes_any_dilution(fitted):
            schema = replace(schema, features=schema.columns.diluted.features)
        return replace(self.with_estimator(fitted), schema=schema)

    @property
    def column_weights(self) -> Array:
        """Each feature's relevance; equal shares for a model that has none."""
        count = len(self.schema.features)
        if not offers(self.estimator, Relevances):
            return np.full(count, 1 / max(count, 1))
        weights = self.estimator.relevances_
        return weights if len(weights) == count else self.schema.columns.summed(weights)

    @property
    def _exposure_span(self) -> Span | None:
        return self.target.span if self.target and is_regressor(self.estimator) else None

    @property
    def exposure(self) -> Feature | None:
        """The column by which the answers are multiplied."""
        span = self._exposure_span
        return span.end if span else None

    def exposures_in(self, table: Table) -> Array | None:
        """None for a table without that column, whose counts are then for an exposure of 1."""
        table = self.schema.with_header(table)
        span = self._exposure_span
        return span.read(table) if span and table.get(span.end.name) else None

    def _read(self, source: NewRows) -> tuple[Table | None, Inputs]:
        if sparse.issparse(source):
            return None, SparseInputs(source)
        schema = self.schema
        if not isinstance(source, Table):
            typed = schema.text_columns
            source = read_table(source, missing=self.missing, as_text=typed, expected=schema.source)
        inputs, _ = inputs_of(schema, source)
        for trouble in inputs.troubles(schema, source, self.column_weights):
            warnings.warn(trouble, TableWarning, stacklevel=4)
        return source, inputs

    def _exposed(
        self, source: NewRows, exposure: ArrayLike | None
    ) -> tuple[Features, dict[str, ArrayLike]]:
        """The rows, and the keyword that gives an estimator their exposures if they have any."""
        table, inputs = self._read(source)
        if exposure is None and table is not None:
            exposure = self.exposures_in(table)
        if exposure is None:
            return inputs.X, {}
        return inputs.X, {"exposure": exposure}

    def encode(self, source: NewRows) -> Features:
        """The rows as the estimator takes them."""
        _, inputs = self._read(source)
        return inputs.X

    def predict(self, source: NewRows, exposure: ArrayLike | None = None) -> Array:
        """A count is for the `exposure`: by default that in the table, or else 1."""
        X, exposed = self._exposed(source, exposure)
        return self.estimator.predict(X, **exposed)

    def predict_proba(self, source: NewRows) -> Array:
        return self.estimator.predict_proba(self.encode(source))

    def _of_groups(self, method: str) -> UsualRows:
        if not isinstance(self.estimator, UsualRows):
            raise InputError(
                f"{method} is for clusters and maps, and this is a {type(self.estimator).__name__}."
            )
        return self.estimator

    def score_samples(self, source: NewRows) -> Array:
        """Of clusters or a map: how usual each row is; higher for the more usual."""
        estimator = self._of_groups("score_samples")
        table, inputs = self._read(source)
        unread = None if table is None else inputs.unread(self.schema, table)
        return table_scores(estimator, inputs.X, unread)

    def impute(self, source: NewRows) -> "Frame | Array":
        """Of clusters or a map: the whole table with its gaps filled. A file gives a Polars frame,
        whose columns are numbers or text."""
        estimator = self._of_groups("impute")
        table, inputs = self._read(source)
        guesses = estimator.impute(inputs.X)
        if table is None or not inputs.has_columns:
            return guesses
        frame = source if library_of(source) else table.to_polars()
        filled = with_gaps_filled(frame, self.schema, table, inputs.coded.array, guesses.array)
        return filled.to_numpy() if isinstance(source, np.ndarray) else filled

    def _coverage(self, asked: float | None) -> float:
        if asked is not None:
            return asked
        return self.coverage or USUAL_COVERAGE

    def predict_set(self, source: NewRows, coverage: float | None = None) -> Array:
        """The `coverage` is by default that of the fit, or else 0.9."""
        return self.estimator.predict_set(self.encode(source), self._coverage(coverage))

    def predict_interval(
        self, source: NewRows, coverage: float | None = None, exposure: ArrayLike | None = None
    ) -> Array:
        """With the `coverage` as in `predict_set`, and the `exposure` as in `predict`."""
        X, exposed = self._exposed(source, exposure)
        return self.estimator.predict_interval(X, self._coverage(coverage), **exposed)

    def predict_survival(self, source: NewRows, times: ArrayLike) -> Array:
        return self.estimator.predict_survival(self.encode(source), times)

    def transform(self, source: NewRows) -> Array:
        return self.estimator.transform(self.encode(source))

    def explain(self, source: NewRows, **options: str) -> object:
        if not hasattr(self.estimator, "explain"):
            raise InputError("This model gives no reasons for its answers.")
        X, exposed = self._exposed(source, exposure=None)
        explanation = self.estimator.explain(X, **exposed, **options)
        return replace(explanation, names=Named.of(explanation.names.columns, source))

    def predict_incidence(self, source: NewRows, times: ArrayLike) -> Array:
        return self.estimator.predict_incidence(self.encode(source), times)

    def prototype_table(self) -> Frame:
        return self.estimator.prototype_table()

    def _repr_html_(self) -> str:
        return shown(self.estimator)

    def counterfactual(
        self, source: NewRows, to: object = None, fixed: tuple[str, ...] = ()
    ) -> Frame:
        """The estimator's, as a frame of the features."""
        changed = self.estimator.counterfactual(self.encode(source), to, fixed)
        return frame_of(changed.cells(), library_of(source), index_of(source))


def table_model_of(model: Fitted) -> TableModel:
    """An estimator from Python reads the columns that it was fitted on."""
    held = held_by(model)
    if isinstance(held, TableModel):
        return held
    columns = columns_in(model)
    schema = Schema(columns.features, left_out={}, identifier=None, source=tuple(columns.names))
    return TableModel.around(schema, model).holding(model)
