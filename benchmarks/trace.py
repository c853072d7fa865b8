"""The share of a job that no number of cores can speed up."""

import time
from collections.abc import Callable, Iterator, Sequence
from unittest.mock import patch

from protolearn.engine.chunks import threads
from protolearn.report.html import figures

from .harness import Job


def serial_seconds(job: Job) -> float:
    """The time in which `job` runs no task on the pool, and draws no figures side by side."""
    spans: list[tuple[float, float]] = []
    submit, with_helpers = threads._Pool.submit, figures.with_helpers

    def timed(work: Job) -> object:
        start = time.perf_counter()
        result = work()
        spans.append((start, time.perf_counter()))
        return result

    def drawn(jobs: Sequence[Callable[[], object]], helpers: int) -> Iterator[object]:
        return iter(timed(lambda: list(with_helpers(jobs, helpers))))

    with (
        patch.object(threads._Pool, "submit", lambda pool, work: submit(pool, lambda: timed(work))),
        patch.object(figures, "with_helpers", drawn),
    ):
        reached = time.perf_counter()
        job()
        end = time.perf_counter()
    serial = 0.0
    for start, stop in [*sorted(spans), (end, end)]:
        serial, reached = serial + max(start - reached, 0), max(reached, stop)
    return serial
