import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import special
from scipy.spatial.distance import cdist

from protolearn.engine.cache import fingerprint
from protolearn.engine.chunks.rows import Rows
from protolearn.engine.loops.nearest import all_distances, nearest, neighbours
from protolearn.engine.loops.soft import fuzzy_shares, softmax
from protolearn.engine.loops.winners import winner_sums
from protolearn.engine.vectors.tiles import pack
from protolearn.engine.vectors.vector import vector_bytes

DTYPES = st.sampled_from([np.float32, np.float64])


@given(
    st.integers(1, 200),
    st.integers(1, 70),
    st.integers(1, 210),
    DTYPES,
    st.sampled_from([0, 1e5, 1e6]),
)
def test_searches_agree_with_differences(n, d, k, dtype, offset):
    rng = np.random.default_rng(n)
    X, W = ((offset + 3 * rng.standard_normal((count, d))).astype(dtype) for count in (n, k))
    D, packed = cdist(X, W, "sqeuclidean"), pack(W, X.dtype)
    np.testing.assert_allclose(D[np.arange(n), nearest(X, packed)[0]], D.min(axis=1), rtol=1e-6)
    np.testing.assert_allclose(neighbours(X, packed, min(k, 4))[1], np.sort(D)[:, :4], rtol=1e-6)
    np.testing.assert_allclose(all_distances(X, packed), D, rtol=2e-3)


def test_tight_clusters_in_float32_keep_their_error():
    X = np.float32([[-1.0001], [-0.9999], [0.9999], [1.0001]])
    errors = winner_sums(Rows.of(X).chunk(), pack(np.array([[-1.0], [1.0]]), X.dtype))[2]
    assert errors.sum() == pytest.approx(((np.abs(X.astype(float)) - 1) ** 2).sum())


def test_sums_go_past_what_float32_can_count():
    X = np.broadcast_to(np.float32(1), (2**24 + 5000, 1))
    offsets, mass, _ = Rows.of(X).sum(winner_sums, pack(np.zeros((1, 1)), X.dtype))
    assert offsets[0, 0] == mass[0] == len(X)


@given(st.integers(1, 150), st.integers(1, 9), DTYPES, st.floats(1.05, 4))
def test_soft_shares_follow_their_formulas(n, k, dtype, m):
    D = np.random.default_rng(n).uniform(0.1, 30, (n, k))
    tolerance = 1e-4 if dtype is np.float32 else 1e-10
    shares, totals = softmax((-D).astype(dtype))
    np.testing.assert_allclose(shares, special.softmax(-D, axis=1), atol=tolerance)
    np.testing.assert_allclose(totals, special.logsumexp(-D, axis=1), atol=tolerance)
    u = special.softmax(-np.log(D) / (m - 1), axis=1)
    raised, costs = fuzzy_shares(D.astype(dtype), m, raised=True)
    np.testing.assert_allclose(raised, u**m, atol=tolerance)
    np.testing.assert_allclose(costs, (u**m * D).sum(axis=1), rtol=10 * tolerance)


def test_a_changed_helper_changes_its_callers_cache(tmp_path):
    (tmp_path / "caller.py").write_text("from .helper import f\n")
    digests = set()
    for code in ("f = 1", "f = 2"):
        (tmp_path / "helper.py").write_text(code)
        fingerprint.cache_clear()
        digests.add(fingerprint(tmp_path / "caller.py"))
    assert len(digests) == 2


PROBE = """
import numpy as np
from numba.core import event
from protolearn.engine.loops import nearest
from protolearn.engine.vectors import tiles
from protolearn.engine.vectors import vector
X = np.random.default_rng(0).random((99, 5), np.float32)
with event.install_recorder("numba:compile") as compiled:
    assert (nearest.nearest(X, tiles.pack(X, X.dtype))[0] == np.arange(99)).all()
print(bool(compiled.buffer), vector.BYTES)
"""


def probe(**environment):
    return subprocess.Popen(
        [sys.executable, "-c", PROBE],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
    )


def test_of_two_processes_at_once_only_one_compiles(tmp_path):
    both = [probe(NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert sorted(process.communicate()[0].split()[0] for process in both) == ["False", "True"]


def test_narrow_vectors_work_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "file").touch()
    process = probe(
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"),
        NUMBA_CPU_NAME="generic",
        NUMBA_CPU_FEATURES="",
    )
    assert process.communicate()[0].split() == ["True", str(vector_bytes("+neon"))]
