"""The commands' arguments: first those that several share, and then each command's own.

`--help-all` lists them in the order in which they are added here.
"""

import argparse
from collections.abc import Callable
from functools import partial

from ..names import CLASSIFIERS, CLUSTERERS, MAPS, MODELS, REGRESSORS, SCALES, SHORT
from ..runtime.version import VERSION
from . import values
from .help import Parser, add_help

_MODEL_HELP = "a model.npz or its folder, or a points.csv"

Add = Callable[..., argparse.Action]  # the `add_argument` of a command, or of a group in its help


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(name.lower() for name in names)


def _group(command: argparse.ArgumentParser, title: str) -> Add:
    return command.add_argument_group(title).add_argument


def _columns(add: Add, option: str, help: str) -> None:
    """An option that names a column, and may be repeated."""
    add(option, action="append", default=[], metavar="COL", help=help)


def _switch(add: Add, option: str, help: str) -> None:
    """--option and --no-option; without either, it is None."""
    add(f"--{option}", nargs=0, const=True, help=help)
    add(f"--no-{option}", dest=option, nargs=0, const=False, help=f"the opposite of --{option}")


def _reading(command: argparse.ArgumentParser) -> None:
    add = _group(command, "reading the table (each is worked out unless given)")
    add("--separator", type=values.separator, metavar="CHAR", help="a character, tab or space")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    add(
        "--dates", choices=["dmy", "mdy"], help="whether day or month comes first, as in 03/04/2021"
    )
    add("--encoding", metavar="NAME", help="of a text file, if it is not recognised")
    _switch(add, "header", "the first row has the names")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="a further spelling of an empty cell",
    )
    _columns(add, "--category", "this column holds categories")
    _columns(add, "--number", "this column holds numbers, and its words are empty cells")
    add("--sheet", metavar="NAME", help="a workbook's sheet, or a MATLAB or NumPy variable")
    add("--transpose", action="store_true", help="the file has features in rows, as with genes")
    add("--samples", metavar="FILE", help="a table with a row of labels for each file or --group")


def _json(add: Add) -> None:
    add("--json", action="store_true", help="print one JSON object")


def _seed(add: Add) -> None:
    add("--seed", type=values.seed, default=0, help="(default: 0)")


def _out(add: Add, help: str) -> None:
    add("--out", metavar="DIR", help=help)


def _form_of_results(add: Add) -> None:
    _json(add)
    add(
        "--anonymous",
        action="store_true",
        help="let nothing in the report or the model rest on under five rows",
    )


def _study(command: argparse.ArgumentParser, add_basic: Add | None = None) -> None:
    """What fit, cluster and map share. `add_basic` takes --out and --ignore to another group."""
    command.add_argument(
        "table",
        nargs="?",
        help="CSV, Excel, Parquet, SPSS, FCS and others, or a folder; - is standard input",
    )
    add = _group(command, "input and output")
    if add_basic is None:
        add_basic = add
    add(
        "--example",
        metavar="NAME",
        help="in place of a table: iris, wine, breast_cancer, digits or diabetes",
    )
    _out(add_basic, "for report.html, model.npz and rows.csv (default: protolearn-COMMAND-TABLE)")
    _form_of_results(add)
    _columns(add_basic, "--ignore", "leave this column out")
    _columns(add, "--use", "keep a column that would be left out")
    add(
        "--set",
        action=values.Merge,
        default={},
        type=values.setting,
        metavar="NAME=VALUE",
        help="a parameter of the estimator",
    )
    add(
        "--prepare",
        type=values.labels,
        default=(),
        metavar="A,B",
        help="steps on curves: log, snv, baseline, smooth, derivative, derivative2",
    )
    _seed(add)
    _reading(command)
    _large_tables(command)


def _large_tables(command: argparse.ArgumentParser) -> None:
    add = _group(command, "large tables")
    _switch(add, "stream", "keep the rows on disk (default: if they are large for the memory)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler; its workers must see --out")
    add("--resume", action="store_true", help="continue an interrupted run from its checkpoints")


def _scoring(add: Add) -> None:
    add(
        "--positive",
        metavar="LABEL",
        help="of two classes, the one looked for (default: the rarer)",
    )
    _columns(add, "--by", "also score each subgroup of this column")


def _new_rows(add: Add) -> None:
    add(
        "--coverage",
        type=values.share,
        metavar="P",
        help="give sets of classes, or intervals, that hold the truth this often",
    )
    add("--force", action="store_true", help="go on with a table that is unlike the training table")


def _times(add: Add) -> None:
    add(
        "--at",
        type=values.numbers,
        default=(),
        metavar="T,T",
        help="times at which to give survival",
    )


def _weight(add: Add) -> None:
    add("--weight", metavar="COL", help="sampling weights")


def _fit(command: argparse.ArgumentParser) -> None:
    add = _group(command, "what most people need")
    add("--target", metavar="COL", help="the column to predict, by name or number")
    add(
        "--group",
        metavar="COL",
        help="rows with the same value, such as a patient, stay in one fold (default: worked out)",
    )
    add("--compare", action="store_true", help="also validate a linear model, trees and others")
    add("--paper", action="store_true", help="add the tables and methods of a prediction paper")
    _study(command, add_basic=add)
    _fit_target(_group(command, "the target"))
    _fit_model(_group(command, "the model"))
    _fit_validation(_group(command, "validation"))


def _fit_target(add: Add) -> None:
    add("--task", choices=list(MODELS), help="what it holds (default: worked out)")
    add("--quantile", type=values.share, metavar="Q", help="predict this quantile, such as 0.9")
    add("--exposure", metavar="COL", help="the span over which each row's count was taken")
    add(
        "--duration",
        metavar="COL",
        help="the time to the event; or START,END for two dates, or entry and exit",
    )
    add(
        "--censored",
        action="append",
        metavar="VALUE",
        help="a value of the target that means no event; may be repeated",
    )
    _weight(add)
    add(
        "--prevalence",
        type=values.share,
        metavar="P",
        help="the share of the positive class where the model will be used",
    )
    _times(add)
    add("--order", type=values.labels, metavar="A,B,C", help="the classes, from lowest to highest")
    add("--sequence", metavar="COL", help="learn from this column of strings")
    add("--matrix", metavar="FILE", help="learn from these dissimilarities between the rows")


def _fit_model(add: Add) -> None:
    add(
        "--model",
        metavar="NAME",
        help=f"{_listed(CLASSIFIERS + REGRESSORS)}; or {', '.join(SHORT)} (default: auto)",
    )
    add(
        "--scale",
        choices=list(SCALES),
        help="for a classical model; even (default) standardises, skewed amounts on a log scale",
    )
    add(
        "--form",
        choices=["auto", "nearest", "additive", "local"],
        help="of the default model (default: the simplest that is as good)",
    )
    add(
        "--monotone",
        action=values.Merge,
        type=values.directions,
        metavar="COL=+,COL=-",
        help="the answer never falls, or never rises, with a column",
    )
    add("--time-limit", type=float, metavar="SECONDS", help="bound the search for the model's size")
    add("--max-columns", type=int, metavar="N", help="use at most so many columns")
    add(
        "--sensitivity",
        type=values.share,
        metavar="P",
        help="choose the threshold that finds this share of the positive rows",
    )
    add(
        "--costs",
        type=values.costs,
        metavar="MISS,ALARM",
        help="or choose it by the costs of a missed positive and of a false alarm",
    )


def _fit_validation(add: Add) -> None:
    add("--folds", type=int, default=5, help="(default: 5)")
    add("--repeats", type=int, metavar="N", help="validate N times (default: until steady)")
    add("--no-group", dest="group", nargs=0, const=False, help="rows are independent")
    add("--time", metavar="COL", help="validate on rows that are later than those learned from")
    add("--no-time", dest="time", nargs=0, const=False, help="new rows are of the same period")
    add("--site", metavar="COL", help="predict each site from the others, and score within sites")
    _columns(add, "--beyond", "measure what the other columns add to these")
    add("--permutations", type=int, default=0, metavar="N", help="for a p-value")
    add("--test", metavar="TABLE", help="also score the final model on this table")
    _scoring(add)
    _new_rows(add)


def _model_and_table(command: argparse.ArgumentParser) -> None:
    """What predict and evaluate share."""
    add = command.add_argument
    add("model", help=_MODEL_HELP)
    add("table", help="the new rows")
    _new_rows(add)
    _columns(add, "--ignore", "for a model without column names")
    add("--sequence", metavar="COL", help="for a string model saved from Python")
    _reading(command)


def _predict(command: argparse.ArgumentParser) -> None:
    _model_and_table(command)
    add = command.add_argument
    add(
        "--unsure",
        type=values.share,
        nargs="?",
        const=0.8,
        metavar="P",
        help='answer "unsure" below this confidence (0.8), or far from the training rows',
    )
    add("--explain", action="store_true", help="add reasons, and what would change the answer")
    _columns(add, "--fixed", "columns that such a change must leave as they are")
    _times(add)
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler")


def _evaluate(command: argparse.ArgumentParser) -> None:
    _model_and_table(command)
    add = command.add_argument
    add("--target", metavar="COL", help="the true values (default: the column trained on)")
    add(
        "--recalibrate", action="store_true", help="learn level and slope again, as a new model.npz"
    )
    _times(add)
    _weight(add)
    _scoring(add)
    _out(add, "for report.html and rows.csv (default: protolearn-evaluate-TABLE)")
    _form_of_results(add)


def _export(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", help=_MODEL_HELP)
    add("--out", required=True, metavar="FILE", help="ends in .sql, .onnx, .xlsx or .js")
    add("--dialect", metavar="NAME", help="of the SQL (default: for SQLite, DuckDB and PostgreSQL)")
    add(
        "--table", default="new_rows", metavar="NAME", help="that the SQL reads (default: new_rows)"
    )
    _columns(add, "--keep", "copy this column of that table into the result")
    _times(add)


def _unlabelled(add: Add) -> None:
    """What cluster and map share."""
    add(
        "--distance",
        metavar="NAME",
        help="euclidean, manhattan, cosine, precomputed, … (default: learned)",
    )
    add(
        "--scale",
        choices=list(SCALES),
        default="even",
        help="even (default) standardises, skewed amounts on a log scale",
    )
    _columns(add, "--label", "classes or a number to summarise for each group; never trained on")
    add("--group", metavar="COL", help="each row's sample, such as a donor (default: worked out)")
    add("--no-group", dest="group", nargs=0, const=False, help="rows are independent")


def _cluster(command: argparse.ArgumentParser) -> None:
    _study(command)
    add = command.add_argument
    add(
        "--method",
        default="auto",
        metavar="NAME",
        help=f"{_listed(CLUSTERERS)} (default: auto, which is autovq)",
    )
    add("--k", type=int, help="the number of groups (default: chosen from the data)")
    add(
        "--keep-order",
        action="store_true",
        help="the heat map keeps the columns' order, as for time points",
    )
    _unlabelled(add)


def _map(command: argparse.ArgumentParser) -> None:
    _study(command)
    add = command.add_argument
    add("--method", default="som", metavar="NAME", help=f"{_listed(MAPS)} (default: som)")
    add(
        "--shape",
        type=values.shape,
        metavar="RxC",
        help="rows and columns of units (default: chosen from the data)",
    )
    add("--regions", type=int, metavar="K", help="(default: chosen from the data)")
    _unlabelled(add)


def _forecast(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("table", help="in long form, or with a column for each series")
    add("--horizon", type=int, metavar="H", help="the steps ahead (default: one season)")
    add("--target", metavar="COL", help="the values, or what --every sums (default: worked out)")
    add("--time", metavar="COL", help="the dates or step numbers (default: worked out)")
    add(
        "--every",
        choices=["day", "week", "month"],
        help="sum a list of orders or events over these",
    )
    add("--holidays", metavar="COUNTRY", help="add its public holidays, as in US or DE-BY")
    _columns(add, "--series", "what tells the series apart (default: worked out)")
    _columns(add, "--ignore", "leave this column out")
    _seed(add)
    _out(add, "for report.html, model.npz and forecast.csv (default: protolearn-forecast-TABLE)")
    _form_of_results(add)
    _reading(command)


def _dynamics(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    number = partial(add, type=float)
    add("rules", nargs="+", metavar="RULE", help="lvq1, lvq+, lvq2.1, lfm, rslvq or vq")
    number("--prior", default=0.5, help="of class + (default: 0.5)")
    number("--separation", default=1.0, help="each centre's distance from the origin (default: 1)")
    number("--variances", nargs=2, default=(1.0, 1.0), metavar="V", help="(default: 1 1)")
    add(
        "--rate",
        type=values.rates,
        action="extend",
        metavar="R,R",
        help="one or several (default: 1)",
    )
    number("--until", default=50.0, help="steps per dimension (default: 50)")
    number("--window", default=float("inf"), help="of lvq2.1 (default: none)")
    number("--softness", default=1.0, help="of rslvq (default: 1)")
    add("--simulate", type=int, metavar="N", help="also simulate, in N dimensions")
    add("--runs", type=int, default=100, help="of the simulation (default: 100)")
    _seed(add)
    add(
        "--out",
        default="protolearn-dynamics",
        metavar="DIR",
        help="for report.html and curves.csv (default: protolearn-dynamics)",
    )
    _json(add)


def _inspect(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("table", nargs="?", help="in any format that fit reads")
    add("--example", metavar="NAME")
    add("--target", metavar="COL", help="also print the roles that fit would give")
    _json(add)
    _reading(command)


# For each command, what adds its arguments, and its summary.
_COMMANDS = {
    "fit": (_fit, "a validated model of a class or a number, its report, and a model file"),
    "predict": (_predict, "results for new rows, as CSV on standard output"),
    "evaluate": (_evaluate, "a saved model's scores on a table, and what has shifted in it"),
    "export": (_export, "a saved model as SQL, ONNX, a workbook or JavaScript"),
    "forecast": (_forecast, "the further course of one series or many"),
    "cluster": (_cluster, "groups in a table, and how many there are"),
    "map": (_map, "a two-dimensional map of a table"),
    "dynamics": (_dynamics, "learning curves of LVQ rules, theory beside simulation"),
    "inspect": (_inspect, "how a table is read, column by column"),
}


def parser() -> argparse.ArgumentParser:
    top = Parser(
        prog="protolearn",
        description="Models made of a few typical examples, which a person can read.",
    )
    top.add_argument("--version", action="version", version=f"protolearn {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (add_arguments, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, add_help=False)
        add_arguments(command)
        add_help(command)
    return top
