"""What a model is asked for when it is lowered to a program, and what classifiers share there."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..columns.lowering import ProgramCells
from ..program.formulas import Value, first_highest, highest, less, look_up, select
from ..program.operations import Node, Output, Program
from .contracts import Threshold, offers
from .decisions import TIED, Deciding
from .labels import class_index

MOST_IN_SETS = 8  # classes; every set of them is spelled out


class Request(NamedTuple):
    """The options of `predict` that add columns."""

    coverage: float | None = None
    at: Sequence[float] = ()
    exposure: Value | None = None


class Lowered(NamedTuple):
    """The columns of `predict`; and the `inner` results by which a page explains them."""

    outputs: list[Output]
    inner: list[Output]

    @property
    def program(self) -> Program:
        return Program(self.outputs)


class Lowerable(Protocol):
    """Can be written as a program."""

    def lowered(self, cells: ProgramCells, request: Request) -> Lowered: ...


def decision(model: Deciding, probabilities: Node) -> Node:
    """The index of the class that the model names."""
    classes = model.classes_
    if not offers(model, Threshold):
        return first_highest(probabilities, TIED)
    positive = class_index(classes, str(model.positive_))
    return select(less(probabilities[positive], model.threshold_), 1 - positive, positive)


def is_of_class(decided: Node, labels: np.ndarray, classes: int) -> Node:
    """1 for each of the `labels` that is the `decided` class."""
    return look_up(decided, np.arange(classes)[:, None] == labels)


def class_outputs(
    model: Deciding,
    probabilities: Node,
    decided: Node,
    prototype: Node | None,
    coverage: float | None,
) -> list[Output]:
    """The columns of a classifier's `predict`."""
    classes = tuple(map(str, model.numbered_classes_))
    count = len(classes)
    confidence = highest(probabilities * is_of_class(decided, np.arange(count), count))
    outputs = [Output("prediction", decided, classes), Output("confidence", confidence)]
    if prototype is not None:
        outputs.append(Output("prototype", prototype, is_whole=True))
    for c, label in enumerate(classes):
        outputs.append(Output(f"probability_{label}", probabilities[c]))
    if coverage and model.has_held_out and count <= MOST_IN_SETS:
        floors = [model.held_out_.floor(c, coverage) for c in range(count)]
        outputs.append(_set_output(classes, probabilities, floors))
    return outputs


def _set_output(classes: tuple[str, ...], probabilities: Node, floors: list[float]) -> Output:
    """Each set has a number, whose bit c says whether it holds class c."""
    spelled = tuple(
        " | ".join(label for c, label in enumerate(classes) if (number >> c) & 1)
        for number in range(2 ** len(classes))
    )
    is_member = 1 - less(probabilities, floors)
    return Output("set", is_member @ 2 ** np.arange(len(classes)), spelled)
