"""The output of `perf list`, and the ways in which perf spells one event."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

from sweeper.data.catalogs import Listed
from sweeper.profilers.output.lines import numbered
from sweeper.profilers.perf.messages import WRAPPER_COMPLAINT

_LISTED = re.compile(r"\s{1,4}(\S+(?: OR \S+)*)(?:\s*\[(.*)\])?\s*$")
_NOT_COUNTABLE = ("Raw hardware event descriptor", "Raw event descriptor", "SDT event")
_OF_A_PMU = re.compile(r"([\w-]+)/([\w.-]+)(?::(\w+)/|/(\w*))")


class Spelling(NamedTuple):
    pmu: str
    event: str  # As it would be asked of any PMU, modifiers included.


def spelling_of(name: str) -> Spelling:
    """Split off the PMU: 'armv8_pmuv3/l2d_cache/u' is 'l2d_cache:u' on 'armv8_pmuv3'."""
    found = _OF_A_PMU.fullmatch(name)
    if not found:
        return Spelling("", name)
    pmu, event, inside, after = found.groups()
    return Spelling(pmu, f"{event}:{inside or after}" if inside or after else event)


def read_list(lines: Iterable[str]) -> list[Listed]:
    """The events in `perf list`, with their type ('Software event') as description."""
    events: dict[str, Listed] = {}
    for _, text, _ in numbered(lines):
        # What follows is for `perf stat -M` and not -e, or is the names of packages.
        if text.startswith(("Metric Groups:", "Metrics:", WRAPPER_COMPLAINT)):
            break
        row = _LISTED.match(text)
        if row and row[2] not in _NOT_COUNTABLE:
            for name in row[1].split(" OR "):
                if re.fullmatch(r"[\w.:/-]+", name):
                    events.setdefault(name, Listed(name, "event", description=row[2] or ""))
    return list(events.values())
