"""How a model fared on rows that it had not seen: the same for folds and for an outside table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from .. import plot
from ..runtime.wording import counted_as, short
from ..studies.common.answers import Assessment
from ..studies.common.scores import ClassScores, NumberScores, Score, Scores
from .page import Element, Section, TableView
from .pictures import Picture

_LISTED_CLASSES = 60
_LISTED_ROWS = 12
_STEPS = 1000  # of the threshold
_SURE = 0.8  # the confidence that `predict --unsure` asks for by default

_MEANINGS = {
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
    "rmse": ("RMSE", "the typical error, where large ones count more"),
    "mae": ("MAE", "the mean error"),
    "r2": ("R²", "the share of the variance that is explained; 0 is guessing the mean"),
}


@dataclass(frozen=True)
class Slider:
    """The positive rows `found`, and the false `alarms`, from each of even thresholds on."""

    template: ClassVar = "slider.html"
    positive: str
    found: list[int]
    alarms: list[int]
    start: int
    has_rows: bool = False


def _positive(held: Assessment) -> str:
    return "" if held.positive is None else str(held.target.classes[held.positive])


def briefly(scores: Scores) -> str:
    if isinstance(scores, NumberScores):
        return f"RMSE {scores.rmse}, R² {scores.r2.alone}"
    return f"accuracy {scores.accuracy}, balanced {scores.balanced_accuracy.alone}"


def verdict(held: Assessment, where: str) -> list[str]:
    """The scores in plain words. `where` is such as "rows that the model had not seen"."""
    scores = held.scores
    if isinstance(scores, NumberScores):
        said = [
            f"Typical error (RMSE) on {where}: {scores.rmse}. Always guessing the mean gives "
            f"{short(scores.rmse_of_the_mean)}.",
            f"Mean error (MAE): {scores.mae}, against {short(scores.mae_of_the_mean)}. Variance "
            f"explained (R²): {scores.r2}.",
        ]
        is_useless = scores.r2.low <= 0
    else:
        chance = 1 / len(np.unique(held.y))
        said = [
            f"Accuracy on {where}: {scores.accuracy}. Always naming the majority class gives "
            f"{scores.majority_rate:.1%}.",
            f"Balanced accuracy, where each class counts the same: {scores.balanced_accuracy}. "
            f"Guessing gives {chance:.1%}.",
            *_on_finding(held, scores),
        ]
        ranks = scores.auc is not None and scores.auc.low > 0.5
        is_useless = chance < 1 and scores.balanced_accuracy.low <= chance and not ranks
    if is_useless:
        said.append(
            "That is not clearly better than guessing: do not rely on this model, or on its "
            "relevances."
        )
    return said


def _on_finding(held: Assessment, scores: ClassScores) -> list[str]:
    if held.positive is None or not scores.sensitivity:
        return []
    is_positive, is_named = held.y == held.positive, held.answers.predicted == held.positive
    said = (
        f"It finds {(is_positive & is_named).sum():,} of "
        f'{counted_as(int(is_positive.sum()), "row")} with "{_positive(held)}" '
        f"(sensitivity {scores.sensitivity.alone}), with "
        f"{counted_as(int((is_named & ~is_positive).sum()), 'false alarm')}."
    )
    if scores.auc:
        said += f" AUC: {scores.auc}."
    if scores.sensitivity.value < 0.5 and scores.auc and scores.auc.low > 0.5:
        said += " To find more, lower the threshold with --sensitivity or --costs."
    return [said]


def _named(scores: Scores) -> dict[str, Score]:
    return {key: score for key in _MEANINGS if (score := getattr(scores, key, None))}


def results(held: Assessment, title: str, text: str, anonymous: bool) -> Section:
    lines = [
        [_MEANINGS[key][0], score.alone, score.interval, _MEANINGS[key][1].format(_positive(held))]
        for key, score in _named(held.scores).items()
    ]
    parts: list[Element] = [
        TableView("The scores.", ["score", "value", "95% interval", "in plain words"], lines)
    ]
    target, y, answers = held.target, held.y, held.answers
    if target.is_number:
        draw = partial(
            plot.predicted_against_true, y, answers.predicted, target.name, rows=not anonymous
        )
        caption = "For each tenth of the predictions, black shows the true mean and the middle 80%."
        return Section(title, text, [*parts, Picture(caption, draw)])
    classes = target.classes
    draw = partial(plot.confusion_matrix, classes[y], classes[answers.predicted], classes=classes)
    parts.append(Picture("Confusion matrix: rows by their true and predicted class.", draw))
    if answers.probabilities is not None:
        draw = partial(
            plot.roc_curves, classes[y], answers.probabilities, classes, positive=held.positive or 0
        )
        parts.append(
            Picture("ROC curve of a class against the rest, with the area under it.", draw)
        )
    if len(classes) > 2:
        parts.append(_each_class(held))
    return Section(title, text, parts)


def _each_class(held: Assessment) -> TableView:
    lines = []
    for c, label in enumerate(held.target.classes[:_LISTED_CLASSES]):
        true, named = held.y == c, held.answers.predicted == c
        shares = [
            f"{(true & named).sum() / own.sum():.1%}" if own.any() else "" for own in (true, named)
        ]
        lines.append([label, f"{true.sum():,}", *shares])
    head = ["class", "rows", "found (sensitivity)", "right when named (predictive value)"]
    return TableView("Each class.", head, lines)


def _cutting(held: Assessment, threshold: float | None) -> list[Section]:
    if held.positive is None or held.answers.probabilities is None or len(np.unique(held.y)) < 2:
        return []
    own, is_positive = held.answers.probabilities[:, held.positive], held.y == held.positive
    steps = np.arange(_STEPS + 1) / _STEPS
    found, alarms = (
        (rows.sum() - np.searchsorted(np.sort(own[rows]), steps)).tolist()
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
        else "Each fold chose its own threshold from its training rows, and was scored with that."
    )
    parts: list[Element] = [
        Slider(_positive(held), found, alarms, round(cut * _STEPS)),
        Picture(
            "Precision-recall curve; dotted is guessing.",
            partial(plot.precision_recall, is_positive, own),
        ),
    ]
    return [Section("Where to cut", text, parts)]


def _trust(held: Assessment) -> list[Section]:
    answers, covered, promised = held.answers, held.covered(), f"{100 * held.coverage:g}%"
    if answers.ends is not None and covered:
        widths = np.quantile(np.diff(answers.ends), [0.1, 0.5, 0.9], method="nearest")
        text = (
            f'"predict --coverage {held.coverage:g}" gives each row an interval that should hold '
            f"the truth {promised} of the time. Here they did so for {covered}. They are wider "
            f"where the model errs more: {short(widths[1])} in the median, and from "
            f"{short(widths[0])} to {short(widths[2])} for four rows in five."
        )
        return [Section("Can I trust the number?", text)]
    if answers.probabilities is None:
        return []
    right = answers.predicted == held.y
    confidence = answers.probabilities[np.arange(len(right)), answers.predicted]
    text = f"The mean confidence is {confidence.mean():.1%}, and {right.mean():.1%} are right."
    if held.positive is None:
        draw, of = partial(plot.calibration, right, confidence), "the predicted class"
    else:
        draw = partial(
            plot.calibration, held.y == held.positive, answers.probabilities[:, held.positive]
        )
        of = f'"{_positive(held)}"'
    parts: list[Element] = [
        Picture(f"Calibration: the probability of {of} is honest on the dotted line.", draw),
        Picture(
            f'With "predict --unsure", the {np.mean(confidence < _SURE):.0%} of rows below '
            f"{_SURE:.0%} confidence get that answer.",
            partial(plot.rejection_curve, right, confidence),
        ),
    ]
    if answers.sets is not None:
        sizes = answers.sets.sum(axis=1)
        text += (
            f' "predict --coverage {held.coverage:g}" gives each row the classes that cannot be '
            f"ruled out (a conformal set). {np.mean(sizes == 1):.0%} of the rows get just one."
        )
        scores = [
            (label, held.covered(c))
            for c, label in enumerate(held.target.classes[:_LISTED_CLASSES])
        ]
        lines = [[label, score.alone, score.interval] for label, score in scores if score]
        caption = f"How often a row's set held its true class; {promised} is promised for each."
        parts.append(TableView(caption, ["class", "coverage", "95% interval"], lines))
    return [Section("Can I trust the probability?", text, parts)]


def scores_grid(
    caption: str, first: Sequence[str], rows: dict[tuple[str, ...], Scores]
) -> TableView:
    """A line for each of `rows`, which are keyed by their cells under the heads `first`."""
    skipped = ("brier", "positive_predictive_value", "negative_predictive_value")
    keys = [k for k in _MEANINGS if k not in skipped and any(k in _named(s) for s in rows.values())]
    lines = []
    for cells, scores in rows.items():
        found = _named(scores)
        lines.append(
            [
                *cells,
                *(f"{found[k].alone} ({found[k].interval})" if k in found else "" for k in keys),
            ]
        )
    return TableView(
        f"{caption} In brackets are 95% intervals.",
        [*first, *(_MEANINGS[k][0] for k in keys)],
        lines,
    )


def scores_picture(caption: str, scores: dict[str, Scores]) -> Picture:
    ends = {name: (own.main.value, own.main.low, own.main.high) for name, own in scores.items()}
    measure = "RMSE" if isinstance(next(iter(scores.values())), NumberScores) else "accuracy"
    return Picture(
        caption, partial(plot.comparison, ends, measure=measure), (4.6, 1.2 + 0.25 * len(ends))
    )


def _worst_rows(held: Assessment, identifier: str | None) -> list[Element]:
    answers, classes = held.answers, held.target.classes
    names = held.table[identifier].text if identifier and held.table.get(identifier) else None

    def name(i: int) -> str:
        row = int(held.rows[i])
        return held.table.place(row) + (
            f" ({names[row]})" if names is not None and names[row] else ""
        )

    if held.target.is_number:
        worst = np.argsort(-np.abs(answers.predicted - held.y), kind="stable")[:_LISTED_ROWS]
        lines: list[list[object]] = [[name(i), held.y[i], answers.predicted[i]] for i in worst]
        return [
            TableView(
                "The largest errors: values to check.",
                ["row", "true", "predicted"],
                lines,
                has_rows=True,
            )
        ]
    if (
        answers.probabilities is None
        or not (wrong := np.flatnonzero(answers.predicted != held.y)).size
    ):
        return []
    confidence = answers.probabilities[wrong, answers.predicted[wrong]]
    order = np.argsort(-confidence, kind="stable")[:_LISTED_ROWS]
    lines = [
        [name(i), classes[held.y[i]], classes[answers.predicted[i]], f"{sure:.1%}"]
        for i, sure in zip(wrong[order], confidence[order])
    ]
    head = ["row", "label", "predicted", "confidence"]
    return [
        TableView(
            "The rows that are most confidently wrong: labels to check.", head, lines, has_rows=True
        )
    ]


def _failures(held: Assessment, by: Sequence[str], identifier: str | None) -> list[Section]:
    parts: list[Element] = []
    for name in by:
        found = held.subgroups(name)
        rows: dict[tuple[str, ...], Scores] = {
            (label, f"{size:,}"): scores for label, (size, scores) in found.items()
        }
        parts.append(scores_grid(f'By "{name}".', [name, "rows"], rows))
    parts += _worst_rows(held, identifier)
    text = "An overall score can hide a subgroup that is served badly."
    return (
        [Section("Where it fails", text + " --by COL scores each one." * (not by), parts)]
        if parts
        else []
    )


def further(
    held: Assessment, threshold: float | None, by: Sequence[str], identifier: str | None
) -> list[Section]:
    """The sections on thresholds, on trust, and on failures."""
    return [*_cutting(held, threshold), *_trust(held), *_failures(held, by, identifier)]


def folded_under(name: str, sections: Sequence[Section]) -> list[Section]:
    return [
        replace(own, title=f"{name}: {own.title[0].lower()}{own.title[1:]}", is_folded=True)
        for own in sections
    ]
