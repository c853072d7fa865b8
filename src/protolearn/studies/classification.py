"""A classifier, validated on rows that no step of its training has seen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from ..engine import Array
from ..errors import InputError
from ..names import CLASSIFIERS, KERNEL_CLASSIFIERS
from ..tables import TableModel
from ..tables.column import folded
from ..tables.roles import check_classes, choose_target
from ..tables.table import listed
from ..validation import check_count
from .dataset import Dataset, Source
from .folds import assign_folds, linked, row_keys
from .models import build, noting
from .prediction import encoded, predictions, results, with_names
from .scores import Scores
from .streaming import check_streams, fit_on_all
from .validation import Validation, compared, validate


@dataclass(frozen=True)
class FitStudy:
    """`labelled` indexes the rows of `data` that `y`, `folds` and `validation` are about."""

    data: Dataset
    model: TableModel
    target: str
    labelled: Array
    trained_on: int
    classes: Array
    y: Array
    folds: Array
    validation: Validation
    scores: Scores
    test: Scores | None
    comparison: dict[str, Scores]

    def summary(self) -> dict[str, Any]:
        def plain(scores: Scores) -> dict[str, Any]:
            a, b = scores.accuracy, scores.balanced
            shares = {
                "accuracy": a.value,
                "balanced_accuracy": b.value,
                "majority_rate": scores.majority,
            }
            return shares | {
                "accuracy_interval": [a.low, a.high],
                "balanced_accuracy_interval": [b.low, b.high],
            }

        return {
            "rows": self.trained_on,
            "features": self.data.features,
            "target": self.target,
            "classes": self.model.classes_.tolist(),
            "model": type(self.model.estimator).__name__.lower(),
            "folds": int(self.folds.max()) + 1,
            **plain(self.scores),
            "test": self.test and plain(self.test),
            "comparison": {name: plain(scores) for name, scores in self.comparison.items()},
            "left_out": self.data.schema.left_out,
            "remarks": self.data.remarks,
        }

    def rows(self) -> Iterator[pl.DataFrame]:
        """A result for each input row; one with a `fold` is from the model that had not seen it."""
        if self.data.is_sample:
            yield from predictions(self.model, self.data.source, [])
            return
        found, table = results(self.model, self.data.X), self.data.table
        found["prediction"] = found["prediction"].astype(self.classes.dtype)
        found["prediction"][self.labelled] = self.validation.predicted
        found["confidence"][self.labelled] = self.validation.probabilities.max(axis=1).round(4)
        fold = pl.Series([None] * len(table), dtype=pl.Int64).scatter(self.labelled, self.folds + 1)
        yield with_names(
            table, self.data.schema, {"label": table[self.target].labels, **found, "fold": fold}
        )


def fit_study(
    source: Any,
    target: str | None = None,
    *,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    folds: int = 5,
    group: str | None = None,
    test: Any = None,
    compare: bool = False,
    seed: int = 0,
) -> FitStudy:
    """What `protolearn fit` does. `source` is a `Source`, a path or a data frame."""
    check_count("--folds", folds, 2)
    source = Source.of(source).keeping_text(target, group)
    table, matrix, total = source.read(seed)
    column, why = choose_target(
        table, target, [*source.ignore, *filter(None, [group, source.sequence])]
    )
    labelled = np.flatnonzero(column.labels.is_not_null().to_numpy())
    y = column.labels.drop_nulls().to_numpy().astype(str)
    classes, index = np.unique(y, return_inverse=True)
    check_classes(column.name, classes.tolist(), len(y))
    data = Dataset.of(source, table, matrix, total, [column.name, group and table[group].name])
    data.remarks.insert(0, f'Took "{column.name}" as the target, {why}.')
    estimator, X = (
        _estimator(model, settings or {}, data, seed),
        data.X[labelled] if len(y) < len(table) else data.X,
    )
    if compare and not data.is_dense:
        raise InputError(
            "--compare needs a table; the other models take no sequences or svmlight files."
        )
    held_back = (
        None
        if test is None
        else _test_rows(replace(source, table=test, example=None), data, column.name)
    )

    keys = row_keys(X)
    groups = linked(keys, table[group].categories[labelled] if group else None)
    fold = assign_folds(index, groups, folds, np.random.default_rng(seed))
    data.remarks.extend(_remarks(data, classes, index, keys, fold, folds, group))
    with noting([]):
        validation = validate(estimator, X, y, classes, fold)
        comparison = compared(estimator, X, y, fold, groups, seed) if compare else {}
    with noting(data.remarks):
        trained_on = fit_on_all(estimator, data, column.name) if source.streams else len(y)
        estimator = estimator if source.streams else estimator.fit(X, y)
    scores, tested = Scores.of(y, validation.predicted, groups), None
    if compare:
        comparison = {type(estimator).__name__: scores} | comparison
    if held_back is not None:
        tested = Scores.of(held_back[1], estimator.predict(held_back[0]))
        if seen := np.isin(row_keys(held_back[0]), keys).sum():
            data.remarks.append(
                f"{seen:,} test rows are identical to training rows, which flatters the test."
            )
    fitted = TableModel(data.schema, estimator, tuple(source.options.missing))
    return FitStudy(
        data,
        fitted,
        column.name,
        labelled,
        trained_on,
        classes,
        y,
        fold,
        validation,
        scores,
        tested,
        comparison,
    )


def _estimator(name: str | None, settings: Mapping[str, Any], data: Dataset, seed: int) -> Any:
    # Standardising would blow up the rare entries of a table that is mostly zeros.
    scale = data.is_dense and np.count_nonzero(data.X[:1000]) > 0.1 * data.X[:1000].size
    estimator = build(
        name or ("autolvq" if data.is_dense else "svm"),
        CLASSIFIERS,
        settings,
        random_state=seed,
        scale=bool(scale),
    )
    if not data.is_dense and type(estimator).__name__ not in KERNEL_CLASSIFIERS:
        takers = ", ".join(choice.lower() for choice in KERNEL_CLASSIFIERS)
        raise InputError(
            f"{type(estimator).__name__} takes no sequences or svmlight files; these do: {takers}."
        )
    check_streams(estimator, data)
    return estimator


def _test_rows(source: Source, data: Dataset, target: str) -> tuple[Any, Array]:
    parts, labels = [], []
    for table, X in encoded(
        data.schema,
        replace(source, stream=False, scheduler=None).keeping_text(target),
        data.remarks,
    ):
        own = table[target if table.headed else str(data.table.names.index(target) + 1)].labels
        parts.append(X[own.is_not_null().to_numpy()])
        labels += own.drop_nulls().to_list()
    if not labels:
        raise InputError("The test table has no labelled rows.")
    known = set(data.table[target].labels.drop_nulls().unique())
    loose = {folded(label): label for label in known}
    labels = [label if label in known else loose.get(folded(label), label) for label in labels]
    if new := sorted(set(labels) - known):
        data.remarks.append(
            "The test table has classes that training has not, and they count as errors: "
            f"{listed(new)}."
        )
    return parts[0] if len(parts) == 1 else np.concatenate(parts), np.array(labels)


def _remarks(
    data: Dataset, classes: Array, y: Array, keys: Array, fold: Array, asked: int, group: str | None
) -> Iterator[str]:
    table, count = data.table, fold.max() + 1
    if data.is_sample:
        yield (
            f"Validation and figures use a random {len(table):,} of the {data.total:,} rows; the "
            "model learns from all."
        )
    if len(y) < len(table):
        yield f"{len(table) - len(y):,} rows have no label, and were left out of training."
    for label in {"NA", "N/A", "NaN", "nan", "NULL", "null"} & set(classes.tolist()):
        yield f'"{label}" was taken as a class; pass --missing {label} if it means no label.'
    if repeats := len(keys) - len(np.unique(keys)):
        yield f"{repeats:,} rows repeat another; identical rows were kept in the same fold."
    if group:
        yield f'Rows with the same "{table[group].name}" were kept in the same fold.'
    elif (name := data.schema.identifier) and table[name].text.drop_nulls().is_duplicated().any():
        yield (
            f'"{name}" repeats. If it names a subject, pass --group "{name}", or the accuracy is '
            "flattered."
        )
    if count < asked:
        yield f"There are only {count} distinct rows or groups, so {count} folds."
    if (rare := classes[np.bincount(y) < count]).size:
        yield (
            "With fewer rows than folds, these classes are hardly validated: "
            f"{listed(rare.tolist())}."
        )
