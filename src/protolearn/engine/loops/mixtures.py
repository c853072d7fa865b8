"""The log loss of prototypes under matrices, and its gradient. All floats are float32.

Prototype k has the nearness bias_k + p · centre_k − ½ |p|², where p is the row as *projected* by
the matrix of the prototype's owner.
"""

from typing import NamedTuple

from .. import Array
from ..compiler import kernel, part
from ..vectors.vector import broadcast, constant, fma, lanes, load, store, total
from .heads import log_loss
from .scales import BLOCK


class Classes(NamedTuple):
    """Who is to be near to whom. The rows fill whole blocks, with a weight of 0 to spare."""

    labels: Array  # the class of each prototype
    edges: Array  # where each owner's prototypes start, and where the last one's end
    target: Array  # the class of each row
    weight: Array


@part
def _fill_scores(
    projected: Array, start: int, centres: Array, bias: Array, edges: Array, scores: Array
) -> None:
    """For the block of rows from `start` on."""
    (owners, rank, rows), width = projected.shape, lanes(scores)
    for owner in range(owners):
        for at in range(0, BLOCK, 2 * width):
            first = owner * rank * rows + start + at
            q0 = q1 = constant(scores, 0)
            for r in range(rank):
                p0, p1 = (
                    load(projected, first + r * rows),
                    load(projected, first + r * rows + width),
                )
                q0, q1 = fma(p0, p0, q0), fma(p1, p1, q1)
            for k in range(edges[owner], edges[owner + 1]):
                s0 = fma(q0, constant(scores, -0.5), broadcast(bias, k))
                s1 = fma(q1, constant(scores, -0.5), broadcast(bias, k))
                for r in range(rank):
                    centre = broadcast(centres, k * rank + r)
                    s0 = fma(centre, load(projected, first + r * rows), s0)
                    s1 = fma(centre, load(projected, first + r * rows + width), s1)
                store(scores, k * BLOCK + at, s0)
                store(scores, k * BLOCK + at + width, s1)


@part
def _pass_back(
    projected: Array, start: int, centres: Array, edges: Array, pulls: Array, by_centres: Array
) -> None:
    """From the derivatives by a block's scores, to those by the centres and by `projected`."""
    (owners, rank, rows), width = projected.shape, lanes(pulls)
    for owner in range(owners):
        for r in range(rank):
            first = (owner * rank + r) * rows + start
            for k in range(edges[owner], edges[owner + 1]):
                slope = constant(pulls, 0)
                for at in range(0, BLOCK, width):
                    slope = fma(load(pulls, k * BLOCK + at), load(projected, first + at), slope)
                by_centres[k, r] += total(slope)
            for at in range(0, BLOCK, 2 * width):
                p0, p1 = load(projected, first + at), load(projected, first + at + width)
                s0 = s1 = constant(pulls, 0)
                for k in range(edges[owner], edges[owner + 1]):
                    centre = broadcast(centres, k * rank + r)
                    s0 = fma(load(pulls, k * BLOCK + at), centre - p0, s0)
                    s1 = fma(load(pulls, k * BLOCK + at + width), centre - p1, s1)
                store(projected, first + at, s0)
                store(projected, first + at + width, s1)


@kernel
def mixture_loss(
    projected: Array,
    centres: Array,
    bias: Array,
    classes: Classes,
    scores: Array,
    by_centres: Array,
    by_bias: Array,
) -> float:
    """The summed loss of the rows `projected`, (owners, rank, rows). `scores` is room for a block.

    Unless the last two arrays are empty, the gradients are added to them, and `projected` becomes
    the gradient by itself.
    """
    labels, edges, target, weight = classes
    loss = 0.0
    for start in range(0, len(target), BLOCK):
        _fill_scores(projected, start, centres, bias, edges, scores)
        loss += log_loss(labels, scores, target[start:], weight[start:])
        if len(by_bias):
            _pass_back(projected, start, centres, edges, scores, by_centres)
        for k in range(len(by_bias)):
            slope = constant(scores, 0)
            for at in range(0, BLOCK, lanes(scores)):
                slope = slope + load(scores, k * BLOCK + at)
            by_bias[k] += total(slope)
    return loss
