"""Trying a case in the page: a default model, as the page's script takes it."""

import base64
import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from ..auto.attribution import orders_of
from ..auto.base import DefaultModel
from ..columns.coded import Columns
from ..columns.curves import Channels
from ..distances.scaler import Scaler
from ..engine import Array
from ..fitting.classifier import NearestPrototype
from ..fitting.contracts import Threshold, classes_of, offers, threshold_of
from .page import Section
from .served import Served

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_FIELDS = 24  # the most relevant columns can be typed
_ROWS = 200

_MOVES = 20  # values that are tried in a column, for another answer
_CELLS = 30_000  # of those rows
_MOST_NUMBERS = 130_000  # of the model, at 11 bytes each


@dataclass(frozen=True)
class CaseForm:
    template: ClassVar = "case.html"
    model: dict[str, object]
    form: dict[str, object]
    has_rows: bool


def _packed(values: Array | float) -> dict[str, object]:
    doubles = np.asarray(values, "<f8")
    return {"shape": doubles.shape, "doubles": base64.b64encode(doubles.tobytes()).decode()}


def _record(part: "DataclassInstance | None", more: Iterable[str] = ()) -> dict[str, object] | None:
    """Its fields; numbers are packed too, as JSON has no infinity."""
    if part is None:
        return None
    values = {name: getattr(part, name) for name in (*(f.name for f in fields(part)), *more)}
    return {name: v if isinstance(v, str | None) else _packed(v) for name, v in values.items()}


def stored(model: DefaultModel) -> dict[str, object]:
    """What `Model` in model.js is made from."""
    predictor, inputs, shapley = model.predictor_, model.inputs_, model.shapley_
    marks, matrices, background = predictor.landmarks, predictor.matrices, shapley.background
    if marks and marks.sharpness is None:
        marks = replace(marks, sharpness=np.ones_like(marks.points))
    orders = orders_of(len(np.unique(shapley.groups)), len(background.z))
    return {
        "columns": len(model.columns_),
        "steps": [
            {"operation": type(step).__name__, "start": start, **(_record(step) or {})}
            for step, start in zip(inputs.steps, inputs.starts)
        ],
        "grid": _record(predictor.scales.grid, ["segments", "edges"]),
        "scales": _packed(predictor.scales.values),
        "imputer": _record(predictor.scales.imputer),
        "owners": shapley.groups.tolist(),
        "sizes": predictor.sizes,
        "nearness": _record(predictor.nearness),
        "values": _record(predictor.values),
        "matrices": _record(matrices, ["rank"]),
        "landmarks": _record(marks),
        "labels": predictor.labels.tolist(),
        "gain": predictor.gain,
        "offset": _packed(np.broadcast_to(predictor.offset, len(predictor.starts))),
        "link": _record(getattr(model, "link_", None)),
        "background": {name: _packed(cells) for name, cells in background._asdict().items()},
        "orders": None if shapley.is_direct else orders.tolist(),
        **_threshold(model),
    }


def _threshold(model: BaseEstimator) -> dict[str, object]:
    positive = classes_of(model).index(model.positive_) if offers(model, Threshold) else None
    return {"threshold": threshold_of(model), "positive": positive}


def stored_nearest(model: BaseEstimator, columns: Columns) -> dict[str, object] | None:
    """A classical classifier, for `nearest.js`; None unless its distance is a quadratic form of
    numbers and categories."""
    factors = model.codebook_.space.factors() if isinstance(model, NearestPrototype) else None
    is_plain = all(f.width == 1 and (f.levels or len(f.names) == 1) for f in columns.features)
    if (
        factors is None
        or not is_plain
        or type(scaler := model.codebook_.space.scaler) is not Scaler
    ):
        return None
    book, widths = model.codebook_, np.diff(columns.edges)
    cells = np.arange(len(columns)).repeat(widths)
    levels = np.where(widths[cells] > 1, np.arange(len(cells)) - columns.edges[cells], -1)
    return {
        "columns": len(columns),
        "classes": len(model.classes_),
        "cells": cells.tolist(),
        "levels": levels.tolist(),
        "limits": _packed(np.array([feature.limits for feature in columns.features])[cells]),
        **{name: _packed(getattr(scaler, name)) for name in ("mean", "shift", "gain")},
        "prototypes": _packed(scaler.forward(np.ascontiguousarray(book.prototypes))),
        "labels": book.labels.tolist(),
        "weights": _packed(factors) if factors.ndim == 1 else None,
        "matrices": None if factors.ndim == 1 else list(map(_packed, factors)),
        "owners": np.asarray(getattr(book.space.distance, "owners_", 0 * book.labels)).tolist(),
        "calibration": _record(model.calibration_),
        **_threshold(model),
    }


def _size_of(value: object) -> int:
    """About how many numbers a value of `stored` holds."""
    if isinstance(value, dict):
        return math.prod(value["shape"]) if "doubles" in value else _size_of(list(value.values()))
    return sum(map(_size_of, value)) if isinstance(value, list) else 0


def _with_gaps(rows: Array) -> list[list[float | None]]:
    return [[None if math.isnan(cell) else cell for cell in row] for row in rows.tolist()]


def _starts(served: Served, anonymous: bool) -> list[dict[str, object]]:
    """Cases to start from: the prototypes, and then real rows."""
    count = 0 if anonymous else min(_ROWS, _CELLS // served.X.columns.width + 1, len(served.rows))
    rows = served.rows[np.linspace(0, len(served.rows) - 1, count).astype(int)]
    shown, data = served.listed, served.study.data
    names = [*map(served.name, shown), *map(data.row_name, rows)]
    cells = np.vstack([served.cases.array[shown], data.coded[rows].array])
    return [{"name": name, "cells": row} for name, row in zip(names, _with_gaps(cells))]


def _columns(served: Served, shown: list[int]) -> list[dict[str, object]]:
    """Only a column that can be typed brings its levels or words into the page."""
    columns, moves = served.X.columns, served.model.moves((), served.X).values
    return [
        {
            "name": feature.name,
            "cells": columns.cells_of(j).tolist(),
            **((feature.form_field() or {}) if j in shown or feature.levels else {}),
            **({"type": "number"} if not feature.is_typed else {}),
            "moves": [float(f"{v:.7g}") for v in moves[j][:_MOVES]]
            if j in moves and j in shown
            else None,
        }
        for j, feature in enumerate(columns.features)
    ]


def _curve(curve: Channels) -> dict[str, object]:
    ranges = [{"name": name, "cells": cells.tolist()} for name, cells in curve.ranges()]
    return {
        "name": f"The curve from {curve.span(0, -1)}",
        "cells": curve.cells.tolist(),
        "ranges": ranges,
    }


def trying(served: Served) -> list[Section]:
    model, study, title = served.model, served.study, "Try a case"
    anonymous = served.fewest > 1
    columns, is_default = served.X.columns, isinstance(model, DefaultModel)
    script = stored(model) if is_default else stored_nearest(model, columns)
    if script is None or study.data.canvas or study.data.schema.filters:
        return []
    if _size_of(script) > _MOST_NUMBERS:
        way_out = '"protolearn predict --explain" gives the reasons for any case.'
        return [Section(title, f"This model is too large for a page. {way_out}")]
    curves, read = study.data.curves, set(getattr(model, "used_columns_", columns.names))
    in_curves = {j for curve in curves for j in curve.cells.tolist()}
    used = [j for j, name in enumerate(columns.names) if name in read]
    typed = [j for j in used if j not in in_curves and columns.features[j].form_field()]
    shown = sorted(typed, key=lambda j: -served.weights[j])[:_FIELDS]
    if not (starts := _starts(served, anonymous)):
        return []
    form: dict[str, object] = {
        "target": study.roles.target.answer_name,
        "classes": study.held.target.classes.tolist(),
        "prototypes": [served.name(k) for k in range(len(model.prototypes_))],
        "cases": _with_gaps(served.cases.array),
        "relevances": served.weights.tolist(),
        "features": _columns(served, shown),
        "shown": shown,
        "curves": list(map(_curve, curves)),
        "rows": starts,
    }
    text = (
        "Pick a case, and change its values. The answer is the final model's, computed in this "
        "page."
    )
    if anonymous:
        text += " Rare levels and the most extreme values are blurred here, to keep rows private."
    if len(shown) < len(typed):
        text += (
            f" The {len(shown)} most relevant columns are shown; the others keep the case's values."
        )
    return [Section(title, text, [CaseForm(script, form, not anonymous)])]
