import numpy as np
from scipy.special import softmax

import protolearn as pl


def test_the_prototypes_as_shown_give_the_models_shares(board, board_classifier, patients):
    X, y, _ = patients()
    for A, model in ((board[0], board_classifier(0)), (X, pl.AutoLVQ(max_landmarks=0).fit(X, y))):
        shares = softmax(model.biases_ - model.prototype_distances(A), axis=1)
        scores = np.log(shares @ (model.prototype_labels_[:, None] == model.classes_))
        tempered = model.predictor_.gain * scores + model.predictor_.offset
        np.testing.assert_allclose(softmax(tempered, axis=1), model.predict_proba(A), atol=1e-6)
