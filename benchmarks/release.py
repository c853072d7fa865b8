"""The previous release, taken from git, to be timed beside the present code."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RELEASE, _COMMIT = "0.4.0", "1f69424"


@contextmanager
def released_source() -> Iterator[str]:
    """A folder from which `protolearn` imports as that release."""
    archive = ["git", "archive", _COMMIT, "src"]
    files = subprocess.check_output(archive, cwd=Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
        yield f"{folder}/src"
