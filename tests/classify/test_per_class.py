import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn import cluster

import protolearn as pl
from tests.classify.tables import MOONS, SIDES


@pytest.mark.parametrize(
    "clusterer",
    ["kmeans", "fuzzycmeans", "neuralgas", cluster.AgglomerativeClustering(), pl.Mixture()],
    ids=str,
)
def test_any_clusterer_places_prototypes(clusterer):
    model = pl.ClusterClassifier(5, clusterer=clusterer).fit(MOONS, SIDES)
    assert len(model.prototypes_) == 10 and model.score(MOONS, SIDES) > 0.95


def test_the_mixture_classifier_is_bayes_rule():
    rows, labels = np.vstack([MOONS, MOONS[SIDES == 0]]), np.r_[SIDES, np.zeros(300, int)]
    joint = np.column_stack(
        [
            len(members) * multivariate_normal(members.mean(axis=0), np.cov(members.T)).pdf(MOONS)
            for members in (rows[labels == c] for c in (0, 1))
        ]
    )
    found = pl.MixtureClassifier(1, regularization=0).fit(rows, labels).predict_proba(MOONS)
    np.testing.assert_allclose(found, joint / joint.sum(axis=1, keepdims=True), atol=0.01)
    assert pl.MixtureClassifier().fit(MOONS, SIDES).score(MOONS, SIDES) > 0.97
