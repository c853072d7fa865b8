"""The report of `protolearn fit`."""

from functools import partial

import numpy as np

from .. import plot
from ..studies import FitStudy
from . import explanation
from .page import Grid, Page, Picture, Section


def page(study: FitStudy) -> Page:
    sections = [
        _accuracy(study),
        *_comparison(study),
        *explanation.sections(study),
        *_training(study),
        _doubts(study),
    ]
    return Page(
        f'What tells "{study.target}" in {study.data.source.name}',
        _answer(study),
        study.data.remarks,
        sections,
    )


def _answer(study: FitStudy) -> list[str]:
    scores, model, chance = study.scores, study.model.estimator, 1 / len(study.classes)
    answer = [
        f"Accuracy on rows that the model had not seen: {scores.accuracy}. Always naming the "
        f"majority class gives {scores.majority:.1%}.",
        f"Balanced accuracy, where each class counts the same: {scores.balanced}. Guessing gives "
        f"{chance:.1%}.",
    ]
    if scores.balanced.low <= chance:
        answer.append(
            "That is not clearly better than guessing: do not rely on this model, or on its "
            "relevances."
        )
    elif scores.accuracy.low <= scores.majority:
        answer.append(
            "The model has found something, but is not clearly more often right than the "
            "majority class."
        )
    if study.test:
        answer.append(
            f"On the test table: accuracy {study.test.accuracy}, balanced {study.test.balanced}."
        )
    size = (
        f" with {len(model.prototype_labels_):,} prototypes"
        if hasattr(model, "prototype_labels_")
        else ""
    )
    answer.append(
        f"The model is {type(model).__name__}{size}, from {study.trained_on:,} rows, "
        f"{len(study.data.features):,} features and {len(study.classes):,} classes."
    )
    if hasattr(model, "relevances_"):
        leading = [
            f'"{study.data.schema.names[j]}" ({model.relevances_[j]:.1%})'
            for j in np.argsort(-model.relevances_)[:3]
        ]
        answer.append(f"Most relevant: {', '.join(leading)}.")
    return answer


def _accuracy(study: FitStudy) -> Section:
    y, found, rows = study.y, study.validation, []
    for label in study.classes[:60]:
        true, named = y == label, found.predicted == label
        right = (true & named).sum()
        rows.append(
            [
                label,
                f"{true.sum():,}",
                f"{right / true.sum():.1%}",
                f"{right / named.sum():.1%}" if named.any() else "",
            ]
        )
    return Section(
        "How often it is right",
        f"The rows were split into {study.folds.max() + 1} folds. Each fold was predicted by a "
        "model that "
        "learned everything, scaling and settings included, from the other folds alone.",
        [
            Picture(
                "Confusion matrix: rows by their true and predicted class.",
                partial(plot.confusion_matrix, y, found.predicted),
            ),
            Picture(
                "ROC curves, each class against the rest, with the area under each.",
                partial(plot.roc_curves, y, found.probabilities, study.classes),
            ),
            Grid("Each class.", ["class", "rows", "found", "right when named"], rows),
        ],
    )


def _comparison(study: FitStudy) -> list[Section]:
    if not study.comparison:
        return []
    scores = study.comparison.items()
    intervals = {name: (s.accuracy.value, s.accuracy.low, s.accuracy.high) for name, s in scores}
    parts = [
        Picture("Accuracy, with its 95% interval.", partial(plot.comparison, intervals)),
        Grid(
            "",
            ["model", "accuracy", "balanced accuracy"],
            [[name, s.accuracy, s.balanced] for name, s in scores],
        ),
    ]
    return [
        Section(
            "Beside other models",
            "All were validated on the same folds. The first is this report's.",
            parts,
        )
    ]


def _training(study: FitStudy) -> list[Section]:
    model, parts, text = (
        study.model.estimator,
        [],
        "The final model learned from all labelled rows.",
    )
    if hasattr(model, "trials_"):
        chosen = model.chosen_
        matrices = "one matrix" if chosen.matrices == "global" else "a matrix for each class"
        text += (
            f" It has {chosen.n_prototypes:,} prototypes and {matrices}"
            f"{f', of rank {chosen.rank}' if chosen.rank else ''}. Of {len(model.trials_)} "
            "models tried on "
            "folds inside the training rows, it is the simplest that was statistically as good "
            "as the best."
        )
        parts.append(
            Picture(
                "Accuracy against model size, with standard errors.",
                partial(plot.model_sizes, model),
            )
        )
    if len(getattr(model, "history_", ())) > 1:
        draw = partial(plot.training_curves, model.history_, study.validation.histories)
        parts.append(Picture("Training curves: the final model, and in grey the folds'.", draw))
    return [Section("How it was trained", text, parts)] if parts else []


def _doubts(study: FitStudy) -> Section:
    found = study.validation
    confidence, right = found.probabilities.max(axis=1), found.predicted == study.y
    sure, rows = confidence >= 0.8, []
    for i in np.argsort(confidence, kind="stable")[:12]:
        second = study.classes[np.argsort(-found.probabilities[i])[1]]
        rows.append(
            [
                study.data.row_name(study.labelled[i]),
                study.y[i],
                found.predicted[i],
                f"{confidence[i]:.0%}",
                second,
            ]
        )
    text = f"{1 - sure.mean():.1%} of the rows got a confidence below 80%"
    text += f", and the others were right in {right[sure].mean():.1%}." if sure.any() else "."
    far = ", and rows far from every prototype," if hasattr(study.model.estimator, "is_far") else ""
    return Section(
        "The least certain rows",
        f'{text} With "predict --unsure 0.8", such rows{far} get the answer "unsure".',
        [
            Picture(
                "Accuracy against rejection.", partial(plot.rejection_curve, right, confidence)
            ),
            Grid(
                "As predicted by the models that had not seen them.",
                ["row", "label", "predicted", "confidence", "runner-up"],
                rows,
            ),
        ],
    )
