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
from ...program.operations import Fill, Node, Output, apply, joined, node_of
from ..inputs.derived import Inputs
from .landmarks import Landmarks
from .predictor import (
    TIED,
    LocalMatrixPredictor,
    Matrices,
    Nearest,
    NearestPredictor,
    Predictor,
    ValuePredictor,
)
from .terms import Terms


def lowered_inputs(inputs: Inputs, cells: ProgramCells) -> list[Value]:
    """What `Inputs` computes for one row."""
    values = [cells[j] for j in range(len(cells.columns))]
    for step, start in zip(inputs.steps, inputs.starts):
        written = step.lowered(cells)
        values[start : start + len(written)] = written
    if inputs.pooled is None:
        return values
    sources, levels = inputs.pooled.T
    for j in np.unique(sources).tolist():
        is_pooled = total(equal(values[j].number, levels[sources == j]))
        values[j] = Value(values[j].number, either(values[j].is_gap, is_pooled))
    return values


def prediction_of(number: Node, exposure: Value | None) -> Output:
    """The column `prediction`. With an `exposure`, the number is a rate."""
    if exposure is None:
        return Output("prediction", number)
    return Output("prediction", number * exposure.number, unless=exposure.is_gap)


class LoweredPredictor:
    """What `Predictor` computes for one row."""

    def __init__(self, predictor: Predictor, inputs: Inputs, cells: ProgramCells) -> None:
        self.predictor = predictor
        self.grid = predictor.scales.grid
        self.inputs = lowered_inputs(inputs, cells)
        self.names = [cells.columns.names[j] for j in inputs.columns_of(len(cells.columns))]

    @cached_property
    def z(self) -> list[Node]:
        scales = self.predictor.scales
        on_scales = []
        for j, source in enumerate(self.grid.numbers):
            x, is_gap = self.inputs[source]
            z = select(is_gap, 0, interpolate(x, *scales.curve(j)))
            on_scales.append(z.named(f"scale of {self.names[source]}"))
        if not (imputer := scales.imputer):
            return on_scales
        names = tuple(self.names[source] for source in self.grid.numbers)
        gaps = joined(self.inputs[source].is_gap for source in self.grid.numbers)
        filled = Fill(names, imputer.centre, imputer.axes, operands=(joined(on_scales), gaps))
        return [filled[j] for j in range(len(on_scales))]

    @cached_property
    def levels(self) -> list[Node]:
        """Of each factor, from 0."""
        grid = self.grid
        levels = []
        for source, size, is_category in zip(grid.factors, grid.sizes, grid.is_category):
            value = self.inputs[source]
            level = value.otherwise(size - 1) if is_category else value.is_gap
            levels.append(level.named(f"level of {self.names[source]}"))
        return levels

    def _of_levels(self, table: np.ndarray) -> list[Node]:
        parts = np.split(table, self.grid.edges[1:-1])
        return [look_up(level, part) for level, part in zip(self.levels, parts)]

    def _sum(self, terms: Terms) -> Node:
        parts = [node_of(terms.constant - terms.square.sum(axis=0)), *self._of_levels(terms.table)]
        if self.z:
            z = joined(self.z)
            parts += [z @ terms.linear, apply("square", z) @ terms.square]
        return apply("add", *parts)

    def _distances(self, nearest: Nearest) -> Node:
        places = [*self.z, *self._of_levels(nearest.level_positions)]
        squares = (apply("square", x - at) for x, at in zip(places, nearest.positions.T))
        return apply("add", np.zeros(len(nearest.positions)), *squares).named("distance")

    def _squares(self, matrices: Matrices) -> Node:
        projected = joined(self.z) @ matrices.omegas.reshape(len(self.z), -1)
        owners = np.arange(projected.width)[:, None] // matrices.rank
        of_owners = apply("square", projected) @ (owners == np.arange(owners.max() + 1))
        return of_owners[matrices.owners]

    @cached_property
    def nearness(self) -> Node:
        match self.predictor:
            case NearestPredictor(nearest=nearest):
                return -self._distances(nearest)
            case LocalMatrixPredictor(nearness=terms, matrices=matrices):
                return (self._sum(terms) - self._squares(matrices)).named("nearness")
        return self._sum(self.predictor.nearness).named("nearness")

    @cached_property
    def nearest(self) -> Node:
        tied = TIED if isinstance(self.predictor, NearestPredictor) else 0.0
        return first_highest(self.nearness, tied)

    @cached_property
    def shares(self) -> Node:
        """Each prototype's share of the row."""
        if isinstance(self.predictor, NearestPredictor):
            return look_up(self.nearest, np.eye(self.nearness.width))
        return softmax(self.nearness)

    def _scores(self) -> Node:
        match self.predictor:
            case NearestPredictor(nearest=nearest):
                return look_up(self.nearest, nearest.outputs)
            case ValuePredictor(values=values, is_additive=True):
                return self._sum(values.take(np.array([0])))
            case ValuePredictor(values=values):
                return total(self.shares * self._sum(values))
        labels = self.predictor.labels
        return joined(log_sum_exp(self.nearness[labels == label]) for label in np.unique(labels))

    @cached_property
    def outputs(self) -> Node:
        predictor = self.predictor
        outputs = self._scores() * predictor.gain + predictor.offset
        if predictor.landmarks:
            outputs = outputs + self._corrections(predictor.landmarks)
        return outputs.named("score")

    def _corrections(self, marks: Landmarks) -> Node:
        grid = self.grid
        sharpness = marks.each_sharpness
        terms = []
        for j, source in enumerate(marks.used):
            gain = marks.gains[j]
            points = marks.points[j]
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
