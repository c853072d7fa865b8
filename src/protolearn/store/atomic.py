"""Replacing files so that a failure or an interrupt leaves the earlier ones whole."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")


def drafts_of(path: Path) -> list[Path]:
    """What a run that was killed while replacing `path` has left."""
    path = path.resolve()
    own = re.compile(rf"\.+{re.escape(path.name)}(\.[0-9a-f]{{8}})+")
    return [draft for draft in path.parent.glob(".*") if own.fullmatch(draft.name)]


def _swap(drafts: list[Path], paths: list[Path], copies: list[Path]) -> None:
    """The last needs no copy, as nothing can fail after it; so the largest file should be last."""
    for path, copy in zip(paths[:-1], copies):
        if path.exists():
            shutil.copy2(path, copy)
    try:
        for draft, path in zip(drafts, paths):
            draft.replace(path)
    finally:
        if drafts[-1].exists():
            for draft, path, copy in zip(drafts, paths, copies):
                if not draft.exists():
                    copy.replace(path) if copy.exists() else path.unlink()


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yield a draft for each of `paths`. Once all are written they take their places, all or none,
    with the permissions of the files that they replace."""
    targets = [path.resolve() for path in paths]
    drafts, copies = ([_draft_of(path) for path in targets] for _ in range(2))
    try:
        for draft, path in zip(drafts, targets):  # a private file's draft is never public
            draft.touch(path.stat().st_mode & 0o777 | 0o600 if path.exists() else 0o666)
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
