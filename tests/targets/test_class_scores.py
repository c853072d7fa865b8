import numpy as np
import pytest

from protolearn.targets.class_scores import ClassScores


def test_the_top_tenth_is_counted_and_ties_are_shared():
    rng = np.random.default_rng(0)
    y = (rng.random(500) < 0.2).astype(int)

    def top_tenth(chance):
        both = np.column_stack([1 - chance, chance])
        return ClassScores.of(y, both.argmax(axis=1), both, np.arange(500), 1).top_tenth

    chance = (y + 3 * rng.random(500)) / 4
    assert top_tenth(chance) == pytest.approx(y[np.argsort(-chance)[:50]].sum() / y.sum())
    assert top_tenth(np.full(500, 0.2)) == pytest.approx(0.1)
