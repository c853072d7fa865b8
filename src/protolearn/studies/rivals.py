"""Standard classifiers to stand beside ours, each with the preparation that it needs."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ..classify.auto import AutoLVQ
from ..classify.glvq import GMLVQ, LocalGMLVQ
from ..classify.neighbours import KNeighborsClassifier
from ..engine import Array
from ..kernels.base import held_out


class TunedSVM(ClassifierMixin, BaseEstimator):
    """An RBF SVM. C and gamma come from three inner folds on up to 4,000 rows, and it is trained
    on up to 20,000."""

    def fit(self, X: Array, y: Array) -> "TunedSVM":
        rng = np.random.default_rng(0)
        order, index = rng.permutation(len(X)), np.unique(y, return_inverse=True)[1]
        grid = {"C": [1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / X.shape[1]}
        some, most = order[:4000], order[:20_000]
        search = GridSearchCV(SVC(), grid, cv=held_out(index[some], 3, 1, rng), refit=False)
        self.svm_ = SVC(**search.fit(X[some], y[some]).best_params_).fit(X[most], y[most])
        return self

    def predict(self, X: Array) -> Array:
        return self.svm_.predict(X)


def rivals(columns: int, seed: int) -> dict[str, Any]:
    def prepared(model: Any) -> Any:
        return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), model)

    shrunk = {"solver": "lsqr", "shrinkage": "auto"} if columns <= 1000 else {}
    return {
        "AutoLVQ": AutoLVQ(random_state=seed),
        "GMLVQ": GMLVQ(random_state=seed),
        "LocalGMLVQ": LocalGMLVQ(random_state=seed),
        "5 nearest neighbours": KNeighborsClassifier(scale=True),
        "LDA": prepared(LinearDiscriminantAnalysis(**shrunk)),
        "RBF SVM, tuned": prepared(TunedSVM()),
        "Boosted trees": HistGradientBoostingClassifier(early_stopping=False, random_state=seed),
    }
