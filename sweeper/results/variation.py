"""Notice a workload that does not launch the same kernels every time."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import chain
from typing import Any, Iterable, Iterator, Sequence, Tuple

from sweeper.large_tables.kernel_counts import KernelCounts
from sweeper.profilers.readings import Problem, Reading, Value
from sweeper.results.experiments import Experiment, in_words
from sweeper.text.words import counted

_EXAMPLES = 3
_NAME_CHARS = 80

# Board, workload and setting in words, then all that must be equal.
Group = Tuple[str, str, str, str]
Sighting = Tuple[str, int]  # A kernel and its number of launches, 0 where the log lacks that.


class Census:
    """Which kernels the attempts saw. Only attempts that ought to agree share a group."""

    def __init__(self) -> None:
        self._attempts: Counter[Group] = Counter()
        self._sightings: dict[Group, Counter[Sighting]] = defaultdict(Counter)

    def count(self, experiment: Experiment, filters: object, reading: Reading) -> None:
        """Count an attempt, whose `filters` may be narrower than its sweep's."""
        # nvprof omits the row of a value that overflowed, which says nothing about the workload.
        if any(each.problem is Problem.VALUE_DROPPED for each in reading.diagnoses):
            return
        of_values = _launch_counts(reading.values)
        of_gaps = ((gap.kernel, gap.launch or 0) for gap in reading.gaps)
        launches: dict[str, int] = {}
        for kernel, number in chain(of_values, of_gaps):
            if number > launches.get(kernel, -1):
                launches[kernel] = number
        launches.pop("", None)  # perf knows no kernels.
        if launches:
            setting, whole = in_words(experiment.setting), repr((experiment, filters))
            group = (experiment.board, experiment.workload, setting, whole)
            self._attempts[group] += 1
            self._sightings[group].update(sorted(launches.items()))

    @classmethod
    def of_all(cls, censuses: Sequence[Census]) -> Census:
        if len(censuses) == 1:
            return censuses[0]  # With very many kernels, a copy is large.
        whole = cls()
        for part in censuses:
            whole._attempts.update(part._attempts)
            for group, sightings in part._sightings.items():
                whole._sightings[group].update(sightings)
        return whole

    def warnings(self) -> list[str]:
        """Warn once for each workload and board. A campaign's first setting stands for all."""
        varying: dict[tuple[str, str], list[tuple[str, list[str]]]] = defaultdict(list)
        for group, attempts in self._attempts.items():
            if found := _differences(self._sightings[group], attempts):
                board, workload, setting, _ = group
                varying[board, workload].append((setting, found))
        sentences = []
        for (board, workload), [(setting, found), *others] in varying.items():
            if len(found) > _EXAMPLES:
                found[_EXAMPLES:] = [f"likewise {counted(len(found) - _EXAMPLES, 'other kernel')}"]
            where = ", ".join(filter(None, (_shortened(workload), setting, f"board {board}")))
            also = f" It also does with {counted(len(others), 'other setting')}." if others else ""
            sentences.append(
                f"The workload varies between runs ({where}): {'; '.join(found)}.{also} "
                "What an attempt did not see is left empty, not 0."
            )
        return sentences

    def to_json(self) -> list[Any]:
        return [
            (group, n, [*self._sightings[group].items()]) for group, n in self._attempts.items()
        ]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Census:
        census = cls()
        for group, attempts, sightings in stored:
            census._attempts[tuple(group)] = attempts
            census._sightings[tuple(group)] = Counter({tuple(seen): n for seen, n in sightings})
        return census


def _launch_counts(values: Iterable[Value]) -> Iterator[Sighting]:
    """For each value, how many launches of its kernel are known so far."""
    over_shapes: KernelCounts[tuple[str, str], str] = KernelCounts()
    for each in values:
        count = each.launch or each.invocations or 0
        if each.grid and each.launch is None:
            count = over_shapes.add((each.device, each.kernel), each.metric, count)
        yield each.kernel, count


def _differences(sightings: Counter[Sighting], attempts: int) -> list[str]:
    # A kernel that every attempt saw alike is passed over, and that is nearly all of them.
    by_kernel: dict[str, dict[int, int]] = defaultdict(dict)
    for (kernel, launches), times in sightings.items():
        if times < attempts:
            by_kernel[kernel][launches] = times
    found = []
    for kernel, by_launches in by_kernel.items():
        name, seen = _shortened(kernel), sum(by_launches.values())
        known = sorted(filter(None, by_launches))
        if seen < attempts:
            found.append(f"{name} was seen in {seen:,} of {attempts:,} attempts")
        elif len(known) > 1:
            found.append(f"{name} was launched {known[0]:,} to {known[-1]:,} times")
    return found


def _shortened(name: str) -> str:
    return name if len(name) <= _NAME_CHARS else name[:_NAME_CHARS] + "..."
