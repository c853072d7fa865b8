"""`impute`, `score_samples`, and the note on rows that are like no prototype."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.impute import KNNImputer
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

import protolearn as pl
from protolearn.cli import main
from protolearn.distances.linear import Fixed
from protolearn.fitting.usual_rows import notes_on_unlike
from protolearn.runtime.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::protolearn.runtime.errors.TableWarning")

MODELS = [
    pl.SOM(),
    pl.SOM(scale="even"),
    pl.GTM((6, 6)),
    pl.KMeans(3, scale=True),
    *(pl.KMeans(3, distance=name) for name in ("cosine", "manhattan", "mahalanobis", "kl")),
    pl.VectorQuantizer(3),
    pl.NeuralGas(6),
    pl.FuzzyCMeans(3),
    pl.Mixture(3),
    pl.Agglomerative(3),
    pl.Divisive(3),
]
CENTRES = 20 + 8 * np.array([[1, 0, 0, 1, 0, 0], [0, 1, 0, 0, 1, 0], [0, 0, 1, 0, 0, 1]])


def groups(n, seed=0):
    rng = np.random.default_rng(seed)
    return CENTRES[rng.integers(3, size=n)] + rng.standard_normal((n, 6))


def emptied(X, share=0.2):
    return np.where(np.random.default_rng(5).random(X.shape) < share, np.nan, X)


def error(filled, X, gappy):
    return np.sqrt(((filled - X)[np.isnan(gappy)] ** 2).mean())


def noted(model, X):
    return len(notes_on_unlike(model, X)) / X.shape[0]


def people(n=300):
    rng = np.random.default_rng(0)
    old = rng.integers(2, size=n)
    days = pd.to_timedelta(1000 * old + rng.integers(30, size=n), "D")
    return pd.DataFrame(
        {
            "id": [f"P{i:04}" for i in range(n)],
            "age": 30 + 40 * old + rng.normal(0, 2, n),
            "visits": pd.array(3 + 20 * old + rng.integers(4, size=n), "Int64"),
            "ward": np.where(old, "geriatric", rng.choice(["east", "west"], n)),
            "retired": pd.array(old == 1, "boolean"),
            "joined": pd.Timestamp("2015-01-01") + days,
        },
        index=np.arange(n)[::-1] * 2,
    )


@pytest.mark.parametrize("has_gaps", [False, True])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_fills_gaps_and_tells_odd_rows(model, has_gaps):
    model = clone(model).fit(emptied(groups(400), 0.1 * has_gaps))
    X = groups(500, 1)
    gappy = emptied(X)
    given = gappy.copy()
    filled = model.impute(given)
    np.testing.assert_array_equal(given, gappy)
    np.testing.assert_array_equal(filled[~np.isnan(gappy)], X[~np.isnan(gappy)])
    assert error(filled, X, gappy) < 1.6  # the noise is 1, and a column's deviation 3.9
    assert model.impute(np.full((1, 6), np.nan))[0] == pytest.approx(X.mean(axis=0), abs=1)
    odd = np.array([[28.0, 28, 28, 20, 20, 20]])
    assert model.score_samples(odd)[0] < np.quantile(model.score_samples(X), 0.01)
    assert noted(model, X) <= 0.012 and noted(model, gappy) <= 0.012


def test_a_map_fills_real_rows_as_well_as_their_neighbours():
    X = scale(load_breast_cancer().data)
    gappy = emptied(X)
    ours, theirs = pl.SOM().fit(gappy).impute(gappy), KNNImputer().fit_transform(gappy)
    assert error(ours, X, gappy) < error(theirs, X, gappy)


@pytest.mark.parametrize("share", [0.2, 0.6])
def test_gaps_make_a_row_neither_usual_nor_odd(share):
    model, X = pl.SOM().fit(groups(600)), groups(2000, 1)
    scores = np.r_[model.score_samples(X), model.score_samples(emptied(X, share))]
    assert roc_auc_score(np.arange(4000) < 2000, scores) == pytest.approx(0.5, abs=0.06)


def test_a_unit_between_the_groups_is_not_usual():
    som = pl.SOM((10, 10)).fit(groups(900))
    between = cdist(som.prototypes_, CENTRES).min(axis=1).argmax()
    assert som.counts_[between] == 0
    assert noted(som, som.prototypes_[[between]]) == 1


def test_tight_and_wide_clusters_are_both_usual():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 800, 4)) * np.repeat([0.2, 3], 400)[:, None]
    X[400:] += 40
    new[400:] += 40
    model = pl.KMeans(2).fit(X)
    tight, wide = np.median(model.score_samples(new).reshape(2, -1), axis=1)
    assert tight == pytest.approx(wide, abs=0.4)
    assert noted(model, np.full((1, 4), 1.5)) == 1  # usual for the wide one, but not here


@pytest.mark.parametrize("model", [pl.KMeans(4), pl.Agglomerative(4)], ids=repr)
def test_a_wild_training_row_is_odd_and_hides_no_other(model):
    X, new = groups(400), groups(300, 1)
    X[0, 0] = 1e5
    model = clone(model).fit(X)
    assert model.score_samples(X).argmin() == 0
    assert noted(model, new + 20 * np.eye(6)[0]) == 1
    assert error(model.impute(emptied(new)), new, emptied(new)) < 1.6


def test_columns_that_the_distance_ignores_still_count():
    X = groups(400)
    model = pl.KMeans(3, distance=Fixed(np.array([1.0, 1, 1, 0, 0, 0]))).fit(X)
    gappy = np.where(np.arange(6) < 3, np.nan, X)
    assert error(model.impute(gappy), X, gappy) < 1.2
    assert noted(model, X[:5] + 30 * np.eye(6)[5]) == 1


@pytest.mark.parametrize(("rows", "columns"), [(40, 6), (60, 30), (150, 200)])
def test_few_new_rows_are_noted_on_a_map_with_more_units_than_rows(rows, columns):
    shares = []
    for seed in range(4):
        X = np.random.default_rng(seed).normal(size=(rows + 500, columns))
        shares.append(noted(pl.SOM((14, 14)).fit(X[:rows]), X[rows:]))
    assert np.mean(shares) <= 0.012


@pytest.mark.parametrize(("first", "size"), [(6, 10), (100, 2), (200, 200)])
@pytest.mark.parametrize("model", [pl.KMeans(3), pl.SOM((5, 5)), pl.NeuralGas(5)], ids=repr)
def test_the_limit_follows_partial_fit(model, first, size):
    X = groups(600)
    model = clone(model).partial_fit(X[:first])
    for start in range(first, len(X), size):
        model.partial_fit(X[start : start + size])
    assert noted(model, groups(2000, 1)) <= 0.015
    assert noted(model, groups(20, 1) + 15) == 1


@pytest.mark.parametrize("kind", [pl.KMeans, pl.SOM, pl.Agglomerative])
def test_a_matrix_has_scores_but_no_gaps(kind):
    X, new = groups(200), np.vstack([groups(300, 1), np.full(6, 40)])
    model, D = kind(3, distance="precomputed").fit(cdist(X, X) ** 2), cdist(new, X) ** 2
    assert model.score_samples(D).argmin() == 300 and 0 < noted(model, D) < 0.015
    with pytest.raises(InputError, match="no gaps"):
        model.impute(D)


@pytest.mark.parametrize("form", [sparse.csr_array, np.asarray])
def test_sparse_rows_have_scores_but_no_gaps(form):
    model = pl.KMeans(3).fit(form(groups(200)))
    new = sparse.csr_array(np.vstack([groups(300, 1), np.full(6, 40)]))
    assert model.score_samples(new).argmin() == 300
    with pytest.raises(InputError, match="no gaps"):
        model.impute(new)


def test_threads_change_nothing():
    X = groups(20_000)
    one, two = (pl.KMeans(20, n_jobs=n).fit(X) for n in (1, 2))
    for method in "impute", "score_samples":
        np.testing.assert_array_equal(*(getattr(m, method)(emptied(X)) for m in (one, two)))


def with_gaps(frame):
    gappy = frame.copy()
    for j in range(6):
        gappy.iloc[j, j] = None
    gappy.iloc[6, 1], gappy.iloc[6, 2], gappy.iloc[7, 3] = 1e6, None, "moon"
    return gappy


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_a_pandas_frame_comes_back_as_it_was_given(zone):
    frame = people()
    frame["joined"] = frame["joined"].dt.tz_localize(zone)
    gappy = with_gaps(frame)
    filled = pl.SOM(scale=True).fit(frame).impute(gappy)
    pd.testing.assert_frame_equal(gappy, with_gaps(frame))
    pd.testing.assert_frame_equal(filled.mask(gappy.isna()), gappy.mask(gappy.isna()))
    assert filled.isna().sum().tolist() == [1, 0, 0, 0, 0, 0]
    assert filled["age"].iloc[1] == pytest.approx(frame["age"].iloc[1], abs=8)
    assert (filled["ward"].iloc[3] == "geriatric") == frame["retired"].iloc[3]
    assert filled["retired"].iloc[4] == frame["retired"].iloc[4]
    assert abs((filled["joined"].iloc[5] - frame["joined"].iloc[5]).days) < 60


@pytest.mark.parametrize("levels", [polars.String, polars.Categorical])
def test_a_polars_frame_keeps_its_types(levels):
    def converted(frame):
        cells = frame.astype(object).where(frame.notna(), None).to_dict("list")
        types = {"ward": levels, "joined": polars.Date, "age": polars.Float32}
        return polars.DataFrame(cells).cast(types)

    gappy = converted(with_gaps(people()))
    model = pl.KMeans(2, scale=True).fit(converted(people()))
    filled = model.impute(gappy)
    assert filled.schema == gappy.schema and filled[7:].equals(gappy[7:])
    assert filled.null_count().row(0) == (1, 0, 0, 0, 0, 0)
    assert date(2015, 1, 1) <= filled["joined"][5] < date(2018, 1, 1)
    assert model.impute(gappy.lazy()).collect().equals(filled)


def test_an_unseen_level_counts_and_a_gap_does_not():
    model, rows = pl.KMeans(2, scale=True).fit(people()), people().head(50)
    empty, unseen = (model.score_samples(rows.assign(ward=ward)) for ward in (None, "moon"))
    assert np.median(empty) > -1.5 and (unseen < empty - 4).all()


@pytest.mark.parametrize(
    "command", [["cluster", "--k", "2"], ["map", "--stream"], ["map", "--anonymous"]]
)
def test_predict_notes_the_rows_and_a_loaded_model_fills_them(command, tmp_path, capsys):
    frame, new = people(500).drop(columns="joined"), tmp_path / "new.csv"
    frame[:300].to_csv(tmp_path / "old.csv", index=False)
    fresh = frame[300:].copy()
    fresh.iloc[0, 1:] = 30.0, 24, "east", True
    fresh.iloc[1, 3], fresh.iloc[2, 1] = "moon", None
    fresh.iloc[:, ::-1].to_csv(new, index=False)
    assert not main([command[0], str(tmp_path / "old.csv"), *command[1:], "--out", f"{tmp_path}/o"])
    capsys.readouterr()
    assert not main(["predict", f"{tmp_path}/o/model.npz", str(new)])
    notes = polars.read_csv(capsys.readouterr().out.encode())["note"]
    assert notes[0] == notes[1] == "it is like no prototype" and notes[2:].count() <= 2
    model = pl.load(tmp_path / "o" / "model.npz")
    scores = model.score_samples(new)
    assert scores[:2].max() < np.quantile(scores, 0.02)
    assert model.impute(new)["age"][2] == pytest.approx(frame["age"].iloc[302], abs=8)
    indexed = fresh.set_index("id")
    pd.testing.assert_frame_equal(model.impute(indexed).mask(indexed.isna()), indexed)
    assert model.impute(indexed).notna().all(axis=None)


@pytest.mark.parametrize("name", ["SOM", "GTM", "KMeans", "Mixture", "Agglomerative", "NeuralGas"])
def test_a_file_of_an_earlier_format_fills_and_scores(name):
    model = pl.load(Path(__file__).parents[1] / "store" / "format1" / f"{name}.npz")
    X = model.prototypes_[model.predict(model.prototypes_)]
    gappy = np.where(np.arange(X.shape[1]) == 0, np.nan, X)
    assert error(model.impute(gappy), X, gappy) < X[:, 0].std()
    assert model.score_samples(X + 100).max() < model.score_samples(X).min()
    assert not notes_on_unlike(model, X + 100)
