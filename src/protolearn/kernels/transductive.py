"""Remedies that act on the Gram matrix of training and test rows together.

A new row needs a new matrix, so these are functions, and there is no model to keep.
"""

from collections.abc import Callable

import numpy as np
import sklearn

from ..engine import Array
from ..fitting.checks import check_number
from ..runtime.errors import InputError


def spectral(K: Array, function: Callable[[Array], Array]) -> Array:
    """U f(D) Uᵀ, for K = U D Uᵀ and an f that is at least 0.

    Parameters
    ----------
    K : ndarray of shape (rows, rows)
        A Gram matrix.
    function : callable
        f, which takes and gives an array of eigenvalues.

    Returns
    -------
    ndarray of shape (rows, rows)
        The changed matrix.
    """
    values, vectors = np.linalg.eigh(K)
    changed = function(values.clip(0))
    if not (changed >= 0).all():
        raise InputError("The function must map eigenvalues to numbers of at least 0.")
    return (vectors * changed) @ vectors.T


def shrink_root(K: Array, share: float = 0.0) -> Array:
    """A², where A is the matrix square root of K with only `share` of its diagonal left.

    Parameters
    ----------
    K : ndarray of shape (rows, rows)
        A Gram matrix.
    share : float, default=0.0
        From 0 to 1.

    Returns
    -------
    ndarray of shape (rows, rows)
        The changed matrix.
    """
    check_number("share", share, 0, 1)
    root = spectral(K, np.sqrt)
    np.fill_diagonal(root, share * root.diagonal())
    return root @ root


def transduce(
    K: Array, y: Array, remedy: Callable[[Array], Array] = shrink_root, C: float = 10.0
) -> Array:
    """The labels of the test rows. `K` is the Gram matrix of the training rows, whose labels are
    `y`, followed by the test rows.

    Parameters
    ----------
    K : ndarray of shape (rows, rows)
        A Gram matrix.
    y : ndarray of shape (training rows,)
        Their classes.
    remedy : callable, default=shrink_root
        What is done to `K` before an SVM is trained on it.
    C : float, default=10.0
        The SVM's penalty.

    Returns
    -------
    ndarray of shape (test rows,)
        Their predicted classes.
    """
    K = np.asarray(K, float)
    n = len(y)
    if K.ndim != 2 or K.shape[0] != K.shape[1] or len(K) <= n:
        raise InputError(f"K must be square, over the {n} training rows and then the test rows.")
    G = remedy(K)
    # In the feature space, the rows get a mean of 0 and a mean squared length of 1.
    G = G - G.mean(axis=0) - G.mean(axis=1)[:, None] + G.mean()
    G /= G.diagonal().mean() or 1
    svm = sklearn.svm.SVC(C=C, kernel="precomputed", class_weight="balanced")
    return svm.fit(G[:n, :n], y).predict(G[n:, :n])
