import numpy as np

import protolearn as pl
from tests.classify.tables import MOONS, SIDES


def test_lmnn_learns_to_ignore_noise():
    noisy = np.hstack([MOONS, np.random.default_rng(0).standard_normal((600, 10))])
    plain, learned = (
        m.fit(noisy[:400], SIDES[:400]).score(noisy[400:], SIDES[400:])
        for m in (pl.KNeighborsClassifier(3, scale=True), pl.LMNN())
    )
    assert learned > plain + 0.02
