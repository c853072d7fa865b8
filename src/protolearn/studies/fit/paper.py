"""The tables that a paper on a prediction model needs (TRIPOD+AI; Collins and others, 2024)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from ...columns.coded import Coded
from ...columns.feature import Feature
from ...engine import Array
from ...io.names import unique_names
from ...runtime.wording import short
from ...targets.base import Target, Truth
from ..common.assessment import Assessment

EVENTS_FOR_A_COLUMN = 10  # fewer gave unreliable models (Peduzzi and others, 1996)
EVENTS_IN_ALL = 100  # fewer do not pin a calibration down (Collins, Ogundimu and Altman, 2016)
_MOST_COLUMNS, _MOST_LEVELS = 200, 12


class StudySize(NamedTuple):
    """The `events` of the rarest outcome, or the rows for a number, and the candidate `parameters`:
    a column, or each level of one but the first."""

    events: int
    parameters: int
    are_rows: bool

    @classmethod
    def of(cls, target: Target, truth: Truth, features: Sequence[Feature]) -> "StudySize":
        parameters, events = sum(max(len(f.levels) - 1, 1) for f in features), target.events(truth)
        return cls(len(truth.y) if events is None else events, max(parameters, 1), events is None)

    @property
    def is_small(self) -> bool:
        return self.events < max(EVENTS_FOR_A_COLUMN * self.parameters, EVENTS_IN_ALL)


def _counted(count: int, total: int, fewest: int) -> str:
    return f"<{fewest}" if 0 < count < fewest else f"{count:,} ({count / max(total, 1):.0%})"


def _quartiles(values: Array, feature: Feature | None, fewest: int) -> str:
    if len(values := values[np.abs(values) < 1e30]) < fewest:
        return ""
    typed = feature is not None and feature.is_typed
    ends = np.quantile(values, [0.5, 0.25, 0.75], method="nearest" if typed else "linear")
    middle, low, high = (
        feature.shown(x) if feature and typed else short(float(f"{x:.4g}")) for x in ends
    )
    return f"{middle} ({low} to {high})"


def _described(feature: Feature, groups: Sequence[Array], fewest: int) -> Iterator[list[str]]:
    if feature.is_ordered:
        yield [
            feature.name,
            "median (quartiles)",
            *(_quartiles(g, feature, fewest) for g in groups),
        ]
    counts = [
        np.bincount(g[~np.isnan(g)].astype(int), minlength=len(feature.levels))
        for g in groups
        if feature.levels
    ]
    for k in np.sort(np.argsort(-counts[0], kind="stable")[:_MOST_LEVELS]) if counts else ():
        each = (_counted(count[k], len(g), fewest) for count, g in zip(counts, groups))
        yield [feature.name, feature.levels[k], *each]
    if any(gaps := [int(np.isnan(g).sum()) for g in groups]):
        yield [
            feature.name,
            "(empty)",
            *(_counted(n, len(g), fewest) for n, g in zip(gaps, groups)),
        ]


def participants(
    target: Target, tables: Mapping[str, tuple[Coded, Truth]], fewest: int
) -> pl.DataFrame:
    """The rows of the first of the `tables` in all and by their outcome, beside the others."""
    (first, (X, truth)), *others = tables.items()
    outcomes = {
        name: rows for name, rows in target.outcome_groups(truth).items() if rows.sum() >= fewest
    }
    names = [first, *outcomes, *(name for name, _ in others)]
    groups = [
        (X, truth),
        *((X[rows], truth.take(rows)) for rows in outcomes.values()),
        *(g for _, g in others),
    ]
    lines = [["rows", "", *(f"{len(rows):,}" for rows, _ in groups)]]
    for name in outcomes:
        counts = (
            (int(target.outcome_groups(t).get(name, np.zeros(1)).sum()), len(t.y))
            for _, t in groups
        )
        lines.append([target.name, name, *(_counted(*pair, fewest) for pair in counts)])
    if not outcomes and not len(target.classes):
        lines.append(
            [target.name, "median (quartiles)", *(_quartiles(t.y, None, fewest) for _, t in groups)]
        )
    if target.span:
        spans = (_quartiles(np.asarray(t.spans), None, fewest) for _, t in groups)
        lines.append([target.span.name, "median (quartiles)", *spans])
    for j, feature in enumerate(X.columns.features[:_MOST_COLUMNS]):
        lines += (
            _described(feature, [rows.array[:, j] for rows, _ in groups], fewest)
            if feature.is_read
            else ()
        )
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


def decision_table(assessments: Mapping[str, Assessment]) -> pl.DataFrame:
    lines = [
        (rows, outcome, *point, 0.0)
        for rows, held in assessments.items()
        for outcome, curve in held.decision_curves.items()
        for point in np.transpose(curve).tolist()
    ]
    head = ["rows", "outcome", "threshold", "net_benefit", "treat_all", "treat_none"]
    return pl.DataFrame(lines, head, orient="row")
