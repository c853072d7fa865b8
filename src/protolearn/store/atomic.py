"""Replacing files so that a failure or an interrupt leaves the earlier ones whole."""

import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_NEW_FILE_MODE = 0o666  # as `open` asks for; the umask narrows it


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")


def drafts_of(path: Path) -> list[Path]:
    """What a run that was killed while replacing `path` has left."""
    path = path.resolve()
    draft_name = re.compile(rf"\.+{re.escape(path.name)}(\.[0-9a-f]{{8}})+")
    return [draft for draft in path.parent.glob(".*") if draft_name.fullmatch(draft.name)]


def _mode_of_draft(path: Path) -> int:
    """A private file's draft is never public, and a read-only file's draft can be written."""
    if not path.exists():
        return _NEW_FILE_MODE
    permissions = path.stat().st_mode & 0o777
    return permissions | stat.S_IRUSR | stat.S_IWUSR


def _put_back(paths: list[Path], copies: list[Path]) -> None:
    """Undo a swap that was cut short. A file without a copy did not exist before."""
    for path, copy in zip(reversed(paths), reversed(copies)):
        with suppress(OSError):  # one that is locked has not been replaced either
            if copy.exists():
                os.replace(copy, path)
            else:
                path.unlink(missing_ok=True)


def _swap(drafts: list[Path], paths: list[Path], copies: list[Path]) -> None:
    """The first file describes the others. It goes first and comes last, so that even a process
    that is killed never leaves it beside files that it does not describe."""
    if len(paths) == 1:
        drafts[0].replace(paths[0])
        return
    for path, copy in zip(paths, copies):
        if path.exists():
            shutil.copy2(path, copy)
    try:
        paths[0].unlink(missing_ok=True)
        for draft, path in zip(reversed(drafts), reversed(paths)):
            draft.replace(path)
    finally:
        if drafts[0].exists():
            _put_back(paths, copies)


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yield a draft for each of `paths`. Once all are written they take their places, all or none,
    with the permissions of the files that they replace."""
    targets = [path.resolve() for path in paths]
    drafts = [_draft_of(path) for path in targets]
    copies = [_draft_of(path) for path in targets]
    try:
        for draft, path in zip(drafts, targets):
            draft.touch(_mode_of_draft(path))
        yield drafts
        for draft, path in zip(drafts, targets):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
        _swap(drafts, targets, copies)
    finally:
        for leftover in (*drafts, *copies):
            leftover.unlink(missing_ok=True)
