import re
import shlex

import pytest

from protolearn.cli.arguments import parser
from protolearn.cli.help import BRIEFS


def printed(capsys, *words):
    with pytest.raises(SystemExit, match="0"):
        parser().parse_args(words)
    return capsys.readouterr().out


@pytest.mark.parametrize("command", BRIEFS)
def test_help_is_short_and_opens_with_examples_that_parse(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    brief, whole = (printed(capsys, command, option) for option in ("--help", "--help-all"))
    lines = brief.splitlines()
    assert lines[0] == "examples:" and len(lines) <= 45 and max(map(len, lines)) <= 80
    for example in lines[1 : lines.index("")]:
        words = shlex.split(example.partition(">")[0], comments=True)
        assert parser().parse_args(words[1:]).command == command
    assert set(re.findall(r"--[\w-]+", brief)) <= set(re.findall(r"--[\w-]+", whole))
    assert command != "fit" or ("--permutations" in whole and "--permutations" not in brief)
