"""Replacing files so that a failure or an interrupt leaves the earlier ones whole."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(*paths: Path) -> Iterator[list[Path]]:
    """Yield a draft for each of `paths`; they take their places once all have been written."""
    drafts = [path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}") for path in paths]
    try:
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        for draft, path in zip(drafts, paths):
            draft.replace(path)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
