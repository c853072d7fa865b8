"""Standard models to stand beside ours, each with the preparation that it needs."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter

from ...auto.classifier import AutoLVQ
from ...auto.inputs.event_targets import follow_ups_in
from ...auto.model.baseline_hazard import hazards_of, incidences, knots_of, medians
from ...auto.regressor import AutoLVQRegressor
from ...classify.neighbours import KNeighborsClassifier
from ...classify.rbf import RBFNetworkRegressor
from ...columns.coded import Coded
from ...engine import Array
from ...fitting.contracts import Probabilities, offers
from ...fitting.splits import inner_folds
from ...lvq.glvq import GMLVQ, LocalGMLVQ
from ...targets.censored_scores import Cohort
from ...targets.target import Target

_TUNED_ROWS = 4000  # enough to choose from a coarse grid, each point of which costs several fits
_INNER_FOLDS = 3  # few, for the same reason
_TREE_LEVELS = 255  # the most that histogram boosting takes as a category
_SVM_ROWS = 20_000  # its time grows at least with the square of the rows
_MOST_SHRUNK = 1000  # columns; LDA with shrinkage solves a square matrix of them


def _filling_and_scaling() -> Pipeline:
    return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())


class Prepared(BaseEstimator):
    """A scikit-learn model on filled, standardised 0/1 columns. Its `grid` is searched on three
    inner folds that keep the groups whole."""

    def __init__(
        self,
        model: BaseEstimator,
        grid: Mapping[str, ArrayLike] | None = None,
        most_rows: int | None = None,
    ) -> None:
        self.model = model
        self.grid = grid
        self.most_rows = most_rows

    def fit(
        self,
        X: Coded,
        y: ArrayLike,
        groups: Array | None = None,
        sample_weight: Array | None = None,
    ) -> Self:
        rows = np.random.default_rng(0).permutation(len(X))[: self.most_rows]
        self.steps_ = _filling_and_scaling()
        Z = self.steps_.fit_transform(X[rows].expanded())
        y = np.asarray(y)[rows]
        tuned = slice(_TUNED_ROWS)
        subjects = None if groups is None else groups[rows[tuned]]
        model = self._tuned(X.array[rows[tuned]], Z[tuned], y[tuned], subjects)
        if sample_weight is not None and has_fit_parameter(model, "sample_weight"):
            self.model_ = model.fit(Z, y, np.asarray(sample_weight)[rows])
        else:
            self.model_ = model.fit(Z, y)
        return self

    def _tuned(self, cells: Array, Z: Array, y: Array, subjects: Array | None) -> BaseEstimator:
        """An unfitted model with the best settings. `Z` are the prepared `cells`."""
        model = clone(self.model)
        index = np.unique(y, return_inverse=True)[1] if is_classifier(model) else y
        if self.grid and (folds := inner_folds(cells, index, subjects, _INNER_FOLDS)):
            scoring = "neg_log_loss" if offers(model, Probabilities) else None
            search = GridSearchCV(model, self.grid, scoring=scoring, cv=folds, refit=False)
            model.set_params(**search.fit(Z, y).best_params_)
        return model

    def _matrix(self, X: Coded) -> Array:
        return self.steps_.transform(X.expanded())

    @property
    def classes_(self) -> Array:
        return self.model_.classes_

    def predict(self, X: Coded) -> Array:
        return self.model_.predict(self._matrix(X))

    @available_if(lambda self: offers(self.model, Probabilities))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Coded) -> Array:
        return self.model_.predict_proba(self._matrix(X))


class Boosted(Prepared):
    """Histogram boosting, which takes gaps and categories as they are."""

    def fit(
        self,
        X: Coded,
        y: ArrayLike,
        groups: Array | None = None,
        sample_weight: Array | None = None,
    ) -> Self:
        self.is_filled_ = ~np.isnan(X.array[:, : len(X.columns)]).all(axis=0)
        levels = X.columns.levels[self.is_filled_]
        model = clone(self.model).set_params(
            categorical_features=(levels > 0) & (levels <= _TREE_LEVELS)
        )
        self.model_ = model.fit(self._matrix(X), np.asarray(y), sample_weight)
        return self

    def _matrix(self, X: Coded) -> Array:
        return X.array[:, : len(X.columns)][:, self.is_filled_]


class PoissonGlm(Prepared):
    """A scikit-learn model of counts, which is given their rates, weighted by their exposures."""

    def fit(
        self,
        X: Coded,
        y: ArrayLike,
        groups: Array | None = None,
        sample_weight: Array | None = None,
        exposure: Array | None = None,
    ) -> Self:
        spans = np.ones(len(X)) if exposure is None else np.maximum(exposure, 1e-12)
        self.steps_ = _filling_and_scaling()
        Z = self.steps_.fit_transform(X.expanded())
        weight = spans if sample_weight is None else spans * sample_weight
        self.model_ = clone(self.model).fit(Z, np.asarray(y) / spans, sample_weight=weight)
        return self


class Cox(BaseEstimator):
    """Cox's (1972) proportional hazards for each cause, on filled, standardised 0/1 columns, with a
    ridge penalty of 1."""

    positive_index_ = 0

    def fit(self, X: Coded, y: ArrayLike, sample_weight: Array | None = None) -> Self:
        self.steps_ = _filling_and_scaling()
        Z = self.steps_.fit_transform(X.expanded())
        entries, times, causes, index = follow_ups_in(y)
        cohort = Cohort.of(times, index, sample_weight, entries)

        def cost(slopes: Array, cause: int) -> tuple[float, Array]:
            """The penalised negative log of the partial likelihood, and its gradient."""
            log_risk = Z @ slopes
            risk = np.exp(log_risk - log_risk.max())
            residuals = (index == cause) - risk * cohort.exposure(cohort.hazard(cause, risk))
            likelihood = cohort.partial_likelihood(log_risk, cause)
            return slopes @ slopes / 2 - likelihood, slopes - (cohort.weight * residuals) @ Z

        start = np.zeros(Z.shape[1])
        fits = [
            minimize(cost, start, args=(cause,), method="L-BFGS-B", jac=True)
            for cause in range(1, len(causes) + 1)
        ]
        self.slopes_ = np.array([fit.x for fit in fits])
        self.knots_ = knots_of(cohort)
        hazards = hazards_of(cohort, list(np.exp(self.slopes_ @ Z.T)))
        self.hazards_ = np.array([hazard.at(self.knots_) for hazard in hazards])
        self.follow_up_end_ = float(times.max())
        return self

    def _hazards(self, X: Coded, times: Array) -> Array:
        risks = np.exp(self.steps_.transform(X.expanded()) @ self.slopes_.T)
        baselines = [
            np.interp(times, self.knots_, hazard, left=0, right=np.nan) for hazard in self.hazards_
        ]
        return risks[:, :, None] * baselines

    def predict(self, X: Coded) -> Array:
        return np.exp(self.steps_.transform(X.expanded()) @ self.slopes_[0])

    def predict_survival(self, X: Coded, times: Array) -> Array:
        return np.exp(-self._hazards(X, times).sum(axis=1))

    def predict_incidence(self, X: Coded, times: Array) -> Array:
        grid = np.union1d(self.knots_, times)
        return incidences(self._hazards(X, grid))[:, :, np.searchsorted(grid, times)]

    def predict_median(self, X: Coded) -> Array:
        return medians(self.knots_, self._hazards(X, self.knots_))


def _of_numbers(target: Target, width: int, seed: int) -> dict[str, BaseEstimator]:
    return {
        "AutoLVQRegressor": AutoLVQRegressor(random_state=seed),
        "RBFNetworkRegressor": RBFNetworkRegressor(random_state=seed),
        "Ridge regression": Prepared(Ridge(), {"alpha": np.logspace(-3, 4, 8)}),
        "Boosted trees": Boosted(
            HistGradientBoostingRegressor(early_stopping=False, random_state=seed)
        ),
    }


def _of_counts(target: Target, width: int, seed: int) -> dict[str, BaseEstimator]:
    trees = HistGradientBoostingRegressor(loss="poisson", early_stopping=True, random_state=seed)
    return {
        "Poisson regression": PoissonGlm(PoissonRegressor(alpha=1e-3)),
        "Boosted trees": PoissonGlm(trees),
    }


def _of_quantiles(target: Target, width: int, seed: int) -> dict[str, BaseEstimator]:
    trees = HistGradientBoostingRegressor(
        loss="quantile",
        quantile=target.settings["quantile"],
        early_stopping=True,
        random_state=seed,
    )
    return {"Boosted trees": Boosted(trees)}


def _of_events(target: Target, width: int, seed: int) -> dict[str, BaseEstimator]:
    return {"Cox regression": Cox()}


def _of_classes(target: Target, width: int, seed: int) -> dict[str, BaseEstimator]:
    trees = HistGradientBoostingClassifier(early_stopping=False, random_state=seed)
    shrunk = {"solver": "lsqr", "shrinkage": "auto"} if width <= _MOST_SHRUNK else {}
    kernels = {"C": [1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / width}
    return {
        "AutoLVQ": AutoLVQ(random_state=seed),
        "GMLVQ": GMLVQ(random_state=seed),
        "LocalGMLVQ": LocalGMLVQ(random_state=seed),
        "5 nearest neighbours": KNeighborsClassifier(scale=True),
        "LDA": Prepared(LinearDiscriminantAnalysis(**shrunk)),
        "Logistic regression": Prepared(
            LogisticRegression(max_iter=500), {"C": [0.01, 0.1, 1, 10]}
        ),
        "RBF SVM, tuned": Prepared(SVC(), kernels, most_rows=_SVM_ROWS),
        "Boosted trees": Boosted(trees),
    }


# For each kind of target; each takes the target, the count of expanded columns, and a seed.
RIVALS = {
    "classes": _of_classes,
    "number": _of_numbers,
    "count": _of_counts,
    "event": _of_events,
    "quantile": _of_quantiles,
}
