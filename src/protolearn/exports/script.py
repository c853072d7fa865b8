"""A program as JavaScript: `program.js`, which runs any, and the program itself as data."""

import base64
import json
from collections.abc import Mapping
from dataclasses import fields
from importlib.resources import files

import numpy as np

from ..program.operations import Node, Program
from ..runtime.version import VERSION

_MODULE = """// A model made by protolearn {version}.
// predict({{column: cell, ...}}) gives its answers for one row. It throws if the row lacks one of
// the `columns`, or has a cell that it cannot read. A gap is null.
{interpreter}
const program = new Program({program});

export const columns = [...new Set(program.cells.map((cell) => cell.column))];
export function predict(row) {{
  const cells = {{ ...row }};
  for (const name of columns.filter((name) => !(name in row))) {{
    const tidy = name.trim().replace(/\\s+/g, " "); // as the report has it
    if (tidy in row && !columns.includes(tidy)) cells[name] = row[tidy];
  }}
  return program.answers(program.run(cells));
}}
export default predict;
"""


def interpreter() -> str:
    return (files("protolearn.exports") / "program.js").read_text("utf-8")


def _plain(value: object) -> object:
    """Arrays are packed, which is exact and short."""
    if not isinstance(value, np.ndarray):
        return value
    return {"doubles": base64.b64encode(np.asarray(value, "<f8").tobytes()).decode()}


def _described_node(node: Node, numbers: Mapping[Node, int]) -> dict[str, object]:
    """Its own fields, which are those that are not keywords; and what every node has."""
    own = {
        field.name: _plain(getattr(node, field.name)) for field in fields(node) if not field.kw_only
    }
    operands = [numbers[operand] for operand in node.operands]
    return own | {"is": type(node).__name__, "width": node.width, "of": operands}


def described(program: Program) -> dict[str, object]:
    """What `Program` in `program.js` is made from."""
    numbers = {node: number for number, node in enumerate(program.nodes)}
    nodes = [_described_node(node, numbers) for node in program.nodes]
    outputs = [
        {
            "name": output.name,
            "node": numbers[output.node],
            "labels": output.labels,
            "unless": numbers[output.unless] if output.unless else None,
        }
        for output in program.outputs
    ]
    return {"nodes": nodes, "outputs": outputs}


def module_of(program: Program) -> str:
    text = json.dumps(described(program), separators=(",", ":")).replace("<", r"\u003c")
    return _MODULE.format(
        version=VERSION, interpreter=interpreter(), program=f"JSON.parse({json.dumps(text)})"
    )
