"""What a report says and shows of predicted classes."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
from ...columns.kinds.shared.anonymity import banded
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

_LISTED_CLASSES = 60  # more lines would only make the page long
_COUNTED_CLASSES = 12  # of more, a confusion matrix is a picture, and ROC curves are a tangle
_BY_FOLD = "Each fold chose its own threshold from its training rows, and was scored with that."
_BALANCED = "Balanced accuracy, where each class counts the same"
_MOST_OUTCOMES = 3  # classes, whose shares fit in one line of a card
_STEPS = 1000  # of the threshold, which is shown to a tenth of a percent
_DECIMALS = 4  # enough for a sum of weights, whose mean is 1
_SURE = 0.8  # the confidence that `predict --unsure` asks for by default
_NEARLY_ALWAYS = 0.9  # of the repeats; a row that is wrong less often may just be unlucky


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
    classes = len(held.target.classes)
    counts = np.zeros((classes, classes), int)
    np.add.at(counts, (held.y, held.answers.predicted), 1)
    return counts


def hidden_classes(held: Assessment, fewest: int) -> Array:
    """Whether the counts of each class's answers must be hidden."""
    return hidden_lines(_confusion(held), fewest)


def _found_and_right(held: Assessment, c: int) -> list[str]:
    """The rows that are rightly given class `c`, of those that have it and those that get it."""
    weight = held.truth.weight
    is_true = held.y == c
    is_named = held.answers.predicted == c
    right = weight @ (is_true & is_named)
    return [
        f"{right / (weight @ among):.1%}" if among.any() else "" for among in (is_true, is_named)
    ]


def _each_class(held: Assessment, fewest: int) -> TableView:
    """With the confusion matrix, if the classes are few."""
    classes = held.target.classes
    counts = _confusion(held)
    is_counted = len(classes) <= _COUNTED_CLASSES
    without_total = hidden_lines(counts.sum(axis=1), fewest)
    lines = []
    for c, is_hidden in enumerate(hidden_lines(counts, fewest, without_total)[:_LISTED_CLASSES]):
        cells = [f"{count:,}" for count in counts[c]] if is_counted else []
        if len(classes) > 2:
            cells += _found_and_right(held, c)
        if is_hidden:
            cells = [HIDDEN] * len(cells)
        total = HIDDEN if without_total[c] else f"{counts[c].sum():,}"
        lines.append([classes[c], total, *cells])
    head = ["true class", "rows"]
    if is_counted:
        head += [f"called {label}" for label in classes]
    if len(classes) > 2:
        head += ["found", "right when named"]
    caption = "Confusion matrix: rows by true and predicted class." if is_counted else "Each class."
    if held.truth.weights is not None:
        caption += " In the counts, each row counts once, whatever its weight."
    return table(caption, head, lines, selections=[some_of(len(lines), len(classes), "classes")])


def _cutting(held: Assessment, threshold: float | None) -> list[Section]:
    if held.positive is None or held.answers.probabilities is None or len(np.unique(held.y)) < 2:
        return []
    is_positive = held.y == held.positive
    steps = np.arange(_STEPS + 1) / _STEPS
    reached = np.searchsorted(steps, held.answers.probabilities[:, held.positive], "right") - 1

    def from_each_step_on(is_counted: Array) -> list[float]:
        at_step = np.bincount(reached, np.where(is_counted, held.truth.weight, 0), _STEPS + 1)
        return at_step[::-1].cumsum()[::-1].round(_DECIMALS).tolist()

    cut = 0.5 if threshold is None else threshold
    text = (
        f'The model says "{_positive(held)}" from a probability of {cut:.1%}. A lower threshold '
        "finds more, at the price of more false alarms. "
    )
    if threshold is None:
        text += "--sensitivity or --costs chooses one inside the folds, and stores it in the model."
    elif held.repeats:
        text += _BY_FOLD
    slider = Slider(
        positive=_positive(held),
        found=from_each_step_on(is_positive),
        alarms=from_each_step_on(~is_positive),
        start=round(cut * _STEPS),
        is_weighted=held.truth.weights is not None,
    )
    return [Section("Where to cut", text, [slider])]


def _coverage_by_class(held: Assessment) -> TableView:
    present = np.unique(held.y).tolist()
    scores = {held.target.classes[c]: held.covered(c) for c in present[:_LISTED_CLASSES]}
    lines = [[label, score.alone, score.interval] for label, score in scores.items() if score]
    promised = f"{100 * held.coverage:g}%"
    caption = f"How often a row's set held its true class; {promised} is promised for each."
    head = ["class", "coverage", "95% interval"]
    selections = [some_of(len(scores), len(present), "classes")]
    return table(caption, head, lines, selections=selections, has_rows=True)


def _reliability(held: Assessment, fewest: int) -> list[Section]:
    answers = held.answers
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
    if held.positive is None:
        outcome = "the predicted class"
        happened = right
        chance = confidence
    else:
        outcome = f'"{_positive(held)}"'
        happened = held.y == held.positive
        chance = answers.probabilities[:, held.positive]
    draw = partial(plot.calibration, happened, chance, weight=held.truth.weights)
    caption = f"The chance of {outcome} is honest on the dotted line."
    parts: list[Element] = [Picture(caption, draw, SMALL)]
    if answers.sets is not None:
        sizes = answers.sets.sum(axis=1)
        text += (
            f' "predict --coverage {held.coverage:g}" gives each row the classes that cannot be '
            f"ruled out (a conformal set). {held.truth.mean(sizes == 1):.0%} of the rows get just "
            "one."
        )
        parts.append(_coverage_by_class(held))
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
        classes = held.target.classes
        y = held.y
        answers = held.answers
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
        draw = partial(
            plot.roc_curves,
            classes[y],
            chances,
            classes,
            positive=held.positive or 0,
            weight=held.truth.weights,
        )
        caption = (
            "What each threshold finds, and its false alarms (ROC curve), with the area below."
        )
        if fewest > 1:
            caption += f" It steps by {fewest} rows or more."
        return [Picture(caption, draw, (4.6, 3)), _each_class(held, fewest)]

    def worst_rows(self, held: Assessment) -> Worst | None:
        answers = held.answers
        classes = held.target.classes
        wrong = held.wrong_shares
        rows = np.flatnonzero(wrong >= _NEARLY_ALWAYS)
        if not len(rows):
            return None
        cells = {"label": classes[held.y[rows]], "predicted": classes[answers.predicted[rows]]}
        confidence = np.zeros(len(rows))
        if answers.probabilities is not None:
            confidence = answers.probabilities[rows, answers.predicted[rows]]
            cells["confidence"] = np.array([f"{sure:.0%}" for sure in confidence])
        caption = "The rows that are most confidently wrong: labels to check."
        repeats = len(held.repeats)
        if repeats > 1:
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
