"""How well a model does: the parts of a page that `fit` and `evaluate` share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np
from sklearn.base import BaseEstimator

from .. import plot
from ..studies.common.assessment import Assessment
from ..studies.fit.served import Served
from ..targets.scores import Score, Scores
from . import class_parts, event_parts, number_parts
from .page import Element, Section, TableView, Worst
from .pictures import Picture

_LISTED_ROWS = 12
_DECISION_CURVES = 4
_NOT_IN_GRIDS = ("brier", "positive_predictive_value", "negative_predictive_value")


class TargetParts(Protocol):
    """The figures of one kind of target. None may show fewer rows than `fewest`."""

    def figures(self, held: Assessment, fewest: int) -> list[Element]: ...
    def worst_rows(self, held: Assessment) -> Worst | None: ...
    def further(self, held: Assessment, model: BaseEstimator) -> list[Section]: ...
    def of_prototypes(self, served: Served) -> list[Element]: ...


PARTS: dict[str, TargetParts] = {
    "classes": class_parts,
    "number": number_parts,
    "event": event_parts,
}


def verdict(held: Assessment, where: str) -> list[str]:
    lines, has_skill = held.verdict(where)
    doubt = (
        "That is not clearly better than guessing: do not rely on this model, or on its relevances."
    )
    return lines if has_skill else [*lines, doubt]


def results(held: Assessment, title: str, text: str, fewest: int) -> Section:
    positive = "" if held.positive is None else held.target.classes[held.positive]
    lines = []
    for key, score in held.scores.named.items():
        name, meaning = held.scores.meanings[key]
        lines.append([name, score.alone, score.interval, meaning.format(positive)])
    grid = TableView("The scores.", ["score", "value", "95% interval", "in plain words"], lines)
    return Section(
        title, text, [grid, *PARTS[held.target.shown_as].figures(held.public(fewest), fewest)]
    )


def scores_grid(
    caption: str, first: Sequence[str], rows: dict[tuple[str, ...], Scores]
) -> TableView:
    """`rows` has the cells of the `first` columns, and their scores."""
    names = {
        key: scores.meanings[key][0]
        for scores in rows.values()
        for key in scores.named
        if key not in _NOT_IN_GRIDS
    }
    lines = [
        [*cells, *(bracketed(scores.named[key]) if key in scores.named else "" for key in names)]
        for cells, scores in rows.items()
    ]
    return TableView(f"{caption} In brackets are 95% intervals.", [*first, *names.values()], lines)


def bracketed(score: Score) -> str:
    return f"{score.alone} ({score.interval})"


def scores_picture(caption: str, scores: dict[str, Score], measure: str) -> Picture:
    ends = {name: (score.value, score.low, score.high) for name, score in scores.items()}
    draw = partial(plot.comparison, ends, measure=measure)
    return Picture(caption, draw, (4.6, 1.2 + 0.25 * len(ends)))


def main_scores_picture(caption: str, scores: dict[str, Scores]) -> Picture:
    first = next(iter(scores.values()))
    mains = {name: of_row.main for name, of_row in scores.items()}
    return scores_picture(caption, mains, first.meanings[first.main_field][0])


def subgroups_grid(held: Assessment, name: str, fewest: int) -> TableView:
    rows: dict[tuple[str, ...], Scores] = {
        (label, f"{size:,}"): subgroup
        for label, (size, subgroup) in held.subgroups(name, fewest).items()
    }
    return scores_grid(f'By "{name}".', [name, "rows"], rows)


def _worst_rows(held: Assessment, identifier: str | None) -> list[Element]:
    if not (worst := PARTS[held.target.shown_as].worst_rows(held)):
        return []
    names = held.table[identifier].text if identifier and held.table.get(identifier) else None
    lines = []
    for i in np.argsort(-worst.badness, kind="stable")[:_LISTED_ROWS]:
        row = int(held.rows[worst.rows[i]])
        name = f" ({names[row]})" if names is not None and names[row] else ""
        lines.append(
            [held.table.place(row) + name, *(column[i] for column in worst.cells.values())]
        )
    return [TableView(worst.caption, ["row", *worst.cells], lines, has_rows=True)]


def _use(held: Assessment) -> list[Section]:
    """Calibration in numbers, and the decision curves."""
    if not held.calibrations:
        return []
    lines = [
        [name, *(bracketed(score) if score else "none: no overlap" for score in calibration)]
        for name, calibration in held.calibrations.items()
    ]
    head = ["", "calibration in the large", "calibration slope", "observed over expected"]
    caption = "Answers that are right on average have 0, 1 and 1. In brackets are 95% intervals."
    parts: list[Element] = [TableView(caption, head, lines)]
    for name, curve in list(held.decision_curves.items())[:_DECISION_CURVES]:
        parts.append(Picture(f"Decision curve for {name}.", partial(plot.decision_curve, *curve)))
    text = "A slope below 1 means that the answers are too extreme."
    if held.decision_curves:
        text += " Acting on the model pays at the thresholds where its net benefit is the highest."
    return [
        Section(
            "Calibration and net benefit" if held.decision_curves else "Calibration", text, parts
        )
    ]


def further(
    held: Assessment, model: BaseEstimator, by: Sequence[str], identifier: str | None, fewest: int
) -> list[Section]:
    """Thresholds, calibration, and where the model fails."""
    parts = [*(subgroups_grid(held, name, fewest) for name in by), *_worst_rows(held, identifier)]
    text = "An overall score can hide a subgroup that is served badly."
    failures = Section("Where it fails", text + " --by COL scores each one." * (not by), parts)
    of_target = PARTS[held.target.shown_as].further(held.public(fewest), model)
    return [*of_target, *_use(held), *([failures] if parts else [])]


def folded_under(name: str, sections: Sequence[Section]) -> list[Section]:
    return [
        replace(
            section, title=f"{name}: {section.title[0].lower()}{section.title[1:]}", is_folded=True
        )
        for section in sections
    ]
