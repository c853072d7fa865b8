"""Each command's two kinds of help: examples with the common options, and all options."""

import argparse
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, NoReturn

from . import values


class Brief(NamedTuple):
    """What `--help` shows: `examples` as words and what they do, and the `common` arguments."""

    examples: dict[str, str]
    common: str


BRIEFS = {
    "fit": Brief(
        {
            "--example wine": "try it",
            "table.csv": "guess the target",
            "table.csv --target price --ignore id": "or name it",
            "visits.csv --group patient --paper": "for a paper",
        },
        "table --target --ignore --group --time --duration --model --max-columns --sensitivity "
        "--test --compare --paper --anonymous --out --json",
    ),
    "predict": Brief(
        {"model.npz new.csv > answers.csv": "", "model.npz new.csv --explain": "with reasons"},
        "model table --explain --fixed --coverage --unsure --at --force",
    ),
    "evaluate": Brief(
        {"model.npz later.csv": "", "model.npz later.csv --by region": "for each region"},
        "model table --target --by --recalibrate --anonymous --out --json",
    ),
    "export": Brief(
        {"model.npz --out model.xlsx": "", "model.npz --out model.sql --dialect mysql": ""},
        "model --out --dialect --table --keep --at",
    ),
    "forecast": Brief(
        {"sales.csv": "one season ahead", "orders.csv --every week --horizon 8": "sum them first"},
        "table --horizon --target --time --series --every --holidays --ignore --out --json",
    ),
    "cluster": Brief(
        {"table.csv": "their number is chosen", "table.csv --k 4 --label diagnosis": ""},
        "table --k --label --ignore --method --distance --scale --group --anonymous --out --json",
    ),
    "map": Brief(
        {"table.csv": "", "table.csv --shape 10x12 --label diagnosis": ""},
        "table --shape --regions --label --ignore --method --group --anonymous --out --json",
    ),
    "dynamics": Brief(
        {"lvq1 lvq2.1 --prior 0.8": "", "lvq1 --simulate 200": "beside a simulation"},
        "rules --prior --separation --variances --rate --until --simulate --out --json",
    ),
    "inspect": Brief(
        {"table.csv": "", "table.csv --target price": "with the roles of fit"},
        "table --target --separator --decimal --dates --missing --sheet --json",
    ),
}
_HELP_COLUMN = 24  # where an option's description starts; it leaves room for that in 80 letters


class Parser(argparse.ArgumentParser):
    """It refuses two values for one option, and reports a mistake in one line."""

    def __init__(self, **options: object) -> None:
        super().__init__(**options)  # type: ignore[arg-type]
        self.register("action", None, values.Once)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


class _Help(argparse.Action):
    """Prints what its `const` makes of the parser."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(self.const(parser), end="")
        parser.exit()


def _usage(command: argparse.ArgumentParser) -> str:
    names = [action.dest for action in command._actions if not action.option_strings]
    return f"{command.prog} {' '.join(names).upper()} [options]"


def _examples(command: argparse.ArgumentParser, brief: Brief) -> str:
    effects = {f"  {command.prog} {words}": effect for words, effect in brief.examples.items()}
    width = max(len(example) for example in effects)
    lines = ["examples:"]
    for example, effect in effects.items():
        lines.append(f"{example:<{width}}  # {effect}" if effect else example)
    return "\n".join(lines) + "\n"


def _name_of(action: argparse.Action) -> str:
    return action.option_strings[0] if action.option_strings else action.dest


def _named(command: argparse.ArgumentParser, names: Sequence[str]) -> list[argparse.Action]:
    actions = {_name_of(action): action for action in command._actions}
    return [actions[name] for name in names]


def brief_help(command: argparse.ArgumentParser) -> str:
    brief = BRIEFS[command.prog.split()[-1]]
    formatter = argparse.HelpFormatter(command.prog, max_help_position=_HELP_COLUMN)
    formatter.add_usage(_usage(command), actions=[], groups=[])
    formatter.add_text(command.description)
    formatter.start_section("common options")
    formatter.add_arguments(_named(command, [*brief.common.split(), "--help-all"]))
    formatter.end_section()
    return f"{_examples(command, brief)}\n{formatter.format_help()}"


def add_help(command: argparse.ArgumentParser) -> None:
    """To a command that has all its other arguments."""
    command.usage = _usage(command)
    add = partial(command.add_argument, action=_Help, nargs=0, default=argparse.SUPPRESS)
    add("-h", "--help", const=brief_help, help="show examples and the common options")
    add("--help-all", const=argparse.ArgumentParser.format_help, help="show every option")
