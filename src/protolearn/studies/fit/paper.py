"""The tables that a paper on a prediction model needs (TRIPOD+AI; Collins and others, 2024)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ...columns.coded import Coded
from ...columns.kinds.shared.feature import Feature
from ...engine import Array
from ...io.column_names import unique_names
from ...runtime.privacy import HIDDEN, hidden_lines
from ...runtime.wording import short
from ...targets.target import Target
from ...targets.truth import Truth
from ..data.dataset import Dataset
from ..evaluate.study import Evaluation
from ..validation.assessment import Assessment

EVENTS_FOR_A_COLUMN = 10  # fewer gave unreliable models (Peduzzi and others, 1996)
EVENTS_IN_ALL = 100  # fewer do not pin a calibration down (Collins, Ogundimu and Altman, 2016)
_MOST_COLUMNS = 200  # nobody would read a longer table
_MOST_LEVELS = 12  # of a column; the rarer ones share a line, to keep the table short
_HUGE = 1e30  # from here on a cell is no measurement, and is left out of the quartiles
_MOST_COUNTED = 3  # values of a number, such as 0 and 1, which its quartiles would not show


class StudySize(NamedTuple):
    """The `events` of the rarest outcome, or the rows for a number, and the candidate `parameters`:
    a column, or each level of one but the first."""

    events: int
    parameters: int
    are_rows: bool

    @classmethod
    def of(cls, target: Target, truth: Truth, features: Sequence[Feature]) -> "StudySize":
        parameters = max(sum(max(len(feature.levels) - 1, 1) for feature in features), 1)
        events = target.reader.events(truth)
        if events is None:
            return cls(len(truth.y), parameters, are_rows=True)
        return cls(events, parameters, are_rows=False)

    @property
    def is_small(self) -> bool:
        return self.events < max(EVENTS_FOR_A_COLUMN * self.parameters, EVENTS_IN_ALL)


def _counted(names: Sequence[str], counts: Array, sizes: Array, fewest: int) -> list[list[str]]:
    """A line for each name. `counts` has a column for all rows, and then for each other group."""
    without_total = hidden_lines(counts[:, 0], fewest)
    without_parts = hidden_lines(counts, fewest, without_total)
    lines = []
    for name, line, no_total, no_parts in zip(names, counts, without_total, without_parts):
        total, *parts = (f"{n:,} ({n / max(size, 1):.0%})" for n, size in zip(line, sizes))
        if no_total:
            total = HIDDEN
        if no_parts:
            parts = [HIDDEN] * len(parts)
        lines.append([name, total, *parts])
    return lines


def _quartiles(values: Array, feature: Feature | None, fewest: int) -> str:
    values = values[np.abs(values) < _HUGE]
    if len(values) < fewest:
        return ""
    shares = [0.5, 0.25, 0.75]
    if feature is not None and feature.is_typed:
        middle, low, high = map(feature.shown, np.quantile(values, shares, method="nearest"))
    else:
        middle, low, high = (short(float(f"{x:.4g}")) for x in np.quantile(values, shares))
    return f"{middle} ({low} to {high})"


def _levels(feature: Feature, cells: Array) -> tuple[list[str], Array]:
    """The values that are counted, and each cell's index among them; -1 for any other number."""
    is_gap = np.isnan(cells)
    values, index, counts = np.unique(cells[~is_gap], return_inverse=True, return_counts=True)
    of_cells = np.full(len(cells), -1)
    names = []
    if feature.levels or (feature.is_ordered and len(values) <= _MOST_COUNTED):
        named = np.sort(np.argsort(-counts, kind="stable")[:_MOST_LEVELS])
        places = np.full(len(values), len(named))
        places[named] = np.arange(len(named))
        of_cells[~is_gap] = places[index]
        names = [feature.shown(value) for value in values[named]]
        if rest := len(values) - len(named):
            names.append(f"(the other {rest:,} of {len(values):,} values)")
    of_cells[is_gap] = len(names)
    return [*names, "(empty)"], of_cells


def _described(
    feature: Feature, cells: Array, groups: Sequence[Array], fewest: int
) -> list[list[str]]:
    """A line for each level or for a number's quartiles, with a cell for each of the `groups`."""
    names, index = _levels(feature, cells)
    # The last line has the other numbers, whose count follows from the rest.
    index = np.where(index < 0, len(names), index)
    counts = np.transpose([np.bincount(index[rows], minlength=len(names) + 1) for rows in groups])
    lines = _counted([*names, ""], counts, counts.sum(axis=0), fewest)[:-1]
    gaps, other_numbers = counts[-2:]
    if not gaps.any():
        lines.pop()
    if feature.is_ordered and other_numbers.any():
        middles = (_quartiles(cells[rows], feature, fewest) for rows in groups)
        lines.insert(0, ["median (quartiles)", *middles])
    return lines


def _groups(
    tables: Mapping[str, Array], outcomes: Mapping[str, Array], fewest: int
) -> list[tuple[str, Array]]:
    """The name and the rows of each column that is shown: the first table, its outcomes, and the
    other tables. Outcomes that are too rare to show share the last column."""
    first, *others = tables.items()
    _, is_in_first = first
    by_outcome = [(name, rows & is_in_first) for name, rows in outcomes.items()]
    is_hidden = hidden_lines([rows.sum() for _, rows in by_outcome] or [0], fewest)
    shown = [group for group, hides in zip(by_outcome, is_hidden) if not hides]
    groups = [first, *shown, *others]
    if is_hidden.any() and not is_hidden.all():
        hidden = [rows for (_, rows), hides in zip(by_outcome, is_hidden) if hides]
        groups.append(("other outcomes", np.any(hidden, axis=0)))
    return groups


def participants(
    target: Target, tables: Mapping[str, tuple[Coded, Truth]], fewest: int
) -> pl.DataFrame:
    """The rows of the first of the `tables` in all and by their outcome, beside the others."""
    first, _ = next(iter(tables.values()))
    features = first.columns.features
    X = np.vstack([rows.array[:, :_MOST_COLUMNS] for rows, _ in tables.values()])
    truths = [truth for _, truth in tables.values()]
    source = np.repeat(np.arange(len(truths)), [len(truth.y) for truth in truths])
    y = np.concatenate([truth.y for truth in truths])
    outcomes = {
        name: rows for name, rows in target.reader.outcome_groups(Truth(y)).items() if rows.any()
    }

    shown = _groups({name: source == k for k, name in enumerate(tables)}, outcomes, fewest)
    names = [name for name, _ in shown]
    groups = [rows for _, rows in shown]
    sizes = np.sum(groups, axis=1)

    lines = [["rows", "", *(f"{size:,}" for size in sizes)]]
    if outcomes:
        counts = np.array(
            [[(rows & group).sum() for group in groups] for rows in outcomes.values()]
        )
        lines += ([target.name, *line] for line in _counted(list(outcomes), counts, sizes, fewest))
    numbers = {} if outcomes or len(target.classes) else {target.name: y}
    if target.span:
        numbers[target.span.name] = np.concatenate([np.asarray(truth.spans) for truth in truths])
    for name, values in numbers.items():
        middles = (_quartiles(values[rows], None, fewest) for rows in groups)
        lines.append([name, "median (quartiles)", *middles])
    for feature, cells in zip(features, X.T):
        if feature.is_read:
            lines += ([feature.name, *line] for line in _described(feature, cells, groups, fewest))
    if len(features) > _MOST_COLUMNS:
        blanks = [""] * len(names)
        lines.append([f"({_MOST_COLUMNS} of {len(features):,} columns)", "", *blanks])
    return pl.DataFrame(lines, unique_names(["column", "value", *names]), orient="row")


def calibration_table(assessments: Mapping[str, Assessment]) -> pl.DataFrame:
    measures = "calibration in the large", "calibration slope", "observed over expected"
    lines = [
        (rows, outcome, measure, score.value, score.low, score.high)
        for rows, held in assessments.items()
        for outcome, calibration in held.calibrations.items()
        for measure, score in zip(measures, calibration)
        if score
    ]
    return pl.DataFrame(lines, ["rows", "outcome", "measure", "value", "low", "high"], orient="row")


def decision_table(assessments: Mapping[str, Assessment], fewest: int) -> pl.DataFrame:
    lines = [
        (rows, outcome, *point, 0.0)
        for rows, held in assessments.items()
        for outcome, curve in held.decision_curves(fewest).items()
        for point in np.transpose(curve).tolist()
    ]
    head = ["rows", "outcome", "threshold", "net_benefit", "treat_all", "treat_none"]
    return pl.DataFrame(lines, head, orient="row")


def participants_of(
    data: Dataset, target: Target, test: Evaluation | None, fewest: int
) -> pl.DataFrame:
    """The `participants` of a study, as far as `fewest` rows share each figure."""
    if not data.has_variables:
        return pl.DataFrame()
    is_anonymous = fewest > 1
    rows, truth = target.reader.known(data.table)
    if is_anonymous:
        truth = target.reader.public(truth, None)
    tables = {"all rows": (data.public[rows], truth)}
    if test:
        held = test.assessment.public(fewest)
        tested = test.inputs.coded.aggregated(None) if is_anonymous else test.inputs.coded
        tables["test table"] = tested[held.rows], held.truth
    return participants(target, tables, fewest)


def tables_of_a_paper(
    people: pl.DataFrame, held: Assessment, test: Evaluation | None, fewest: int
) -> dict[str, pl.DataFrame]:
    """By the names of their files."""
    assessed = {"held out": held}
    if test:
        assessed["test table"] = test.assessment
    return {
        "participants.csv": people,
        "calibration.csv": calibration_table(assessed),
        "decision-curve.csv": decision_table(assessed, fewest),
    }
