"""The leading reasons for each prediction, in words."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, is_classifier

from ...auto.default_model import DefaultModel
from ...columns.channels import Channels
from ...columns.coded import Coded, Columns
from ...columns.kinds.derivations import BagSum
from ...columns.kinds.free_text import Text
from ...engine import Array
from ...fitting.contracts import Explains, offers
from ...fitting.table_model import Features
from ...runtime.errors import InputError
from ...runtime.wording import short

_REASONS = 3
_WORTH_NAMING = 0.05  # of the largest share
_MOST_WORDS = 3  # of a text, in a reason


def _cell(model: BaseEstimator, columns: Columns, row: Array, column: int) -> str:
    """A text is named by the words that weigh most."""
    feature, cells = columns.features[column], columns.values_of(row, column)
    if (
        feature.width > _MOST_WORDS + 1
        and isinstance(model, DefaultModel)
        and feature.kind == Text.kind
    ):
        tokens = cells[1:][cells[1:] >= 0].astype(int)
        for step in model.inputs_.steps:
            if (
                isinstance(step, BagSum)
                and step.cells[0] in columns.cells_of(column)
                and len(tokens)
            ):
                leading = tokens[np.argsort(-np.abs(step.table[tokens]).max(axis=1))[:_MOST_WORDS]]
                return f"{feature.name} mentions {feature.shown(np.r_[0, leading])}"
    return columns.shown(row, column)


def _signed(share: float) -> str:
    return "+" * int(share > 0) + short(float(f"{share:.3g}"))


def _reasons(model: BaseEstimator, X: Coded, shares: Array, with_rest: bool = False) -> list[str]:
    """The cells with the largest shares; a curve's channels count together, in ranges."""
    columns, lines = X.columns, []
    shares = columns.summed(shares) if shares.shape[1] > len(columns) else shares.copy()
    ranges = [piece for curve in _curves(model, X) for piece in curve.ranges()]
    sums = [shares[:, cells].sum(axis=1) for _, cells in ranges]
    for _, cells in ranges:
        shares[:, cells] = 0
    shares = np.column_stack([shares, *sums])
    for row, row_shares in zip(X.array, shares):
        leading, said = np.argsort(-np.abs(row_shares), kind="stable")[:_REASONS], []
        leading = leading[np.abs(row_shares[leading]) > _WORTH_NAMING * abs(row_shares[leading[0]])]
        for j in leading:
            name = (
                ranges[j - len(columns)][0] if j >= len(columns) else _cell(model, columns, row, j)
            )
            said.append(f"{name} ({_signed(row_shares[j])})")
        if with_rest and (rest := np.delete(row_shares, leading)).any():
            said.append(f"the other columns ({_signed(rest.sum())})")
        lines.append("; ".join(said))
    return lines


def _curves(model: BaseEstimator, X: Coded) -> Sequence[Channels]:
    return model.curves_ if isinstance(model, DefaultModel) else ()


def _resemblances(model: DefaultModel, X: Coded) -> list[str]:
    found, names, lines = model.resemblance(X), np.array(X.columns.names), []
    for row, nearest in enumerate(found.nearest):
        parts = ("like it in", found.alike(row)), ("unlike it in", found.unlike(row))
        said = [f"{words} {', '.join(names[columns])}" for words, columns in parts if len(columns)]
        lines.append("; ".join([f"nearest to prototype {nearest}", *said]))
    return lines


def _from_cases(model: DefaultModel, X: Coded, unit: str) -> list[str]:
    """Each answer as that of the row's typical case, with adjustments that add up to it."""
    why, lines = model.explain(X, against="prototype"), []
    measure = "log odds of " * is_classifier(model)
    for nearest, base, shares, reasons in zip(
        why.nearest, why.base, why.shares, _reasons(model, X, why.shares, True)
    ):
        start, end = (short(float(f"{value:.4g}")) for value in (base, base + shares.sum()))
        lines.append(
            "; ".join(
                filter(
                    None,
                    [
                        f"like prototype {nearest}, which has {measure}{start}",
                        reasons,
                        f"so {end}{unit}",
                    ],
                )
            )
        )
    return lines


def _changes(
    model: BaseEstimator, X: Coded, base: Array, fixed: Sequence[str], unit: str
) -> list[str]:
    """A small change that gives another class; for a number, that of an average row."""
    with warnings.catch_warnings(action="ignore"):  # a row for which none is found has no words
        after = model.counterfactual(X, None if is_classifier(model) else base, fixed)
    differs = ~np.isclose(X.array, after.array, rtol=0, atol=0, equal_nan=True)[:, : len(X.columns)]
    lines = []
    for row, is_changed, answer in zip(after.array, differs, model.predict(after)):
        changes = " and ".join(X.columns.shown(row, j) for j in np.flatnonzero(is_changed).tolist())
        outcome = answer if is_classifier(model) else short(float(f"{answer:.3g}"))
        lines.append(changes and f"{changes} would give {outcome}{unit}")
    return lines


def explained(
    model: BaseEstimator, X: Features, fixed: Sequence[str], exposure: str | None
) -> dict[str, pl.Series]:
    """The columns that `predict --explain` adds. A plus speaks for the row's class, or for a higher
    number. With a column of `exposure`, the numbers are rates."""
    if not (offers(model, Explains) and isinstance(X, Coded)):
        raise InputError(f"A {type(model).__name__} cannot split its answers over the columns.")
    why = model.explain(X)
    unit = f" for each unit of {exposure}" if exposure else ""
    found = {"reasons": _reasons(model, X, why.shares)}
    if isinstance(model, DefaultModel):
        found["resemblance"] = _resemblances(model, X)
        found = {"from_case": _from_cases(model, X, unit)} | found
    if hasattr(model, "counterfactual"):
        found["would_change"] = _changes(model, X, why.base, fixed, unit)
    return {name: pl.Series(lines, dtype=pl.String) for name, lines in found.items()}
