"""What folds away below a fit's report: the model's geometry, its training, and the methods."""

from functools import partial

import numpy as np

from .. import plot
from ..auto.base import DefaultModel
from ..classify.neighbours import KNeighborsClassifier
from ..fitting.contracts import (
    Geometry,
    History,
    LabelledPrototypes,
    LocalRelevances,
    Relevances,
    offers,
)
from ..fitting.nearest_prototype import NearestPrototype
from ..runtime.wording import counted_as
from ..studies import FitStudy
from ..studies.fit.served import Served
from .page import Section
from .pictures import TALL, WIDE, Picture


def geometry(served: Served) -> list[Section]:
    study, model, positions = served.study, served.model, served.study.data.positions
    if not offers(model, LabelledPrototypes):
        return []
    some = np.random.default_rng(0).permutation(len(served.y))[: plot.models.MOST_POINTS]
    X, y = served.X[some], study.roles.target.classes[served.y[some]]
    drawn = f" A random {len(some):,} rows are drawn." if len(some) < len(served.y) else ""
    are_rows = isinstance(model, KNeighborsClassifier)
    parts = [
        Picture(
            "The prototypes, column by column.",
            partial(plot.prototypes, model, X, None, positions),
            TALL,
            has_rows=are_rows,
        ),
        Picture(
            f"Rows, and as large marks the prototypes.{drawn}",
            partial(plot.projection, model, X, y),
            has_rows=True,
        ),
    ]
    if offers(model, LocalRelevances):
        caption = "What counts in the distance to each class; the other figures show the mean."
        parts.append(Picture(caption, partial(plot.local_relevances, model), TALL))
    factors = model.codebook_.space.factors() if offers(model, Geometry) else None
    has_matrix = factors is not None and factors.ndim > 1 and offers(model, Relevances)
    if has_matrix or (isinstance(model, DefaultModel) and model.predictor_.matrices):
        caption = (
            "The relevance matrix. Red pairs count by their sum, and blue ones by their difference."
        )
        parts.append(
            Picture(caption, partial(plot.relevance_matrix, model, None, positions), (4.6, 4.2))
        )
        parts.append(
            Picture(
                "Its eigenvalues: how many directions the model uses.",
                partial(plot.eigenvalues, model),
            )
        )
    return [
        Section("The model's geometry", "Where the prototypes lie among the rows.", parts, True)
    ]


def training(study: FitStudy) -> list[Section]:
    model, parts, text = (
        study.model.estimator,
        [],
        "The final model learned from all labelled rows.",
    )
    if isinstance(model, DefaultModel):
        text += (
            f" Of {counted_as(len(model.trials_), 'model')} tried on folds inside those rows, it "
            "is the simplest that no other clearly beat."
        )
        parts.append(
            Picture(
                "The loss against the model's size, with standard errors.",
                partial(plot.model_sizes, model),
            )
        )
    if offers(model, History) and len(model.history_) > 1:
        draw = partial(
            plot.training_curves, model.history_, [fold.history_ for fold in study.fold_models]
        )
        caption = "The cost with its penalties, of the final model and in grey of the folds'."
        parts.append(Picture(caption, draw))
    return [Section("How it was trained", text, parts, True)] if parts else []


def runs(study: FitStudy) -> list[Section]:
    """The validation runs of a classical model, averaged."""
    if not isinstance(study.model.estimator, NearestPrototype) or not study.data.is_dense:
        return []
    average, names, held = study.average, study.data.schema.names, study.held
    draw = partial(plot.average_prototypes, study, names)
    parts = [Picture("The mean prototypes, with their deviation over the runs.", draw, WIDE)]
    if average.has_relevances:
        parts += [
            Picture(
                "The mean relevance matrix.",
                partial(plot.average_relevance_matrix, study),
                (4.6, 4.2),
            ),
            Picture(
                "Its mean eigenvalues, with their deviation.",
                partial(plot.average_eigenvalues, study),
            ),
        ]
    if held.answers.probabilities is not None:
        parts.append(
            Picture(
                "The ROC curves of the runs, averaged over thresholds.",
                partial(plot.average_roc, study),
            )
        )
    count = study.course.runs if study.course else 0
    for measure in study.course.measures if study.course else ():
        parts.append(
            Picture(
                f"The {measure} at each step, as the mean of {counted_as(count, 'run')}.",
                partial(plot.course, study, measure),
            )
        )
    text = (
        f"Means over the {counted_as(average.runs, 'validation run')}, whose prototypes were first "
        "matched."
    )
    return [Section("The runs, averaged", text, parts, True)]
