"""A model of a class or a number, validated on rows that no step of its training has seen."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl
from sklearn.base import BaseEstimator

from ...engine import Array
from ...engine.chunks.threads import thread_count
from ...fitting.checks import check_count
from ...fitting.contracts import threshold_of
from ...fitting.table_model import TableModel
from ...runtime.errors import InputError
from ..common import remarks
from ..common.answers import Answers, Assessment
from ..common.dataset import Dataset
from ..common.models import noting
from ..common.output import write_csv
from ..common.results import answer_columns, with_names
from ..common.scores import Scores
from ..common.source import Data, Source
from ..common.study import Study
from ..evaluate.evaluation import Evaluation, Outside
from ..predict.prediction import Asked, predictions
from .alternatives import Alternatives, FewColumns, Leak
from .options import Costs, ModelOptions
from .plan import Plan
from .roles import Roles, find_roles, on_roles
from .validation import held_rows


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
    roles: Roles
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
        target, model, few = self.roles.target, self.model.estimator, self.few_columns
        found = {
            "rows": self.trained_on,
            "features": [
                name for name in self.data.features if name not in self.model.schema.spare
            ],
            "target": target.name,
            "task": "number" if target.is_number else "classes",
            "group": self.roles.group,
            "time": self.roles.time,
            "model": type(model).__name__.lower(),
            "folds": int(self.folds.max()) + 1,
        }
        if not target.is_number:
            positive = self.held.positive
            found |= {
                "classes": target.classes.tolist(),
                "positive": None if positive is None else str(target.classes[positive]),
                "threshold": threshold_of(model),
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
        data, target, held = self.data, self.roles.target, self.held
        if data.is_sample:
            yield from predictions(
                self.model, data.source, [], Asked(force=True, labels=[target.name])
            )
            return
        model, X = self.model.estimator, data.X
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
    time_limit: float | None = None,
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
    time_limit : float, optional
        Seconds for the default model's searches, in all folds together.
    seed : int, default=0

    Returns
    -------
    study : FitStudy
    """
    check_count("--folds", folds, 2)
    source = Source.of(source).keeping_text(target, group if isinstance(group, str) else None)
    reading = source.read(seed)
    roles = find_roles(source, reading.table, target, task, order, group, time)
    by = [reading.table[name].name for name in ([by] if isinstance(by, str) else by)]
    data = Dataset.of(source, reading, roles.names, roles.kept(reading))
    data.remarks[:0] = on_roles(roles)
    if compare and not data.is_dense:
        raise InputError("--compare needs a table, and no sequences or svmlight file.")
    options = ModelOptions(
        model=model,
        settings=settings or {},
        monotone=monotone,
        max_columns=max_columns,
        positive=positive,
        sensitivity=sensitivity,
        costs=costs,
        coverage=coverage,
        seconds=time_limit and time_limit * min(thread_count(None) / (folds + 1), 1),
        seed=seed,
    )
    plan = Plan.of(data, roles, options, folds)
    outside = None
    if test is not None:
        outside = Outside.read(plan.unfitted, source.for_another(test), roles.target.name, by)

    fitted, trained_on, validation = plan.carry_out()
    held = plan.assessed(validation.answers)
    tested = outside.evaluated(fitted, plan.positive, force, plan.rows.X) if outside else None
    data.remarks.extend(map(remarks.of_test_table, tested.remarks if tested else ()))

    others = Alternatives(plan, held.scores)
    with noting([]):
        return FitStudy(
            data=data,
            roles=roles,
            model=fitted,
            trained_on=trained_on,
            held=held,
            folds=held_rows(plan.splits)[1],
            fold_models=validation.models,
            by=by,
            test=tested,
            comparison=others.rivals(seed) if compare else {},
            leak=others.leak(),
            few_prototypes=others.few_prototypes(fitted.estimator),
            few_columns=others.few_columns(validation),
        )
