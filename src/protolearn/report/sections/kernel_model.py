"""What a kernel model compares, and how."""

from functools import partial

import numpy as np

from ... import plot
from ...columns.coded import Coded
from ...distances.coordinates import coordinates
from ...engine import Array
from ...kernels.svm import SubpolynomialSVC
from ...studies import FitStudy
from ...studies.fit.served import nearest_items, profiles_by_prototype
from ...studies.fit.substrings import telling_substrings
from ..html.figures import Picture
from ..html.page import Element, Section
from ..html.tables import TableView, some_of, table
from .group_traits import side_by_side

_LISTED = 30  # prototypes
_GRAM_ROWS = 200
_SUBSTRINGS = 150

_ITEMS = 3  # that show a prototype


def _form(value: str | float) -> str:
    return value if isinstance(value, str) else f"exponent {value:g}"


def _substrings(study: FitStudy, length: int) -> TableView:
    lines = [
        [label, text, f"{inside:.0%}", f"{outside:.0%}"]
        for label, text, inside, outside in telling_substrings(study, length)
    ]
    caption = f"The substrings of {length} letters that tell most, by the class that is named."
    head = ["class", "substring", "in its sequences", "in the others"]
    return table(caption, head, lines, (_SUBSTRINGS, "substrings"))


def _candidates(study: FitStudy) -> TableView:
    tried = study.model.estimator.candidates_
    Cs, errors = sorted({c.C for c in tried}), {(_form(c.form), c.C): c.error for c in tried}
    lines = [
        [name, *(f"{errors[name, C]:.1%}" for C in Cs)]
        for name in dict.fromkeys(name for name, _ in errors)
    ]
    return table(
        "The error of each candidate on the inner folds.",
        ["form", *(f"C = {C:g}" for C in Cs)],
        lines,
    )


def _real_prototypes(study: FitStudy, labelled: Array) -> list[TableView]:
    data, model = study.data, study.model.estimator
    if data.is_matrix:
        nearest = nearest_items(study, _ITEMS)
        items = [", ".join(map(data.row_name, rows)) for rows in nearest]
        rows = [[j, *cells] for j, cells in enumerate(zip(model.prototype_labels_, items))]
        head = ["prototype", "class", "nearest items"]
        return [
            table(
                "Each prototype, by its real items.",
                head,
                rows,
                (_LISTED, "prototypes"),
                has_rows=True,
            )
        ]
    real = labelled[model.prototype_rows_[:_LISTED]]
    names = [data.row_name(row) for row in real]
    shown = [data.X[row][:300] if data.schema.is_sequence else "" for row in real]
    lines = [[j, *cells] for j, cells in enumerate(zip(model.prototype_labels_, names, shown))]
    caption = "The real row that each prototype is, or is nearest to."
    selections = [some_of(len(real), len(model.prototype_rows_), "prototypes")]
    grids = [table(caption, ["prototype", "class", "row", "start"], lines, None, selections, True)]
    if isinstance(data.X, Coded):
        profiles = profiles_by_prototype(study, labelled)
        vectors = [profiles.overall, *data.X[real].expanded()]
        heads = ["mean of all rows", *names]
        grids.append(
            side_by_side("Those rows.", data.X.columns, profiles.contrasts, heads, vectors, True)
        )
    return grids


def section(study: FitStudy) -> Section:
    data, model, parts = study.data, study.model.estimator, list[Element]()
    kernel, (labelled, (y, *_)) = model.anchors_.kernel, study.roles.target.reader.known(data.table)
    settings = [
        f"{k} = {v}" for k, v in kernel.get_params().items() if k != "n_jobs" and v is not None
    ]
    text = f"Rows are compared by the {type(kernel).__name__} kernel"
    text += f", with {', '.join(settings)}." if settings else "."
    if data.schema.is_sequence:
        parts.append(_substrings(study, max(kernel.get_params().get("length", 0), 4)))
    if data.is_matrix:
        text = "Rows are compared by the given dissimilarities."
        draw = partial(
            plot.scatter, coordinates(data.coded.array)[labelled, :2], study.roles.target.classes[y]
        )
        parts.append(Picture("The items, placed by classical scaling.", draw, has_rows=True))
    elif not kernel.is_dissimilarity:
        some = np.random.default_rng(0).permutation(len(y))[:_GRAM_ROWS]
        K = model.gram(data.X[labelled[some[np.argsort(y[some], kind="stable")]]])
        parts.append(
            Picture(
                "Kernel values among some rows, sorted by class.",
                partial(plot.gram_matrix, K),
                has_rows=True,
            )
        )
        text += (
            " Where the diagonal is over ten times the rest, each row resembles only itself, "
            "and a plain SVM memorises."
        )
    if isinstance(model, SubpolynomialSVC):
        text += (
            f" Inner folds chose the form: {_form(model.chosen_.form)}, with C = "
            f"{model.chosen_.C:g}."
        )
        return Section("The kernel", text, [*parts, _candidates(study)], True)
    return Section(
        "The kernel and the prototypes", text, [*parts, *_real_prototypes(study, labelled)], True
    )
