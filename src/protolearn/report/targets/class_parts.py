"""What a report shows of predicted classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...columns.kinds.anonymity import banded
from ...engine import Array
from ...fitting.contracts import threshold_of
from ...runtime.privacy import HIDDEN, hidden_lines
from ...studies.fit.cases import Case
from ...studies.fit.served import Served
from ...studies.validation.assessment import Assessment
from ..html.figures import SMALL, Picture
from ..html.page import Element, Section, Worst
from ..html.tables import TableView, some_of, table

_LISTED_CLASSES = 60
_COUNTED_CLASSES = 12  # of more, a confusion matrix is a picture, and ROC curves are a tangle
_BY_FOLD = "Each fold chose its own threshold from its training rows, and was scored with that."
_STEPS = 1000  # of the threshold
_DECIMALS = 4  # of a sum of weights, whose mean is 1
_SURE = 0.8  # the confidence that `predict --unsure` asks for by default

_NEARLY_ALWAYS = 0.9  # of the repeated validations


@dataclass(frozen=True)
class Slider:
    """The positive rows `found`, and the false `alarms`, from each of even thresholds on."""

    template: ClassVar = "slider.html"
    positive: str
    found: list[float]
    alarms: list[float]
    start: int
    is_weighted: bool  # its sums are then no counts of rows
    has_rows: bool = True  # its counts step through the rows one by one


def _positive(held: Assessment) -> str:
    return "" if held.positive is None else str(held.target.classes[held.positive])


def _confusion(held: Assessment) -> Array:
    counts = np.zeros((len(held.target.classes),) * 2, int)
    np.add.at(counts, (held.y, held.answers.predicted), 1)
    return counts


def hidden_classes(held: Assessment, fewest: int) -> Array:
    """Whether the counts of each class's answers must be hidden."""
    return hidden_lines(_confusion(held), fewest)


def _each_class(held: Assessment, fewest: int) -> TableView:
    """With the confusion matrix, if the classes are few."""
    classes, counts, weight = held.target.classes, _confusion(held), held.truth.weight
    is_counted, lines = len(classes) <= _COUNTED_CLASSES, []
    without_total = hidden_lines(counts.sum(axis=1), fewest)
    for c, is_hidden in enumerate(hidden_lines(counts, fewest, without_total)[:_LISTED_CLASSES]):
        true, named = held.y == c, held.answers.predicted == c
        cells = [f"{count:,}" for count in counts[c]] if is_counted else []
        for among in (true, named) if len(classes) > 2 else ():
            cells.append(f"{weight @ (true & named) / (weight @ among):.1%}" if among.any() else "")
        total = HIDDEN if without_total[c] else f"{true.sum():,}"
        lines.append([classes[c], total, *([HIDDEN] * len(cells) if is_hidden else cells)])
    head = ["true class", "rows", *(f"called {label}" for label in classes if is_counted)]
    head += ["found", "right when named"] if len(classes) > 2 else []
    caption = "Confusion matrix: rows by true and predicted class." if is_counted else "Each class."
    if held.truth.weights is not None:
        caption += " In the counts, each row counts once, whatever its weight."
    return table(caption, head, lines, selections=[some_of(len(lines), len(classes), "classes")])


def figures(held: Assessment, fewest: int) -> list[Element]:
    classes, y, answers = held.target.classes, held.y, held.answers
    if len(classes) > _COUNTED_CLASSES:
        labels = classes[y], classes[answers.predicted]
        draw = partial(plot.confusion_matrix, *labels, classes=classes)
        caption = "Confusion matrix: the share of each true class that gets each answer."
        return [_each_class(held, fewest), Picture(caption, draw, (4.6, 4.6), has_rows=True)]
    if answers.probabilities is None:
        return [_each_class(held, fewest)]
    chances = np.transpose(
        [banded(p, y == c, fewest) for c, p in enumerate(answers.probabilities.T)]
    )
    positive, weight = held.positive or 0, held.truth.weights
    draw = partial(plot.roc_curves, classes[y], chances, classes, positive=positive, weight=weight)
    caption = "What each threshold finds, and its false alarms (ROC curve), with the area below."
    if fewest > 1:
        caption += f" It steps by {fewest} rows or more."
    return [Picture(caption, draw, (4.6, 3)), _each_class(held, fewest)]


def _cutting(held: Assessment, threshold: float | None) -> list[Section]:
    if held.positive is None or held.answers.probabilities is None or len(np.unique(held.y)) < 2:
        return []
    of_positive, is_positive = held.answers.probabilities[:, held.positive], held.y == held.positive
    steps = np.arange(_STEPS + 1) / _STEPS
    reached = np.searchsorted(steps, of_positive, "right") - 1
    found, alarms = (
        np.bincount(reached, held.truth.weight * rows, _STEPS + 1)[::-1]
        .cumsum()[::-1]
        .round(_DECIMALS)
        .tolist()
        for rows in (is_positive, ~is_positive)
    )
    cut = 0.5 if threshold is None else threshold
    text = (
        f'The model says "{_positive(held)}" from a probability of {cut:.1%}. A lower threshold '
        "finds more, at the price of more false alarms. "
    )
    text += (
        "--sensitivity or --costs chooses one inside the folds, and stores it in the model."
        if threshold is None
        else _BY_FOLD * bool(held.repeats)
    )
    is_weighted = held.truth.weights is not None
    slider = Slider(_positive(held), found, alarms, round(cut * _STEPS), is_weighted)
    return [Section("Where to cut", text, [slider])]


def _reliability(held: Assessment, fewest: int) -> list[Section]:
    answers, promised = held.answers, f"{100 * held.coverage:g}%"
    if answers.probabilities is None:
        return []
    right = answers.predicted == held.y
    confidence = answers.probabilities[np.arange(len(right)), answers.predicted]
    text = (
        f"The mean confidence is {held.truth.mean(confidence):.1%}, and "
        f"{held.truth.mean(right):.1%} are right."
    )
    if fewest == 1:
        unsure = held.truth.mean(confidence < _SURE)
        text += f' "predict --unsure" sets aside the {unsure:.0%} of rows below {_SURE:.0%}.'
    happened, chance, of = right, confidence, "the predicted class"
    if held.positive is not None:
        happened, chance = held.y == held.positive, answers.probabilities[:, held.positive]
        of = f'"{_positive(held)}"'
    draw = partial(plot.calibration, happened, chance, weight=held.truth.weights)
    parts: list[Element] = [
        Picture(f"The chance of {of} is honest on the dotted line.", draw, SMALL)
    ]
    if answers.sets is not None:
        sizes = answers.sets.sum(axis=1)
        text += (
            f' "predict --coverage {held.coverage:g}" gives each row the classes that cannot be '
            f"ruled out (a conformal set). {held.truth.mean(sizes == 1):.0%} of the rows get just "
            "one."
        )
        present = np.unique(held.y).tolist()
        scores = {held.target.classes[c]: held.covered(c) for c in present[:_LISTED_CLASSES]}
        lines = [[label, score.alone, score.interval] for label, score in scores.items() if score]
        caption = f"How often a row's set held its true class; {promised} is promised for each."
        head = ["class", "coverage", "95% interval"]
        selections = [some_of(len(scores), len(present), "classes")]
        parts.append(table(caption, head, lines, selections=selections, has_rows=True))
    return [Section("Can I trust the probability?", text, parts)]


def worst_rows(held: Assessment) -> Worst | None:
    answers, classes, wrong = held.answers, held.target.classes, held.wrong_shares
    if not (rows := np.flatnonzero(wrong >= _NEARLY_ALWAYS)).size:
        return None
    cells = {"label": classes[held.y[rows]], "predicted": classes[answers.predicted[rows]]}
    confidence = np.zeros(len(rows))
    if answers.probabilities is not None:
        confidence = answers.probabilities[rows, answers.predicted[rows]]
        cells["confidence"] = np.array([f"{sure:.0%}" for sure in confidence])
    caption = "The rows that are most confidently wrong: labels to check."
    if (repeats := len(held.repeats)) > 1:
        cells["wrong"] = np.array([f"{share * repeats:.0f} of {repeats}" for share in wrong[rows]])
        caption = "Rows that are nearly always wrong, the surest first: labels to check."
    return Worst(caption, rows, confidence, cells)


def further(held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
    threshold = threshold_of(model)
    if threshold is not None and str(model.positive_) != _positive(held):
        threshold = 1 - threshold
    return [*_cutting(held, threshold), *_reliability(held, fewest)]


def of_cases(served: Served, cases: Sequence[Case]) -> list[Element]:
    return []
