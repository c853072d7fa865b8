import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def kept_results():
    """For the words of a command and the bytes of its table, a folder with its results."""
    return {}


@pytest.fixture
def earlier_run(run, kept_results, tmp_path_factory):
    """Leaves in `out` what a command with `--out=out` writes. Only the first test waits for it."""

    def leave_results(command, table, *options):
        key = command, table, options, Path(table).read_bytes()
        if key in kept_results:
            shutil.copytree(kept_results[key], "out")
        else:
            run(command, table, *options)
            kept_results[key] = shutil.copytree("out", tmp_path_factory.mktemp("kept") / "out")

    return leave_results
