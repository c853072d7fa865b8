"""How a fitted model shows its prototypes: as a table, and in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import estimator_html_repr

from ..columns.coded import Coded
from ..columns.frames.coding import Frame, frame_of
from ..engine import Array
from ..io.column_names import unique_names
from ..runtime.wording import counted_as, short
from .contracts import (
    Form,
    LabelledPrototypes,
    PrototypeValues,
    Relevances,
    offers,
    tethered_offsets,
)
from .inputs import columns_in

_MOST = 12  # columns, and prototypes; a larger table would not fit a notebook's cell


def table_of_cases(
    leading: Mapping[str, Array], cases: Coded, prototypes: Array, library: str | None
) -> Frame:
    """The `leading` columns, the `cases`, and the share of each level in the `prototypes`."""
    columns = cases.columns
    cells = cases.cells()
    added_names = list(leading)
    added_values = list(leading.values())
    for j, feature in enumerate(columns.features):
        shares = feature.expansion.shares(prototypes[:, columns.span(j)])
        for level, of_level in zip(feature.expansion.share_names, shares.T):
            added_names.append(f"{feature.name} = {level}")
            added_values.append(of_level)
    # The user's columns keep their names, and ours give way.
    added_names = unique_names([*cells, *added_names])[len(cells) :]
    added = list(zip(added_names, added_values))
    before, after = dict(added[: len(leading)]), dict(added[len(leading) :])
    return frame_of(before | cells | after, library)


def _row(cells: Iterable[object], tag: str = "td") -> str:
    texts = (
        short(float(f"{cell:.4g}")) if isinstance(cell, float) else str(cell) for cell in cells
    )
    return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>"


def shown(model: BaseEstimator) -> str:
    """Its form, and a table of its typical cases in its most relevant columns."""
    answers: Sequence[object]
    if offers(model, LabelledPrototypes) and hasattr(model, "prototypes_"):
        answers = model.prototype_labels_.tolist()
    elif offers(model, PrototypeValues):
        answers = model.prototype_values_.tolist()
    else:
        return estimator_html_repr(model)
    columns = columns_in(model)
    cases = getattr(model, "prototypes_")[:_MOST]  # noqa: B009
    weights = model.relevances_ if offers(model, Relevances) else np.full(len(columns), np.nan)
    order = np.argsort(-weights, kind="stable")[:_MOST]
    values = np.array([columns.readable(case, order) for case in cases], object).T
    lines = [
        _row(["", "relevance", *(f"prototype {k}" for k in range(len(cases)))], "th"),
        _row(["answer", "", *answers[:_MOST]], "th"),
    ]
    if (offsets := tethered_offsets(model)) is not None:
        lines.append(_row(["offset", "", *offsets[:_MOST].round(4).tolist()]))
    for j, cells in zip(order, values):
        relevance = "" if np.isnan(weights[j]) else f"{weights[j]:.0%}"
        lines.append(_row([columns.names[j], relevance, *cells]))
    form = f" of the {model.form_} form" if offers(model, Form) else ""
    title = f"{type(model).__name__}{form}, with {counted_as(len(answers), 'prototype')}"
    return f"<p><b>{escape(title)}</b></p><table>{''.join(lines)}</table>"


class Shown:
    """In place of scikit-learn's diagram of the parameters, once the model is fitted."""

    def _repr_html_(self) -> str:
        return shown(self)

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": shown(self)}
