"""The columns of `rows.csv`, and of what `predict` prints."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ...columns.schema import Schema
from ...columns.table import Table
from ...engine import Array
from ...fitting.contracts import LabelledUnits, OnLattice, Probabilities, Prototypes, offers
from ...fitting.table_model import Features, TableModel
from ...io.names import unique_names
from .answers import Answers

Results = dict[str, Array | pl.Series]
_DECIMALS = 6  # of a probability


def answer_columns(model: BaseEstimator, X: Features, answers: Answers, classes: Array) -> Results:
    """The columns that describe `answers`, and each row's prototype in `model`."""
    found: Results = {
        "prediction": classes[answers.predicted] if len(classes) else answers.predicted
    }
    if (probabilities := answers.probabilities) is not None:
        found["confidence"] = probabilities[np.arange(len(probabilities)), answers.predicted].round(
            4
        )
    if offers(model, Prototypes):
        found["prototype"] = model.nearest_prototype(X)
    if probabilities is not None:
        found |= {
            f"probability_{c}": own for c, own in zip(classes, probabilities.round(_DECIMALS).T)
        }
    if answers.sets is not None:
        kinds, index = np.unique(answers.sets, axis=0, return_inverse=True)
        found["set"] = np.array([" | ".join(classes[own]) for own in kinds])[index]
    if answers.ends is not None:
        found["low"], found["high"] = answers.ends.T
    return found


def group_columns(model: TableModel, X: Features) -> Results:
    estimator = model.estimator
    units = estimator.predict(X)
    found: Results = {"prediction": units}
    if offers(estimator, OnLattice):
        found["map_row"], found["map_column"] = np.divmod(units, estimator.lattice_.columns)
        labels = estimator.unit_labels_ if offers(estimator, LabelledUnits) else model.unit_labels
        if model.unit_regions is not None:
            found["region"] = model.unit_regions[units]
        if labels is not None:
            found["unit_label"] = pl.Series(labels.tolist(), strict=False)[units]
    elif offers(estimator, Probabilities):
        found["confidence"] = estimator.predict_proba(X).max(axis=1).astype(float).round(4)
    return found


def with_names(
    table: Table, schema: Schema, found: Mapping[str, Array | pl.Series]
) -> pl.DataFrame:
    """`found`, after each row's place in its file and its identifier."""
    first: Results = {"line" if table.unit == "line" else "row": table.lines}
    name = schema.identifier
    if name and (column := schema.lookup(table)(name)) is not None:
        first[unique_names([*found, *first, name])[-1]] = column.text
    return pl.DataFrame(first | dict(found))


def label_columns(table: Table, names: Sequence[str]) -> Results:
    """Copies of the columns `names`: the first as "label", and others as "label_NAME"."""
    return {f"label_{name}" if j else "label": table[name].text for j, name in enumerate(names)}
