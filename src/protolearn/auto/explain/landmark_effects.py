"""What a model's landmarks do to its answers for some rows."""

from dataclasses import replace

import numpy as np

from ...engine import Array
from ...engine.chunks.rows import Rows
from ..model.coded_predictor import CodedPredictor


def reach_and_pull(model: CodedPredictor, rows: Rows) -> tuple[Array, Array]:
    """(rows, landmarks): 1 at a landmark and 0 far from it; and how far each moves the answer."""
    marks = model.predictor.landmarks
    if not marks:
        return np.zeros((len(rows), 0)), np.zeros(0)
    distances = model.map(rows, lambda design: marks.distances(marks.embedded(design.places)))
    return np.exp(-distances), np.abs(marks.values).max(axis=1)


def share_of_variance(model: CodedPredictor, rows: Rows) -> float:
    """The share of the outputs' variance that the landmarks carry."""
    whole = model.outputs(rows)
    bare = model.map(rows, replace(model.predictor, landmarks=None).outputs)
    if whole.shape[1] > 1:  # what all classes share changes no probability
        whole = whole - whole.mean(axis=1, keepdims=True)
        bare = bare - bare.mean(axis=1, keepdims=True)
    of_landmarks = (whole - bare).var(axis=0).sum()
    of_the_rest = bare.var(axis=0).sum()
    return float(of_landmarks / (of_landmarks + of_the_rest or 1))
