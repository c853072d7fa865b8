"""faiss, on the BLAS kernel that suits this processor.

Its wheel brings OpenBLAS 0.3.15, which takes a processor that it does not know for a Prescott of
2004, and is then several times slower. OpenBLAS reads `OPENBLAS_CORETYPE` as it is loaded.
"""

import os
import subprocess
import sys
from importlib import import_module

import scipy.linalg  # noqa: F401 - NumPy's and SciPy's own BLAS must not see the setting

_TRIAL = """
import faiss, numpy, timeit
X = numpy.random.default_rng(0).random((4096, 256), numpy.float32)
print(min(timeit.repeat(lambda: faiss.knn(X, X, 1), number=1, repeat=5)))
"""


def _seconds(core: str) -> float:
    """Infinite for a kernel that this processor cannot run."""
    variables = os.environ | {"OPENBLAS_CORETYPE": core}
    trial = subprocess.run([sys.executable, "-c", _TRIAL], env=variables, capture_output=True)
    return float("inf") if trial.returncode else float(trial.stdout)


os.environ["OPENBLAS_CORETYPE"] = min(("Haswell", "SkylakeX"), key=_seconds)
faiss = import_module("faiss")
del os.environ["OPENBLAS_CORETYPE"]
