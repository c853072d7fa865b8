"""Which kind of target a column is, or a fitted model has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..columns.cells.column import Column
from ..columns.kinds.number import Number
from ..columns.kinds.several_answers import SeveralAnswers
from ..columns.load.target_column import holds_classes
from ..columns.span import Span
from ..columns.table import Table
from ..engine import Array
from ..fitting.checks import check_number
from ..fitting.ridge import ridge_slopes
from ..io.column_names import words_of_name
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .classes import Classes
from .counts import Count, look_like_counts
from .events import Event
from .quantile import Quantile
from .quantity import Quantity
from .target import Target

TASKS = ("classes", "number", "count", "event", "quantile")
_COUNTED = re.compile(
    r"\b(counts?|claims|visits|accidents|defects|incidents|goals|admissions|calls|children|awards"
    r"|number of|n of|no of|num)\b|^n "
)
_GRADED = re.compile(r"\b(grade|rating|stars?|quality|score|stage|severity|level|satisfaction)\b")
_CODED = re.compile(
    r"\b(class|classes|label|labels|species|digit|type|category|variety|code|group)\b"
)
_FEWEST_COUNTS = 4  # distinct values; fewer are classes, unless the name says that they count
_THIN = 0.15  # of the rows lie in the upper half of a count's range, at most
_AS_GOOD = 0.8  # of what the best numbering of the classes explains, their own order must
_MEASURED = 4000  # rows are enough to see whether the order tells; more only cost time
_FEWEST_MEASURED = 50  # rows; half of fewer teach a regression too little
_MOST_COLUMNS = 200  # keep that regression quick
_CLEARLY_EXPLAINED = 10  # rows' worth of the variance; less may be chance


@dataclass(frozen=True)
class TargetOptions:
    """What the user says of the target; `fit_study` describes each."""

    task: str | None = None
    order: Sequence[str] | None = None
    exposure: str | None = None
    duration: str | None = None
    positive: str | None = None
    censored: Sequence[str] | str | None = None
    quantile: float | None = None


def _held_out_guesses(X: Array, outputs: Array) -> Array:
    """For each half of the rows, by a ridge regression on the other half."""
    guessed = np.empty(outputs.shape)
    is_first = np.arange(len(X)) % 2 == 0
    for half in (is_first, ~is_first):
        slopes = ridge_slopes(X[half].T @ X[half], X[half].T @ outputs[half], 1.0)
        guessed[~half] = X[~half] @ slopes
    return guessed


def _order_tells(table: Table, column: Column) -> bool | None:
    """Whether held-out rows are told apart about as well along the values' own order as along the
    best other numbering of them; None if the columns tell too little."""
    rows = np.flatnonzero(~np.isnan(column.numbers))
    rows = np.random.default_rng(0).permutation(rows)[:_MEASURED]
    others = [
        other
        for other in table.columns
        if other is not column and table.kinds[other.name].name == Number.kind
    ]
    if not others or len(rows) < _FEWEST_MEASURED:
        return None
    cells = np.column_stack([other.numbers[rows] for other in others[:_MOST_COLUMNS]])
    ranks = cells.argsort(axis=0).argsort(axis=0) / len(rows) - 0.5
    _, index = np.unique(column.numbers[rows], return_inverse=True)
    is_of_class = index[:, None] == np.arange(index.max() + 1)
    classes = is_of_class - np.bincount(index) / len(index)
    guessed = _held_out_guesses(ranks, classes)

    def explained(numbering: Array) -> float:
        return float(1 - ((classes - guessed) @ numbering).var() / (classes @ numbering).var())

    best = max(map(explained, np.eye(classes.shape[1])))
    along = explained(np.arange(classes.shape[1], dtype=float))
    if max(best, along) * len(rows) < _CLEARLY_EXPLAINED:
        return None
    return along >= _AS_GOOD * best


def _of_few_numbers(table: Table, column: Column) -> Target:
    """Numbers of which there are so few that they could be classes."""
    y = column.numbers[~np.isnan(column.numbers)]
    words = words_of_name(column.name)
    values = np.unique(y)
    if len(values) < 3 or _CODED.search(words) or column.text.str.contains(r"^0\d").any():
        return Classes.of(column)
    if (values % 1).any():
        return Quantity.of(table, column)
    if _COUNTED.search(words) and values[0] >= 0:
        return Count.of(table, column)
    in_order = [f"{value:.0f}" for value in values]
    if _GRADED.search(words):
        return Classes.of(column, in_order)
    order_tells = _order_tells(table, column)
    # Counts start at 0 and thin out, where the steps of a rating are all in use.
    thins_out = values[0] == 0 and (y > values[-1] / 2).mean() < _THIN
    fewest = _FEWEST_COUNTS if order_tells else _FEWEST_COUNTS + 1
    if order_tells is not False and thins_out and len(values) >= fewest:
        return Count.of(table, column)
    if order_tells and len(values) > 3:
        return Classes.of(column, in_order)
    return Classes.of(column)


def task_of(asked: TargetOptions) -> str | None:
    """The task that the user's options name or imply."""
    implied = {
        "event": asked.duration or asked.censored,
        "count": asked.exposure,
        "quantile": asked.quantile is not None,
    }
    task = asked.task or next((task for task, given in implied.items() if given), None)
    if task not in (None, *TASKS):
        raise InputError(f'--task must be one of {listed(TASKS)}, not "{task}".')
    for option, given, needed in (
        ("order", asked.order, "classes"),
        ("exposure", asked.exposure, "count"),
        ("duration", asked.duration, "event"),
        ("censored", asked.censored, "event"),
        ("quantile", asked.quantile is not None, "quantile"),
    ):
        if given and task not in (None, needed):
            raise InputError(f"--{option} is for {needed}, so it does not go with --task {task}.")
    if task is None and asked.order:
        return "classes"
    return task


def target_in(table: Table, column: Column, asked: TargetOptions, follow_up: Span | None) -> Target:
    """The kind of target that `column` is; with a `follow_up` time, an event."""
    task = task_of(asked)
    if follow_up:
        censored = [asked.censored] if isinstance(asked.censored, str) else asked.censored
        return Event.of(table, column, follow_up, asked.positive, censored or ())
    if task == "event":
        raise InputError("Which column has the follow-up time? Name it with --duration.")
    if task == "count":
        span = Span.of(table, asked.exposure) if asked.exposure else None
        return replace(Count.of(table, column), span=span, is_confirmed=bool(asked.task))
    if task == "quantile":
        level = 0.5 if asked.quantile is None else asked.quantile
        check_number("--quantile", level, 0, 1, strict=True)
        return Quantile(Quantity.of(table, column).feature, level=level)
    if task == "number":
        return replace(Quantity.of(table, column), is_confirmed=True)
    if task or asked.order or column.order:
        return Classes.of(column, asked.order or column.order, is_asked=bool(asked.order))
    return _by_its_values(table, column, has_positive=bool(asked.positive))


def _by_its_values(table: Table, column: Column, has_positive: bool) -> Target:
    """Where the user has named no task."""
    kind = table.kinds[column.name].name
    if kind == SeveralAnswers.kind:
        raise InputError(
            f'The cells of "{column.name}" hold several answers, and one is predicted at a time. '
            "Add a column that says yes or no for the answer that you want, and name it with "
            "--target. Or pass --task classes, for a class of each combination."
        )
    if holds_classes(table, column):
        are_numbers = kind == Number.kind and not column.parsed.words.size
        if are_numbers and not has_positive:
            return _of_few_numbers(table, column)
        return Classes.of(column)
    number = Quantity.of(table, column)
    _, truth = number.reader.known(table)
    could_count = truth.y.min() >= 0 and not (truth.y % 1).any()
    is_named = could_count and _COUNTED.search(words_of_name(column.name))
    return Count(number.feature) if is_named or look_like_counts(truth.y) else number
