"""The commands' arguments."""

import argparse
import ast
import re
from typing import Any, NoReturn

from .. import __version__
from ..names import CLASSIFIERS, CLUSTERERS, MAPS, SHORT


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def _setting(text: str) -> tuple[str, Any]:
    name, sign, value = (part.strip() for part in text.partition("="))
    if not sign:
        raise argparse.ArgumentTypeError(f"expected name=value, not {text!r}")
    try:
        return name.replace("-", "_"), ast.literal_eval(
            value.title() if value.lower() in ("true", "false", "none") else value
        )
    except (ValueError, SyntaxError):
        return name.replace("-", "_"), value


def _shape(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"\d+( ?[x×,] ?\d+)?", text.lower()):
        raise argparse.ArgumentTypeError(f"expected ROWSxCOLUMNS, such as 4x6, not {text!r}")
    return tuple(map(int, re.findall(r"\d+", text)))


def _seed(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**32):
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 0, not {text!r}")
    return int(text)


def _separator(text: str) -> str:
    return {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}.get(
        text.lower(), text
    )


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(name.lower() for name in names)


def _reading(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group(
        "reading the table (each is worked out unless given)"
    ).add_argument
    add("--separator", type=_separator, metavar="CHAR", help="a character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", metavar="NAME", help="if not UTF-8, UTF-16 or Windows-1252")
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row has the names",
    )
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="a further spelling of an empty cell",
    )
    add("--sheet", metavar="NAME", help="a workbook's sheet, or a MATLAB or NumPy variable")
    add("--transpose", action="store_true", help="the file has features in rows, as with genes")


def _study(commands: Any, name: str, summary: str) -> Any:
    command = commands.add_parser(name, help=summary, description=summary)
    add = command.add_argument
    add(
        "table",
        nargs="?",
        help="CSV or other text, Excel, Parquet, ARFF, NumPy, MATLAB; - is standard input",
    )
    add(
        "--example", metavar="NAME", help="in place of a table: iris, wine, breast_cancer or digits"
    )
    add(
        "--out",
        metavar="DIR",
        help=f"for report.html, model.npz and rows.csv (default: protolearn-{name}-TABLE)",
    )
    add("--ignore", action="append", default=[], metavar="COL", help="leave this column out")
    add(
        "--use",
        action="append",
        default=[],
        metavar="COL",
        help="keep a column that would be left out",
    )
    add(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="NAME=VALUE",
        help="a parameter of the estimator",
    )
    add("--seed", type=_seed, default=0, help="(default: 0)")
    add("--json", action="store_true", help="print one JSON object")
    _reading(command)
    large = command.add_argument_group("large tables").add_argument
    large(
        "--stream",
        action=argparse.BooleanOptionalAction,
        help="keep the rows on disk (default: if they are large for the memory)",
    )
    large("--scheduler", metavar="ADDRESS", help="a Dask scheduler; its workers must see --out")
    large("--resume", action="store_true", help="continue an interrupted run from its checkpoints")
    return add


def _unlabelled(add: Any) -> None:
    add("--distance", metavar="NAME", help="euclidean (default), manhattan, cosine, correlation, …")
    add(
        "--scale",
        choices=["standard", "none"],
        default="standard",
        help="whether columns are standardised (default: standard)",
    )
    add("--label", metavar="COL", help="known labels to compare with; never trained on")


def parser() -> argparse.ArgumentParser:
    top = _Parser(
        prog="protolearn",
        description="Models made of a few typical examples, which a person can read.",
    )
    top.add_argument("--version", action="version", version=f"protolearn {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    add = _study(
        commands, "fit", "a validated classifier, a report that explains it, and a model file"
    )
    add("--target", metavar="COL", help="the column of classes, by name or number")
    add(
        "--model",
        metavar="NAME",
        help=f"{_listed(CLASSIFIERS)}; or {', '.join(SHORT)} (default: autolvq)",
    )
    add("--folds", type=int, default=5, help="(default: 5)")
    add(
        "--group",
        metavar="COL",
        help="rows with the same value, such as a patient, stay in one fold",
    )
    add("--test", metavar="TABLE", help="also score the final model on this table")
    add("--compare", action="store_true", help="also validate k-NN, LDA, an SVM and boosted trees")
    add("--sequence", metavar="COL", help="learn from this column of strings")

    predict = commands.add_parser("predict", help="results for new rows, as CSV on standard output")
    add = predict.add_argument
    add("model", help="a model.npz, or its folder")
    add("table")
    add(
        "--unsure",
        type=float,
        nargs="?",
        const=0.8,
        metavar="P",
        help='answer "unsure" below this confidence (0.8), or far from every prototype',
    )
    add(
        "--ignore",
        action="append",
        default=[],
        metavar="COL",
        help="for a model without column names",
    )
    add("--sequence", metavar="COL", help="for a string model saved from Python")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler")
    _reading(predict)

    add = _study(commands, "cluster", "groups in a table, and how many there are")
    add(
        "--method",
        default="kmeans",
        metavar="NAME",
        help=f"{_listed(CLUSTERERS)} (default: kmeans)",
    )
    add("--k", type=int, help="the number of groups (default: chosen from the data)")
    _unlabelled(add)

    add = _study(commands, "map", "a two-dimensional map of a table")
    add("--method", default="som", metavar="NAME", help=f"{_listed(MAPS)} (default: som)")
    add(
        "--shape",
        type=_shape,
        metavar="RxC",
        help="rows and columns of units (default: chosen from the data)",
    )
    add("--regions", type=int, metavar="K", help="(default: chosen from the data)")
    _unlabelled(add)

    add = commands.add_parser(
        "dynamics", help="learning curves of LVQ rules, theory beside simulation"
    ).add_argument
    add("rules", nargs="+", metavar="RULE", help="lvq1, lvq+, lvq2.1, lfm, rslvq or vq")
    add("--prior", type=float, default=0.5, help="of class + (default: 0.5)")
    add(
        "--separation",
        type=float,
        default=1.0,
        help="each centre's distance from the origin (default: 1)",
    )
    add("--variances", type=float, nargs=2, default=(1.0, 1.0), metavar="V", help="(default: 1 1)")
    add("--rate", type=float, default=1.0, help="(default: 1)")
    add("--until", type=float, default=50.0, help="steps per dimension (default: 50)")
    add("--window", type=float, default=float("inf"), help="of lvq2.1 (default: none)")
    add("--softness", type=float, default=1.0, help="of rslvq (default: 1)")
    add("--simulate", type=int, metavar="N", help="also simulate, in N dimensions")
    add("--runs", type=int, default=100, help="of the simulation (default: 100)")
    add("--seed", type=_seed, default=0, help="(default: 0)")
    add(
        "--out",
        default="protolearn-dynamics",
        metavar="DIR",
        help="for report.html (default: protolearn-dynamics)",
    )
    add("--json", action="store_true", help="print one JSON object")

    inspect = commands.add_parser("inspect", help="how a table is read, column by column")
    inspect.add_argument("table", nargs="?")
    inspect.add_argument("--example", metavar="NAME")
    inspect.add_argument("--json", action="store_true", help="print one JSON object")
    _reading(inspect)
    return top
