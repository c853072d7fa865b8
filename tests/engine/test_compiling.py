import importlib
import os
import subprocess
import sys

import numpy as np
import pytest

from protolearn import AutoLVQRegressor
from protolearn.cli.head_start import compile_ahead
from protolearn.engine.cache import fingerprint
from protolearn.engine.loops.descent import descend
from protolearn.engine.loops.heads import backward, forward
from protolearn.engine.loops.landmarks import descend_landmarks
from protolearn.engine.vectors.vector import vector_bytes

pytestmark = pytest.mark.slow


def test_a_changed_helper_changes_its_callers_cache(tmp_path):
    (tmp_path / "caller.py").write_text("from .helper import f\n")
    digests = set()
    for code in ("f = 1", "f = 2"):
        (tmp_path / "helper.py").write_text(code)
        fingerprint.cache_clear()
        digests.add(fingerprint(tmp_path / "caller.py"))
    assert len(digests) == 2


def test_a_kernel_is_compiled_again_when_its_helper_changes(tmp_path, monkeypatch):
    package = tmp_path / "changing"
    package.mkdir()
    start = "from protolearn.engine.compiler import helper, kernel\n"
    (package / "caller.py").write_text(
        f"{start}from .called import value\n@kernel\ndef run():\n    return value()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("protolearn.engine.compiler.cache_folder", lambda: tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for value in (1, 2):
        (package / "called.py").write_text(f"{start}@helper\ndef value():\n    return {value}\n")
        fingerprint.cache_clear()
        assert importlib.import_module("changing.caller").run() == value
        for name in ("changing", "changing.caller", "changing.called"):
            del sys.modules[name]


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


def test_the_head_start_compiles_the_very_types_that_a_fit_uses():
    compile_ahead()
    rng = np.random.default_rng(0)
    X = rng.random((600, 2))
    model = AutoLVQRegressor().fit(X, np.sin(12 * X[:, 0]) * np.sin(12 * X[:, 1]))
    assert model.chosen_.n_landmarks and len(descend_landmarks.signatures) == 1
    ((chunk, *_, network, block, (by_scale, by_coefficient, _)),) = descend.signatures
    assert (chunk[0], network, block) in forward.signatures
    assert (network, block, by_scale, by_coefficient) in backward.signatures


def test_narrow_vectors_work_where_nothing_can_be_cached(tmp_path):
    (tmp_path / "file").touch()
    process = probe(
        NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"),
        NUMBA_CPU_NAME="generic",
        NUMBA_CPU_FEATURES="",
    )
    assert process.communicate()[0].split() == ["True", str(vector_bytes("+neon"))]
