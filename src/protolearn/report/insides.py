"""What folds away below a fit's report: the model's geometry, its training, and the methods."""

import re
from functools import partial

import numpy as np

from .. import plot
from ..auto.base import DefaultModel
from ..classify.neighbours import KNeighborsClassifier
from ..fitting.contracts import Geometry, History, LocalRelevances, Relevances, offers
from ..runtime.version import VERSION
from ..runtime.wording import counted_as
from ..studies import FitStudy
from .cases import Served
from .page import Section, TableView
from .pictures import TALL, Picture

_REFERENCES = {
    "Cohen": "Cohen J (1968). Weighted kappa. Psychological Bulletin 70, 213–220.",
    "DeLong": "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or "
    "more correlated receiver operating characteristic curves. Biometrics 44, 837–845.",
    "Jacobs": "Jacobs RA, Jordan MI, Nowlan SJ, Hinton GE (1991). Adaptive mixtures of local "
    "experts. Neural Computation 3, 79–87.",
    "MacKay": "MacKay DJC (1992). Bayesian interpolation. Neural Computation 4, 415–447.",
    "Sato": "Sato A, Yamada K (1996). Generalized learning vector quantization. Advances in Neural "
    "Information Processing Systems 8, 423–429.",
    "Schneider": "Schneider P, Biehl M, Hammer B (2009). Adaptive relevance matrices in learning "
    "vector quantization. Neural Computation 21, 3532–3561.",
    "Seo": "Seo S, Obermayer K (2003). Soft learning vector quantization. Neural Computation 15, "
    "1589–1604.",
    "Wilson": "Wilson EB (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association 22, 209–212.",
}
_SCALES = "on a learned scale for each column, with priors revised by the evidence (MacKay, 1992)"
_DESCRIBED = {
    "AutoLVQ": f"a soft nearest-prototype classifier (Seo and Obermayer, 2003) {_SCALES}",
    "AutoLVQRegressor": f"local models around prototypes (Jacobs et al., 1991) {_SCALES}",
    "GLVQ": "generalized learning vector quantization (Sato and Yamada, 1996)",
    "GMLVQ": "learning vector quantization with a relevance matrix (Schneider et al., 2009)",
    "LocalGMLVQ": "learning vector quantization with local matrices (Schneider et al., 2009)",
    "RSLVQ": "robust soft learning vector quantization (Seo and Obermayer, 2003)",
}


def geometry(served: Served) -> list[Section]:
    study, model, positions = served.study, served.model, served.study.data.positions
    if study.roles.target.is_number:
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
    if factors is not None and factors.ndim > 1 and offers(model, Relevances):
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
            f"is "
            "the simplest that no other clearly beat."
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
        parts.append(Picture("Training curves: the final model, and in grey the folds'.", draw))
    return [Section("How it was trained", text, parts, True)] if parts else []


def methods(study: FitStudy) -> Section:
    roles, model, folds = study.roles, study.model.estimator, study.folds.max() + 1
    name = type(model).__name__
    what = f"{name}, {_DESCRIBED[name]}" if name in _DESCRIBED else name
    if isinstance(model, DefaultModel) and "straight" in model.chosen_.scales:
        what += (
            "; the inner folds preferred straight scales, which make it a penalised linear model"
        )
    scheme = f"{folds}-fold stratified cross-validation"
    if roles.time:
        scheme = f"{folds} forward splits in time ({roles.time})"
    said = [
        f"We predicted {roles.target.name} from {counted_as(len(study.data.features), 'feature')} "
        f"in "
        f"{counted_as(study.trained_on, 'row')} with {what}, as implemented in protolearn "
        f"{VERSION}.",
        f"Performance was estimated by {scheme}"
        + (f" on a random {len(study.data.table):,} rows" if study.data.is_sample else "")
        + (f", keeping the rows of each {roles.group} in one fold." if roles.group else "."),
        "All scaling, and every choice of model size, columns and threshold, was made on each "
        "fold's training rows alone.",
        "The 95% intervals come from the held-out errors by the delta method"
        if roles.target.is_number
        else "The 95% intervals follow Wilson (1927) for proportions and DeLong et al. (1988) "
        "for the AUC",
    ]
    said[-1] += f", clustered by {roles.group}." if roles.group else "."
    if roles.target.is_ordered:
        said.append("Kappa has quadratic weights (Cohen, 1968).")
    text = " ".join(said)
    cited = [
        [entry]
        for author, entry in _REFERENCES.items()
        if re.search(rf"\b{author}( and| et|,| \()", text)
    ]
    return Section(
        "Methods, for a paper", text, [TableView("", ["references"], cited)] if cited else [], True
    )
