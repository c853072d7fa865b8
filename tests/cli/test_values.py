"""The values of options."""

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "words",
    [
        ["--target=a", "--target=b"],
        ["--set=a=1", "--set=a=2"],
        ["--group=a", "--no-group"],
        ["--monotone=a=more"],
    ],
)
def test_no_option_is_silently_dropped(run, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        run("fit", "t.csv", *words)
    assert words[0].partition("=")[0] in capsys.readouterr().err
