"""The final model as a program, with all that it takes to try cases on it away from Python."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...auto.explain.shapley import orders_between
from ...auto.search.candidates import ADDITIVE, NEAREST
from ...columns.channels import Channels
from ...engine import Array
from ...exports.lowering import lowered_model
from ...fitting.contracts import Threshold, offers
from ...fitting.counterfactuals import Moves
from ...fitting.lowering import Lowerable
from ...io.cells import PAST_THE_LIMIT
from ...program.operations import Program
from ...runtime.errors import InputError
from .cases import Case
from .served import Served

_ROWS = 200  # to start from; the page carries each, so more would make it large
_CELLS = 30_000  # of those rows, for the same reason


class Trial(NamedTuple):
    """The `program`; and as plain data, its columns, its cases and the changes to try.

    The report names the `curves` and the `starts`, which are the cells of the typical cases. The
    `columns` and the real `rows` have their names, and `form` has all else that the page reads.
    """

    program: Program
    columns: list[dict[str, object]]
    curves: list[Channels]
    starts: list[dict[str, object]]
    rows: list[dict[str, object]]
    form: dict[str, object]


def _typed(served: Served, used: list[int], row: Array) -> dict[str, object]:
    """A coded row, as a program takes it."""
    columns = served.X.columns
    cells: dict[str, object] = {}
    for j in used:
        feature = columns.features[j]
        if np.isnan(row[j]):
            cells |= dict.fromkeys(feature.sources, "")
        else:
            cells |= feature.lowering.typed(columns.values_of(row, j))
    return cells


def _real_rows(served: Served, used: list[int]) -> list[dict[str, object]]:
    """Rows to start from, whose texts are as they were. An anonymous page has none."""
    if served.fewest > 1:
        return []
    count = min(_ROWS, _CELLS // max(len(used), 1) + 1, len(served.rows))
    data = served.study.data
    features = [served.X.columns.features[j] for j in used]
    texts = {
        feature.name: data.table[feature.name].categories
        for feature in features
        if feature.width > 1
    }
    rows: list[dict[str, object]] = []
    for row in served.rows[np.linspace(0, len(served.rows) - 1, count).astype(int)].tolist():
        cells = _typed(served, used, data.coded[row : row + 1].array[0])
        cells |= {name: text[row] or "" for name, text in texts.items()}
        rows.append({"name": data.row_name(row), "cells": cells})
    return rows


def _column(served: Served, j: int) -> dict[str, object]:
    feature = served.X.columns.features[j]
    return {"name": feature.name, "sources": feature.sources} | feature.lowering.form_field()


def _moves(moves: Moves, used: list[int]) -> list[dict[str, object]]:
    """Those of `predict --explain`. A level or a date is one of some cells, and no number."""
    changes: list[dict[str, object]] = []
    for j, values in moves.values.items():
        feature = moves.columns.features[j]
        if j in used and len(feature.sources) == feature.width == 1 and len(values):
            is_number = not feature.is_typed
            cells = values.tolist() if is_number else list(map(feature.written, values))
            is_whole = bool(moves.is_whole[j])
            changes.append(
                {"name": feature.name, "cells": cells, "isNumber": is_number, "isWhole": is_whole}
            )
    return changes


def trial_of(served: Served, cases: Sequence[Case]) -> Trial | None:
    """None for a model that is no program, or whose rows cannot be typed."""
    model = served.model
    study = served.study
    if not offers(model, Lowerable) or study.data.canvas or study.data.schema.filters:
        return None
    try:
        lowered = lowered_model(study)
    except InputError:  # its distance is no quadratic form
        return None
    program = Program([*lowered.outputs, *lowered.inner])
    columns = served.X.columns
    target = study.roles.target
    read = {cell.column for cell in program.cells}
    curves = [
        curve for curve in study.data.curves if read & {columns.names[j] for j in curve.cells}
    ]
    in_curves = {j for curve in curves for j in curve.cells.tolist()}
    used = [j for j, name in enumerate(columns.names) if name in read or j in in_curves]
    plain = [j for j in used if j not in in_curves]
    by_weight = sorted(plain, key=lambda j: -served.weights[j])
    units = len(plain) + len(curves)
    is_sum = study.form == ADDITIVE and len(target.classes) > 0
    exposure = study.model.exposure
    form: dict[str, object] = {
        "exposure": exposure.name if exposure else None,
        "classes": target.classes.tolist(),
        "threshold": [str(model.positive_), model.threshold_] if offers(model, Threshold) else None,
        "average": None if len(target.classes) else served.average_answer,
        "isNearest": study.form == NEAREST,
        "pastTheLimit": PAST_THE_LIMIT,
        "cases": [_typed(served, used, row) for row in served.cases.array],
        "shown": [*range(len(plain), units), *map(plain.index, by_weight)],
        "moves": _moves(served.model.moves((), served.X), plain),
        "orders": orders_between(units, is_sum).tolist(),
        "unread": len(columns) - len(used),
    }
    return Trial(
        program=program,
        columns=[_column(served, j) for j in plain],
        curves=curves,
        starts=[_typed(served, used, case.coded) for case in cases],
        rows=_real_rows(served, used),
        form=form,
    )
