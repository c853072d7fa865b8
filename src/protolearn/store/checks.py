"""Whether a model file is whole. Compiled kernels trust the shapes that they are given."""

import hashlib
import json
from collections.abc import Mapping

import numpy as np

from ..engine import Array


def checksum(model: object, arrays: Mapping[str, Array]) -> str:
    """SHA-256 of the manifest's `model` as compact JSON with sorted keys, and then of each array's
    name, type, shape and bytes, in the order of the names."""
    digest = hashlib.sha256(json.dumps(model, sort_keys=True, separators=(",", ":")).encode())
    for name in sorted(set(arrays) - {"manifest"}):
        array = arrays[name]
        digest.update(f"{name} {array.dtype.str} {list(array.shape)}".encode())
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
