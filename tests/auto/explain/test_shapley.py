import numpy as np
import pytest

import protolearn as pl


@pytest.mark.parametrize("landmarks", [0, 1000])
def test_explanations_sum_to_the_answer(board, board_classifier, landmarks):
    A, value = board
    model = board_classifier(landmarks)
    why, logs = model.explain(A), np.sort(np.log(model.predict_proba(A)))
    assert len(model.prototypes_) > 2 and model.score(A, value > 0) > (0.85 if landmarks else 0.65)
    np.testing.assert_allclose(
        why.base + why.shares.sum(axis=1), logs[:, 1] - logs[:, 0], atol=1e-6
    )
    model = pl.AutoLVQRegressor(max_landmarks=landmarks).fit(A, np.exp(value))
    why = model.explain(A)
    np.testing.assert_allclose(why.base + why.shares.sum(axis=1), model.predict(A), atol=1e-6)
    assert model.relevances_[2] < 0.02
