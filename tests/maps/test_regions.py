"""A map's regions are the groups of its rows."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

import protolearn as pl

X, y = make_blobs([300, 100, 200], centers=7 * np.eye(3), random_state=0)


def agreement(model, rows, truth):
    return adjusted_rand_score(truth, model.regions_[model.predict(rows)])


@pytest.fixture(scope="module")
def som():
    """The default map, whose rows were overwritten before anything asked for its regions."""
    rows = X.copy()
    model = pl.SOM().fit(rows)
    rows[:] = 0
    return model


@pytest.fixture(scope="module")
def gtm():
    return pl.GTM().fit(X)


@pytest.fixture(scope="module")
def chain():
    return pl.SOM(20).fit(X)


@pytest.mark.parametrize("name", ["som", "gtm", "chain"], ids=["SOM", "GTM", "chain"])
def test_regions_are_numbered_by_size_and_stored_without_rows(name, request, tmp_path):
    model = request.getfixturevalue(name)
    pl.save(model, tmp_path / "map.npz")
    for copy in (pl.load(tmp_path / "map.npz"), pickle.loads(pickle.dumps(model))):
        assert np.bincount(copy.regions_, copy.counts_).tolist() == [300, 200, 100]
        assert agreement(copy, X, y) == 1 and copy.verdict_ == "separate"
    assert not any(array.shape == X.shape for array in np.load(tmp_path / "map.npz").values())


def test_regions_are_those_of_the_rows_as_they_were_fitted(som):
    assert agreement(som, X, y) == 1


def test_there_can_be_many_regions_and_bent_ones():
    rows, truth = make_blobs(2000, centers=10 * np.argwhere(np.ones((4, 5))), random_state=0)
    assert agreement(pl.SOM().fit(rows), rows, truth) > 0.98
    rows, truth = make_moons(600, noise=0.05, random_state=0)
    assert agreement(pl.SOM().fit(rows), rows, truth) > 0.98


@pytest.mark.parametrize("count", [1, 2, 15])
def test_a_given_number_of_regions_is_obeyed(count):
    assert len(set(pl.SOM(n_regions=count).fit(X).regions_)) == count


def test_a_learned_distance_keeps_idle_columns_off_the_sheet():
    rows = np.c_[X, np.random.default_rng(0).normal(size=(len(X), 60))]
    model = pl.SOM(distance="auto", scale=True).fit(rows)
    assert agreement(model, rows, y) == 1 and model.relevances_[:3].sum() > 0.99
    is_idle = model.findings_.is_idle
    assert is_idle.sum() >= 57  # one column in fifty is related by chance
    assert (model.predict(np.where(is_idle, -rows, rows)) == model.labels_).all()


def test_a_matrix_has_regions():
    D = cdist(X[::3], X[::3], "sqeuclidean")
    assert agreement(pl.SOM(distance="precomputed").fit(D), D, y[::3]) == 1


def test_more_regions_than_units_are_refused():
    with pytest.raises(pl.InputError, match="4 units"):
        pl.SOM((2, 2), n_regions=6).fit(X)
