"""What every estimator promises."""

import numpy as np
import polars
import pytest
import sklearn
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.datasets import load_wine, make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import protolearn as pl
from protolearn.engine.chunks import threads

pytestmark = pytest.mark.slow

NAMES = [
    n
    for n in pl.__all__
    if isinstance(kind := getattr(pl, n), type)
    and issubclass(kind, BaseEstimator)
    and n not in ("PrepareCurves", "Forecaster")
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


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_check_estimator(name):
    model = SurvivalOfPlainTargets() if name == "AutoLVQSurvival" else getattr(pl, name)()
    if "max_iter" in model.get_params():  # the checks fit some eighty times
        model.set_params(max_iter=10)
    results = check_estimator(model, on_fail=None)
    assert not {
        r["check_name"]: str(r["exception"])[:400] for r in results if r["status"] == "failed"
    }


@pytest.mark.parametrize("name", NAMES)
def test_save_and_load_keep_predictions_and_parameters(name, tmp_path):
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = make(name).fit(X, for_(name, y))
    pl.save(model, tmp_path / "model.npz")
    loaded = pl.load(tmp_path / "model.npz")
    assert b'"other"' not in np.load(tmp_path / "model.npz")["manifest"].tobytes()
    assert loaded.get_params() == model.get_params()
    for method in ("predict", "predict_proba", "transform"):
        if hasattr(model, method):
            np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(model, method)(X))


# The trees share only their matrix of distances among threads, and the defaults need none.
THREADED = {"Agglomerative": {"linkage": "average"}, "Divisive": {"distance": "manhattan"}}


@pytest.mark.parametrize("name", NAMES)
def test_thread_count_changes_nothing(name, monkeypatch):
    tasks, submit = [], threads._Pool.submit
    monkeypatch.setattr(threads._Pool, "submit", lambda *given: tasks.append(1) or submit(*given))
    X, y = make_blobs(1000 if name in THREADED else 20_000, 8, cluster_std=6, random_state=0)
    model = make(name).set_params(**THREADED.get(name, {}))
    one, two = (clone(model).set_params(n_jobs=n).fit(X, for_(name, y)).prototypes_ for n in (1, 3))
    assert tasks
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize("name", NAMES)
def test_gaps_are_missing_and_infinity_is_refused(name):
    X, y = load_wine(return_X_y=True, as_frame=True)
    X, y = X.mask(np.random.default_rng(0).random(X.shape) < 0.1), for_(name, y)
    assert np.isfinite(make(name).fit(X, y).prototypes_).all()
    X.loc[3, "hue"] = np.inf
    with pytest.raises(pl.InputError, match="hue"):
        make(name).fit(X, y)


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
