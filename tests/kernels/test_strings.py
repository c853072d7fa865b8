import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, strategies as st

import protolearn as pl
from protolearn import kernels as k

pytestmark = pytest.mark.slow

WORDS = st.lists(st.text("abé", max_size=7), min_size=1, max_size=4)


def enumerated(word, length, decay):
    features = Counter()
    for at in combinations(range(len(word)), length):
        features["".join(word[i] for i in at)] += decay ** (at[-1] - at[0] + 1)
    return features


def gram(A, B):
    return [[sum(a[key] * b[key] for key in a) for b in B] for a in A]


@given(WORDS, WORDS, st.integers(1, 4), st.floats(0.1, 1))
def test_subsequence_kernel_equals_enumeration(A, B, length, decay):
    a, b = ([enumerated(word, length, decay) for word in words] for words in (A, B))
    np.testing.assert_allclose(k.Subsequence(length, decay)(A, B), gram(a, b), rtol=1e-10)
    np.testing.assert_allclose(k.Subsequence(length, decay)(A), gram(a, a), rtol=1e-10)


@given(WORDS, WORDS, st.integers(1, 5))
def test_spectrum_kernel_equals_counting(A, B, n):
    a, b = (
        [Counter(w[i : i + n] for i in range(len(w) - n + 1)) for w in words] for words in (A, B)
    )
    np.testing.assert_array_equal(k.Spectrum(n)(A, B), gram(a, b))


def test_long_strings_and_high_orders_stay_right():
    counted = k.Subsequence(280, 1.0).log(["a" * 560])[0, 0]
    assert counted == pytest.approx(2 * math.log(math.comb(560, 280)), rel=1e-9) and counted > 709
    gapped = k.Subsequence(2, 0.01).log(["a" + "x" * 400 + "b"], ["ab"])[0, 0]
    assert gapped == pytest.approx(404 * math.log(0.01), rel=1e-9)
    with pytest.raises(pl.InputError, match="normalize"):
        k.Subsequence(100, 0.01)(["ab" * 60])
    assert k.Subsequence(100, 0.01, normalize=True)(["ab" * 60])[0, 0] == pytest.approx(1)
