"""Which metrics must wait and run alone, because they are made like one that has failed."""

from __future__ import annotations

from collections import defaultdict
from typing import Callable, Iterable, Mapping, Sequence

from sweeper.planning.makeup import Makeup


class Suspicion:
    """Tracks the counters of failed metrics. A metric that passes clears its own."""

    def __init__(
        self, makeup: Makeup, metrics: Sequence[str], groups: Mapping[str, Sequence[str]]
    ) -> None:
        """`groups`: the instrumented metrics that may share a process once one has passed.

        The first of each runs alone before the others.
        """
        self._makeup = makeup
        self._metrics = metrics
        self._groups = groups
        self._group_of = {metric: group for group, members in groups.items() for metric in members}
        self._users: dict[str, list[str]] = {}  # By counter. Made at the first failure.
        self._cleared: set[str] = set()
        self._culprits: dict[str, None] = {}  # They failed alone, and have not passed since.
        self._untried = dict(groups)  # No member of these has passed.

    def note_pass(self, metric: str) -> None:
        self._cleared.update(self._makeup.counters(metric))
        self._culprits.pop(metric, None)
        self._untried.pop(self._group_of.get(metric, ""), None)

    def note_failure(self, metric: str) -> None:
        self._culprits[metric] = None

    def is_cleared(self, metric: str) -> bool:
        """Whether all of its counters have been collected for other metrics."""
        counters = self._makeup.counters(metric)
        return bool(counters) and self._cleared.issuperset(counters)

    def suspects(self, is_waiting: Callable[[str], bool]) -> dict[str, str]:
        """Each suspect, with the reason. `is_waiting` says whether a metric is yet to run."""
        found: dict[str, str] = {}
        for culprit in self._culprits:
            relatives = self._groups.get(self._group_of.get(culprit, ""), ())
            found.update(dict.fromkeys(relatives, f"patched like {culprit}, which failed"))
            why = f"shares a counter with {culprit}, which failed"
            found.update(dict.fromkeys(self._sharers(culprit), why))
        for scout, *others in self._untried.values():
            if scout in found or not is_waiting(scout):
                found = {**dict.fromkeys(others, "none of its group has passed"), **found}
        return found

    def _sharers(self, culprit: str) -> Iterable[str]:
        doubtful = [each for each in self._makeup.counters(culprit) if each not in self._cleared]
        if doubtful and not self._users:
            self._users = defaultdict(list)
            for metric in self._metrics:
                for counter in self._makeup.counters(metric):
                    self._users[counter].append(metric)
        return (metric for counter in doubtful for metric in self._users[counter])
