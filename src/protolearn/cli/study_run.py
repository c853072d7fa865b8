"""One run of a study: with progress and checkpoints, from its table to its files."""

import json
import math
import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from .. import studies
from ..io.reading import is_pipe, spooled
from ..runtime.version import VERSION
from ..studies.study import Study
from .given import given, source_of
from .terminal import Summary, say, showing_progress

# Checkpoints are of no use to a run that differs in one of these options.
_ROLES = "target task order ignore use group time label site exposure duration weight anonymous"


def run_study(
    arguments: Namespace,
    words: list[str],
    kind: type[Study],
    study_of: Callable[[studies.Source], Study],
    *,
    asides: Sequence[str] = (),
    inputs: Sequence[str | Path] = (),
) -> None:
    """Carry out a study, and write its files.

    The report shows the command's `words`. `asides` are the files that the study may add to those
    of its `kind`. `inputs` are those that it reads besides the table; none is overwritten.
    """
    from .. import report
    from .workspace import workspace

    source = source_of(arguments)
    out = _folder_for(arguments, source)
    inputs = [*inputs, *source.inputs()]
    if source.table == "-":
        inputs.append("-")
    summary = Summary(with_lines=not arguments.json)
    with (
        workspace(out, report.files_of(kind, tuple(asides)), inputs) as work,
        showing_progress(),
        _checkpointed(arguments, source, work) as source,
    ):
        study = study_of(source)
        opening = report.opening_of(study)
        with suppress(OSError):  # the files are wanted even if the score cannot be printed
            summary.show(opening)
        page = report.write(study, out, shlex.join(["protolearn", *words]))

    written = [name for name in report.files_of(kind, study.texts()) if (out / name).exists()]
    try:
        summary.show(page)
        if arguments.json:
            print(json.dumps(_finite(study.summary() | {"out": str(out)})))
        else:
            _print_comparison(study)
    finally:
        say(f"Wrote {', '.join(written)} to {out}")


def _folder_for(arguments: Namespace, source: studies.Source) -> Path:
    stem = source.name.split(".")[0].replace(" ", "-")
    return Path(arguments.out or f"protolearn-{arguments.command}-{stem}")


@contextmanager
def _identified(source: studies.Source) -> Iterator[tuple[studies.Source, object]]:
    """The source, and what tells whether its contents have changed. A pipe is copied to a file."""
    from ..store.results import digest_of

    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in source.inputs()]
    if source.path and is_pipe(source.path):
        with spooled(source.path, source.scratch) as copy:
            yield replace(source, table=copy, title=source.name), digest_of(copy)
    else:
        yield source, stamps


@contextmanager
def _checkpointed(
    arguments: Namespace, source: studies.Source, work: Path
) -> Iterator[studies.Source]:
    """The source to study, while checkpoints are kept in the folder `work`."""
    from ..engine.chunks.journal import checkpoints
    from .workspace import JOURNAL, SCRATCH

    journal = work / JOURNAL
    with _identified(replace(source, scratch=work / SCRATCH)) as (source, contents):
        if not getattr(arguments, "resume", False):
            journal.unlink(missing_ok=True)
        elif journal.exists():
            say("Continuing from the checkpoints.")
        else:
            say("There are no checkpoints; starting anew.")
        with checkpoints(journal, (VERSION, contents, source.options, given(arguments, _ROLES))):
            yield source


def _finite(value: object) -> object:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _print_comparison(study: Study) -> None:
    if study.comparison:
        print("\nBeside other models")
    for name, scores in study.comparison.items():
        print(f"  {name:<24}{scores.main}")
