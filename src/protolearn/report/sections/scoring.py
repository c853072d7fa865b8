"""How well a model does: the parts of a page that `fit` and `evaluate` share."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...runtime.wording import counted_as
from ...studies import FitStudy
from ...studies.validation.assessment import Assessment
from ...targets.scores import Score, Scores
from ...targets.target import Target
from ..html.figures import Picture
from ..html.page import Element, Section
from ..html.tables import TableView, some_of, table
from ..targets.class_parts import hidden_classes
from ..targets.registry import parts_of

_LISTED_ROWS = 8  # few enough that a reader will look them up
_DECISION_CURVES = 4  # each figure takes time to draw
_PREDICTIVE_VALUES = ("positive_predictive_value", "negative_predictive_value")
_NOT_IN_GRIDS = ("brier", *_PREDICTIVE_VALUES)  # which would get too wide
# With the size of each class, these would give back the counts of a confusion matrix.
_BY_CLASS = ("balanced_accuracy", "sensitivity", "specificity", *_PREDICTIVE_VALUES)


def results(held: Assessment, by: Sequence[str], fewest: int) -> list[Element]:
    positive = "" if held.positive is None else held.target.classes[held.positive]
    is_hidden = held.positive is not None and hidden_classes(held, fewest).any()
    lines = []
    named = held.scores.named
    for key, (name, meaning) in parts_of(held.target).meanings.items():
        if key in named and not (is_hidden and key in _BY_CLASS):
            lines.append([name, named[key].alone, named[key].interval, meaning.format(positive)])
    head = ["score", "value", "95% interval", "in plain words"]
    selection = ""
    if is_hidden:
        selection = some_of(len(lines), len(held.scores.named), "scores, to hide a small count")
    return [
        table("The scores.", head, lines, selections=[selection]),
        *parts_of(held.target).figures(held.public(fewest), fewest),
        *(subgroups_grid(held, name, fewest) for name in by),
    ]


def scores_grid(
    target: Target,
    caption: str,
    first: Sequence[str],
    rows: Mapping[tuple[str, ...], Scores],
    fewest: int,
) -> TableView:
    """`rows` has the cells of the `first` columns, and their scores."""
    omitted = _NOT_IN_GRIDS + _BY_CLASS if fewest > 1 else _NOT_IN_GRIDS
    names = {
        key: name
        for scores in rows.values()
        for key, (name, _) in parts_of(target).meanings.items()
        if key in scores.named and key not in omitted
    }
    lines = [
        [*cells, *(bracketed(scores.named[key]) if key in scores.named else "" for key in names)]
        for cells, scores in rows.items()
    ]
    return table(f"{caption} In brackets are 95% intervals.", [*first, *names.values()], lines)


def bracketed(score: Score) -> str:
    return f"{score.alone} ({score.interval})"


def subgroups_grid(held: Assessment, name: str, fewest: int) -> TableView:
    rows: dict[tuple[str, ...], Scores] = {
        (label, f"{size:,}"): subgroup
        for label, (size, subgroup) in held.subgroups(name, fewest).items()
    }
    return scores_grid(held.target, f'By "{name}".', [name, "rows"], rows, fewest)


def worst_rows(held: Assessment, identifier: str | None) -> list[Element]:
    worst = parts_of(held.target).worst_rows(held)
    if not worst:
        return []
    names = held.table[identifier].text if identifier and held.table.get(identifier) else None
    lines = []
    for at in np.argsort(-worst.badness, kind="stable")[:_LISTED_ROWS]:
        row = int(held.rows[worst.rows[at]])
        place = held.table.place(row)
        if names is not None and names[row]:
            place += f" ({names[row]})"
        lines.append([place, *(column[at] for column in worst.cells.values())])
    head = ["row", *worst.cells]
    selections = [some_of(len(lines), len(worst.rows), "rows")]
    return [table(worst.caption, head, lines, selections=selections, has_rows=True)]


def calibration(held: Assessment, fewest: int) -> list[Section]:
    """In numbers, with the decision curves."""
    if not held.calibrations:
        return []
    lines = [
        [name, *(bracketed(score) if score else "none: no overlap" for score in calibration)]
        for name, calibration in held.calibrations.items()
    ]
    head = ["", "calibration in the large", "calibration slope", "observed over expected"]
    caption = "Answers that are right on average have 0, 1 and 1. In brackets are 95% intervals."
    classes = len(held.target.classes) if held.positive is None else 0
    selections = [some_of(len(lines), classes, "classes")]
    curves = held.decision_curves(fewest)
    parts: list[Element] = [table(caption, head, lines, selections=selections)]
    for name, curve in list(curves.items())[:_DECISION_CURVES]:
        draw = partial(plot.decision_curve, *curve)
        selection = some_of(_DECISION_CURVES, len(curves), "outcomes")
        parts.append(Picture(f"Decision curve for {name}.", draw, selection=selection))
    text = "A slope below 1 means that the answers are too extreme."
    if not curves:
        return [Section("Calibration", text, parts)]
    text += " Acting on the model pays at the thresholds where its net benefit is the highest."
    return [Section("Calibration and net benefit", text, parts)]


def further(held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
    """On thresholds, and on how far an answer can be taken at its word."""
    return parts_of(held.target).further(held.public(fewest), model, fewest)


def of_folds(study: FitStudy) -> Section:
    """A fit's scores on the rows that were held out."""
    folds = counted_as(int(study.folds.max()) + 1, "fold")
    repeats = len(study.held.repeats)
    others = "earlier rows" if study.roles.time else "the other folds"
    text = (
        f"The rows were split into {folds}. Each was predicted by a model that learned everything, "
        f"scaling and settings included, from {others} alone."
    )
    if repeats > 1:
        text += f" That was done {repeats} times, with other folds, and the scores are the means."
    parts = results(study.held, study.options.by, study.fewest)
    return Section("How well it does", text, parts, is_open=True)
