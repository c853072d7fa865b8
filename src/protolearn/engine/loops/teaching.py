"""How far the answers of nearest prototypes are from a teacher's, and the gradient of that.

A row's position in an input lies between two neighbouring *marks*. Prototype k takes the share
softmax(−d)_k of the row, and answers with the mean of the teacher's answers under its shares.
"""

from typing import NamedTuple

import numpy as np

from .. import Array
from ..compiler import helper, kernel
from ..vectors.tiles import workspace
from ..vectors.vector import BYTES
from .products import dot
from .soft import softmax_columns

_TYPICAL = 0.01  # the weight of a prototype's distance from its rows, against that of the answers


class Lesson(NamedTuple):
    """The rows, which run along the last axis of each array."""

    lower: Array  # (inputs, rows): the mark below each cell
    parts: Array  # (2, inputs, rows): what that mark and the next count for
    answers: Array  # (outputs, rows), whose variances sum to 1
    weight: Array  # sums to 1


class Room(NamedTuple):
    """What `expected_error` works in."""

    positions: Array  # (inputs, rows)
    by_position: Array  # the same shape
    shares: Array  # (prototypes, rows)
    errors: Array  # the same shape: squared distances of the answers, up to a term for each row
    expected: Array  # each row's error under its shares
    served: Array  # each row's weight for one prototype
    tile: Array
    spare: Array  # for `softmax_columns`


def room_for(lesson: Lesson, prototypes: int) -> Room:
    """Room for so many `prototypes`."""
    inputs, rows = lesson.lower.shape
    return Room(
        positions=np.empty((inputs, rows)),
        by_position=np.empty((inputs, rows)),
        shares=np.empty((prototypes, rows)),
        errors=np.empty((prototypes, rows)),
        expected=np.empty(rows),
        served=np.empty(rows),
        tile=workspace(prototypes, np.dtype(float)),
        spare=np.empty((2, rows + BYTES)),
    )


@helper
def _add(into: Array, factor: float, values: Array, shift: float) -> None:
    """into += factor · values + shift."""
    for i in range(len(into)):
        into[i] += factor * values[i] + shift


@kernel
def expected_error(
    lesson: Lesson, marks: Array, W: Array, room: Room, by_marks: Array, by_W: Array
) -> float:
    """The cost of the prototypes `W`. Its gradients are added to the last two arrays."""
    lower, parts, answers, weight = lesson
    Z, by_Z, shares, errors, expected, served, tile, spare = room
    (inputs, rows), cost = Z.shape, 1.0
    for j in range(inputs):
        for i in range(rows):
            mark = lower[j, i]
            Z[j, i] = parts[0, j, i] * marks[mark] + parts[1, j, i] * marks[mark + 1]
    for array in (by_Z, shares, errors):
        array.fill(0)
    for k in range(len(W)):
        for j in range(inputs):
            _add(shares[k], 2 * W[k, j], Z[j], -(W[k, j] * W[k, j]))
    softmax_columns(shares, tile, spare[0], spare[1])

    squares = spare[0]  # the mean square of each input's positions
    for j in range(inputs):
        for i in range(rows):
            served[i] = weight[i] * Z[j, i]
        squares[j] = dot(served, Z[j]) + 1e-9
    expected.fill(0)
    for k in range(len(W)):
        mass = dot(shares[k], weight) + 1e-12
        for i in range(rows):
            served[i] = shares[k, i] * weight[i]
        for c in range(len(answers)):
            value = dot(served, answers[c]) / mass
            _add(errors[k], -2 * value, answers[c], value * value)
        for i in range(rows):
            expected[i] += shares[k, i] * errors[k, i]
        for j in range(inputs):
            astray = W[k, j] - dot(served, Z[j]) / mass
            pull = _TYPICAL * mass * astray / squares[j]
            cost += pull * astray
            by_W[k, j] += 2 * pull

    by_nearness = served
    for k in range(len(W)):
        summed = 0.0
        for i in range(rows):
            by_nearness[i] = shares[k, i] * weight[i] * (errors[k, i] - expected[i])
            summed += by_nearness[i]
        for j in range(inputs):
            by_W[k, j] += 2 * (dot(by_nearness, Z[j]) - summed * W[k, j])
            _add(by_Z[j], 2 * W[k, j], by_nearness, 0.0)
    for i in range(rows):
        for j in range(inputs):
            by_marks[lower[j, i]] += parts[0, j, i] * by_Z[j, i]
            by_marks[lower[j, i] + 1] += parts[1, j, i] * by_Z[j, i]
    return cost + dot(weight, expected)
