from functools import cache

import numpy as np
import pytest

import protolearn as pl


@pytest.fixture(scope="session")
def board():
    """A chequerboard, which needs several prototypes a class, or landmarks."""
    A = np.random.default_rng(2).uniform(-1, 1, (900, 3))
    return A, np.sin(5 * A[:, 0]) * np.sin(5 * A[:, 1])


@pytest.fixture(scope="session")
def board_classifier(board):
    """For a given `max_landmarks`. Each is fitted once."""
    A, value = board
    return cache(lambda landmarks: pl.AutoLVQ(max_landmarks=landmarks).fit(A, value > 0))
