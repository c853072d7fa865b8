"""The folder of a run: checked before any work, locked during it, and tidied afterwards."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..engine.chunks.journal import is_journal
from ..runtime.errors import InputError
from ..store.results import check_replaceable, stale_in

# All that the folder of an unfinished run holds.
JOURNAL = "checkpoints"
SCRATCH = "scratch"
_LOCK = "lock"


def _check_inputs(outputs: Sequence[Path], inputs: Iterable[str | Path]) -> None:
    """Links, and a file that is redirected to standard input, count too."""
    for given in inputs:
        with suppress(OSError):  # reading it will say what is wrong
            status = os.fstat(sys.stdin.fileno()) if str(given) == "-" else os.stat(given)
            for path in filter(Path.exists, outputs):
                if os.path.samestat(status, path.stat()):
                    raise InputError(
                        f"The results would overwrite the input {path}; choose another --out."
                    )


def _is_our_scratch(scratch: Path) -> bool:
    """A run leaves only temporary folders in it."""
    if not scratch.is_dir():
        return not scratch.is_file()
    return all(path.is_dir() and path.name.startswith("tmp") for path in scratch.iterdir())


def _is_ours(work: Path) -> bool:
    if not work.is_dir():
        return False
    names = {path.name for path in work.iterdir()}
    return (
        names <= {JOURNAL, SCRATCH, _LOCK}
        and is_journal(work / JOURNAL)
        and _is_our_scratch(work / SCRATCH)
    )


def _has_checkpoints(work: Path) -> bool:
    journal = work / JOURNAL
    return journal.exists() and journal.stat().st_size > 0


def _check_unfinished(work: Path) -> None:
    if os.path.lexists(work) and not _is_ours(work):
        raise InputError(
            f"{work} is not protolearn's, and would be removed. Move it, or choose another --out."
        )


@contextmanager
def workspace(out: Path, names: Sequence[str], inputs: Iterable[str | Path]) -> Iterator[Path]:
    """A folder in `out` for `JOURNAL` and `SCRATCH`. It stays only if there is work to resume."""
    outputs = [out / name for name in names]
    _check_inputs(outputs + stale_in(out, names), inputs)
    check_replaceable(out, names)
    work = out / ".unfinished"
    out_existed = out.exists()
    _check_unfinished(work)
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / _LOCK, timeout=0):
            shutil.rmtree(work / SCRATCH, ignore_errors=True)  # what a killed run left
            (work / SCRATCH).mkdir()
            yield work
    except Timeout:
        raise InputError(f"Another run is writing to {out}; choose another --out.") from None
    except BaseException:
        if not _has_checkpoints(work):
            shutil.rmtree(work, ignore_errors=True)
            if not out_existed:
                with suppress(OSError):
                    out.rmdir()
        raise
    shutil.rmtree(work, ignore_errors=True)
