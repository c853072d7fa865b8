"""Tables that several of these tests share."""

import numpy as np


def planted(n=600, d=8, seed=0):
    """Only the first column tells the classes apart."""
    rows, labels = np.random.default_rng(seed).standard_normal((n, d)), np.arange(n) % 2
    rows[:, 0] += 2 * labels
    return rows, labels


def related(n=1500, seed=0):
    """Twelve columns that all follow two hidden ones, whose places make six classes."""
    rng = np.random.default_rng(seed)
    hidden = rng.standard_normal((n, 2))
    X = np.tanh(hidden @ rng.standard_normal((2, 12))) + 0.1 * rng.standard_normal((n, 12))
    return X, (np.arctan2(*hidden.T) // (np.pi / 3)).astype(int)
