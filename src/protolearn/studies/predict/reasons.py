"""The leading reasons for each prediction."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, is_classifier

from ...auto.default_model import DefaultModel
from ...columns.coded import Coded, Columns
from ...columns.kinds.free_text import Text
from ...columns.kinds.shared.derivations import BagSum
from ...engine import Array
from ...fitting.contracts import Explains, offers
from ...fitting.input_kinds import Inputs
from ...runtime.errors import InputError
from ...wording import reason_texts as wording
from ...wording.reason_texts import Reasons

_REASONS = 3  # for a row; they must fit in one cell
_WORTH_NAMING = 0.05  # of the largest share; a smaller one explains nothing
_MOST_WORDS = 3  # of a text, in a reason; a long text would crowd out the other reasons


def _cell(model: BaseEstimator, columns: Columns, row: Array, column: int) -> str:
    """A text is named by the words that weigh most."""
    feature = columns.features[column]
    is_long_text = feature.kind == Text.kind and feature.width > _MOST_WORDS + 1
    if is_long_text and isinstance(model, DefaultModel):
        slots = columns.values_of(row, column)[1:]
        tokens = slots[slots >= 0].astype(int)
        for step in model.inputs_.steps:
            if not isinstance(step, BagSum):
                continue
            if step.cells[0] in columns.cells_of(column) and len(tokens):
                weights = np.abs(step.table[tokens]).max(axis=1)
                leading = tokens[np.argsort(-weights)[:_MOST_WORDS]]
                return wording.text_cell(feature.name, feature.shown(np.r_[0, leading]))
    return columns.shown(row, column)


def _reasons(
    model: BaseEstimator, X: Coded, shares: Array, *, with_rest: bool = False
) -> list[Reasons]:
    """The cells with the largest shares; a curve's channels count together, in ranges."""
    columns = X.columns
    shares = columns.summed(shares) if shares.shape[1] > len(columns) else shares.copy()
    curves = model.curves_ if isinstance(model, DefaultModel) else ()
    ranges = [piece for curve in curves for piece in curve.ranges()]
    sums = [shares[:, cells].sum(axis=1) for _, cells in ranges]
    for _, cells in ranges:
        shares[:, cells] = 0
    shares = np.column_stack([shares, *sums])
    of_rows = []
    for row, row_shares in zip(X.array, shares):
        sizes = np.abs(row_shares)
        leading = np.argsort(-sizes, kind="stable")[:_REASONS]
        leading = leading[sizes[leading] > _WORTH_NAMING * sizes[leading[0]]]
        named = []
        for j in leading:
            if j < len(columns):
                name = _cell(model, columns, row, j)
            else:
                name, _ = ranges[j - len(columns)]
            named.append((name, row_shares[j]))
        rest = None
        if with_rest and (others := np.delete(row_shares, leading)).any():
            rest = others.sum()
        of_rows.append(Reasons(named, rest))
    return of_rows


def _resemblances(model: DefaultModel, X: Coded) -> list[str]:
    resemblance = model.resemblance(X)
    names = np.array(X.columns.names)
    lines = []
    for row, nearest in enumerate(resemblance.nearest):
        alike = names[resemblance.alike(row)].tolist()
        unlike = names[resemblance.unlike(row)].tolist()
        lines.append(wording.on_resemblance(nearest, alike, unlike))
    return lines


def _from_cases(model: DefaultModel, X: Coded, exposure: str | None) -> list[str]:
    """Each answer as that of the row's typical case, with adjustments that add up to it."""
    why = model.explain(X, against="prototype")
    of_rows = _reasons(model, X, why.shares, with_rest=True)
    are_log_odds = is_classifier(model)
    return [
        wording.from_case(
            nearest,
            base,
            reasons,
            base + shares.sum(),
            are_log_odds=are_log_odds,
            exposure=exposure,
        )
        for nearest, base, shares, reasons in zip(why.nearest, why.base, why.shares, of_rows)
    ]


def _changes(
    model: BaseEstimator, X: Coded, base: Array, fixed: Sequence[str], exposure: str | None
) -> list[str]:
    """A small change that gives another class; for a number, that of an average row."""
    with warnings.catch_warnings(action="ignore"):  # a row for which none is found has no words
        after = model.counterfactual(X, None if is_classifier(model) else base, fixed)
    is_same = np.isclose(X.array, after.array, rtol=0, atol=0, equal_nan=True)
    differs = ~is_same[:, : len(X.columns)]
    lines = []
    for row, is_changed, answer in zip(after.array, differs, model.predict(after)):
        cells = [X.columns.shown(row, j) for j in np.flatnonzero(is_changed).tolist()]
        outcome = str(answer) if is_classifier(model) else float(answer)
        lines.append(wording.on_change(cells, outcome, exposure))
    return lines


def explained(
    model: BaseEstimator, inputs: Inputs, fixed: Sequence[str], exposure: str | None
) -> dict[str, pl.Series]:
    """The columns that `predict --explain` adds. A plus speaks for the row's class, or for a higher
    number. With a column of `exposure`, the numbers are rates."""
    if not (offers(model, Explains) and inputs.has_columns):
        raise InputError(f"A {type(model).__name__} cannot split its answers over the columns.")
    X = inputs.coded
    why = model.explain(X)
    reasons = [wording.on_reasons(of_row) for of_row in _reasons(model, X, why.shares)]
    if isinstance(model, DefaultModel):
        columns = {
            "from_case": _from_cases(model, X, exposure),
            "reasons": reasons,
            "resemblance": _resemblances(model, X),
        }
    else:
        columns = {"reasons": reasons}
    if hasattr(model, "counterfactual"):
        columns["would_change"] = _changes(model, X, why.base, fixed, exposure)
    return {name: pl.Series(lines, dtype=pl.String) for name, lines in columns.items()}
