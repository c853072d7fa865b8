"""An SVM that chooses for itself how to treat a large diagonal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sklearn
from scipy.special import expit, softmax
from sklearn import config_context

from ..engine import Array
from ..fitting.calibration import softmax_gain
from ..fitting.checks import Seed, check_count, check_number
from ..fitting.class_weights import ClassWeight
from ..fitting.inputs import Tabular
from ..runtime.errors import InputError
from ..runtime.progress import track
from .anchors import Anchors, landmarks
from .base import KernelClassifier, Labels
from .empirical import Subpolynomial, dominance
from .functions import Items, Kernel

Form = str | float  # "plain", "cosine", or the exponent of a sub-polynomial kernel

_SEARCHED = 1500  # rows; the search trains dozens of SVMs, whose time grows faster than the rows
_MANY_ROWS = 500  # from which three folds are steady enough; fewer rows get five
_FEW_ROWS = 100  # below which the folds are drawn twice, as one draw is much a matter of luck
_CALIBRATING_FOLDS = 2  # where there is nothing to choose; they set only one number
_SHARPNESS = 8  # a margin of the mean size counts as all but wholly right, or wrong
_TIE_DIGITS = 3  # of the loss; of nearly equal candidates, the one that is listed first is taken


@dataclass(frozen=True)
class Candidate:
    """A `form` of the kernel, C, and the inner folds' error."""

    form: Form
    C: float
    error: float


@dataclass(frozen=True)
class Machine:
    """Scores from kernel values with the anchors: features @ `weights` + `bias`."""

    cosine: bool
    transform: Subpolynomial | None
    weights: Array
    bias: Array

    def scores(self, K: Array, lengths: Array | None) -> Array:
        """`lengths` are k(x, x) of the rows; only the `cosine` form needs them."""
        if self.transform:
            K = self.transform(K)
        products = K @ self.weights
        if self.cosine and lengths is not None:
            products /= _roots(lengths)[:, None]
        return products + self.bias


class _Solution(NamedTuple):
    coefficients: Array  # (rows, classes)
    bias: Array


class _Trial(NamedTuple):
    candidate: Candidate
    loss: float
    scores: Array  # (held-out rows, classes)


def _roots(lengths: Array) -> Array:
    return np.sqrt(np.where(lengths > 0, lengths, 1))


def _solve(G: Array, labels: Labels, C: float, n_classes: int) -> _Solution:
    """Each class against the rest. Of two classes, the first mirrors the second."""
    coefficients = np.zeros((len(labels), n_classes))
    bias = np.full(n_classes, -1.0)
    for c in [1] if n_classes == 2 else range(n_classes):
        is_member = labels.y == c
        if is_member.all() or not is_member.any():
            continue
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = sklearn.svm.SVC(C=C, kernel="precomputed")
            svm.fit(G, is_member, sample_weight=labels.weight)
        coefficients[svm.support_, c] = svm.dual_coef_[0]
        bias[c] = svm.intercept_[0]
    if n_classes == 2:
        coefficients[:, 0] = -coefficients[:, 1]
        bias[0] = -bias[1]
    return _Solution(coefficients, bias)


def _solutions(G: Array, labels: Labels, Cs: Sequence[float], n_classes: int) -> list[_Solution]:
    """One for each of `Cs`. With no coefficient at its bound, a greater C changes nothing."""
    by_penalty: dict[float, _Solution] = {}
    is_bound = True
    for C in sorted(Cs):
        if is_bound:
            solution = _solve(G, labels, C, n_classes)
            at_bound = np.abs(solution.coefficients).max(axis=1) >= C * labels.weight
            is_bound = bool(at_bound[labels.weight > 0].any())
        by_penalty[C] = solution
    return [by_penalty[C] for C in Cs]


def _machines(
    K: Array, labels: Labels, form: Form, Cs: Sequence[float], n_classes: int
) -> list[Machine]:
    """One for each of `Cs`. `K` is square, unless `form` is an exponent."""
    if not isinstance(form, str):
        transform, F = Subpolynomial.with_features(K, form)
        return [
            Machine(cosine=False, transform=transform, weights=F.T @ coefficients, bias=bias)
            for coefficients, bias in _solutions(F @ F.T, labels, Cs, n_classes)
        ]
    cosine = form == "cosine"
    if cosine:
        row_factors = 1 / _roots(K.diagonal())
        anchor_factors = row_factors
    else:
        row_factors = np.ones(len(K))
        anchor_factors = row_factors / (K.diagonal().mean() or 1.0)
    G = K * np.outer(anchor_factors, row_factors)
    return [
        Machine(cosine, transform=None, weights=coefficients * anchor_factors[:, None], bias=bias)
        for coefficients, bias in _solutions(G, labels, Cs, n_classes)
    ]


def _search_sample(labels: Labels, rng: np.random.Generator) -> tuple[Array, Labels]:
    """Some rows, in which rare classes come first so that all are there; and their labels, with
    weights that make up for that."""
    class_sizes = np.bincount(labels.y)
    lots = rng.random(len(labels)) * class_sizes[labels.y] ** 0.5
    rows = np.sort(np.argsort(lots)[:_SEARCHED])
    sample = labels[rows]
    weight = sample.weight * (class_sizes[sample.y] / np.bincount(sample.y)[sample.y])
    return rows, replace(sample, weight=weight / weight.mean())


def _trial(form: Form, C: float, scores: Array, held: Labels) -> _Trial:
    """Counting a near miss as partly right steadies the choice among few rows."""
    is_true_class = np.eye(scores.shape[1], dtype=bool)[held.y]
    margin = scores[is_true_class] - np.where(is_true_class, -np.inf, scores).max(axis=1)
    soft_errors = expit(-_SHARPNESS * margin / (np.abs(margin).mean() + 1e-300))
    error, loss = np.average([margin <= 0, soft_errors], axis=1, weights=held.weight)
    return _Trial(Candidate(form, float(C), float(error)), loss, scores)


class SubpolynomialSVC(KernelClassifier):
    """scikit-learn's SVM on the best of `forms` of a kernel, at the best `C`, by inner folds.

    `candidates_` lists what was tried and `chosen_` what was taken; `dominance_` is the kernel's.

    Parameters
    ----------
    kernel : str or Kernel, default='auto'
        "linear", "polynomial", "rbf", "spectrum", "subsequence", "precomputed", or a `Kernel`.
        "auto" is "spectrum" for strings, "linear" for sparse rows or more columns than rows, and
        else "rbf".
    forms : str or float or Sequence, default=('plain', 'cosine', 1.0, 0.8, 0.6, 0.4, 0.2)
        "plain" is the kernel over its mean diagonal; "cosine" gives every row length 1 (not for a
        precomputed kernel); a number is the exponent of an `EmpiricalKernelMap`.
    C : float or Sequence, default=(10.0, 1.0, 100.0)
        The penalties on errors that are tried.
    n_landmarks : int, default=3000
        The most training rows that such a map compares a row with.
    scale : bool or "even", default=False
        Whether to standardise dense columns. Gaps get the column's mean.
    class_weight : Mapping or str or None, default='balanced'
        None, "balanced", or a dict by label.
    random_state : int or Generator or RandomState or None, default=0
        Seeds every random choice.

    Attributes
    ----------
    classes_, anchors_
        The labels, and the training rows that new ones are compared with.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = SubpolynomialSVC().fit(X, y)
    >>> model.predict(X[[0, 60]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        kernel: str | Kernel = "auto",
        *,
        forms: Form | Sequence[Form] = ("plain", "cosine", 1.0, 0.8, 0.6, 0.4, 0.2),
        C: float | Sequence[float] = (10.0, 1.0, 100.0),
        n_landmarks: int = 3000,
        scale: bool | str = False,
        class_weight: ClassWeight = "balanced",
        random_state: Seed = 0,
    ) -> None:
        self.kernel = kernel
        self.forms = forms
        self.C = C
        self.n_landmarks = n_landmarks
        self.scale = scale
        self.class_weight = class_weight
        self.random_state = random_state

    def _settings(self) -> tuple[list[Form], list[float]]:
        """The `forms` and `C`, checked and as lists."""
        forms = np.array(self.forms, object, ndmin=1).tolist()
        Cs = np.array(self.C, object, ndmin=1).tolist()
        if self._precomputed:
            forms = [form for form in forms if form != "cosine"]
        unknown = {form for form in forms if isinstance(form, str)} - {"plain", "cosine"}
        if not forms or not Cs or unknown:
            raise InputError(
                "forms must be 'plain', exponents or, if not precomputed, 'cosine': "
                f"{self.forms!r}."
            )
        for C in Cs:
            check_number("C", C, strict=True)
        check_count("n_landmarks", self.n_landmarks)
        return forms, Cs

    def _fit(self, X: Items, kernel: Kernel, labels: Labels, rng: np.random.Generator) -> None:
        count = len(labels)
        anchors = Anchors.of(kernel, X, np.arange(count))
        K = anchors.gram(X, is_training=True)
        rows, sample = _search_sample(labels, rng)
        among_sample = K[np.ix_(rows, rows)]
        self.dominance_ = dominance(among_sample)
        self._search(among_sample, sample, rng)

        form = self.chosen_.form
        used = anchors.index if isinstance(form, str) else landmarks(count, self.n_landmarks, rng)
        if len(used) < count:
            K = K[:, used]
        (machine,) = _machines(K, labels, form, [self.chosen_.C], len(self.classes_))
        if isinstance(form, str):  # only the support vectors need to be kept
            used = np.flatnonzero(machine.weights.any(axis=1))
            machine = replace(machine, weights=machine.weights[used])
        self.anchors_ = anchors.keeping(used)
        self.machine_ = machine

    def _search(self, K: Array, labels: Labels, rng: np.random.Generator) -> None:
        """Choose the form and C on inner folds, and calibrate the scores there."""
        forms, Cs = self._settings()
        n_folds = 5 if len(labels) < _MANY_ROWS else 3
        repeats = 2 if len(labels) < _FEW_ROWS else 1
        folds = labels.folds(n_folds, repeats, rng)
        if len(forms) * len(Cs) == 1:
            folds = folds[:_CALIBRATING_FOLDS]
        held = labels[np.concatenate([test for _, test in folds])]

        trials = []
        for form in track(forms, "Choosing the kernel's form"):
            by_fold = []
            for train, test in folds:
                among_train = K[np.ix_(train, train)]
                machines = _machines(among_train, labels[train], form, Cs, len(self.classes_))
                with_train = K[np.ix_(test, train)]
                lengths = K.diagonal()[test]
                by_fold.append([machine.scores(with_train, lengths) for machine in machines])
            for C, scores in zip(Cs, np.concatenate(by_fold, axis=1)):
                trials.append(_trial(form, C, scores, held))

        best = min(trials, key=lambda trial: round(trial.loss, _TIE_DIGITS))
        self.candidates_ = [trial.candidate for trial in trials]
        self.chosen_ = best.candidate
        once_each = min(len(labels) / len(held), 1)  # repeated folds are no more evidence
        self.gain_ = softmax_gain(best.scores, held.y, held.weight * once_each)

    def _scores(self, X: Tabular) -> Array:
        def of_block(block: Items) -> Array:
            lengths = self.anchors_.lengths(block) if self.machine_.cosine else None
            return self.machine_.scores(self.anchors_.gram(block), lengths)

        return self._in_blocks(X, of_block)

    def decision_function(self, X: Tabular) -> Array:
        """Each class's score against the rest; for two classes, the second one's."""
        scores = self._scores(X)
        return scores[:, 1] if scores.shape[1] == 2 else self._as_sorted(scores)

    def _probabilities(self, X: Tabular) -> Array:
        """Calibrated on the inner folds."""
        scores = self._scores(X)
        return softmax(self.gain_ * scores, axis=1)
