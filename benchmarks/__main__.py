"""Print each benchmark as a row of a Markdown table."""

import argparse
import os
import warnings
from importlib import import_module
from pathlib import Path

GROUPS = (
    "audit",
    "corpus",
    "roles",
    "exports",
    "causes",
    "classify",
    "family",
    "everyday",
    "faithfulness",
    "whole",
    "drift",
    "evidence",
    "shapes",
    "command",
    "interfaces",
    "accuracy",
    "cluster",
    "groups",
    "mixed",
    "maps",
    "kernels",
    "dynamics",
    "tables",
    "scale",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=GROUPS, help=f"{GROUPS}, or group.function")
    parser.add_argument("--data", type=Path, required=True, help="see docs/performance.md")
    arguments = parser.parse_args()
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # they would slow the peers
        os.environ.pop(name, None)
    os.environ["OMP_NUM_THREADS"] = "1"
    warnings.simplefilter("ignore", UserWarning)  # the remarks on each table
    print("| measure | ours | beside | ratio | target |\n|---|---|---|---|---|")
    for name in arguments.names:
        group, _, only = name.partition(".")
        for benchmark in import_module(f"benchmarks.{group}").BENCHMARKS:
            if only in ("", benchmark.__name__):
                benchmark(arguments.data)
