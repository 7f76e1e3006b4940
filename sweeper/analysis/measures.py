"""The dataset, reduced to one measure for each attempt, kernel and metric."""

from __future__ import annotations

from typing import Iterable, Iterator, NamedTuple

from sweeper.model.attempt import Attempt
from sweeper.profilers.readings import Number, Value
from sweeper.profilers.spool import Spool
from sweeper.profilers.summary import means
from sweeper.results.flags import attempt_flags, doubt
from sweeper.results.sweep import Sweep


class Kernel(NamedTuple):
    device: str
    name: str  # Empty for perf, which counts a whole process.
    workload: str  # Imported logs can hold several, with kernels of one name.


class Measure(NamedTuple):
    kernel: Kernel
    metric: str
    mean: Number | str
    unit: str
    min: Number | None
    max: Number | None
    launches: int
    attempt: int
    flags: tuple[str, ...]  # Those of the dataset but "simulated", which holds for a whole sweep.


def measures(sweep: Sweep, attempts: Iterable[Attempt] | None = None) -> Iterator[Measure]:
    """Give the measures in the order of the attempts, reading one attempt at a time."""
    flags = attempt_flags(sweep.history)
    for attempt in sweep.history.attempts if attempts is None else attempts:
        yield from _of_attempt(sweep, attempt, flags[attempt.number])


def _of_attempt(sweep: Sweep, attempt: Attempt, shared: tuple[str, ...]) -> Iterator[Measure]:
    flag_of: dict[str, str] = {}
    requester_of: dict[str, str] = {}
    values: Spool[Value] = Spool()
    for requested, value, flag in sweep.collected(attempt):
        # A value that answers two requests, such as a base name and a full one, counts once.
        if requester_of.setdefault(value.metric, requested) == requested:
            flag_of[value.metric] = flag
            values.append(value)
    workload = sweep.origin(attempt).workload
    for mean in means(values):
        flags = (*shared, flag_of[mean.metric], doubt(sweep.setup.identity.board, mean))
        yield Measure(
            Kernel(mean.device, mean.kernel, workload),
            mean.metric,
            mean.value,
            mean.unit,
            mean.min,
            mean.max,
            mean.invocations or 1,
            attempt.number,
            tuple(filter(None, flags)),
        )
