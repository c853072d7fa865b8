import numpy as np
import pytest
from sklearn import neighbors

import protolearn as pl
from tests.classify.tables import CULTIVARS, MOONS, SIDES, WINES


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("distance", ["euclidean", "manhattan", "cosine"])
def test_neighbours_equal_scikit_learns(distance, weights):
    ours = pl.KNeighborsClassifier(distance=distance, weights=weights).fit(
        WINES[::2], CULTIVARS[::2]
    )
    theirs = neighbors.KNeighborsClassifier(metric=distance, weights=weights).fit(
        WINES[::2], CULTIVARS[::2]
    )
    np.testing.assert_allclose(
        ours.predict_proba(WINES[1::2]), theirs.predict_proba(WINES[1::2]), atol=1e-6
    )


def test_condensing_keeps_every_decision_and_editing_drops_slips():
    condensed = pl.KNeighborsClassifier(reduce="condense").fit(MOONS, SIDES)
    assert condensed.score(MOONS, SIDES) == 1 and len(condensed.indices_) < 100
    slipped = np.where(np.arange(600) < 20, 1 - SIDES, SIDES)
    kept = pl.KNeighborsClassifier(reduce="edit").fit(MOONS, slipped).indices_
    assert (kept < 20).sum() <= 2 and len(kept) > 550
