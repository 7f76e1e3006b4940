"""What a plan's metrics are made of. It orders and groups attempts, and never gives a verdict."""

from __future__ import annotations

from typing import Iterable, Sequence

from sweeper.data.catalogs import profiler_of
from sweeper.data.counters import counter_table
from sweeper.data.groups import group_of
from sweeper.profilers.registry import PROFILERS

_NO_COUNTER = ("launch__", "device__")


class Makeup:
    """The counters behind each metric on one chip. Without a chip it knows no metric."""

    def __init__(self, chip: str) -> None:
        self._table = counter_table(chip) if chip else None
        self._kind = PROFILERS[profiler_of(chip)] if chip else None
        self.tells_passes = bool(self._table and not self._table.guesses_passes)

    def operands(self, metric: str) -> tuple[str, ...]:
        formula = self._kind.equivalent(metric) if self._kind else None
        return formula.operands if formula else (metric,)

    def counters(self, metric: str) -> list[str]:
        """The hardware counters that the metric needs. Empty for an unknown name."""
        needs = map(self._table.needs, self.operands(metric)) if self._table else ()
        return [counter for each in needs if each for counter in each.counters]

    def is_priced(self, metric: str) -> bool:
        """Whether its passes are known."""
        return self.tells_passes and bool(self.counters(metric))

    def needs_no_counter(self, metric: str) -> bool:
        return self.tells_passes and metric.startswith(_NO_COUNTER)

    def group(self, metric: str) -> str:
        """The way in which the kernel is patched for it, if others share that."""
        if not self.counters(metric):
            return ""
        return " and ".join(sorted(set(filter(None, map(group_of, self.operands(metric))))))

    def size(self, metrics: Sequence[str]) -> int:
        """What an attempt costs beyond its start-up: its passes, and one for each unknown name."""
        priced = list(filter(self.is_priced, metrics))
        names = [operand for metric in priced for operand in self.operands(metric)]
        passes = self._table.passes(names) if self._table and names else 0
        return passes + len(metrics) - len(priced)

    def in_batch_order(self, metrics: Iterable[str]) -> list[str]:
        """Put metrics with the same counters side by side, and spread the L2's among the others.

        A pass has room for a few counters of each unit, so a batch of one unit's wastes the rest.
        """
        assert self._table
        last = {metric: max(self.counters(metric), key=_number) for metric in metrics}
        strands: dict[bool, list[str]] = {True: [], False: []}
        for metric in sorted(last, key=lambda metric: _number(last[metric])):
            strands[self._table.is_of_the_l2(last[metric])].append(metric)
        place: dict[str, float] = {}
        for strand in strands.values():
            for index, metric in enumerate(strand):
                place[metric] = index / len(strand)
        return sorted(place, key=place.__getitem__)


def _number(counter: str) -> int:
    return int(counter.lstrip("s"))
