"""A nearest model as two tables: where each value lies, and where each prototype does."""

from collections.abc import Iterator

import numpy as np

from ...columns.coded import Columns
from ...columns.kinds.dates import WEEK, WEEKDAYS
from ...columns.kinds.shared.derivations import BagSum, Cut, Cycle, Filter, Replace, Step
from ...columns.kinds.shared.feature import Feature
from ...engine import Array
from ...runtime.errors import InputError
from ..inputs.derived import Inputs
from ..model.coded_predictor import CodedPredictor
from ..model.predictor import NearestPredictor, Predictor
from .points_table import EMPTY, cycle_of, written_unit


def _on_scale(
    feature: Feature, step: Step | None, knots: Array, z: Array
) -> Iterator[tuple[str, float]]:
    """The position of each knot, of any values that are replaced, and of a gap."""
    is_cell = isinstance(step, Replace | None)
    for knot, position in zip(knots, z):
        yield (feature.written(knot) if is_cell else f"{knot:.6g}"), position
    if isinstance(step, Replace):
        if np.isfinite(step.low):
            yield f"up to {step.low:.6g}", np.interp(step.below, knots, z)
        if np.isfinite(step.high):
            yield f"over {step.high:.6g}", np.interp(step.above, knots, z)
    yield EMPTY, 0.0


def _levels(feature: Feature, step: Step | None, count: int) -> list[str]:
    """The names of the levels of a category, or of the `count` stretches that a step cuts."""
    if step is None:
        return list(feature.levels)
    if not isinstance(step, Cut):
        return ["no", "yes"]
    if step.period == WEEK:
        return list(WEEKDAYS)
    if not len(step.borders):
        return ["any"]
    if step.period:
        unit = written_unit(cycle_of(step.period))
        borders = [f"{border * unit:.4g}" for border in step.borders]
    else:
        borders = [feature.written(border) for border in step.borders]
    below, above = ("under", "from") if feature.has_cycles else ("up to", "over")
    return [*(f"{below} {border}" for border in borders), f"{above} {borders[-1]}"][:count]


def _of_factor(
    predictor: NearestPredictor, factor: int, feature: Feature, step: Step | None
) -> Iterator[tuple[str, float]]:
    """The position of each level, and of a gap."""
    grid = predictor.scales.grid
    levels = _levels(feature, step, grid.sizes[factor] - 1) if grid.is_category[factor] else ["any"]
    positions = predictor.nearest.level_positions[grid.edges[factor] : grid.edges[factor + 1]]
    return zip([*levels, EMPTY], positions)


def _names(model: CodedPredictor) -> list[str]:
    """Of each scale and factor: its column, and in brackets which part of that it is."""
    columns = model.columns
    grid = model.predictor.scales.grid
    steps = model.inputs.steps_by_input(columns.width)
    is_about_gaps = np.r_[np.zeros(len(grid.numbers), bool), ~grid.is_category]
    names = []
    for source, column, is_gap in zip(grid.sources.tolist(), model.owners, is_about_gaps):
        parts = []
        if source >= len(columns):
            parts.append(model.inputs.names[source - len(columns)])
        step = steps.get(source)
        if isinstance(step, Cycle):  # it writes the cosine first
            parts.append("sine" if steps.get(source - 1) is step else "cosine")
        if is_gap:
            parts.append("empty or not")
        name = columns.names[column]
        names.append(f"{name} ({', '.join(parts)})" if parts else name)
    return names


def position_tables(
    predictor: Predictor, inputs: Inputs, columns: Columns
) -> tuple[list[str], list[tuple[str, str, float]], Array]:
    """The name of each input; its positions by value; and (prototypes, inputs) positions."""
    assert isinstance(predictor, NearestPredictor)
    model = CodedPredictor(predictor, inputs, columns)
    n_scales = len(predictor.scales.values)
    names = _names(model)
    lines = []
    for j, (column, step) in enumerate(zip(model.owners, model.steps)):
        feature = columns.features[column]
        if isinstance(step, BagSum | Filter):
            raise InputError(
                f'No rule can be printed for the words, levels or curve of "{feature.name}".'
            )
        if j < n_scales:
            positions = _on_scale(feature, step, *predictor.scales.curve(j))
        else:
            positions = _of_factor(predictor, j - n_scales, feature, step)
        lines += [(names[j], value, float(position)) for value, position in positions]
    return names, lines, predictor.nearest.positions


def prototype_outputs(predictor: Predictor) -> Array:
    """(prototypes, outputs): what a nearest model gives the rows of each prototype."""
    assert isinstance(predictor, NearestPredictor)
    return predictor.gain * predictor.nearest.outputs + predictor.offset
