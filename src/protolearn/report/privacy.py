"""The one place that keeps single rows out of an anonymous page.

A page is made from `hidden(study)`, which knows no value that fewer than five rows have, and then
passes `without_rows`, which drops whatever shows rows one by one.
"""

import re
from copy import copy
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from ..auto.base import DefaultModel
from ..auto.binning import Binning
from ..auto.terms import Terms
from ..columns.coded import Coded, Columns
from ..columns.feature import Feature
from ..columns.remarks import OfRow
from ..columns.steps import NO_TOKEN, BagSum, Step
from ..columns.table import Table
from ..engine import Array
from ..fitting.contracts import Positive, offers
from ..runtime.privacy import FEWEST_ROWS
from ..studies.common.dataset import Dataset
from ..studies.common.study import Study
from ..studies.common.unlabelled import Unlabelled
from ..studies.evaluate.evaluation import Evaluation
from ..studies.fit.fitting import FitStudy
from ..targets.base import Target
from .page import Cards, Element, Page

_NOTICE = (
    f"This page holds no single row of the table: only means, quantiles and counts of at least "
    f"{FEWEST_ROWS} rows."
)


class _Floor:
    """What a table's columns look like without the values that too few of its rows have."""

    def __init__(self, X: Coded) -> None:
        self.rare: dict[int, Array] = {}  # levels or tokens, by column
        self.ranges: dict[int, tuple[float, float]] = {}
        features = [
            self._masked(j, own, X.columns.own(X.array, j))
            for j, own in enumerate(X.columns.features)
        ]
        self.columns = Columns(tuple(features))

    def _masked(self, j: int, feature: Feature, cells: Array) -> Feature:
        if feature.is_ordered:
            ordered = np.sort(cells[~np.isnan(cells)])
            if len(ordered):
                ends = np.sort(
                    ordered[
                        np.clip([FEWEST_ROWS - 1, -FEWEST_ROWS], -len(ordered), len(ordered) - 1)
                    ]
                )
                self.ranges[j] = ends[0], ends[1]
        feature, self.rare[j] = feature.without_rare(cells, FEWEST_ROWS)
        return feature

    def rows(self, X: Coded) -> Coded:
        cells = X.array.astype(float)
        for j, feature in enumerate(self.columns.features):
            if j in self.ranges:
                cells[:, j] = cells[:, j].clip(*self.ranges[j])
            elif len(self.rare[j]):
                own = X.columns.cells_of(j)[feature.width > 1 :]
                nothing = NO_TOKEN if feature.width > 1 else np.nan
                cells[:, own] = np.where(
                    np.isin(cells[:, own], self.rare[j]), nothing, cells[:, own]
                )
        return Coded(cells, self.columns)

    def _blurred(self, grid: Binning) -> Binning:
        """A knot beyond the last five rows keeps only the rough size of its distance from them."""
        knots, span = grid.knots.copy(), grid.span.copy()
        for own, ends, j in zip(knots, span, grid.numbers):
            low, high = self.ranges.get(j, (-np.inf, np.inf))
            for part in (own, ends):
                inside = part.clip(low, high)
                beyond = np.flatnonzero(np.isfinite(part) & (part != inside))
                sizes = 2 ** np.ceil(np.log2(np.abs(part - inside)[beyond]))
                part[beyond] = (
                    inside[beyond] + np.sign(part - inside)[beyond] * sizes + beyond * sizes / 100
                )
        return replace(grid, knots=knots, span=span)

    def _blank(self, terms: Terms, grid: Binning) -> Terms:
        """A rare level acts as a gap does."""
        table = terms.table.copy()
        for start, size, j in zip(grid.edges, grid.sizes, grid.factors):
            if j < len(self.columns) and size == self.columns.levels[j] + 1:
                table[start + self.rare[j]] = table[start + size - 1]
        return replace(terms, table=table)

    def _blank_step(self, step: Step) -> Step:
        if not isinstance(step, BagSum):
            return step
        owner = next(j for j in self.rare if step.cells[0] in self.columns.cells_of(j))
        is_rare = np.isin(np.arange(len(step.table)), self.rare[owner])
        return replace(step, table=np.where(is_rare[:, None], 0, step.table))

    def model(self, model: BaseEstimator) -> BaseEstimator:
        model = copy(model)
        model.columns_ = self.columns
        if isinstance(model, DefaultModel):
            old, inputs = model.predictor_, model.inputs_
            grid = old.scales.grid
            model.predictor_ = replace(
                old,
                scales=replace(old.scales, grid=self._blurred(grid)),
                nearness=self._blank(old.nearness, grid),
                values=old.values and self._blank(old.values, grid),
            )
            model.grid_ = self._blurred(model.grid_)
            model.inputs_ = replace(inputs, steps=tuple(map(self._blank_step, inputs.steps)))
            model.cases_ = replace(model.cases_, coded=self.rows(model.typical_cases_).array)
        return model


def _unnamed(target: Target, y: Array) -> tuple[Target, dict[str, str]]:
    """With the classes that have too few rows under other names; and those, by the true ones."""
    feature = (
        target.feature.without_rare(y.astype(float), FEWEST_ROWS)[0]
        if len(target.classes)
        else target.feature
    )
    return replace(target, feature=feature), dict(zip(target.feature.levels, feature.levels))


def _renamed(model: BaseEstimator, names: dict[str, str]) -> BaseEstimator:
    if all(old == new for old, new in names.items()):
        return model
    model = copy(model)
    model.classes_ = np.array([names.get(str(label), label) for label in model.classes_])
    if offers(model, Positive):
        model.positive_ = names.get(str(model.positive_), model.positive_)
    return model


def _hidden_evaluation(study: Evaluation) -> Evaluation:
    held = study.assessment
    target, names = _unnamed(held.target, held.y)
    model = replace(study.model, estimator=_renamed(study.model.estimator, names))
    shifts = [replace(own, words="has shifted") for own in study.shifts]
    return replace(study, assessment=replace(held, target=target), model=model, shifts=shifts)


def _hidden_fit(study: FitStudy, data: Dataset, floor: _Floor | None) -> FitStudy:
    target, names = _unnamed(study.roles.target, study.roles.target.known(data.table)[1].y)
    final, *folds = (
        _renamed(floor.model(own) if floor else own, names)
        for own in (study.model.estimator, *study.fold_models)
    )
    return replace(
        study,
        data=data,
        held=replace(study.held, target=target),
        model=replace(study.model, estimator=final),
        fold_models=folds,
        test=study.test and _hidden_evaluation(study.test),
    )


def hidden(study: Study) -> Study:
    """The study, as far as an anonymous page may know it."""
    if isinstance(study, Evaluation):
        return _hidden_evaluation(study)
    if not isinstance(study, FitStudy | Unlabelled):
        return study
    data = study.data
    if floor := _Floor(data.coded) if data.is_dense and not data.is_matrix else None:
        schema = replace(data.schema, features=floor.columns.features)
        data = replace(data, X=floor.rows(data.coded), schema=schema)
    if isinstance(study, FitStudy):
        return _hidden_fit(study, data, floor)
    labels = [replace(own, target=_unnamed(own.target, own.y)[0]) for own in study.known_labels]
    estimator = floor.model(study.model.estimator) if floor else study.model.estimator
    return replace(
        study, data=data, known_labels=labels, model=replace(study.model, estimator=estimator)
    )


def _names_a_row(remark: str, table: Table | None) -> bool:
    """Whether it quotes a value that too few rows have."""
    quoted = [own for own in re.findall(r'"([^"]+)"', remark) if table and not table.get(own)]
    if isinstance(remark, OfRow) or not (table and quoted):
        return isinstance(remark, OfRow)
    texts = (column.text for column in table.columns if column.values is None)
    return any((own.filter(own.is_in(quoted)).unique_counts() < FEWEST_ROWS).any() for own in texts)


def _without_examples(part: Element) -> Element:
    if not isinstance(part, Cards):
        return part
    return Cards([replace(card, examples=()) for card in part.cards if card.size >= FEWEST_ROWS])


def without_rows(page: Page, study: Study) -> Page:
    table = study.data.table if isinstance(study, FitStudy | Unlabelled) else None
    table = study.assessment.table if isinstance(study, Evaluation) else table
    withheld = [remark for remark in page.remarks if _names_a_row(remark, table)]
    sections = [
        replace(section, parts=[_without_examples(p) for p in section.parts if not p.has_rows])
        for section in page.sections
    ]
    return replace(
        page,
        remarks=[remark for remark in page.remarks if remark not in withheld],
        withheld=withheld,
        sections=[new for old, new in zip(page.sections, sections) if new.parts or not old.parts],
        notice=_NOTICE,
    )
