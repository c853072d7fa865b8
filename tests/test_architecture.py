"""What docs/architecture.md says of the files and the layers is true."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")


def test_every_path_exists():
    paths = set(re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", PAGE))
    assert "auto/search/stages.py" in paths
    assert [
        p for p in paths - {"src/protolearn"} if not (ROOT / "src" / "protolearn" / p).exists()
    ] == []


def test_the_layers_are_those_that_are_checked():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    checked = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    table = PAGE.split("| layer | knows |\n|---|---|\n")[1].split("\n\n")[0]
    listed = [row.split("|")[1] for row in table.splitlines()]

    def names(layers):
        return [set(re.findall(r"\w+", layer)) for layer in layers]

    assert names(listed) == names(checked)
