"""Compile a kernel once, into a cache that processes can share."""

import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock

from .cache import cache_folder, fingerprint

F = TypeVar("F", bound=Callable[..., object])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}

_started = threading.Event()


def has_started() -> bool:
    """Whether Numba has loaded a first kernel, which takes far longer than any other."""
    return _started.is_set()


@cache
def _lock(path: Path, process: int) -> FileLock:
    """A forked child may not use its parent's lock, hence one for each `process`."""
    return FileLock(path)


def helper(function: F) -> F:
    """Compile a function that only kernels call. Its code is cached inside theirs."""
    compile_ = numba.njit(
        forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
    )
    return cast(F, compile_(function))


def part(function: F) -> F:
    """As `helper`, for a long function with one caller. It is compiled only as part of that."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def kernel(function: F) -> F:
    """Compile a function on first use, without the GIL, and cache it in the user's cache folder."""
    compiled = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    folder = cache_folder()
    if folder is None or numba.config.DISABLE_JIT:
        return cast(F, compiled)

    configured = numba.config.CACHE_DIR
    version = fingerprint(Path(function.__code__.co_filename))
    numba.config.CACHE_DIR = str(folder / version)
    try:
        compiled.enable_caching()
    finally:
        numba.config.CACHE_DIR = configured

    unlocked, lock = compiled.compile, folder / version / f"{function.__name__}.lock"

    def compile_alone(signature: object) -> object:
        # Two processes that add different signatures at once would pick the same file name.
        # Each kernel has its own lock. They are taken from caller to callee, so never in a circle.
        with global_compiler_lock, _lock(lock, os.getpid()):
            _started.set()
            return unlocked(signature)

    compiled.compile = compile_alone
    return cast(F, compiled)
