"""`AutoVQ` finds planted groups of many shapes, and none in one cloud."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

import protolearn as pl

N = 450


def three(rng, shares=(0.5, 0.3, 0.2), apart=7):
    y = rng.choice(3, N, p=shares)
    return rng.normal(apart * np.eye(3)[y]), y


def long(rng):
    y = rng.integers(3, size=N)
    return np.c_[rng.normal(0, 12, N), rng.normal(6 * y)] @ [[1, 1], [-1, 1]], y


def unequal_spread(rng):
    return make_blobs(
        N, centers=[[0, 0], [9, 0], [9, 3]], cluster_std=[1.5, 0.3, 0.3], random_state=0
    )


def rare(rng):
    return three(rng, (0.75, 0.22, 0.03), 9)


def moons(rng):
    return make_moons(N, noise=0.06, random_state=0)


def rings(rng):
    return make_circles(N, noise=0.06, factor=0.5, random_state=3)


def idle_columns(rng):
    X, y = three(rng)
    return np.c_[X, rng.normal(size=(N, 25))], y


def common_size(rng):
    X, y = three(rng)
    return np.c_[X, rng.normal(size=(N, 2))] + rng.normal(0, 15, (N, 1)), y


def read_depth(rng):
    y = rng.integers(3, size=N)
    shares = 0.85 * rng.dirichlet(np.full(40, 5)) + 0.15 * rng.dirichlet(np.ones(40), 3)
    return rng.poisson(shares[y] * rng.lognormal(8.5, 0.8, (N, 1))), y


def mixed(rng):
    X, y = three(rng)
    frame = pd.DataFrame(np.c_[X, X + rng.normal(size=X.shape)]).add_prefix("x")
    frame = frame.mask(rng.random(frame.shape) < 0.1).assign(x0=lambda f: np.exp(f.x0 / 2))
    kind = np.where(rng.random(N) < 0.9, y, rng.integers(3, size=N))
    return frame.assign(kind=np.array(list("abc"))[kind], town=rng.choice(list("uvwxyz"), N)), y


@pytest.fixture(scope="module")
def fitted():
    """A table's rows, their groups and the default model, which is fitted once for all tests."""

    @cache
    def on(make):
        X, y = make(np.random.default_rng(0))
        return X, y, pl.AutoVQ().fit(X)

    return on


@pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
@pytest.mark.parametrize(
    "make",
    [long, unequal_spread, rare, moons, rings, idle_columns, common_size, read_depth, mixed],
)
def test_planted_groups_are_found_and_kept_in_a_file(make, fitted, tmp_path):
    X, y, model = fitted(make)
    assert model.n_clusters_ == y.max() + 1 and model.verdict_ != "none"
    assert adjusted_rand_score(y, model.labels_) > 0.93
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()
    pl.save(model, tmp_path / "model.npz")
    loaded = pl.load(tmp_path / "model.npz")
    assert (loaded.predict(X) == model.labels_).all() and loaded.verdict_ == model.verdict_
    np.testing.assert_array_equal(loaded.relevances_, model.relevances_)


def test_a_chain_has_several_prototypes_and_a_round_group_one(fitted):
    X, _, model = fitted(moons)
    assert np.bincount(model.prototype_labels_).min() > 1
    assert (model.prototype_labels_[model.transform(X).argmin(axis=1)] == model.labels_).all()
    X, _, model = fitted(three)
    np.testing.assert_allclose(model.prototypes_, pd.DataFrame(X).groupby(model.labels_).mean())


def test_relevances_name_the_columns_that_make_the_groups():
    relevances = pl.AutoVQ().fit(idle_columns(np.random.default_rng(1))[0]).relevances_
    assert relevances.sum() == pytest.approx(1) and relevances[:3].sum() > 0.99


def test_whole_numbers_are_shares_only_if_they_follow_their_total():
    rng = np.random.default_rng(0)
    counts, y = read_depth(rng)
    with_age = np.c_[counts, rng.integers(20, 80, N)]
    model = pl.AutoVQ(view="shares").fit(with_age)
    assert model.findings_.view == "shares"
    assert adjusted_rand_score(y, model.labels_) > 0.93 and model.relevances_[-1] == 0
    people = np.c_[rng.integers(20, 80, (N, 3)), rng.lognormal(9, 1, N).round()]
    assert pl.AutoVQ(view="shares").fit(people).findings_.view == "plain"


def test_groups_that_differ_only_in_their_totals_are_found():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=N)
    counts = rng.poisson(np.outer(np.array([1, 10])[y], rng.uniform(5, 50, 8)))
    assert adjusted_rand_score(y, pl.AutoVQ().fit(counts).labels_) == 1


def _curved(rng):
    angle = rng.normal(0, 0.9, N)
    return rng.normal(np.c_[np.cos(angle), np.sin(angle)], 0.12)


CLOUDS = {
    "normal": lambda rng: rng.normal(size=(N, 4)) @ rng.normal(size=(4, 4)),
    "uniform": lambda rng: rng.random((N, 2)),
    "skewed": lambda rng: rng.lognormal(rng.normal(size=(N, 1)), 1, (N, 3)),
    "heavy tails": lambda rng: rng.standard_t(2, (N, 3)),
    "Cauchy": lambda rng: rng.standard_cauchy((N, 3)),
    "curved": _curved,
    "gradient": lambda rng: rng.normal(expit(15 * (rng.random((N, 1)) - np.arange(8) / 7)), 0.03),
    "grades": lambda rng: rng.normal(rng.normal(3, 1, (N, 1)), 1, (N, 6)).round().clip(1, 5),
    "counts": lambda rng: rng.poisson(rng.gamma(2, 1, (N, 1)), (N, 5)),
    "wide": lambda rng: rng.normal(size=(50, 300)),
    "copies": lambda rng: rng.normal(size=(60, 2)).repeat(8, axis=0),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_one_cloud_has_only_a_few_segments(name):
    model = pl.AutoVQ().fit(CLOUDS[name](np.random.default_rng(0)))
    assert model.verdict_ == "none" and model.n_clusters_ <= 6


@pytest.mark.parametrize("apart, verdict", [(0, "none"), (3.6, "overlapping"), (10, "separate")])
def test_the_verdict_follows_the_distance_between_two_groups(apart, verdict):
    rng = np.random.default_rng(0)
    X = rng.normal(apart / 2**0.5 * rng.integers(2, size=(1000, 1)), 1, (1000, 2))
    found = pl.AutoVQ().fit(X).findings_.verdict
    assert found.name == verdict
    if verdict == "overlapping":  # the density midway, over that at a centre, is 2 exp(−apart² / 8)
        assert found.depth == pytest.approx(2 * np.exp(-(apart**2) / 8), abs=0.15)


def test_groups_within_groups_are_named():
    centres = [[0, 0], [0, 4], [30, 0], [30, 4]]
    model = pl.AutoVQ(scale=False).fit(make_blobs(800, centers=centres, random_state=0)[0])
    assert {2, 4} <= {model.n_clusters_, *model.findings_.rivals}


@pytest.mark.parametrize("k", [1, 2, 7, 40])
def test_a_given_number_is_obeyed(k):
    assert len(set(pl.AutoVQ(k, verdict=False).fit(moons(None)[0]).labels_)) == k


@pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
@pytest.mark.parametrize("rows", [300, 6000])
def test_no_order_and_no_seed_changes_the_groups(rows):
    """In a cloud, any chance would show."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(rng.normal(size=(rows, 1)), 1, (rows, 4)).round(1)).add_prefix("x")
    X = X.mask(rng.random(X.shape) < 0.05).assign(side=np.where(X.x0 > 0, "up", "down"))
    shuffled = X.sample(frac=1, random_state=0).iloc[:, ::-1]
    expected = pl.AutoVQ(verdict=False).fit(X).labels_[shuffled.index]
    assert (pl.AutoVQ(verdict=False, random_state=7).fit(shuffled).labels_ == expected).all()


@pytest.mark.parametrize(
    "settings, message", [({"n_clusters": 129}, "at most 128"), ({"view": "best"}, "shares")]
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(pl.InputError, match=message):
        pl.AutoVQ(**settings).fit(moons(None)[0])


@pytest.mark.parametrize("size, apart", [(8, 10), (12, 25), (12, 500)])
def test_a_few_far_rows_are_a_group(size, apart):
    X = np.random.default_rng(0).normal(size=(1000, 4))
    X[:size, :3] += apart
    model = pl.AutoVQ().fit(X)
    assert model.counts_.tolist() == [1000 - size, size] and model.verdict_ == "separate"
    assert model.prototypes_[1, 0] == pytest.approx(apart, abs=1)


def test_one_wild_value_neither_makes_nor_merges_groups():
    X, y = three(np.random.default_rng(0))
    X[0, 0] = -9999
    model = pl.AutoVQ().fit(X)
    assert model.n_clusters_ == 3 and adjusted_rand_score(y[1:], model.labels_[1:]) == 1


def test_a_band_of_a_number_makes_no_group_and_hides_none():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N, 3))
    assert pl.AutoVQ().fit(np.c_[X, X[:, 0] > 0.5]).verdict_ == "none"
    y = rng.integers(2, size=N)
    X[:, 0] += 9 * y
    model = pl.AutoVQ().fit(np.c_[X, y])
    assert model.verdict_ == "separate" and adjusted_rand_score(y, model.labels_) == 1


@pytest.mark.filterwarnings("ignore::protolearn.TableWarning")
def test_a_category_is_filled_in_a_column_that_is_all_empty(fitted):
    X, y, model = fitted(mixed)
    filled = model.impute(X[:20].assign(kind=np.nan))
    assert filled["kind"].tolist() == np.array(list("abc"))[y[:20]].tolist()
