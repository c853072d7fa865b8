"""The steps of a query in layers. A step may use those of earlier layers, by their names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

_QUOTED = "|".join(f"{mark}(?:[^{mark}]|{mark}{mark})*{mark}" for mark in "'\"`")
# The name of a step. A quoted text is matched too, so that nothing in it is taken for one.
_NAME = re.compile(rf"{_QUOTED}|\b([a-z]\w*_\d+)\b")


def in_layers(
    steps: Mapping[str, str], results: Sequence[str], most: int | None
) -> tuple[list[list[str]], Sequence[str]]:
    """The columns of each layer: its own steps, and those that it carries to a later one. And the
    formulas of the `results`, which may change if the layers must be made fewer than they are."""
    layer_of = _layer_of_each(steps)
    while most and _count(layer_of) > most:
        steps, results = _with_one_layer_less(steps, results, layer_of)
        layer_of = _layer_of_each(steps)
    last_use = dict[str, int]()
    for name, formula in steps.items():
        for other in _names_in(formula):
            last_use[other] = max(last_use.get(other, 0), layer_of[name])
    last_use |= dict.fromkeys(_names_in(" ".join(results)), _count(layer_of))
    layers: list[list[str]] = [[] for _ in range(_count(layer_of))]
    for name, layer in layer_of.items():
        layers[layer].append(f"{steps[name]} AS {name}")
        for later in layers[layer + 1 : last_use.get(name, 0)]:
            later.append(name)
    return layers, results


def _names_in(formula: str) -> list[str]:
    return [name for name in _NAME.findall(formula) if name]


def _layer_of_each(steps: Mapping[str, str]) -> dict[str, int]:
    layer_of = dict[str, int]()
    for name, formula in steps.items():
        layer_of[name] = max((layer_of[other] + 1 for other in _names_in(formula)), default=0)
    return layer_of


def _count(layer_of: Mapping[str, int]) -> int:
    return max(layer_of.values(), default=0) + 1


def _with_one_layer_less(
    steps: Mapping[str, str], results: Sequence[str], layer_of: Mapping[str, int]
) -> tuple[dict[str, str], list[str]]:
    """The steps of one layer are written out where they are used: of that for which this takes the
    fewest letters. The first stays, since only it has the table's own columns."""
    uses = Counter(_names_in(" ".join([*steps.values(), *results])))
    letters = Counter[int]()
    for name, formula in steps.items():
        letters[layer_of[name]] += uses[name] * len(formula)
    layer = min(range(1, _count(layer_of)), key=letters.__getitem__)
    inlined = {name: f"({formula})" for name, formula in steps.items() if layer_of[name] == layer}

    def written_out(formula: str) -> str:
        return _NAME.sub(lambda match: inlined.get(match[0], match[0]), formula)

    kept = {name: written_out(formula) for name, formula in steps.items() if name not in inlined}
    return kept, list(map(written_out, results))
