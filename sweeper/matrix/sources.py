"""What a matrix is made of: sweeps, catalogs and reports, each reduced to a few facts."""

from __future__ import annotations

import calendar
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any, Iterable, Mapping, NamedTuple

from sweeper.data.boards import jetpack_of
from sweeper.model.identity import SIMULATED_PREFIX
from sweeper.model.setup import Tool
from sweeper.model.verdict import Verdict, severity
from sweeper.model.workaround import Workaround

NOT_RUN = (Verdict.PENDING, Verdict.SKIPPED)
RAN_TO_ITS_END = (Verdict.OK, Verdict.FLAKY, Verdict.NO_VALUE)
LATEST_TIME = 1e11  # Anything more is in milliseconds, and would outweigh every sweep to come.
DAY_S = 24 * 3600


class Basis(str, Enum):
    """How a thing is known, the strongest way first."""

    MEASURED = "measured"
    REPORTED = "reported"
    LISTED = "listed"


class Column(NamedTuple):
    board: str
    l4t: str
    profiler: str

    @property
    def jetpack(self) -> str:
        return jetpack_of(self.l4t)

    @property
    def simulated(self) -> bool:
        return self.board.startswith(SIMULATED_PREFIX)

    @property
    def heading(self) -> tuple[str, str, str, str]:
        """The board, the release, its JetPack name if it has one, and the profiler."""
        jetpack = f"JetPack {self.jetpack}" if self.jetpack else ""
        return self.board, f"L4T {self.l4t or 'unknown'}", jetpack, str(Tool(self.profiler))

    @property
    def order(self) -> tuple[object, ...]:
        """Sorts real boards first, and 32.7.1 before 32.10.0."""
        release = tuple((len(digits), digits) for digits in re.findall(r"\d+", self.l4t))
        return self.simulated, self.board, release, self.l4t, self.profiler

    def __str__(self) -> str:
        return ", ".join(filter(None, self.heading))


class Result(NamedTuple):
    """What one source says about one metric."""

    status: Verdict
    tries: int = 0
    failures: int = 0
    worst: str = ""  # Its worst failure alone, whatever the status.
    combination: str = ""  # How it failed together with other metrics, if it did.
    reason: str = ""
    attempts: tuple[int, ...] = ()  # Kept where there is something to look up in the logs.
    flags: tuple[str, ...] = ()
    flagged_value: str = ""  # The value that earned a flag, as it was collected.
    workaround: Workaround | None = None  # One that this sweep found by itself.
    superseded: bool = False  # `--latest` has seen newer evidence.
    failed_workarounds: tuple[Workaround, ...] = ()  # This sweep tried them, and it still failed.
    salvaged_in_vain: bool = False  # This sweep's salvage hung the board, and found no workaround.

    @property
    def froze(self) -> bool:
        return Verdict.FREEZE in (self.status, self.worst)

    @property
    def reset_the_board(self) -> bool:
        """Whether it froze, alone or together with other metrics."""
        return self.froze or self.combination == Verdict.FREEZE

    @property
    def hung(self) -> bool:
        """Whether it froze or timed out, be it only once or only in company."""
        alone = self.worst if self.status is Verdict.FLAKY else self.status
        return self.froze or any(how in ("timeout", "freeze") for how in (alone, self.combination))

    @property
    def severity(self) -> tuple[bool, int]:
        return severity(self.status, self.froze)


@dataclass(frozen=True)
class Source:
    id: str
    evidence: Basis
    column: Column
    date: str = ""
    imported: bool = False
    citation: str = ""  # Where a catalog or a report comes from.
    soc: str = ""
    module: str = ""
    cuda: str = ""
    kernel: str = ""
    profiler_version: str = ""
    workload: str = ""
    workload_digest: str = ""
    scope_digest: str = ""
    planned_at: float = 0.0  # Puts sweeps in order. 0 where only the date is known.
    # These three tell whether one sweep is a workaround for another.
    program_digest: str = ""  # Leaves out the replay mode and the choice of kernels and launches.
    replay_mode: str = ""
    launches: Mapping[str, int] = field(default_factory=dict)  # Those profiled, by function.
    catalog: frozenset[str] = frozenset()
    results: Mapping[str, Result] = field(default_factory=dict)

    @property
    def set_up(self) -> tuple[str, str, str]:
        """Equal for two sweeps of one column that ran the same workload in the same way."""
        return self.workload_digest, self.scope_digest, self.program_digest

    @property
    def has_current_results(self) -> bool:
        return not all(result.superseded for result in self.results.values())

    @property
    def period(self) -> tuple[float, float]:
        """The earliest and the latest time at which it began. They differ if it has only a date."""
        if not self.planned_at:
            with suppress(ValueError):
                midnight = calendar.timegm(time.strptime(self.date, "%Y-%m-%d"))
                return midnight, midnight + DAY_S
        return self.planned_at, self.planned_at


class Claim(NamedTuple):
    """A result, with the source that it comes from."""

    source: Source
    result: Result


def distinct(sources: Iterable[Source]) -> list[Source]:
    """Give each source once, in an order that does not depend on the order given."""
    found: dict[tuple[object, ...], Source] = {}
    for source in sources:
        key = (source.column.order, source.date, source.id, source.evidence, source.workload_digest)
        found[key] = _joined(found[key], source) if key in found else source
    return [found[key] for key in sorted(found)]


def by_column(sources: Iterable[Source]) -> dict[Column, list[Source]]:
    columns: dict[Column, list[Source]] = {}
    for source in distinct(sources):
        columns.setdefault(source.column, []).append(source)
    return columns


def most_informed(*results: Result) -> Result:
    """Choose the latest of one sweep's results at different times. None displaces a freeze."""
    return max(
        results,
        key=lambda each: (
            each.froze,
            each.tries,
            each.severity,
            each.combination,
            each.workaround is not None,
            each.salvaged_in_vain,
            len(each.failed_workarounds),
            each.flags,
            not each.superseded,
            repr(each),
        ),
    )


def _joined(first: Source, second: Source) -> Source:
    """Join two copies of a sweep, from different points of its progress or different releases."""
    results = dict(first.results)
    for metric, result in second.results.items():
        if results.setdefault(metric, result) != result:
            results[metric] = most_informed(results[metric], result)
    catalog = first.catalog
    if second.catalog != catalog:
        catalog = catalog | second.catalog
    joined: dict[str, Any] = {"results": results, "catalog": catalog}
    for each in fields(Source):
        if each.name not in joined:
            values = getattr(first, each.name), getattr(second, each.name)
            joined[each.name] = max(values, key=lambda value: (bool(value), repr(value)))
    return Source(**joined)
