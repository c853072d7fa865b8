"""On the first `fit`, a second process compiles a part of the default model."""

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
    folder = cache_folder()
    if folder is None:
        return False
    version = fingerprint(Path(engine.__file__).parent / "loops" / "descent.py")
    return not any((folder / version).glob("*/*.descend-*"))


@contextmanager
def head_start() -> Iterator[None]:
    """Meanwhile, another process runs `compile_ahead`, unless that has nothing to gain.

    The cache's lock makes this process wait for what the other is compiling. If that fails, this
    one compiles for itself.
    """
    if not _would_be_cached():
        yield
        return
    announce_compiling()
    command = [sys.executable, "-P", "-m", __name__]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as other:
        try:
            yield
        finally:
            other.kill()


def compile_ahead() -> None:
    """Call the kernels that take longest to compile, in the order in which a fit needs them.

    Only the types matter. They are made by hand, as the estimators would take seconds to import.
    """
    import numpy as np

    from ..engine.chunks.rows import Chunk
    from ..engine.loops.heads import HEADS_AT_ONCE, Network, backward, block_for, forward
    from ..engine.loops.landmarks import PADDING, RadialBasis, descend_landmarks, room_for
    from ..engine.loops.losses import Loss

    def zeros(*shape: int) -> engine.Array:
        return np.zeros(shape, np.float32)

    no_indices = np.zeros(0, np.intp)
    network = Network(zeros(1, 3), zeros(3, HEADS_AT_ONCE), no_indices, zeros(2), heads=2)
    block = block_for(network)
    forward(zeros(1, 1), network, block)
    backward(network, block, network.scales.copy(), network.coefficients.copy())
    x = zeros(2, PADDING)
    basis = RadialBasis(
        x, zeros(1, PADDING), zeros(1), x, zeros(2), zeros(2), Loss(), most_error=1.0
    )
    chunk = Chunk(zeros(1, 1), zeros(1), zeros(1))
    descend_landmarks(chunk, zeros(1, 1), no_indices, np.zeros(0), basis, room_for(basis))


if __name__ == "__main__":
    compile_ahead()
