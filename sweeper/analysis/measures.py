"""The dataset, reduced to one measure for each attempt, kernel, shape and metric."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, NamedTuple

from sweeper.model.attempt import Attempt
from sweeper.profilers.readings import Number
from sweeper.results.flags import attempt_flags, value_flag
from sweeper.results.mixed_shapes import mixed_flag
from sweeper.results.sweep import Sweep

_UNUSED_AXES = re.compile("(x1)+$")


class Kernel(NamedTuple):
    """Each shape of a kernel stands alone, where the profiler tells shapes."""

    device: str
    name: str  # Empty for perf, which counts a whole process.
    workload: str  # Imported logs can hold several, with kernels of one name.
    grid: str = ""
    block: str = ""

    @property
    def shape(self) -> str:
        """'grid 57x3, block 256'."""
        sizes = {"grid": self.grid, "block": self.block}
        return ", ".join(
            f"{name} {_UNUSED_AXES.sub('', size)}" for name, size in sizes.items() if size
        )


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
    board, workload = sweep.setup.identity.board, sweep.origin(attempt).workload
    mixed = sweep.mixed_kernels(attempt)
    for _, mean, flag in sweep.by_shape(attempt):
        flags = (*shared, flag, value_flag(board, mean), mixed_flag(mean, mixed))
        yield Measure(
            Kernel(mean.device, mean.kernel, workload, mean.grid, mean.block),
            mean.metric,
            mean.value,
            mean.unit,
            mean.min,
            mean.max,
            mean.invocations or 1,
            attempt.number,
            tuple(filter(None, flags)),
        )
