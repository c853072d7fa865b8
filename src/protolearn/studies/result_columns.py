"""The columns of `rows.csv`, and of what `predict` prints."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..columns.schema import Schema
from ..columns.table import Table
from ..engine import Array
from ..fitting.contracts import (
    HasPrototypes,
    LabelledUnits,
    OnLattice,
    Probabilities,
    Regions,
    offers,
)
from ..fitting.input_kinds import Features
from ..io.column_names import unique_names
from ..store.table_model import TableModel
from ..targets.answers import Answers
from ..targets.target import Target

Results = dict[str, Array | pl.Series]


def answer_columns(model: BaseEstimator, X: Features, answers: Answers, target: Target) -> Results:
    """The answers, with the prototype that serves each row after the prediction."""
    found = list(target.modeller.columns(answers).items())
    if offers(model, HasPrototypes):
        at = 1 + (answers.probabilities is not None)
        found.insert(at, ("prototype", model.nearest_prototype(X)))
    return dict(found)


def group_columns(model: TableModel, X: Features) -> Results:
    estimator = model.estimator
    units = estimator.predict(X)
    found: Results = {"prediction": units}
    if offers(estimator, OnLattice):
        found["map_row"], found["map_column"] = np.divmod(units, estimator.lattice_.columns)
        labels = estimator.unit_labels_ if offers(estimator, LabelledUnits) else model.unit_labels
        if offers(estimator, Regions):
            found["region"] = estimator.regions_[units]
        if labels is not None:
            found["unit_label"] = pl.Series(labels.tolist(), strict=False)[units]
    elif offers(estimator, HasPrototypes):
        found["prototype"] = estimator.nearest_prototype(X)
    elif offers(estimator, Probabilities):
        found["confidence"] = estimator.predict_proba(X).max(axis=1).astype(float).round(4)
    return found


_UNNAMED = unique_names([""])[0]


def with_names(
    table: Table, schema: Schema, found: Mapping[str, Array | pl.Series]
) -> pl.DataFrame:
    """`found`, after each row's place in its file, the file if it is a folder's, and its name."""
    first: Results = {"line" if table.unit == "line" else "row": table.lines}
    name = schema.identifier
    column = schema.lookup(table)(name) if name else None
    if column is None and table.headed and table.names[0] == _UNNAMED not in schema.source:
        column = table.columns[0]  # row names, as pandas and R write them
    if table.files is not None and table.files is not column:
        first[unique_names([*found, *first, table.files.name])[-1]] = table.files.text
    if name and column is not None:
        first[unique_names([*found, *first, name])[-1]] = column.text
    return pl.DataFrame(first | dict(found), nan_to_null=True)


def label_columns(table: Table, names: Sequence[str]) -> Results:
    """Copies of the columns `names`: the first as "label", and others as "label_NAME"."""
    return {f"label_{name}" if j else "label": table[name].text for j, name in enumerate(names)}
