"""What a report says and shows of predicted classes."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...columns.kinds.anonymity import banded
from ...columns.remarks import resting_on
from ...engine import Array
from ...fitting.contracts import threshold_of
from ...runtime.privacy import HIDDEN, hidden_lines
from ...runtime.wording import counted_as
from ...studies.fit.cases import Case
from ...studies.fit.served import Served
from ...studies.validation.assessment import Assessment
from ...targets.answers import Answers
from ...targets.class_scores import ClassScores
from ...targets.scores import Score, Scores
from ...targets.truth import Truth
from ..html.figures import SMALL, Picture
from ..html.page import Element, Section, Worst
from ..html.tables import TableView, some_of, table
from .target_parts import TargetParts

_LISTED_CLASSES = 60
_COUNTED_CLASSES = 12  # of more, a confusion matrix is a picture, and ROC curves are a tangle
_BY_FOLD = "Each fold chose its own threshold from its training rows, and was scored with that."
_BALANCED = "Balanced accuracy, where each class counts the same"
_MOST_OUTCOMES = 3  # classes, whose shares fit in one line of a card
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


def _on_finding(held: Assessment, scores: ClassScores, sensitivity: Score) -> str:
    y = held.y
    label = _positive(held)
    sought = int((y == held.positive).sum())
    others = len(y) - sought
    found = round(sensitivity.value * sought)
    alarms = round((1 - scores.specificity.value) * others) if scores.specificity else 0
    if any(np.ptp(held.truth.weight[y == c]) for c in np.unique(y)):  # shares give no counts
        cleared = scores.specificity.alone if scores.specificity else "all"
        said = (
            f'Under the weights, it finds {sensitivity.alone} of the rows with "{label}" '
            f"(sensitivity), and clears {cleared} of the others."
        )
    else:
        said = (
            f'It finds {found:,} of {counted_as(sought, "row")} with "{label}" (sensitivity '
            f"{sensitivity.alone}), with {counted_as(alarms, 'false alarm')}."
        )
    said += f" {_BALANCED}: {scores.balanced_accuracy.alone}."
    return resting_on(said, found, sought - found, alarms, others - alarms)


def _on_ranking(held: Assessment, scores: ClassScores) -> list[str]:
    if scores.top_tenth is None or scores.auc is None:
        return []
    is_positive = held.y == held.positive
    at_best = min(0.1 / held.truth.mean(is_positive), 1)
    said = (
        f"The top tenth of its ranking holds {scores.top_tenth:.0%} of the rows with "
        f'"{_positive(held)}": chance gives 10%, and a perfect ranking {at_best:.0%}. '
        f"On a scale from 0.5 to 1, the ranking scores {scores.auc.alone} (AUC)."
    )
    sought = int(is_positive.sum())
    found = round(scores.top_tenth * sought)
    return [resting_on(said, found, sought - found, round(len(held.y) / 10) - found)]


class ClassParts(TargetParts):
    meanings: ClassVar = {
        "accuracy": ("accuracy", "rows that are right"),
        "balanced_accuracy": ("balanced accuracy", "the same, if each class counted alike"),
        "weighted_kappa": ("weighted kappa", "agreement, where far misses count more; 0 is chance"),
        "auc": ("AUC", "how well rows are ranked; 0.5 is chance"),
        "sensitivity": ("sensitivity", "“{}” rows that are found"),
        "specificity": ("specificity", "other rows that are cleared"),
        "positive_predictive_value": ("positive predictive value", "right, when it says “{}”"),
        "negative_predictive_value": ("negative predictive value", "right, when it does not"),
        "log_loss": ("log loss", "the error of the probabilities; lower is better"),
        "brier": ("Brier score", "their squared error; lower is better"),
    }

    def verdict(self, held: Assessment, where: str) -> list[str]:
        scores = held.scores
        assert isinstance(scores, ClassScores)
        first = (
            f"Accuracy on {where}: {scores.accuracy}. Always naming the majority class gives "
            f"{scores.majority_rate:.1%}."
        )
        if scores.last_class_rate is not None:
            first += f" Naming the last known class gives {scores.last_class_rate:.1%}."
        if held.positive is not None and scores.sensitivity:
            return [
                first,
                _on_finding(held, scores, scores.sensitivity),
                *_on_ranking(held, scores),
            ]
        chance = 1 / len(np.unique(held.y))
        return [first, f"{_BALANCED}: {scores.balanced_accuracy}. Guessing gives {chance:.1%}."]

    def briefly(self, scores: Scores) -> str:
        assert isinstance(scores, ClassScores)
        return f"accuracy {scores.accuracy}, balanced {scores.balanced_accuracy.alone}"

    def figures(self, held: Assessment, fewest: int) -> list[Element]:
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
        draw = partial(
            plot.roc_curves, classes[y], chances, classes, positive=positive, weight=weight
        )
        caption = (
            "What each threshold finds, and its false alarms (ROC curve), with the area below."
        )
        if fewest > 1:
            caption += f" It steps by {fewest} rows or more."
        return [Picture(caption, draw, (4.6, 3)), _each_class(held, fewest)]

    def worst_rows(self, held: Assessment) -> Worst | None:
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
            cells["wrong"] = np.array(
                [f"{share * repeats:.0f} of {repeats}" for share in wrong[rows]]
            )
            caption = "Rows that are nearly always wrong, the surest first: labels to check."
        return Worst(caption, rows, confidence, cells)

    def further(self, held: Assessment, model: BaseEstimator, fewest: int) -> list[Section]:
        threshold = threshold_of(model)
        if threshold is not None and str(model.positive_) != _positive(held):
            threshold = 1 - threshold
        return [*_cutting(held, threshold), *_reliability(held, fewest)]

    def case_name(self, served: Served, case: Case) -> str:
        label = self.target.classes[case.label]
        if case.k is None:
            return f"{label} (all its rows)"
        if case.truth.mean(case.truth.y == case.label) >= 0.5:
            return f"{label} (prototype {case.k})"
        return f"raised chance of {label} (prototype {case.k})"

    def outcome(self, truth: Truth) -> str:
        classes = self.target.classes
        counts = np.bincount(truth.y, truth.weights)
        shown = min(_MOST_OUTCOMES, np.count_nonzero(counts))
        commonest = np.argsort(-counts, kind="stable")[:shown]
        shares = ", ".join(f"{counts[c] / counts.sum():.0%} {classes[c]}" for c in commonest)
        return f"They turned out {shares}."

    def answer(self, answers: Answers) -> str:
        index = answers.predicted[0]
        label = str(self.target.classes[index])
        if answers.probabilities is None:
            return label
        return f"{label}, at {answers.probabilities[0, index]:.1%}"

    def on_held_out(self, truth: Truth, answers: Answers) -> str:
        right = truth.mean(answers.predicted == truth.y)
        return f"Held out, {right:.0%} of them were answered rightly."
