"""The nodes and constants of an ONNX graph, as they are added."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

Attribute: TypeAlias = int | str | Sequence[int] | Sequence[str] | GraphProto

DOUBLE = TensorProto.DOUBLE
STRING = TensorProto.STRING
INDEX = TensorProto.INT64
SHORT_INDEX = TensorProto.INT32  # half the memory to pass through
ML_DOMAIN = "ai.onnx.ml"  # of the standard's operators for classical machine learning


class Nodes:
    """Each method adds to the graph, and gives the name of the resulting tensor. Those that know
    of rows take tensors of (rows, width)."""

    def __init__(self, scope: str = "") -> None:
        self._scope = scope  # keeps the names in a loop apart from those around it
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._numbers = count()
        self._conditions: dict[str, str] = {}  # of flags

    def constant(self, values: ArrayLike, dtype: type = np.float64) -> str:
        name = f"{self._scope}/constant{next(self._numbers)}"
        self.constants.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def op(
        self,
        operator: str,
        *inputs: str | float,
        to_name: str = "",
        domain: str | None = None,
        **attributes: Attribute,
    ) -> str:
        """ONNX Runtime before 1.22 refuses some graphs whose nodes have no names."""
        # With a constant of no axes, ONNX Runtime goes through (rows, 1) thirty times as slowly.
        operands = [x if isinstance(x, str) else self.constant([[x]]) for x in inputs]
        name = f"{self._scope}/{operator}{next(self._numbers)}"
        result = to_name or name
        node = helper.make_node(operator, operands, [result], name, domain=domain)
        node.attribute.extend(
            helper.make_attribute(key, value) for key, value in sorted(attributes.items())
        )
        self.nodes.append(node)
        return result

    def needed_for(self, results: Iterable[str]) -> tuple[list[NodeProto], list[TensorProto]]:
        """The nodes and constants that lead to these tensors."""
        needed = set(results)
        for node in reversed(self.nodes):
            if node.output[0] in needed:
                needed.update(node.input)
                for attribute in node.attribute:  # a loop's body may use what is around it
                    needed.update(name for inner in attribute.g.node for name in inner.input)
        nodes = [node for node in self.nodes if node.output[0] in needed]
        return nodes, [constant for constant in self.constants if constant.name in needed]

    def double(self, x: str) -> str:
        return self.op("Cast", x, to=DOUBLE)

    def flag(self, condition: str) -> str:
        """1 or 0. A choice by this flag is made by the condition itself."""
        flag = self.double(condition)
        self._conditions[flag] = condition
        return flag

    def is_positive(self, x: str) -> str:
        if x in self._conditions:
            return self._conditions[x]
        return self.op("Greater", x, 0.0)

    def joined(self, *parts: str) -> str:
        return self.op("Concat", *parts, axis=1) if len(parts) > 1 else parts[0]

    def rows_of(self, table: ArrayLike, index: str, dtype: type = np.float64) -> str:
        """The row of the `table` at each whole `index`."""
        return self.op("Flatten", self.op("Gather", self.constant(table, dtype), index), axis=1)

    def changed_where(self, is_chosen: str, base: str, x: str, change: Callable[[str], str]) -> str:
        """`base`, with the chosen rows from `change`, which is given only those rows of `x`."""
        flat = self.op("Reshape", is_chosen, self.constant([-1], np.int64))
        rows = self.op("Transpose", self.op("NonZero", flat))
        return self.op("ScatterND", base, rows, change(self.op("GatherND", x, rows)))
