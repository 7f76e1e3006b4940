"""What stands in a profiler's place in a sweep that only runs the workload by itself."""

from __future__ import annotations

from typing import Iterable, Iterator

from sweeper.model.facts import Facts
from sweeper.model.setup import NO_PROFILER
from sweeper.profilers.base import Profiler, Request
from sweeper.profilers.readings import Reading


class NoProfiler(Profiler):
    name = NO_PROFILER
    uses_gpu = False
    catalog_queries = ()
    harmless_metrics = ()

    @classmethod
    def needs_root(cls, facts: Facts) -> bool:
        return False

    @classmethod
    def parse(cls, lines: Iterable[str], decimal_mark: str | None = None) -> Iterator[Reading]:
        return iter(())

    def command(self, request: Request) -> list[str]:
        return list(request.workload)
