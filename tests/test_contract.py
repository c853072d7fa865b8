"""What every estimator promises."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars
import pytest
import sklearn
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.datasets import load_wine, make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import check_estimator

import protolearn as pl
from protolearn.engine.chunks import threads
from protolearn.fitting import prepare_curves

pytestmark = pytest.mark.slow

# Those with prototypes of rows. `PrepareCurves` and `Forecaster` have tests of their own, below.
NAMES = [
    name
    for name in pl.__all__
    if isinstance(kind := getattr(pl, name), type)
    and issubclass(kind, BaseEstimator)
    and name not in ("PrepareCurves", "Forecaster")
]
CLASSIFIERS = [name for name in NAMES if is_classifier(getattr(pl, name)())]


def make(name):
    model = getattr(pl, name)()
    return model.set_params(n_clusters=3) if "n_clusters" in model.get_params() else model


def for_(name, y):
    """The target as that estimator takes it: for survival, higher values end sooner."""
    if name != "AutoLVQSurvival":
        return y
    ranks = np.unique(np.asarray(y), return_inverse=True)[1].ravel()
    return np.rec.fromarrays([np.ones(len(ranks), bool), 1 / (1 + ranks)], names="event,time")


class SurvivalOfPlainTargets(pl.AutoLVQSurvival):
    """scikit-learn's checks know only targets of one column."""

    def fit(self, X, y):
        return super().fit(X, y if y is None else for_("AutoLVQSurvival", y))

    def score(self, X, y):
        return super().score(X, for_("AutoLVQSurvival", y))


def failed_checks(model):
    """Each of scikit-learn's checks that fails, with its exception."""
    results = check_estimator(model, on_fail=None)
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_check_estimator(name):
    model = SurvivalOfPlainTargets() if name == "AutoLVQSurvival" else getattr(pl, name)()
    if "max_iter" in model.get_params():  # the checks fit some eighty times
        model.set_params(max_iter=10)
    assert not failed_checks(model)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("steps", [("snv", "derivative"), ("log", "baseline", "smooth")])
def test_prepared_curves_pass_every_check(steps, monkeypatch):
    """Most checks have fewer channels than a curve needs, so the filter sees each five times."""
    with pytest.raises(pl.InputError, match="at least 5 channels"):
        pl.PrepareCurves(steps).fit(np.ones((3, 4)))
    filter_of = prepare_curves.filter_of

    def filter_of_repeats(cells, steps):
        wide = filter_of(cells.repeat(5), steps)
        return replace(wide, matrix=wide.matrix[:, 4::5])

    monkeypatch.setattr(prepare_curves, "filter_of", filter_of_repeats)
    assert not failed_checks(pl.PrepareCurves(steps))
    # Those that scikit-learn runs only on its own transformers.
    for check in (
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ):
        check("PrepareCurves", pl.PrepareCurves(steps))


class ForecasterOfColumns(pl.Forecaster):
    """scikit-learn's checks predict from `X` without `y`, but a forecast needs the values of its
    history. So here each column of `X` is a series, and the forecasts are a plain array."""

    def fit(self, X, y=None):
        return super().fit(X)

    def predict(self, X):
        return super().predict(X)["prediction"].to_numpy()

    def score(self, X, y=None):
        """As if the rows came once more."""
        return super().score(np.vstack([X, X]))


ROWS_ARE_STEPS = "The rows are the steps of a series, and no row has an answer of its own."
COLUMNS_BY_NAME = "Columns are found by their names, and their number may change after `fit`."
NOT_FOR_FORECASTS = {
    "check_methods_sample_order_invariance": ROWS_ARE_STEPS,
    "check_methods_subset_invariance": ROWS_ARE_STEPS,
    "check_n_features_in": COLUMNS_BY_NAME,
    "check_n_features_in_after_fitting": COLUMNS_BY_NAME,
    "check_fit2d_predict1d": "A vector is one series, so there is nothing to reshape.",
    "check_fit1d": "A vector is one series, and is taken.",
    "check_dtype_object": "A cell that is no number is read as text, as in a file.",
}
# These ask for a refusal in scikit-learn's words. It comes in the words of the table's reader.
REFUSED_IN_OUR_WORDS = {
    "check_complex_data": "real matrix",
    "check_estimators_empty_data_messages": "0 columns",
    "check_fit2d_1sample": "two different times",
}


@pytest.mark.filterwarnings("ignore")
def test_a_forecaster_passes_the_checks_that_apply():
    failed = failed_checks(ForecasterOfColumns(horizon=2))
    assert failed.keys() == NOT_FOR_FORECASTS.keys() | REFUSED_IN_OUR_WORDS.keys(), failed
    for name, words in REFUSED_IN_OUR_WORDS.items():
        refusal = failed[name].__cause__
        assert isinstance(refusal, pl.InputError) and words in str(refusal)


def test_a_forecaster_takes_gaps_and_other_columns_and_refuses_infinity():
    frame = pd.DataFrame({"value": [1.0, 5.0, np.nan, 1.0, 5.0, 3.0] * 4})
    model = pl.Forecaster(horizon=2).fit(frame)
    assert np.isfinite(model.predict()).all(axis=None)
    pd.testing.assert_frame_equal(model.predict(frame.assign(note="new")), model.predict())
    with pytest.raises(pl.InputError, match="finite"):
        pl.Forecaster().fit(frame.fillna(np.inf))


@pytest.fixture(scope="module")
def wine():
    """The rows, the same with a tenth of their cells empty, and the classes."""
    X, y = load_wine(return_X_y=True, as_frame=True)
    return X, X.mask(np.random.default_rng(0).random(X.shape) < 0.1), y


@pytest.fixture(scope="module", params=NAMES)
def fitted_with_gaps(request, wine):
    _, gappy, y = wine
    return make(request.param).fit(gappy, for_(request.param, y))


def assert_saved_whole(model, X, path):
    pl.save(model, path)
    loaded = pl.load(path)
    assert b'"other"' not in np.load(path)["manifest"].tobytes()
    assert loaded.get_params() == model.get_params()
    for method in ("predict", "predict_proba", "transform"):
        if hasattr(model, method):
            np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))


def test_save_and_load_keep_predictions_and_parameters(fitted_with_gaps, wine, tmp_path):
    X, gappy, _ = wine
    assert_saved_whole(fitted_with_gaps, pd.concat([X, gappy]), tmp_path / "model.npz")


def test_gaps_are_missing_and_infinity_is_refused(fitted_with_gaps, wine):
    assert np.isfinite(fitted_with_gaps.prototypes_).all()
    _, gappy, y = wine
    X = gappy.copy()
    X.loc[3, "hue"] = np.inf
    with pytest.raises(pl.InputError, match="hue"):
        clone(fitted_with_gaps).fit(X, for_(type(fitted_with_gaps).__name__, y))


# The trees share only their matrix of distances among threads, and the defaults need none.
THREADED = {"Agglomerative": {"linkage": "average"}, "Divisive": {"distance": "manhattan"}}


@pytest.mark.parametrize("name", NAMES)
def test_thread_count_changes_nothing_and_a_model_without_gaps_is_saved(
    name, monkeypatch, tmp_path
):
    """These are the largest fits here, so they serve both checks."""
    tasks = []
    submit = threads._Pool.submit

    def noted(*given):
        tasks.append(1)
        return submit(*given)

    monkeypatch.setattr(threads._Pool, "submit", noted)
    X, y = make_blobs(1000 if name in THREADED else 20_000, 8, cluster_std=6, random_state=0)
    model = make(name).set_params(**THREADED.get(name, {}))
    one, three = (clone(model).set_params(n_jobs=n).fit(X, for_(name, y)) for n in (1, 3))
    assert tasks
    np.testing.assert_array_equal(one.prototypes_, three.prototypes_)
    assert_saved_whole(one, X[:200], tmp_path / "model.npz")


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_units_change_no_prediction(name):
    X, y = make_blobs(180, 13, centers=3, cluster_std=5, random_state=0)
    other = X * np.geomspace(1e-4, 1e5, 13) + (0 if name == "AngleGMLVQ" else 100)
    model = make(name).set_params(**({"scale": True} if name == "KNeighborsClassifier" else {}))
    first, second = (clone(model).fit(A[::2], y[::2]).predict(A[1::2]) for A in (X, other))
    np.testing.assert_array_equal(first, second)
    assert (first == y[1::2]).mean() > 0.9


@pytest.mark.parametrize("labels", [["b", "a", "007"], [40, -3, 7], [True, False, True]])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_labels_come_back_as_given(name, labels):
    X, y = make_blobs(
        90,
        centers=[[0, 0], [9, 0], [18, 3]] if labels[0] is not True else [[0, 0], [12, 0], [0, 2]],
        random_state=0,
    )
    X, y = X + np.array([-9, 9]), np.array(labels)[y]  # the classes differ in direction too
    predicted = make(name).fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    assert (predicted == y).mean() > 0.95


@pytest.mark.filterwarnings("ignore:Class")
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_class_of_one_row_and_a_row_in_two_classes(name):
    X, y = make_blobs(40, centers=2, random_state=0)
    X, y = np.vstack([X, X[:1], [[9, 9]]]), np.r_[y, 1 - y[0], 2]
    model = make(name).fit(X, y)
    assert np.isfinite(model.prototypes_).all()
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_frames_of_either_library_are_taken_as_they_are(name, patients, tmp_path):
    X, y, cost = patients(200)
    X = X.astype({"age": "Int64", "smoker": "boolean"})
    X.loc[3, ["age", "site", "smoker"]] = None
    target = cost if "Regressor" in name else for_(name, y)
    model = make_pipeline(make(name)).fit(X, target)[0]
    other = make(name).fit(polars.from_pandas(X), target)
    pl.save(model, tmp_path / "model.npz")
    for found in (other.predict(polars.from_pandas(X)), pl.load(tmp_path / "model.npz").predict(X)):
        np.testing.assert_array_equal(found, model.predict(X))
    if hasattr(model, "relevances_") and hasattr(model, "explain"):
        assert len(model.relevances_) == model.explain(X).shares.shape[1] == X.shape[1]


@pytest.mark.parametrize("name", NAMES)
def test_a_failed_fit_leaves_no_model(name, tmp_path):
    model = make(name)
    with pytest.raises(pl.InputError):
        model.fit(np.array([[1.0, np.inf]] * 9), for_(name, np.arange(9) % 2))
    with pytest.raises(NotFittedError):
        pl.save(model, tmp_path / "model.npz")


@pytest.mark.parametrize("name", [n for n in CLASSIFIERS if "class_weight" in make(n).get_params()])
def test_class_weights_by_text_labels_favour_their_class(name):
    X, y = make_blobs(300, centers=3, cluster_std=4, random_state=0)
    plain, weighted = (
        make(name).set_params(class_weight=w).fit(X, y.astype(str)) for w in (None, {"2": 20})
    )
    assert (weighted.predict(X) == "2").mean() > (plain.predict(X) == "2").mean() + 0.05


def test_a_search_over_a_frame_and_saving_after_routing(patients, tmp_path):
    X, y, _ = patients(200)
    assert GridSearchCV(pl.GMLVQ(), {"rank": [1, 2]}, cv=2).fit(X, y).best_score_ > 0.7
    with sklearn.config_context(enable_metadata_routing=True):
        pl.save(pl.GLVQ().set_fit_request(sample_weight=True).fit(X, y), tmp_path / "model.npz")
    with pytest.raises(pl.InputError, match="position 1"):
        pl.GLVQ().fit(X[:3], ["a", None, "b"])
