"""Compile a kernel once, and cache it where no install, upgrade or second process can spoil it."""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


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
def _cache_folder() -> Path | None:
    """None where it cannot be written."""
    folder = Path(numba.config.CACHE_DIR or user_cache_path("protolearn"))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return None


@cache
def _lock(folder: Path, process: int) -> FileLock:
    """A forked child may not use its parent's lock, hence one for each `process`."""
    return FileLock(folder / "protolearn.lock")


def helper(function: F) -> F:
    """Compile a function that only kernels call. Its code is cached inside theirs."""
    compile_ = numba.njit(
        forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
    )
    return cast(F, compile_(function))


def kernel(function: F) -> F:
    """Compile a function on first use, without the GIL, and cache it in the user's cache folder."""
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    folder = _cache_folder()
    if folder is None or numba.config.DISABLE_JIT:
        return cast(F, compiled)

    configured = numba.config.CACHE_DIR
    version = fingerprint(Path(function.__code__.co_filename))
    numba.config.CACHE_DIR = str(folder / version)
    try:
        compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = configured

    unlocked = compiled.compile

    def compile_alone(signature: Any) -> Any:
        # Two processes that add different signatures at once would pick the same file name.
        with global_compiler_lock, _lock(folder, os.getpid()):
            return unlocked(signature)

    compiled.compile = compile_alone
    return cast(F, compiled)
