"""An estimator together with the reading of its table."""

import os
import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NoReturn, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import is_regressor

from ..columns.coded import Coded
from ..columns.drift import unlike_training
from ..columns.frames.coding import Frame, frame_of, index_of
from ..columns.frames.editing import unread_cells, with_gaps_filled
from ..columns.kinds.feature import Feature
from ..columns.load.whole_table import read_table
from ..columns.schema import Schema, Unread
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..io.frames import library_of
from ..io.reading import Readable
from ..runtime.errors import InputError, TableWarning
from .conformal import USUAL_COVERAGE
from .contracts import Recalibrates, Relevances, Survival, UsedColumns, offers
from .follow_ups import with_numbered_causes
from .inputs import Tabular, columns_in, takes_any_dilution
from .named import Named
from .showing import shown
from .usual_rows import UsualRows, table_scores

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator
    from sklearn.utils import Tags

Features: TypeAlias = "Coded | Array | sparse.csr_array"  # coded rows, sequences, or sparse rows
NewRows: TypeAlias = "Readable | Table | sparse.csr_array"


def features_of(schema: Schema, table: Table) -> tuple[Features, Unread]:
    return (schema.sequences(table), Unread()) if schema.is_sequence else schema.encode(table)


def check_recalibrates(estimator: "BaseEstimator") -> None:
    if not offers(estimator, Recalibrates):
        raise InputError(
            f"A {type(estimator).__name__} cannot be recalibrated. The model.npz of a default "
            "model can, and so can that of a classical classifier without a kernel."
        )


@dataclass(frozen=True)
class TableModel:
    """What the commands store. Its methods take a path, a data frame or a `Table`; fitted
    attributes such as `prototypes_` are the estimator's."""

    schema: Schema
    estimator: "BaseEstimator"
    missing: tuple[str, ...] = ()  # the user's spellings of a gap
    unit_labels: Array | None = None  # of a map: each unit's majority label
    target: Feature | None = None
    group: str | None = None  # the column of subjects
    coverage: float | None = None  # of the sets or intervals that `predict` gives
    span: Span | None = None  # the exposure of a count, or the follow-up time of an event
    competing: tuple[str, ...] = ()  # the values of the target that rule its event out
    at: tuple[float, ...] = ()  # the times at which `predict` gives curves, unless others are asked
    weight: str | None = None  # the column of sampling weights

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
        table, X = self._read(source)
        if self.target and offers(self.estimator, Survival):
            y = with_numbered_causes(y, self.target.levels, self.causes_.tolist())
        of_table: dict[str, ArrayLike] = {}
        if table is not None:
            if (weights := table.weights_from(self.weight)) is not None:
                of_table["sample_weight"] = np.nan_to_num(weights / np.nanmean(weights))
            if (exposures := self.exposures_in(table)) is not None:
                of_table["exposure"] = exposures
        return replace(self, estimator=self.estimator.recalibrate(X, y, **(of_table | options)))

    @property
    def causes_(self) -> Array:
        """Of the time to an event, as the table names them: the event, and those that compete."""
        numbers = self.estimator.causes_
        return np.array([self.target.levels[-1], *self.competing]) if self.target else numbers

    def points_table(self) -> Frame:
        return self.estimator.points_table(self.at)

    def holding(self, fitted: "BaseEstimator") -> "TableModel":
        """With this estimator. Tables need only the columns that it uses."""
        schema = self.schema
        if offers(fitted, UsedColumns):
            used = set(fitted.used_columns_)
            spare = tuple(name for name in schema.columns.names if name not in used)
            schema = replace(schema, spare=spare)
        if takes_any_dilution(fitted):
            schema = replace(schema, features=schema.columns.diluted.features)
        return replace(self, schema=schema, estimator=fitted)

    @property
    def column_weights(self) -> Array:
        """Each feature's relevance; equal shares for a model that has none."""
        count = len(self.schema.features)
        if not offers(self.estimator, Relevances):
            return np.full(count, 1 / max(count, 1))
        weights = self.estimator.relevances_
        return weights if len(weights) == count else self.schema.columns.summed(weights)

    @property
    def exposure(self) -> Feature | None:
        """The column by which the answers are multiplied."""
        return self.span.end if self.span and is_regressor(self.estimator) else None

    def exposures_in(self, table: Table) -> Array | None:
        """None for a table without that column, whose counts are then for an exposure of 1."""
        table = self.schema.with_header(table)
        if self.span and self.exposure and table.get(self.exposure.name):
            return self.span.read(table)
        return None

    def _read(self, source: NewRows) -> tuple[Table | None, Features]:
        if sparse.issparse(source):
            return None, source
        schema = self.schema
        if not isinstance(source, Table):
            typed = schema.text_columns
            source = read_table(source, missing=self.missing, as_text=typed, expected=schema.source)
        X, _ = features_of(schema, source)
        if isinstance(X, Coded):
            for trouble in unlike_training(schema, source, X.array, self.column_weights):
                warnings.warn(trouble, TableWarning, stacklevel=4)
        return source, X

    def _exposed(
        self, source: NewRows, exposure: ArrayLike | None
    ) -> tuple[Features, dict[str, ArrayLike]]:
        """The rows, and the keyword that gives an estimator their exposures if they have any."""
        table, X = self._read(source)
        if exposure is None and table is not None:
            exposure = self.exposures_in(table)
        return X, {} if exposure is None else {"exposure": exposure}

    def encode(self, source: NewRows) -> Features:
        """The rows as the estimator takes them."""
        return self._read(source)[1]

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

    def unread_in(self, table: Table | None, X: Features) -> Array | None:
        """Which cells of the `table` hold values that training had not, and so are gaps in `X`."""
        if table is None or not isinstance(X, Coded):
            return None
        return unread_cells(self.schema, table, X.array)

    def score_samples(self, source: NewRows) -> Array:
        """Of clusters or a map: how usual each row is; higher for the more usual."""
        estimator = self._of_groups("score_samples")
        table, X = self._read(source)
        return table_scores(estimator, X, self.unread_in(table, X))

    def impute(self, source: NewRows) -> "Frame | Array":
        """Of clusters or a map: the whole table with its gaps filled. A file gives a Polars frame,
        whose columns are numbers or text."""
        estimator = self._of_groups("impute")
        table, X = self._read(source)
        guesses = estimator.impute(X)
        if table is None or not isinstance(X, Coded):
            return guesses
        frame = source if library_of(source) else table.to_polars()
        filled = with_gaps_filled(frame, self.schema, table, X.array, guesses.array)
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
        X, exposed = self._exposed(source, None)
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


class HoldsModel(Protocol):
    """A study, with its final model."""

    @property
    def model(self) -> TableModel: ...


Fitted: TypeAlias = "BaseEstimator | TableModel | HoldsModel"


def estimator_of(model: Fitted) -> "BaseEstimator":
    """The estimator itself, or that of a loaded model or of a study."""
    held = model.model if offers(model, HoldsModel) else model
    return held.estimator if isinstance(held, TableModel) else model


def table_model_of(model: Fitted) -> TableModel:
    """An estimator from Python reads the columns that it was fitted on."""
    held = model.model if offers(model, HoldsModel) else model
    if isinstance(held, TableModel):
        return held
    columns = columns_in(model)
    schema = Schema(columns.features, {}, None, tuple(columns.names))
    return TableModel(schema, model).holding(model)


def rows_for(model: Fitted, X: Tabular) -> Tabular:
    """`X` as the estimator takes it. A loaded model or a study finds its columns by name."""
    is_table = library_of(X) or isinstance(X, str | os.PathLike)
    return table_model_of(model).encode(X) if is_table and estimator_of(model) is not model else X
