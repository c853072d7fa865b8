"""`fit_study`: the options of `protolearn fit`, as the keywords of a function."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

from sklearn.base import BaseEstimator

from ...io.reading import Readable
from ..data.source import Data, Source
from ..fit_options import Costs, FitOptions
from .study import FitStudy, study_of


def fit_study(
    source: Data,
    target: str | None = None,
    *,
    task: str | None = None,
    order: Sequence[str] | None = None,
    quantile: float | None = None,
    exposure: str | None = None,
    duration: str | None = None,
    at: Sequence[float] = (),
    censored: Sequence[str] | str | None = None,
    weight: str | None = None,
    prevalence: float | None = None,
    model: str | BaseEstimator | None = None,
    form: str | None = None,
    scale: str | None = None,
    anonymous: bool = False,
    settings: Mapping[str, object] | None = None,
    monotone: Mapping[str, int] | None = None,
    max_columns: int | None = None,
    positive: str | None = None,
    sensitivity: float | None = None,
    costs: Costs | None = None,
    coverage: float | None = None,
    folds: int = 5,
    group: str | bool | None = None,
    time: str | bool | None = None,
    site: str | None = None,
    repeats: int | None = None,
    permutations: int = 0,
    beyond: Sequence[str] | str = (),
    by: Sequence[str] | str = (),
    test: "Data | None" = None,
    matrix: "Readable | None" = None,
    force: bool = False,
    compare: bool = False,
    paper: bool = False,
    time_limit: float | None = None,
    seed: int = 0,
) -> FitStudy:
    """What `protolearn fit` does.

    Parameters
    ----------
    source : path, data frame or Source
    target : str, optional
        The column to predict; by default it is worked out.
    task : {"classes", "number", "count", "event", "quantile"}, optional
    order : sequence of str, optional
        The classes, from the lowest to the highest.
    quantile : float, optional
        Predict this quantile of a number, in place of its mean.
    exposure : str, optional
        The column with the span over which each row's count was taken.
    duration : str, optional
        The column with the time to the event, or to the end of the follow-up; or "start,end" for
        two columns of dates, or for the times of entry and of exit.
    censored : str or sequence of str, optional
        The values of the target that mark a follow-up without an event.
    weight : str, optional
        The column of sampling weights.
    prevalence : float, optional
        The share of the positive class where the model will be used.
    at : sequence of float
        The times at which survival is given and checked; by default three round ones.
    model : str or estimator, optional
        One of protolearn's estimators or its name in lower case, with the parameters `settings`.
    scale : {"even", "standard", "none"}, optional
        For a classical model, as in `cluster_study`. By default, a model that is given by its name
        gets "even", and an estimator keeps its own `scale`.
    anonymous : bool, default=False
        Whether all that the model and the report hold must rest on five rows, or subjects.
    form, monotone, max_columns, positive : optional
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
    time : str or False, optional
        Validate on rows that are later, by this column, than those learned from. By default that is
        done if the rows drift, and with False never.
    site : str, optional
        Predict each value of this column from the others, and score within each.
    repeats : int, optional
        How often to validate on new folds; by default, until a small table's score is steady.
    permutations : int, default=0
        Repeat the whole procedure so often on shuffled labels, for a p-value.
    beyond : sequence of str
        Measure what the other columns add to these.
    by : sequence of str
        Columns whose subgroups are scored.
    test : path or data frame, optional
        Also score the final model on this table; with `force`, even if it is unlike `source`.
    matrix : path, data frame or array, optional
        Dissimilarities between the rows, to learn from in place of the table's columns.
    compare : bool, default=False
        Also validate standard models, every form, and the model on fewer rows.
    paper : bool, default=False
        Add what a paper on a prediction model needs to the report, and its tables as files.
    time_limit : float, optional
        Seconds for the default model's searches, in all folds together.
    seed : int, default=0

    Returns
    -------
    study : FitStudy
    """
    settings = settings or {}
    given = locals()
    options = FitOptions(**{field.name: given[field.name] for field in fields(FitOptions)})
    source = Source.of(source)
    return study_of(replace(source, anonymous=anonymous or source.anonymous), options)
