"""Raw public tables, each with its right reading; docs/performance.md says where they are."""

import importlib.util
import sys
from pathlib import Path
from types import ModuleType

import protolearn as pl
from protolearn.studies.fit.options import FitOptions
from protolearn.studies.fit.plan import Plan

from .harness import row


def corpus_beside(data: Path) -> ModuleType:
    """The corpus's own module, which lies beside the data."""
    spec = importlib.util.spec_from_file_location("corpus", data.parent / "corpus" / "corpus.py")
    sys.modules["corpus"] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _mistakes(entry, plan: Plan) -> list[str]:
    roles, found = plan.roles, []
    if roles.target.task not in entry.tasks.split():
        found.append(f"task {roles.target.task}")
    subject = entry.subject.strip("()")
    allowed = {subject, ""} if entry.subject.startswith("(") else {subject}
    if (roles.group or "") not in {name.replace("@", "") for name in allowed}:
        found.append(f"subject {roles.group}")
    if ("@" if roles.time else "") not in {name if name == "@" else "" for name in allowed}:
        found.append(f"time {roles.time}")
    if "column 1" in plan.data.features and plan.data.table.kinds["column 1"].name != "date":
        found.append("row names as a feature")
    return found


def readings(data: Path) -> None:
    """The roles are decided by the very code that `fit` and `inspect --target` run."""
    misread, refused, entries = [], [], corpus_beside(data).entries()
    for entry in entries:
        try:
            plan = Plan.read(entry.path, FitOptions(target=entry.target))
            list(plan.remarks())
        except pl.InputError as error:
            refused.append(f"{entry.source} ({error})")
            continue
        if mistakes := _mistakes(entry, plan):
            misread.append(f"{entry.source} ({', '.join(mistakes)})")
    row(f"of {len(entries)} tables, misread", len(misread), "; ".join(misread), target="4")
    row("refused", len(refused), "; ".join(refused), target="only where ambiguous")


BENCHMARKS = (readings,)
