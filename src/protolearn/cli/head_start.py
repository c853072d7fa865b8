"""On the first `fit`, a second process compiles the default model while this one imports."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import engine
from ..engine.cache import cache_folder, fingerprint
from .terminal import announce_compiling


def _would_be_cached() -> bool:
    """Whether the descent is not compiled yet, and there is a folder to hand it over in."""
    if (folder := cache_folder()) is None:
        return False
    version = fingerprint(Path(engine.__file__).parent / "loops" / "descent.py")
    return not any((folder / version).glob("*/*.descend-*"))


@contextmanager
def head_start() -> Iterator[None]:
    """The cache's lock makes this process wait for what the other is compiling. If that fails,
    this one compiles for itself."""
    if not _would_be_cached():
        yield
        return
    announce_compiling()
    command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as other:
        try:
            yield
        finally:
            other.kill()


def _train_a_tiny_model() -> None:
    import numpy as np

    from ..auto.binning import Binning
    from ..auto.training import Problem, Training
    from ..engine.chunks.rows import Rows

    X, y, none = np.arange(4.0)[:, None], np.arange(4) % 2, np.zeros(1, int)
    problem = Problem(Binning.of(X, none), 2, none, np.arange(len(none)))
    Training(problem, Rows.of(X, y), 1, np.random.default_rng(0)).descend().predictor()


if __name__ == "__main__":
    _train_a_tiny_model()
