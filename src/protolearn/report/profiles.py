"""Rows of the matrix as tables in the user's own terms."""

from collections.abc import Sequence

import numpy as np

from ..distances.scaler import Scaler
from ..engine import Array
from ..engine.rows import Rows
from ..tables import Schema
from .page import Grid

MOST_FEATURES = 16


def differences(vectors: Array, X: Array) -> Array:
    """How much `vectors` vary in each column, against how much the rows `X` do."""
    return Scaler.of(Rows.of(X)).forward(np.ascontiguousarray(vectors, float)).var(axis=0)


def leading_features(schema: Schema, weights: Array) -> tuple[Array, str]:
    """The features whose columns weigh most, and words for that if some are not among them."""
    starts = np.cumsum([0] + [len(feature.names) for feature in schema.features])[:-1]
    order = np.argsort(-np.add.reduceat(weights, starts), kind="stable")
    if len(order) <= MOST_FEATURES:
        return np.arange(len(order)), ""
    return order[:MOST_FEATURES], f" The {MOST_FEATURES} most telling of {len(order):,} columns."


def side_by_side(
    caption: str,
    schema: Schema,
    features: Array,
    head: Sequence[str],
    vectors: Sequence[Array],
    strong: Sequence[int] = (),
) -> Grid:
    """A line for each of `features`, and a column for each of `vectors`."""
    values = [schema.readable(vector) for vector in vectors]
    return Grid(
        caption,
        ["", *head],
        [[values[0][f][0], *(own[f][1] for own in values)] for f in features],
        strong,
    )
