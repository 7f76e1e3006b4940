"""`repro --minimize`: find the kernel and the launch behind each failure, and write the bundle."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Sequence, Tuple

from sweeper import durable
from sweeper.bundle.case import Case
from sweeper.bundle.way_out import WayOut, merged
from sweeper.bundle.writer import write_bundle
from sweeper.journal.history import History
from sweeper.planning.failures import failure_of
from sweeper.planning.in_turn import InTurn
from sweeper.results.sweep import Sweep
from sweeper.runner.jobs.job import Job

_SEVERAL = ("failures",)  # In the names of configs, in place of the metrics of several failures.


class WrittenBundle(NamedTuple):
    cases: Sequence[Case]
    path: Path
    replaced: list[str]  # The kinds of private thing that it was cleared of.
    ways_out: dict[Path, WayOut]  # Configs in the sweep directory that collect the metrics.


@dataclass(frozen=True)
class Minimize(Job):
    kind = "minimize"

    metrics: Tuple[str, ...]  # Those of the first failure.
    output: str
    include_workload: bool
    others: Tuple[Tuple[str, ...], ...] = ()  # Those of each further failure.

    def steps(self, history: History) -> InTurn:
        """Errors go first: they cost no reset, so the limit on resets should not stop them."""
        cases = self._cases(Sweep(Path(), history))  # Narrowing reads no file.
        cases.sort(key=lambda case: case.failure.is_hang)
        return InTurn([case.new_narrowing() for case in cases])

    def finish(self, sweep: Sweep) -> WrittenBundle:
        cases, output = self._cases(sweep), Path(self.output)
        replaced = write_bundle(cases, output, self.include_workload)
        return WrittenBundle(cases, output, replaced, _write_ways_out(sweep, cases))

    def _cases(self, sweep: Sweep) -> list[Case]:
        return [
            Case(sweep, failure_of(sweep.history, sweep.findings, metrics))
            for metrics in (self.metrics, *self.others)
        ]


def _write_ways_out(sweep: Sweep, cases: Sequence[Case]) -> dict[Path, WayOut]:
    """The bundle's configs lack the user's board, paths and hooks. These have them."""
    if len(cases) == 1:
        return _replace_configs(sweep, cases[0].failure.metrics, cases[0].ways_out)
    for case in cases:
        if _configs_of(sweep, case.failure.metrics):
            _replace_configs(sweep, case.failure.metrics, case.ways_out)
    return _replace_configs(sweep, _SEVERAL, merged(way for c in cases for way in c.ways_out))


def _configs_of(sweep: Sweep, metrics: tuple[str, ...]) -> list[Path]:
    pattern = sweep.directory.way_out(metrics, "way-out*.yaml")
    return list(pattern.parent.glob(pattern.name))


def _replace_configs(
    sweep: Sweep, metrics: tuple[str, ...], ways: Sequence[WayOut]
) -> dict[Path, WayOut]:
    for earlier in _configs_of(sweep, metrics):  # It may have been disproved.
        earlier.unlink()
    by_path = {sweep.directory.way_out(metrics, way.name): way for way in ways}
    settings = asdict(sweep.history.config)
    for path, way in by_path.items():
        durable.write(path, way.to_yaml(settings, sweep.setup.identity.simulated))
    return by_path
