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

JOURNAL, SCRATCH, _LOCK = "checkpoints", "scratch", "lock"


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


def _check_unfinished(work: Path) -> None:
    if not os.path.lexists(work):
        return
    names = {path.name for path in work.iterdir()} if work.is_dir() else {work.name}
    scratch = (work / SCRATCH).iterdir() if (work / SCRATCH).is_dir() else ()
    is_ours = names <= {JOURNAL, SCRATCH, _LOCK} and is_journal(work / JOURNAL)
    if (
        not is_ours
        or (work / SCRATCH).is_file()
        or not all(p.is_dir() and p.name.startswith("tmp") for p in scratch)
    ):
        raise InputError(
            f"{work} is not protolearn's, and would be removed. Move it, or choose another --out."
        )


@contextmanager
def workspace(out: Path, names: Sequence[str], inputs: Iterable[str | Path]) -> Iterator[Path]:
    """A folder in `out` for `JOURNAL` and `SCRATCH`. It stays only if there is work to resume."""
    _check_inputs([*(out / name for name in names), *stale_in(out, names)], inputs)
    check_replaceable(out, names)
    work, existed = out / ".unfinished", out.exists()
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
        if not ((work / JOURNAL).exists() and (work / JOURNAL).stat().st_size):
            shutil.rmtree(work, ignore_errors=True)
            if not existed:
                with suppress(OSError):
                    out.rmdir()
        raise
    shutil.rmtree(work, ignore_errors=True)
