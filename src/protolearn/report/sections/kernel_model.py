"""What a kernel model compares, and how."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from ... import plot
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

_LISTED = 30  # prototypes, about a screen of them
_GRAM_ROWS = 200  # enough to show the classes' blocks; more only cost time
_SUBSTRINGS = 150  # more would only make the page long
_SHORTEST = 4  # letters of a substring; shorter ones are in nearly every sequence
_START = 300  # letters of a sequence, a few lines of its cell
_ITEMS = 3  # enough to show what a prototype is like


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
    penalties = sorted({candidate.C for candidate in tried})
    errors = {(_form(candidate.form), candidate.C): candidate.error for candidate in tried}
    forms = dict.fromkeys(form for form, _ in errors)
    lines = [[form, *(f"{errors[form, C]:.1%}" for C in penalties)] for form in forms]
    head = ["form", *(f"C = {C:g}" for C in penalties)]
    return table("The error of each candidate on the inner folds.", head, lines)


def _by_items(study: FitStudy) -> TableView:
    labels = study.model.estimator.prototype_labels_
    items = [", ".join(map(study.data.row_name, rows)) for rows in nearest_items(study, _ITEMS)]
    lines = [[k, *cells] for k, cells in enumerate(zip(labels, items))]
    caption = "Each prototype, by its real items."
    head = ["prototype", "class", "nearest items"]
    return table(caption, head, lines, (_LISTED, "prototypes"), has_rows=True)


def _real_prototypes(study: FitStudy, labelled: Array) -> list[TableView]:
    data = study.data
    if data.is_matrix:
        return [_by_items(study)]
    model = study.model.estimator
    real = labelled[model.prototype_rows_[:_LISTED]]
    names = [data.row_name(row) for row in real]
    starts = [data.inputs.text_of(row)[:_START] for row in real]
    lines = [[k, *cells] for k, cells in enumerate(zip(model.prototype_labels_, names, starts))]
    caption = "The real row that each prototype is, or is nearest to."
    head = ["prototype", "class", "row", "start"]
    selections = [some_of(len(real), len(model.prototype_rows_), "prototypes")]
    grids = [table(caption, head, lines, selections=selections, has_rows=True)]
    if data.inputs.has_columns:
        profiles = profiles_by_prototype(study, labelled)
        vectors = [profiles.overall, *data.coded[real].expanded()]
        heads = ["mean of all rows", *names]
        grid = side_by_side(
            "Those rows.", data.coded.columns, profiles.contrasts, heads, vectors, has_rows=True
        )
        grids.append(grid)
    return grids


def _on_kernel(kernel: BaseEstimator) -> str:
    settings = [
        f"{name} = {value}"
        for name, value in kernel.get_params().items()
        if name != "n_jobs" and value is not None
    ]
    said = f"Rows are compared by the {type(kernel).__name__} kernel"
    return f"{said}, with {', '.join(settings)}." if settings else f"{said}."


def _gram_matrix(study: FitStudy, labelled: Array, y: Array) -> Picture:
    sample = np.random.default_rng(0).permutation(len(y))[:_GRAM_ROWS]
    by_class = sample[np.argsort(y[sample], kind="stable")]
    gram = study.model.estimator.gram(study.data.X[labelled[by_class]])
    caption = "Kernel values among some rows, sorted by class."
    return Picture(caption, partial(plot.gram_matrix, gram), has_rows=True)


def section(study: FitStudy) -> Section:
    data = study.data
    target = study.roles.target
    model = study.model.estimator
    kernel = model.anchors_.kernel
    labelled, truth = target.reader.known(data.table)
    text = _on_kernel(kernel)
    parts: list[Element] = []
    if data.schema.is_sequence:
        length = max(kernel.get_params().get("length", 0), _SHORTEST)
        parts.append(_substrings(study, length))
    if data.is_matrix:
        text = "Rows are compared by the given dissimilarities."
        places = coordinates(data.coded.array)[labelled, :2]
        draw = partial(plot.scatter, places, target.classes[truth.y])
        parts.append(Picture("The items, placed by classical scaling.", draw, has_rows=True))
    elif not kernel.is_dissimilarity:
        parts.append(_gram_matrix(study, labelled, truth.y))
        text += (
            " Where the diagonal is over ten times the rest, each row resembles only itself, "
            "and a plain SVM memorises."
        )
    if isinstance(model, SubpolynomialSVC):
        text += (
            f" Inner folds chose the form: {_form(model.chosen_.form)}, with C = "
            f"{model.chosen_.C:g}."
        )
        parts.append(_candidates(study))
        return Section("The kernel", text, parts, is_open=True)
    parts += _real_prototypes(study, labelled)
    return Section("The kernel and the prototypes", text, parts, is_open=True)
