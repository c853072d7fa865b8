"""A nearest model as two tables: where each value lies, and where each prototype does."""

from collections.abc import Iterator

import numpy as np

from ...columns.coded import Columns
from ...columns.kinds.dates import WEEK, WEEKDAYS
from ...columns.kinds.derivations import BagSum, Cut, Cycle, Filter, Replace, Step
from ...columns.kinds.feature import Feature
from ...engine import Array
from ...runtime.errors import InputError
from ..inputs.derived import Inputs
from ..model.predictor import NearestPredictor, Predictor
from .points_table import EMPTY


def _levels(feature: Feature, step: Step | None, size: int) -> list[str]:
    if not isinstance(step, Cut):
        return list(feature.levels) if step is None else ["no", "yes"]
    if step.period == WEEK:
        return list(WEEKDAYS)
    if not len(step.borders):
        return ["any"]
    scale = 24 if step.period == 1 else 1  # hours, or the days of the year
    borders = [f"{x * scale:.4g}" if step.period else feature.written(x) for x in step.borders]
    below, above = ("under", "from") if feature.has_cycles else ("up to", "over")
    return [*(f"{below} {border}" for border in borders), f"{above} {borders[-1]}"][: size - 1]


def position_tables(
    predictor: Predictor, inputs: Inputs, columns: Columns
) -> tuple[list[str], list[tuple[str, str, float]], Array]:
    """The name of each input; its positions by value; and (prototypes, inputs) positions."""
    assert isinstance(predictor, NearestPredictor)
    grid, owners, steps = (
        predictor.scales.grid,
        inputs.columns_of(len(columns)),
        inputs.steps_by_input(columns.width),
    )
    names, lines = list[str](), list[tuple[str, str, float]]()

    def positions(j: int, feature: Feature, step: Step | None) -> Iterator[tuple[str, float]]:
        if j < len(grid.numbers):
            knots, z = predictor.scales.curve(j)
            is_cell = isinstance(step, Replace | None)
            yield from zip((feature.written(x) if is_cell else f"{x:.6g}" for x in knots), z)
            if isinstance(step, Replace):
                ends = ("up to", step.low, step.below), ("over", step.high, step.above)
                yield from (
                    (f"{side} {x:.6g}", np.interp(to, knots, z))
                    for side, x, to in ends
                    if np.isfinite(x)
                )
            yield EMPTY, 0.0
            return
        c = j - len(grid.numbers)
        values = _levels(feature, step, grid.sizes[c]) if grid.is_category[c] else ["any"]
        yield from zip(
            [*values, EMPTY], predictor.nearest.level_positions[grid.edges[c] : grid.edges[c + 1]]
        )

    for j, source in enumerate(grid.sources.tolist()):
        feature, step = columns.features[owners[source]], steps.get(source)
        if isinstance(step, BagSum | Filter):
            raise InputError(
                f'No rule can be printed for the words, levels or curve of "{feature.name}".'
            )
        part = inputs.names[source - len(columns)] if source >= len(columns) else ""
        if isinstance(step, Cycle):
            part += ", sine" if steps.get(source - 1) is step else ", cosine"
        if j >= len(grid.numbers) and not grid.is_category[j - len(grid.numbers)]:
            part = f"{part}, empty or not".removeprefix(", ")
        names.append(feature.name + f" ({part})" * bool(part))
        lines += [(names[-1], value, float(z)) for value, z in positions(j, feature, step)]
    return names, lines, predictor.nearest.positions


def prototype_outputs(predictor: Predictor) -> Array:
    """(prototypes, outputs): what a nearest model gives the rows of each prototype."""
    assert isinstance(predictor, NearestPredictor)
    return predictor.gain * predictor.nearest.outputs + predictor.offset
