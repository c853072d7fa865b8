"""What `AutoLVQ` and `AutoLVQRegressor` promise their users."""

from copy import deepcopy

import numpy as np
import pandas as pd
import polars
import pytest
from sklearn.inspection import permutation_importance
from sklearn.metrics import log_loss

import protolearn as pl


@pytest.fixture(scope="module")
def fitted(patients):
    X, y, cost = patients(1500)
    return X, pl.AutoLVQ().fit(X, y), pl.AutoLVQRegressor().fit(X, cost)


def test_prototypes_are_possible_cases(fitted):
    X, *models = fitted
    for model, outcome in zip(models, ("class", "value")):
        table = model.prototype_table()
        assert isinstance(table, pd.DataFrame) and list(table)[:7] == [outcome, "share", *X]
        for name in ("age", "crp", "shoe"):
            assert table[name].between(X[name].min(), X[name].max()).all()
        np.testing.assert_allclose(table.filter(like="site = ").sum(axis=1), 1)
        assert table["share"].sum() == pytest.approx(1)
    assert table.sort_values("value")["crp"].is_monotonic_increasing


def test_relevances_follow_the_truth(fitted):
    for model in fitted[1:]:
        assert model.relevances_.argmax() == 1 and model.relevances_[4] < 0.01
        assert model.relevances_.sum() == pytest.approx(1)


def test_relevances_of_three_classes_are_what_shuffling_finds():
    rng, y = np.random.default_rng(0), np.arange(1500) % 3
    means = np.array([[-4, -4, 0], [0, 0, 0], [0, 2.5, 0]])  # the first parts only the easy class
    X = means[y] + rng.standard_normal((len(y), 3))
    model = pl.AutoLVQ().fit(X, y)
    found = permutation_importance(model, X, y, scoring="neg_log_loss", random_state=0)
    harms = found.importances_mean
    np.testing.assert_allclose(model.relevances_, harms / harms.sum(), atol=0.05)


def test_wild_cells_change_next_to_nothing(fitted, patients):
    (X, y, _), (new, truth, _) = patients(1500), patients(2000, seed=1)
    X.loc[:2, "crp"], X.loc[5, "age"] = 1e6, -7000
    clean, wild = (
        log_loss(truth, m.predict_proba(new)) for m in (fitted[1], pl.AutoLVQ().fit(X, y))
    )
    assert wild < 1.02 * clean


@pytest.mark.parametrize("channels", [40, 300])
def test_a_gap_in_a_spectrum_costs_nothing_and_a_wild_cell_is_noticed(spectra, channels, tmp_path):
    X, fat = spectra(200, channels)
    X.iloc[0, 9] = 1e4
    pl.save(pl.AutoLVQRegressor().fit(X[:150], fat[:150]), tmp_path / "model.npz")
    model, spoiled = pl.load(tmp_path / "model.npz"), X[150:].to_numpy(copy=True)
    spoiled[np.arange(50), 1 + np.arange(50) * (channels - 2) // 50] = np.tile([np.nan, 1e4], 25)
    spoiled = pd.DataFrame(spoiled, columns=X.columns)
    predicted, clean = model.predict(spoiled), model.predict(X[150:])
    np.testing.assert_allclose(predicted[::2], clean[::2], atol=0.02 * fat.std())
    assert model.is_far(spoiled)[1::2].all() and np.std(clean - fat[150:]) < 0.1 * fat.std()


def test_a_gap_can_tell():
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.5
    X = pd.DataFrame(
        {"tested": np.where(y, np.nan, rng.normal(size=400)), "other": rng.normal(size=400)}
    )
    assert pl.AutoLVQ().fit(X, y).score(X, y) == 1


def test_sets_and_intervals_hold_on_new_rows(fitted, patients):
    (new, y, cost), (_, classifier, regressor) = patients(4000, seed=1), fitted
    sets = classifier.predict_set(new, 0.9)
    for c, label in enumerate(classifier.classes_):
        assert sets[y == label, c].mean() == pytest.approx(0.9, abs=0.04)
    low, high = regressor.predict_interval(new, 0.8).T
    assert ((low <= cost) & (cost <= high)).mean() == pytest.approx(0.8, abs=0.04)
    assert (high - low)[cost > 2000].mean() > 2 * (high - low)[cost < 700].mean()


def test_intervals_widen_where_the_noise_is_larger():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 2))
    y = 9 * X[:, 0] + np.exp(X[:, 1]) * rng.normal(size=3000)
    ends = pl.AutoLVQRegressor(max_prototypes=1).fit(X, y).predict_interval([[0, -0.7], [0, 0.7]])
    calm, noisy = np.diff(ends).ravel()
    assert noisy / calm == pytest.approx(np.exp(1.4), rel=0.25)


def test_a_threshold_finds_the_share_asked_for(fitted, patients):
    new, truth, _ = patients(4000, seed=1)
    model = deepcopy(fitted[1]).set_threshold(sensitivity=0.95)
    assert (model.predict(new)[truth == "ill"] == "ill").mean() == pytest.approx(0.95, abs=0.03)
    assert model.set_threshold(costs=(4, 1)).threshold_ == pytest.approx(0.2)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_direction_holds_exactly_even_against_the_data(patients, direction):
    X, y, cost = patients()
    rows = X.loc[np.arange(20).repeat(50)].assign(age=np.tile(np.linspace(-500, 900, 50), 20))
    classifier = pl.AutoLVQ(monotone={"age": direction}).fit(X, y)
    regressor = pl.AutoLVQRegressor(monotone={"age": direction}).fit(X, cost)
    for answers in (classifier.predict_proba(rows)[:, 0], regressor.predict(rows)):
        assert (direction * np.diff(answers.reshape(20, 50)) >= -1e-12).all()


def test_few_columns_are_all_that_predict_needs(patients):
    X, y, _ = patients()
    model = pl.AutoLVQ(max_columns=2).fit(X, y)
    assert model.used_columns_ == ["age", "crp"]
    np.testing.assert_array_equal(model.predict_proba(X[["crp", "age"]]), model.predict_proba(X))


@pytest.mark.parametrize("library", [lambda X: X.astype({"site": "category"}), polars.from_pandas])
def test_a_counterfactual_is_small_possible_and_flips(fitted, library):
    X, model = fitted[0][:25], fitted[1]
    rows = library(X)
    changed = model.counterfactual(rows, fixed=["age"])
    assert type(changed) is type(rows) and list(changed.dtypes) == list(rows.dtypes)
    assert (model.predict(changed) != model.predict(rows)).all()
    changed = pd.DataFrame({name: changed[name].to_numpy() for name in X})
    differs = (changed != X) & changed.notna()
    assert not differs["age"].any() and differs.sum(axis=1).mean() < 1.7
    assert set(changed["site"]) <= set(X["site"]) and changed["crp"].min() >= fitted[0]["crp"].min()


def test_counterfactuals_of_a_number_and_of_a_classical_model(fitted, patients):
    X, model = fitted[0][:10], fitted[2]
    goals = 1.2 * model.predict(X)
    changed = model.counterfactual(X, to=goals, fixed=["crp"])
    assert (model.predict(changed) >= goals).all() and changed["age"].dtype == X["age"].dtype
    classical = pl.GMLVQ().fit(*patients()[:2])
    assert (classical.predict(classical.counterfactual(X, to="ill")) == "ill").all()
    with pytest.warns(match="No change"):
        assert fitted[1].counterfactual(X, fixed=list(X)).equals(X)


def test_groups_keep_the_confidence_honest():
    rng, subject = np.random.default_rng(0), np.arange(60).repeat(6)
    X, y = rng.normal(size=(60, 8))[subject] + 0.1 * rng.normal(size=(360, 8)), subject % 2
    model = pl.AutoLVQ().fit(X, y, groups=subject)
    assert model.predict_proba(rng.normal(size=(500, 8))).max(axis=1).mean() < 0.65


def test_ordered_classes_keep_their_order(patients):
    X, _, cost = patients()
    y = pd.qcut(cost, 3, ["none", "mild", "severe"])
    model = pl.AutoLVQ(form="additive").fit(X, y)
    assert model.order_.tolist() == ["none", "mild", "severe"]
    assert model.prototype_table()["class"].tolist() == ["none", "mild", "severe"]


def test_weights_count_as_repeats(patients):
    X, _, cost = patients(150)
    counts = np.arange(150) % 3
    weighted = pl.AutoLVQRegressor().fit(X, cost, sample_weight=counts)
    repeated = pl.AutoLVQRegressor().fit(X.loc[X.index.repeat(counts)], cost.repeat(counts))
    np.testing.assert_allclose(weighted.predict(X), repeated.predict(X))


def test_on_more_rows_weights_and_repeats_differ_as_seeds_do(patients):
    X, y, _ = patients(2500)
    counts, new = np.random.default_rng(0).integers(1, 4, len(X)), patients(500, seed=1)[0]
    rows = np.arange(len(X)).repeat(counts)
    weighted = [pl.AutoLVQ(random_state=s).fit(X, y, counts).predict_proba(new) for s in range(3)]
    repeated = pl.AutoLVQ().fit(X.iloc[rows], np.asarray(y)[rows]).predict_proba(new)
    between_seeds = max(np.abs(weighted[0] - other).mean() for other in weighted[1:])
    assert np.abs(weighted[0] - repeated).mean() <= 1.5 * between_seeds
