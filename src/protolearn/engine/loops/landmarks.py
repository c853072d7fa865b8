"""Stochastic descent on landmarks: each adds v exp(−Σ_j g_j min(|e_j − p_j|, ceiling_j)).

All floats are float32, and the landmarks are padded to a whole number of vectors.
"""

import math
from typing import NamedTuple

import numpy as np

from .. import Array
from ..chunks.rows import Chunk
from ..compiler import kernel, part
from ..vectors.elementary import exp, sqrt
from ..vectors.tiles import aligned
from ..vectors.vector import (
    BYTES,
    absolute,
    broadcast,
    constant,
    fma,
    lanes,
    load,
    lowest,
    maximum,
    minimum,
    store,
    total,
)
from .losses import Loss, loss_and_slope

BATCH = 32  # rows
PADDING = BYTES // 4  # landmarks: a vector of float32
_MOMENTUM, _MEMORY = 0.9, 0.99  # Adam's
_TINY = 1e-15  # keeps idle parameters clear of subnormal numbers, which are slow
_FAINT = -30.0  # a lower exponent adds nothing, and its products would be subnormal and slow


class RadialBasis(NamedTuple):
    """The parameters `x` have a column for each landmark. Their rows are the logs of the gains g,
    and then the values v."""

    x: Array
    points: Array  # p
    ceilings: Array
    origin: Array  # of x, towards which the prior pulls
    stiffness: Array  # for each row of x: the prior's precision, for each training row
    pace: Array  # for each row of x
    loss: Loss  # of a number; several outputs are class scores
    most_error: float  # a row of a number pulls no harder than with this slope


class Room(NamedTuple):
    """What a descent works in. The first three are shaped as the parameters."""

    gradient: Array
    mean: Array  # of the gradient
    square: Array  # the same of its square
    gains: Array  # g
    heights: Array  # (BATCH, landmarks)
    errors: Array  # (BATCH, outputs)


def room_for(basis: RadialBasis) -> Room:
    """Room for a descent on `basis`."""
    (inputs, count), rows = basis.points.shape, len(basis.x)
    shapes = *[(rows, count)] * 3, (inputs, count), (BATCH, count), (BATCH, rows - inputs)
    return Room(*(aligned(shape, np.float32) for shape in shapes))


@part
def _slopes(outputs: Array, target: float, loss: Loss, most_error: float) -> None:
    """Turn one row's outputs into the derivatives of its loss by them."""
    if len(outputs) == 1:
        output, truth = constant(outputs, outputs[0]), constant(outputs, target)
        slope = lowest(loss_and_slope(loss, output, truth, outputs)[1])
        outputs[0] = max(min(slope, most_error), -most_error)
        return
    top, mass = outputs[0], np.float32(0)
    for c in range(len(outputs)):
        top = max(top, outputs[c])
    for c in range(len(outputs)):
        outputs[c] = math.exp(max(outputs[c] - top, np.float32(_FAINT)))
        mass += outputs[c]
    for c in range(len(outputs)):
        outputs[c] = outputs[c] / mass - (c == target)


@part
def _heights(E: Array, rows: Array, basis: RadialBasis, gains: Array, heights: Array) -> None:
    """Fill (rows, landmarks) with exp(−distance)."""
    (inputs, count), points, ceilings = gains.shape, basis.points, basis.ceilings
    for at in range(0, count, lanes(gains)):
        for i in range(BATCH):
            far = zero = constant(gains, 0)
            for j in range(inputs):
                apart = absolute(broadcast(E, rows[i] * inputs + j) - load(points, j * count + at))
                far = fma(minimum(apart, broadcast(ceilings, j)), load(gains, j * count + at), far)
            store(heights, i * count + at, exp(maximum(zero - far, constant(gains, _FAINT))))


@part
def _errors(chunk: Chunk, start: Array, rows: Array, basis: RadialBasis, room: Room) -> None:
    """Fill `errors` with the derivatives of the batch's mean loss by its outputs."""
    x, heights, errors = basis.x, room.heights, room.errors
    inputs, count = basis.points.shape
    for i in range(BATCH):
        for c in range(errors.shape[1]):
            added = constant(x, 0)
            for at in range(0, count, lanes(x)):
                value = load(x, (inputs + c) * count + at)
                added = fma(load(heights, i * count + at), value, added)
            errors[i, c] = start[rows[i], c] + total(added)
        _slopes(errors[i], chunk.y[rows[i]], basis.loss, basis.most_error)
        for c in range(errors.shape[1]):
            errors[i, c] *= chunk.weight[rows[i]] / BATCH


@part
def _gradient(E: Array, rows: Array, basis: RadialBasis, room: Room) -> None:
    """Fill `gradient`. The `heights` become the loss's derivatives by minus the distances."""
    x, points, ceilings, zero = basis.x, basis.points, basis.ceilings, constant(basis.x, 0)
    gains, heights, errors, gradient = room.gains, room.heights, room.errors, room.gradient
    (inputs, count), outputs = gains.shape, errors.shape[1]
    for at in range(0, count, lanes(x)):
        for c in range(outputs):
            slope = zero
            for i in range(BATCH):
                error = broadcast(errors, i * outputs + c)
                slope = fma(error, load(heights, i * count + at), slope)
            store(gradient, (inputs + c) * count + at, slope)
        for i in range(BATCH):
            pull = zero
            for c in range(outputs):
                value = load(x, (inputs + c) * count + at)
                pull = fma(broadcast(errors, i * outputs + c), value, pull)
            store(heights, i * count + at, pull * load(heights, i * count + at))
        for j in range(inputs):
            slope, point, ceiling = zero, load(points, j * count + at), broadcast(ceilings, j)
            for i in range(BATCH):
                apart = minimum(absolute(broadcast(E, rows[i] * inputs + j) - point), ceiling)
                slope = fma(apart, load(heights, i * count + at), slope)
            store(gradient, j * count + at, zero - slope * load(gains, j * count + at))


@part
def _step(basis: RadialBasis, room: Room, rate: float) -> None:
    """Adam, whose correction for its first steps is in the `rate`."""
    x, origin, gradient, mean, square = basis.x, basis.origin, room.gradient, room.mean, room.square
    forgotten, faded = constant(x, 1 - _MOMENTUM), constant(x, 1 - _MEMORY)
    for i in range(len(x)):
        stride, stiffness = constant(x, rate * basis.pace[i]), broadcast(basis.stiffness, i)
        for at in range(i * x.shape[1], (i + 1) * x.shape[1], lanes(x)):
            slope = fma(stiffness, load(x, at) - load(origin, at), load(gradient, at))
            slope = slope + constant(x, _TINY)
            usual = fma(forgotten, slope - load(mean, at), load(mean, at))
            size = fma(faded, slope * slope - load(square, at), load(square, at))
            store(mean, at, usual)
            store(square, at, size)
            store(x, at, load(x, at) - stride * usual / (sqrt(size) + constant(x, 1e-8)))


@kernel
def descend_landmarks(
    chunk: Chunk, start: Array, order: Array, rates: Array, basis: RadialBasis, room: Room
) -> None:
    """Take a step for each of `rates`, on a batch of the rows `order`, whose outputs are `start`
    without the landmarks."""
    for t in range(len(rates)):
        rows = order[t * BATCH : (t + 1) * BATCH]
        for at in range(0, room.gains.size, lanes(basis.x)):
            store(room.gains, at, exp(load(basis.x, at)))
        _heights(chunk.X, rows, basis, room.gains, room.heights)
        _errors(chunk, start, rows, basis, room)
        _gradient(chunk.X, rows, basis, room)
        unbiased = math.sqrt(1 - _MEMORY ** (t + 1)) / (1 - _MOMENTUM ** (t + 1))
        _step(basis, room, rates[t] * unbiased)
