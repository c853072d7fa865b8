import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import protolearn as pl
from protolearn.maps import Lattice, som as module

CLOUD = np.random.default_rng(0).standard_normal((1200, 3)) * [3, 2, 0.3]
LATTICES = [
    Lattice(6, 5, hexagonal, toroidal) for hexagonal in (True, False) for toroidal in (True, False)
]


def pulls(lattice, radius, bubble):
    apart = lattice.apart(*np.indices((len(lattice),) * 2))
    return apart <= radius + 1e-9 if bubble else np.exp(-(apart**2) / (2 * radius**2))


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
    assert som.hits_.sum() == len(CLOUD)
    assert som.u_matrix_.shape == som.component_planes_[0].shape == (8, 10)


def test_the_relational_som_equals_the_vector_som():
    data, start = CLOUD[:200], np.arange(12)
    D = cdist(data, data, "sqeuclidean")
    vector = pl.SOM((3, 4), init=data[start]).fit(data)
    relational = pl.SOM((3, 4), init=start, distance="precomputed").fit(D)
    np.testing.assert_allclose(relational.prototypes_ @ data, vector.prototypes_, atol=1e-8)
    np.testing.assert_array_equal(relational.predict(D), vector.labels_)
    median = pl.SOM((3, 4), distance="precomputed", median=True).fit(D)
    assert len(set(median.medoid_indices_)) == 12 and median.topographic_error(D) < 0.3


def test_early_passes_on_a_sample_give_as_good_a_map(monkeypatch):
    rows, _ = make_blobs([50_000, 20_000, 300], centers=7 * np.eye(3), random_state=0)
    drawn = pl.SOM((8, 8)).fit(rows)
    monkeypatch.setattr(module, "_FEWEST_DRAWN", len(rows))
    whole = pl.SOM((8, 8)).fit(rows)
    assert drawn.inertia_ != whole.inertia_
    assert drawn.inertia_ == pytest.approx(whole.inertia_, rel=0.02)
