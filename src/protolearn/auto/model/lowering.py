"""A default model's predictor, as part of a program."""

from functools import cached_property

import numpy as np

from ...columns.lowering import ProgramCells
from ...program.formulas import (
    Value,
    either,
    equal,
    exp,
    first_highest,
    interpolate,
    less,
    log_sum_exp,
    look_up,
    select,
    softmax,
    total,
)
from ...program.operations import Fill, Node, apply, joined, node_of
from ..inputs.derived import Inputs
from .predictor import TIED, Predictor
from .terms import Terms


def lowered_inputs(inputs: Inputs, cells: ProgramCells) -> list[Value]:
    found = [cells[j] for j in range(len(cells.columns))]
    for step, start in zip(inputs.steps, inputs.starts):
        values = step.lowered(cells)
        found[start : start + len(values)] = values
    for j in () if inputs.pooled is None else np.unique(inputs.pooled[:, 0]).tolist():
        assert inputs.pooled is not None
        is_pooled = total(equal(found[j].number, inputs.pooled[inputs.pooled[:, 0] == j, 1]))
        found[j] = Value(found[j].number, either(found[j].is_gap, is_pooled))
    return found


class LoweredPredictor:
    """What `Predictor` computes for one row."""

    def __init__(self, predictor: Predictor, inputs: Inputs, cells: ProgramCells) -> None:
        self.predictor, self.grid = predictor, predictor.scales.grid
        self.inputs = lowered_inputs(inputs, cells)
        self.names = [cells.columns.names[j] for j in inputs.columns_of(len(cells.columns))]

    @cached_property
    def z(self) -> list[Node]:
        scales, found = self.predictor.scales, []
        for j, source in enumerate(self.grid.numbers):
            x, is_gap = self.inputs[source]
            z = select(is_gap, 0, interpolate(x, *scales.curve(j)))
            found.append(z.named(f"scale of {self.names[source]}"))
        if not (imputer := scales.imputer):
            return found
        names = tuple(self.names[source] for source in self.grid.numbers)
        gaps = joined(self.inputs[source].is_gap for source in self.grid.numbers)
        filled = Fill(names, imputer.centre, imputer.axes, operands=(joined(found), gaps))
        return [filled[j] for j in range(len(found))]

    @cached_property
    def levels(self) -> list[Node]:
        """Of each factor, from 0."""
        grid = self.grid
        return [
            (self.inputs[j].otherwise(size - 1) if is_category else self.inputs[j].is_gap).named(
                f"level of {self.names[j]}"
            )
            for j, size, is_category in zip(grid.factors, grid.sizes, grid.is_category)
        ]

    def _of_levels(self, table: np.ndarray) -> list[Node]:
        parts = np.split(table, self.grid.edges[1:-1])
        return [look_up(level, part) for level, part in zip(self.levels, parts)]

    def _sum(self, terms: Terms) -> Node:
        parts = [node_of(terms.constant - terms.square.sum(axis=0)), *self._of_levels(terms.table)]
        if self.z:
            z = joined(self.z)
            parts += [z @ terms.linear, apply("square", z) @ terms.square]
        return apply("add", *parts)

    @cached_property
    def nearness(self) -> Node:
        predictor = self.predictor
        if nearest := predictor.nearest:
            places = [*self.z, *self._of_levels(nearest.level_positions)]
            squares = (apply("square", x - at) for x, at in zip(places, nearest.positions.T))
            return -apply("add", np.zeros(len(nearest.positions)), *squares).named("distance")
        found = self._sum(predictor.nearness)
        if matrices := predictor.acting_matrices:
            projected = joined(self.z) @ matrices.omegas.reshape(len(self.z), -1)
            owners = np.arange(projected.width)[:, None] // matrices.rank
            squares_of = apply("square", projected) @ (owners == np.arange(owners.max() + 1))
            found = found - squares_of[matrices.owners]
        return found.named("nearness")

    @cached_property
    def nearest(self) -> Node:
        return first_highest(self.nearness, TIED if self.predictor.nearest else 0.0)

    @cached_property
    def shares(self) -> Node:
        """Each prototype's share of the row."""
        if self.predictor.nearest:
            return look_up(self.nearest, np.eye(self.nearness.width))
        return softmax(self.nearness)

    @cached_property
    def outputs(self) -> Node:
        predictor = self.predictor
        if predictor.nearest:
            scores = look_up(self.nearest, predictor.nearest.outputs)
        elif predictor.values and predictor.is_additive:
            scores = self._sum(predictor.values.take(np.array([0])))
        elif predictor.values:
            scores = total(self.shares * self._sum(predictor.values))
        else:
            labels = predictor.labels
            scores = joined(log_sum_exp(self.nearness[labels == c]) for c in np.unique(labels))
        scores = scores * predictor.gain + predictor.offset
        return (scores + self._of_landmarks() if predictor.landmarks else scores).named("score")

    def _of_landmarks(self) -> Node:
        marks, grid, terms = self.predictor.landmarks, self.grid, []
        assert marks is not None
        sharpness = np.ones_like(marks.points) if marks.sharpness is None else marks.sharpness
        for j, source in enumerate(marks.used):
            gain, points = marks.gains[j], marks.points[j]
            if source < len(grid.numbers):
                x, is_gap = self.inputs[grid.numbers[source]]
                knots = self.predictor.scales.curve(source)[0]
                place = select(is_gap, marks.middles[j], interpolate(x, knots, range(len(knots))))
                place = (place * gain).named(f"rank of {self.names[grid.numbers[source]]}")
                terms.append(apply("abs", place - points) * -sharpness[j])
            else:
                apart = apply("abs", self.levels[source - len(grid.numbers)] - points / gain)
                terms.append(less(0.5, apart) * (-gain * sharpness[j]))
        return exp(apply("add", *terms)) @ marks.values
