"""An SVM that chooses for itself how to treat a large diagonal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import sklearn
from scipy.special import expit, softmax
from sklearn import config_context

from ..engine import Array
from ..fitting.calibration import softmax_gain
from ..fitting.checks import Seed, check_count, check_number
from ..fitting.decisions import ClassWeight
from ..fitting.inputs import Tabular
from ..runtime.errors import InputError
from ..runtime.progress import track
from .anchors import Anchors, landmarks
from .base import KernelClassifier, held_out
from .empirical import Subpolynomial, dominance
from .functions import Items, Kernel

Form = str | float  # "plain", "cosine", or the exponent of a sub-polynomial kernel

_SEARCHED = 1500  # rows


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
        if self.transform:
            K = self.transform(K)
        sizes = _roots(lengths)[:, None] if self.cosine and lengths is not None else 1
        return K @ self.weights / sizes + self.bias


def _roots(lengths: Array) -> Array:
    return np.sqrt(np.where(lengths > 0, lengths, 1))


def solve(G: Array, y: Array, weight: Array, C: float, n_classes: int) -> tuple[Array, Array]:
    """Each class against the rest: the coefficients (rows, classes) and the biases."""
    coefficients, bias = np.zeros((len(y), n_classes)), np.full(n_classes, -1.0)
    for c in [c for c in range(n_classes == 2, n_classes) if 0 < (y == c).sum() < len(y)]:
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svm = sklearn.svm.SVC(C=C, kernel="precomputed").fit(G, y == c, sample_weight=weight)
        coefficients[svm.support_, c], bias[c] = svm.dual_coef_[0], svm.intercept_[0]
    if n_classes == 2:
        coefficients[:, 0], bias[0] = -coefficients[:, 1], -bias[1]
    return coefficients, bias


def solutions(
    G: Array, y: Array, weight: Array, Cs: Sequence[float], n_classes: int
) -> list[tuple[Array, Array]]:
    """`solve` at each of `Cs`. With no coefficient at its bound, a greater C changes nothing."""
    found: dict[float, tuple[Array, Array]] = {}
    is_bound = True
    for C in sorted(Cs):
        if is_bound:
            coefficients, bias = solve(G, y, weight, C, n_classes)
            is_bound = bool((np.abs(coefficients).max(axis=1) >= C * weight)[weight > 0].any())
        found[C] = coefficients, bias
    return [found[C] for C in Cs]


def machines(
    K: Array, y: Array, weight: Array, form: Form, Cs: Sequence[float], n_classes: int
) -> list[Machine]:
    """One for each of `Cs`. `K` is square, unless `form` is an exponent."""
    if isinstance(form, str):
        scale = 1 / _roots(K.diagonal()) if form == "cosine" else np.ones(len(K))
        unit = 1.0 if form == "cosine" else K.diagonal().mean() or 1.0
        found = solutions(K * np.outer(scale / unit, scale), y, weight, Cs, n_classes)
        return [Machine(form == "cosine", None, a * (scale / unit)[:, None], b) for a, b in found]
    transform, F = Subpolynomial.with_features(K, form)
    found = solutions(F @ F.T, y, weight, Cs, n_classes)
    return [Machine(False, transform, F.T @ a, b) for a, b in found]


class SubpolynomialSVC(KernelClassifier):
    """scikit-learn's SVM on the best of `forms` of a kernel, at the best `C`, by inner folds.

    `candidates_` lists what was tried and `chosen_` what was taken; `dominance_` is the kernel's.

    Parameters
    ----------
    kernel : str or Kernel, default='auto'
        "auto", a name from `NAMED`, or a `Kernel`. "auto" is the spectrum kernel for strings,
        linear for sparse rows or more columns than rows, and else RBF.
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

    forms: Form | Sequence[Form]
    C: float | Sequence[float]
    n_landmarks: int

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
        forms, Cs = (np.array(given, object, ndmin=1).tolist() for given in (self.forms, self.C))
        forms = [form for form in forms if not (self._precomputed and form == "cosine")]
        if not forms or not Cs or {f for f in forms if isinstance(f, str)} - {"plain", "cosine"}:
            raise InputError(
                "forms must be 'plain', exponents or, if not precomputed, 'cosine': "
                f"{self.forms!r}."
            )
        for C in Cs:
            check_number("C", C, strict=True)
        check_count("n_landmarks", self.n_landmarks)
        return forms, Cs

    def _fit(
        self,
        X: Items,
        kernel: Kernel,
        y: Array,
        weight: Array,
        groups: Array,
        rng: np.random.Generator,
    ) -> None:
        anchors = Anchors.of(kernel, X, np.arange(len(y)))
        K = anchors.gram(X, is_training=True)
        # Rare classes come first, so that a sample for the search has them all.
        some = np.sort(np.argsort(rng.random(len(y)) * np.bincount(y)[y] ** 0.5)[:_SEARCHED])
        sample = K[np.ix_(some, some)]
        self.dominance_ = dominance(sample)
        self._search(
            sample,
            y[some],
            weight[some] * (np.bincount(y)[y[some]] / np.bincount(y[some])[y[some]]),
            groups[some],
            rng,
        )

        form, n_classes = self.chosen_.form, len(self.classes_)
        used = anchors.index if isinstance(form, str) else landmarks(len(y), self.n_landmarks, rng)
        (machine,) = machines(
            K[:, used] if len(used) < len(y) else K, y, weight, form, [self.chosen_.C], n_classes
        )
        if isinstance(form, str):  # only the support vectors need to be kept
            used = np.flatnonzero(machine.weights.any(axis=1))
            machine = replace(machine, weights=machine.weights[used])
        self.anchors_, self.machine_ = anchors.keeping(used), machine

    def _search(
        self, K: Array, y: Array, weight: Array, groups: Array, rng: np.random.Generator
    ) -> None:
        (forms, Cs), n_classes, weight = (
            self._settings(),
            len(self.classes_),
            weight / weight.mean(),
        )
        folds = held_out(y, groups, 5 if len(y) < 500 else 3, 2 if len(y) < 100 else 1, rng)
        if len(forms) * len(Cs) == 1:  # nothing to choose; the folds only calibrate
            folds = folds[:2]
        held, results = np.concatenate([b for _, b in folds]), []
        for form in track(forms, "Choosing the kernel's form"):
            scores = []
            for a, b in folds:
                trained = machines(K[np.ix_(a, a)], y[a], weight[a], form, Cs, n_classes)
                scores.append([m.scores(K[np.ix_(b, a)], K.diagonal()[b]) for m in trained])
            for C, S in zip(Cs, np.concatenate(scores, axis=1)):
                is_true_class = np.eye(n_classes, dtype=bool)[y[held]]
                margin = S[is_true_class] - np.where(is_true_class, -np.inf, S).max(axis=1)
                # Counting a near miss as partly right steadies the choice among few rows.
                soft = expit(-8 * margin / (np.abs(margin).mean() + 1e-300))
                error, loss = np.average([margin <= 0, soft], axis=1, weights=weight[held])
                results.append((loss, Candidate(form, float(C), float(error)), S))
        self.candidates_ = [candidate for _, candidate, _ in results]
        _, self.chosen_, S = min(results, key=lambda result: round(result[0], 3))
        self.gain_ = softmax_gain(S, y[held], weight[held] * min(len(y) / len(held), 1))

    def _scores(self, X: Tabular) -> Array:
        def of_block(some: Items) -> Array:
            lengths = self.anchors_.lengths(some) if self.machine_.cosine else None
            return self.machine_.scores(self.anchors_.gram(some), lengths)

        return self._in_blocks(X, of_block)

    def decision_function(self, X: Tabular) -> Array:
        """Each class's score against the rest; for two classes, the second one's."""
        scores = self._scores(X)
        return scores[:, 1] if scores.shape[1] == 2 else self._as_sorted(scores)

    def _probabilities(self, X: Tabular) -> Array:
        """Calibrated on the inner folds."""
        scores = self._scores(X)
        return softmax(self.gain_ * scores, axis=1)
