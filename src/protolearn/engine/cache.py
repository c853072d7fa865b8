"""Where compiled code is kept, so that no install, upgrade or edit can leave it stale."""

import hashlib
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


@cache
def fingerprint(source: Path) -> str:
    """Digest of a module and of the modules of this package that it imports.

    Numba's cache notices a change only in a function's own file, so a changed helper
    would otherwise leave stale code in its callers.
    """
    code = source.read_bytes()
    found = re.findall(rb"^from (\.+)([\w.]+) import", code, re.MULTILINE)
    paths = [
        source.parents[len(dots) - 1].joinpath(*name.decode().split(".")) for dots, name in found
    ]
    digests = [fingerprint(path.with_suffix(".py")) for path in paths if not path.is_dir()]
    return hashlib.sha256(code + "".join(digests).encode()).hexdigest()[:16]


@cache
def cache_folder() -> Path | None:
    """None where it cannot be written."""
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("protolearn"))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return None
