"""`repro --minimize`: find the kernel and the launch behind a failure, and write its bundle."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Tuple

from sweeper import durable
from sweeper.bundle.case import Case
from sweeper.bundle.way_out import WayOut
from sweeper.bundle.writer import write_bundle
from sweeper.journal.history import History
from sweeper.planning.narrowing import Narrowing
from sweeper.results.sweep import Sweep
from sweeper.runner.jobs.job import Job


class WrittenBundle(NamedTuple):
    case: Case
    path: Path
    replaced: list[str]  # The kinds of private thing that it was cleared of.
    ways_out: dict[Path, WayOut]  # Configs in the sweep directory that collect the metric.


@dataclass(frozen=True)
class Minimize(Job):
    kind = "minimize"

    metrics: Tuple[str, ...]
    output: str
    include_workload: bool

    def steps(self, history: History) -> Narrowing:
        # Narrowing reads no file, so the directory does not matter.
        return Case(Sweep(Path(), history), self.metrics).new_narrowing()

    def finish(self, sweep: Sweep) -> WrittenBundle:
        case, output = Case(sweep, self.metrics), Path(self.output)
        replaced = write_bundle(case, output, self.include_workload)
        return WrittenBundle(case, output, replaced, _write_ways_out(case))


def _write_ways_out(case: Case) -> dict[Path, WayOut]:
    """The bundle's configs lack the user's board, paths and hooks. These have them."""
    sweep, metrics = case.sweep, case.failure.metrics
    pattern = sweep.directory.way_out(metrics, "way-out*.yaml")
    for earlier in pattern.parent.glob(pattern.name):  # It may have been disproved.
        earlier.unlink()
    ways = {sweep.directory.way_out(metrics, way.name): way for way in case.ways_out}
    settings = asdict(sweep.history.config)
    for path, way in ways.items():
        durable.write(path, way.to_yaml(settings, sweep.setup.identity.simulated))
    return ways
