"""A model of a class or a number, validated on rows that no step of its training has seen."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from ..engine import Array
from ..errors import InputError
from ..frames import Coded
from ..splits import copies, linked
from ..tables import TableModel
from ..tables.model import Features
from ..validation import check_count
from . import remarks
from .alternatives import Alternatives, FewColumns, Leak
from .answers import USUAL_COVERAGE, Answers, Assessment
from .casting import Cast, cast_roles
from .dataset import Dataset
from .evaluation import Evaluation, Outside
from .folds import Split, random_splits, splits_in_time, times_of
from .models import noting
from .output import write_csv
from .prediction import Asked, answer_columns, predictions, with_names
from .recipes import Costs, Wishes, positive_of, recipe_of
from .scores import Scores
from .source import Data, Source
from .streaming import fit_on_all
from .study import Study
from .subjects import numbered
from .validation import Labelled, held_rows, validate


@dataclass(frozen=True, kw_only=True)
class FitStudy(Study):
    """What `fit_study` found.

    Attributes
    ----------
    data : Dataset
    model : TableModel
        The final model, from all `trained_on` labelled rows.
    held : Assessment
        The folds' answers for the rows held out from them; `folds` has each row's fold.
    test : Evaluation or None
        The final model on the test table.
    """

    data: Dataset
    cast: Cast
    model: TableModel
    trained_on: int
    held: Assessment
    folds: Array
    fold_models: list[BaseEstimator]
    by: Sequence[str]
    test: Evaluation | None
    comparison: dict[str, Scores]
    leak: Leak | None
    few_prototypes: Scores | None
    few_columns: FewColumns | None

    @property
    def scores(self) -> Scores:
        return self.held.scores

    def summary(self) -> dict[str, object]:
        target, model, few = self.cast.target, self.model.estimator, self.few_columns
        found = {
            "rows": self.trained_on,
            "features": [
                name for name in self.data.features if name not in self.model.schema.spare
            ],
            "target": target.name,
            "task": "number" if target.is_number else "classes",
            "group": self.cast.group,
            "time": self.cast.time,
            "model": type(model).__name__.lower(),
            "folds": int(self.folds.max()) + 1,
        }
        if not target.is_number:
            positive = self.held.positive
            found |= {
                "classes": target.classes.tolist(),
                "positive": None if positive is None else str(target.classes[positive]),
                "threshold": getattr(model, "threshold_", None),
            }
        leak = self.leak
        return found | {
            **self.held.summary(self.by),
            "test": self.test and self.test.summary(),
            "comparison": {name: scores.summary() for name, scores in self.comparison.items()},
            "leak": leak
            and {"columns": leak.columns, "without": leak.without and leak.without.summary()},
            "columns_chosen": few and few.chosen,
            "left_out": self.data.schema.left_out,
            "remarks": self.data.remarks,
        }

    def texts(self) -> dict[str, str]:
        if not self.test:
            return {}
        write_csv(self.test.rows(), file := io.BytesIO())
        return {"test-rows.csv": file.getvalue().decode()}

    def rows(self) -> Iterator[pl.DataFrame]:
        """A result for each input row; one with a `fold` is from the model that had not seen it."""
        data, target, held = self.data, self.cast.target, self.held
        if data.is_sample:
            yield from predictions(
                self.model, data.source, [], Asked(force=True, labels=[target.name])
            )
            return
        model, X = self.model.estimator, _given(data, self.model.estimator)
        answers = Answers.of(model, X, target.classes, self.model.coverage)
        columns = answer_columns(
            model, X, answers.overruled(held.rows, held.answers), target.classes
        )
        fold = pl.Series([None] * len(data.table), dtype=pl.Int64).scatter(
            held.rows, self.folds + 1
        )
        column = data.table[target.name]
        label = column.text if target.is_number else column.labels
        yield with_names(data.table, data.schema, {"label": label, **columns, "fold": fold})


def _given(data: Dataset, estimator: BaseEstimator) -> Features:
    """The default models set slips aside by themselves; the others get gaps for them."""
    return data.tamed if data.is_dense and not hasattr(estimator, "max_landmarks") else data.X


def _splits(
    data: Dataset, cast: Cast, labelled: Array, rows: Labelled, count: int, seed: int
) -> tuple[list[Split], Array]:
    """The splits of the labelled rows, and the groups that they keep whole."""
    records = copies(rows.X.array if isinstance(rows.X, Coded) else rows.X, rows.y)
    groups = linked(records, rows.subjects)
    if cast.time:
        splits = splits_in_time(
            times_of(data.table, data.table[cast.time], labelled), groups, count
        )
    else:
        splits = random_splits(rows.y, groups, count, seed)
    data.remarks.extend(remarks.on_folds(data, cast, rows.y, records, len(splits), count))
    return splits, groups


def fit_study(
    source: Data,
    target: str | None = None,
    *,
    task: str | None = None,
    order: Sequence[str] | None = None,
    model: str | None = None,
    settings: Mapping[str, object] | None = None,
    monotone: Mapping[str, int] | None = None,
    max_columns: int | None = None,
    positive: str | None = None,
    sensitivity: float | None = None,
    costs: Costs | None = None,
    coverage: float | None = None,
    folds: int = 5,
    group: str | bool | None = None,
    time: str | None = None,
    by: Sequence[str] | str = (),
    test: "Data | None" = None,
    force: bool = False,
    compare: bool = False,
    seed: int = 0,
) -> FitStudy:
    """What `protolearn fit` does.

    Parameters
    ----------
    source : path, data frame or Source
    target : str, optional
        The column to predict; by default it is worked out.
    task : {"classes", "number"}, optional
    order : sequence of str, optional
        The classes, from the lowest to the highest.
    model : str, optional
        An estimator's name in lower case, with the parameters `settings`.
    monotone, max_columns, positive : optional
        As in `AutoLVQ`.
    sensitivity : float, optional
        Choose the threshold that finds this share of the positive rows.
    costs : pair or dict, optional
        Or choose it by the costs of a missed positive and of a false alarm; or by the cost of
        an error on a row of each class.
    coverage : float, optional
        Give sets of classes, or intervals, that hold the truth this often.
    folds : int, default=5
    group : str or False, optional
        The column of subjects; by default it is worked out, and with False there is none.
    time : str, optional
        Validate on rows that are later, by this column, than those learned from.
    by : sequence of str
        Columns whose subgroups are scored.
    test : path or data frame, optional
        Also score the final model on this table; with `force`, even if it is unlike `source`.
    compare : bool, default=False
        Also validate standard models.
    seed : int, default=0

    Returns
    -------
    study : FitStudy
    """
    check_count("--folds", folds, 2)
    by = [by] if isinstance(by, str) else list(by)
    source = Source.of(source).keeping_text(target, group if isinstance(group, str) else None)
    reading = source.read(seed)
    cast = cast_roles(source, reading.table, target, task, order, group, time)
    by = [reading.table[name].name for name in by]
    data = Dataset.of(source, reading, cast.roles, cast.kept(reading))
    data.remarks[:0] = remarks.on_roles(cast)
    if compare and not data.is_dense:
        raise InputError("--compare needs a table, and no sequences or svmlight file.")

    labelled, y = cast.target.known(cast.values(data.table))
    wishes = Wishes(
        model, settings or {}, monotone, max_columns, positive, sensitivity, costs, coverage, seed
    )
    sought = positive_of(cast.target, y, wishes.settings.get("positive", positive))
    recipe = recipe_of(wishes, data, cast.target, sought)
    subjects = numbered(data.table[cast.group]) if cast.group else None
    everyone = Labelled(
        _given(data, recipe.estimator), np.zeros(len(data.table)), subjects, data.table.weights
    )
    rows = replace(everyone.take(labelled) if len(y) < len(data.table) else everyone, y=y)
    splits, groups = _splits(data, cast, labelled, rows, folds, seed)
    stored = TableModel(
        data.schema,
        recipe.estimator,
        tuple(source.options.missing),
        target=cast.target.feature,
        is_ordered=cast.target.is_ordered,
        group=cast.group,
        coverage=coverage,
    )
    test_source = None if test is None else source.for_another(test)
    outside = test_source and Outside.read(stored, test_source, cast.target.name, by)

    level = coverage or USUAL_COVERAGE
    with noting(data.remarks):
        validation = validate(recipe, rows, splits, level, with_final=not source.streams)
        final, count = (
            fit_on_all(recipe, data, cast) if source.streams else (validation.final, len(y))
        )
    stored = stored.holding(final)
    order_held, fold = held_rows(splits)
    held = Assessment(
        cast.target,
        data.table,
        labelled[order_held],
        y[order_held],
        validation.answers,
        groups[order_held],
        sought,
        level,
    )
    tested = outside and outside.evaluated(stored, sought, force, rows.X)
    data.remarks.extend(f"Test table: {remark}" for remark in (tested.remarks if tested else ()))

    others = Alternatives(recipe, rows, splits, held)
    size = len(getattr(final, "prototypes_", ())) + getattr(
        getattr(final, "chosen_", None), "n_landmarks", 0
    )
    with noting([]):
        return FitStudy(
            data=data,
            cast=cast,
            model=stored,
            trained_on=count,
            held=held,
            folds=fold,
            fold_models=validation.models,
            by=by,
            test=tested,
            comparison=others.rivals(seed) if compare else {},
            leak=others.leak(),
            few_prototypes=others.few_prototypes(size),
            few_columns=others.few_columns(validation),
        )
