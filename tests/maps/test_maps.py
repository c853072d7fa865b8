import networkx as nx
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

import protolearn as pl
from protolearn import maps
from protolearn.maps import Lattice, Tree

X, y = load_iris(return_X_y=True)
CLOUD = np.random.default_rng(0).standard_normal((1200, 3)) * [3, 2, 0.3]
LATTICES = [
    Lattice(6, 5, hexagonal, toroidal) for hexagonal in (True, False) for toroidal in (True, False)
]


def pulls(lattice, radius, bubble):
    apart = lattice.apart(*np.indices((len(lattice),) * 2))
    return apart <= radius + 1e-9 if bubble else np.exp(-(apart**2) / (2 * radius**2))


def test_inner_units_of_a_hexagonal_map_have_six_neighbours():
    degree = np.bincount(Lattice.of((11, 7)).edges()[0]).reshape(11, 7)
    assert (degree[1:-1, 1:-1] == 6).all() and degree[0, 0] == 2
    assert set(np.bincount(Lattice.of((4, 5), toroidal=True).edges()[0])) == {6}
    assert list(np.bincount(Lattice.of(4).edges()[0])) == [1, 2, 2, 1]


@pytest.mark.parametrize("neighborhood", ["gaussian", "bubble"])
@pytest.mark.parametrize("lattice", LATTICES)
def test_a_batch_and_an_online_step_follow_the_formula(lattice, neighborhood):
    W, H = CLOUD[:30], pulls(lattice, 1.5, neighborhood == "bubble")
    topology = "hexagonal" if lattice.hexagonal else "rectangular"
    som = pl.SOM(
        (6, 5),
        topology=topology,
        toroidal=lattice.toroidal,
        neighborhood=neighborhood,
        radius=1.5,
        init=W,
        max_iter=1,
    )
    pull = H[cdist(CLOUD, W).argmin(axis=1)]
    W = pull.T @ CLOUD / pull.sum(axis=0)[:, None]
    np.testing.assert_allclose(som.fit(CLOUD).prototypes_, W, atol=1e-10)
    row = np.array([[1.0, np.nan, 0.5]])
    h = H[np.nansum((row - W) ** 2, axis=1).argmin()]
    expected = W + 30 / 1201 * (h * (h > 1e-3))[:, None] * np.nan_to_num(row - W)
    np.testing.assert_allclose(som.partial_fit(row).prototypes_, expected, atol=1e-9)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"solver": "online"},
        {"solver": "online", "distance": "manhattan"},
        {"init": "random"},
        {"distance": "manhattan", "max_iter": 8},
        {"neighborhood": "bubble"},
    ],
)
def test_a_sheet_is_mapped_in_order(settings):
    som = pl.SOM((8, 10), **settings).fit(CLOUD)
    assert som.topographic_error(CLOUD) < 0.12
    assert som.quantization_error(CLOUD) < 1.1
    assert som.hits_.sum() == len(CLOUD) and som.u_matrix_.shape == som.component_planes_[
        0
    ].shape == (8, 10)


def test_the_relational_som_equals_the_vector_som():
    data, start = CLOUD[:200], np.arange(12)
    D = cdist(data, data, "sqeuclidean")
    vector = pl.SOM((3, 4), init=data[start]).fit(data)
    relational = pl.SOM((3, 4), init=start, distance="precomputed").fit(D)
    np.testing.assert_allclose(relational.prototypes_ @ data, vector.prototypes_, atol=1e-8)
    np.testing.assert_array_equal(relational.predict(D), vector.labels_)
    median = pl.SOM((3, 4), distance="precomputed", median=True).fit(D)
    assert len(set(median.medoid_indices_)) == 12 and median.topographic_error(D) < 0.3


def test_units_without_a_majority_stay_undefined():
    som = pl.SOM(3, init=[[0], [5], [10]], radius=0.01).fit([[0], [5], [10]])
    som.label_units([[0], [0], [0], [5], [5]], list("aabab")).value_units(
        [[0], [0], [10]], [1, 3, 7]
    )
    assert som.unit_labels_.tolist() == ["a", None, None]
    assert som.classify([[9]]).tolist() == ["a"] and som.regress([[1], [6]]).tolist() == [2, 7]


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_gtm_climbs_the_likelihood_of_its_mixture(gaps):
    data = np.where(np.random.default_rng(0).random(X.shape) < gaps, np.nan, X)
    gtm = pl.GTM((6, 8), regularization=1e-6).fit(data)
    assert (np.diff(gtm.history_) > -1e-6).all() and gtm.history_[-1] > gtm.history_[0] + 0.5
    terms = (
        np.log(gtm.precision_ / (2 * np.pi)) / 2
        - gtm.precision_ / 2 * (data[:, None] - gtm.inverse_transform(gtm.latent_)) ** 2
    )
    np.testing.assert_allclose(
        gtm.score_samples(data), logsumexp(np.nansum(terms, axis=2), axis=1) - np.log(48), atol=1e-6
    )
    np.testing.assert_allclose(gtm.transform(data), gtm.predict_proba(data) @ gtm.latent_)


def test_gtm_magnification_agrees_with_finite_differences():
    gtm = pl.GTM((5, 6)).fit(X)
    J = (
        np.stack(
            [
                gtm.inverse_transform(gtm.latent_ + h) - gtm.inverse_transform(gtm.latent_ - h)
                for h in 1e-5 * np.eye(2)
            ],
            1,
        )
        / 2e-5
    )
    np.testing.assert_allclose(
        gtm.magnification_.ravel(), np.sqrt(np.linalg.det(J @ J.transpose(0, 2, 1))), rtol=1e-5
    )


@pytest.mark.parametrize("model", [maps.MergeSOM((5, 5)), maps.MergeNeuralGas(25)])
def test_context_separates_orders_that_a_plain_som_cannot(model, tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    series = [
        np.tile([[0, 1, 2], [0, 2, 1]][label], 5) + 0.1 * rng.standard_normal(15)
        for label in labels
    ]
    plain = pl.SOM((5, 5)).fit(np.concatenate(series)[:, None])
    hits = [np.bincount(plain.predict(s[:, None]), minlength=25) / 15 for s in series]
    assert cross_val_score(LogisticRegression(C=100), hits, labels).mean() < 0.7
    assert (
        cross_val_score(
            LogisticRegression(C=100), model.fit(series).transform(series), labels
        ).mean()
        == 1
    )
    pl.save(model, tmp_path / "m.npz")
    np.testing.assert_array_equal(
        pl.load(tmp_path / "m.npz").predict(series), model.predict(series)
    )


def test_context_separates_trees_by_the_order_of_their_leaves():
    rng = np.random.default_rng(0)
    trees = [
        Tree(0, [Tree(v + 0.05 * rng.standard_normal()) for v in leaves])
        for leaves in [(1, 2), (2, 1)] * 20
    ]
    roots = maps.MergeNeuralGas(8).fit(trees).predict(trees)
    assert not set(roots[::2]) & set(roots[1::2])


def test_ready_dissimilarities():
    assert maps.edit_distances(["kitten", "sitting"]).tolist() == [[0, 3], [3, 0]]
    series = [[0, 0, 1, 2], [0, 1, 2, 2, 2], [0, 1, 4]]
    np.testing.assert_allclose(maps.dtw_distances(series)[0], [0, 0, 4])
    np.testing.assert_allclose(
        maps.dtw_distances(series[1:], series), maps.dtw_distances(series)[1:]
    )
    graphs = [nx.path_graph(4), nx.path_graph("dcba"), nx.star_graph(3)]
    D = maps.graph_distances(graphs)
    assert D[0, 1] == 0 < D[0, 2] == maps.graph_distances(graphs[:1], graphs)[0, 2]


def test_pak_files(tmp_path):
    path = tmp_path / "file"
    path.write_text("2\n# a remark\n1.5 x cat\nx -2e1\n")
    rows, labels = maps.read_data(path)
    np.testing.assert_array_equal(rows, [[1.5, np.nan], [np.nan, -20]])
    maps.write_data(path, rows, labels)
    assert path.read_text() == "2\n1.5 x cat\nx -20.0\n"

    som = pl.SOM((4, 6)).fit(X).label_units(X, y.astype(str))
    maps.write_codebook(path, som)
    assert path.read_text().startswith("4 hexa 6 4 gaussian\n")
    np.testing.assert_array_equal(maps.read_codebook(path).classify(X), som.classify(X))

    model = pl.GMLVQ().fit(X, y.astype(str))
    with pytest.raises(pl.InputError, match="coordinates"):
        maps.write_codebook(path, model)
    maps.write_codebook(path, model, "model")
    maps.write_data(tmp_path / "data", X, model=model)
    np.testing.assert_array_equal(
        maps.read_codebook(path).predict(maps.read_data(tmp_path / "data")[0]), model.predict(X)
    )
