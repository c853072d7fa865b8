"""Where a model's prototypes lie among the rows, and which directions its distance uses."""

from functools import partial

import numpy as np

from ... import plot
from ...auto.default_model import DefaultModel
from ...fitting.contracts import Geometry, LocalRelevances, Relevances, offers
from ...plot.models import MOST_POINTS
from ...studies.fit.served import Served
from ..html.figures import SQUARE, TALL, Picture
from ..html.page import Section
from ..html.tables import some_of


def _has_matrix(model: object) -> bool:
    """Whether a classical model has learned a distance that mixes columns."""
    if not offers(model, Relevances) or not offers(model, Geometry):
        return False
    factors = model.codebook_.space.factors()
    return factors is not None and factors.ndim > 1


def sections(served: Served) -> list[Section]:
    """A default model has one only if its distance mixes columns."""
    study = served.study
    model = served.model
    classes = study.roles.target.classes
    is_default = isinstance(model, DefaultModel)
    if not len(classes) or (is_default and not model.predictor_.mixes_columns):
        return []
    rows = np.random.default_rng(0).permutation(len(served.y))[:MOST_POINTS]
    draw = partial(plot.projection, model, served.X[rows], classes[served.y[rows]])
    caption = "Rows, and as large marks the prototypes."
    selection = some_of(len(rows), study.trained_on, "rows")
    parts = [Picture(caption, draw, has_rows=True, selection=selection)]
    if offers(model, LocalRelevances):
        caption = "What counts in the distance to each class; the other figures show the mean."
        parts.append(Picture(caption, partial(plot.local_relevances, model), TALL))
    if is_default or _has_matrix(model):
        caption = (
            "The relevance matrix. Red pairs count by their sum, and blue by their difference."
        )
        draw = partial(plot.relevance_matrix, model, None, study.data.positions)
        parts.append(Picture(caption, draw, SQUARE))
        caption = "Its eigenvalues: how many directions the model uses."
        parts.append(Picture(caption, partial(plot.eigenvalues, model)))
    return [Section("The model's geometry", "Where the prototypes lie among the rows.", parts)]
