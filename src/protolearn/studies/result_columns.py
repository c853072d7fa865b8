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

_UNNAMED = unique_names([""])[0]  # what a first column with an empty header is called


def answer_columns(model: BaseEstimator, X: Features, answers: Answers, target: Target) -> Results:
    """The answers, with the prototype that serves each row after the prediction."""
    columns = list(target.modeller.columns(answers).items())
    if offers(model, HasPrototypes):
        place = 1 if answers.probabilities is None else 2
        columns.insert(place, ("prototype", model.nearest_prototype(X)))
    return dict(columns)


def group_columns(model: TableModel, X: Features) -> Results:
    """Each row's cluster or unit, and what else the model knows of that."""
    estimator = model.estimator
    units = estimator.predict(X)
    results: Results = {"prediction": units}
    if offers(estimator, OnLattice):
        results["map_row"], results["map_column"] = np.divmod(units, estimator.lattice_.columns)
        labels = estimator.unit_labels_ if offers(estimator, LabelledUnits) else model.unit_labels
        if offers(estimator, Regions):
            results["region"] = estimator.regions_[units]
        if labels is not None:
            results["unit_label"] = pl.Series(labels.tolist(), strict=False)[units]
    elif offers(estimator, HasPrototypes):
        results["prototype"] = estimator.nearest_prototype(X)
    elif offers(estimator, Probabilities):
        results["confidence"] = estimator.predict_proba(X).max(axis=1).astype(float).round(4)
    return results


def with_names(
    table: Table, schema: Schema, results: Mapping[str, Array | pl.Series]
) -> pl.DataFrame:
    """`results`, after each row's place in its file, the file if it is a folder's, and its name."""
    first: Results = {"line" if table.unit == "line" else "row": table.lines}

    def unused(name: str) -> str:
        return unique_names([*results, *first, name])[-1]

    name = schema.identifier
    column = schema.lookup(table)(name) if name else None
    has_row_names = table.headed and table.names[0] == _UNNAMED  # as pandas and R write them
    if column is None and has_row_names and _UNNAMED not in schema.source:
        column = table.columns[0]
    if table.files is not None and table.files is not column:
        first[unused(table.files.name)] = table.files.text
    if name and column is not None:
        first[unused(name)] = column.text
    return pl.DataFrame(first | dict(results), nan_to_null=True)


def label_columns(table: Table, names: Sequence[str]) -> Results:
    """Copies of the columns `names`: the first as "label", and others as "label_NAME"."""
    return {f"label_{name}" if j else "label": table[name].text for j, name in enumerate(names)}
