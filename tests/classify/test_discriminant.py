import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import protolearn as pl
from tests.classify.tables import CULTIVARS, WINES


def test_discriminant_prototypes_are_lda_with_equal_priors():
    rows = np.random.default_rng(0).normal(WINES.mean(axis=0), WINES.std(axis=0), (300, 13))
    theirs = LinearDiscriminantAnalysis(priors=[1 / 3] * 3).fit(WINES, CULTIVARS)
    np.testing.assert_array_equal(
        pl.DiscriminantPrototypes(shrinkage=0).fit(WINES, CULTIVARS).predict(rows),
        theirs.predict(rows),
    )
