"""Turn ncu's printed results into values: one for each metric of a launch, or of a shape."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from itertools import chain, groupby
from operator import attrgetter
from typing import Iterable, Iterator

from sweeper.large_tables.kernel_counts import KernelCounts
from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.profilers.averages import mean_of
from sweeper.profilers.ncu.results import KernelResult, Label, PrintedRun
from sweeper.profilers.ncu.shapes import shape_of
from sweeper.profilers.output.lines import UnreadableRow, note_unread
from sweeper.profilers.output.numbers import Numbers, mark_shown_by
from sweeper.profilers.output.units import Unit
from sweeper.profilers.readings import Gap, Number, Reading, RuleResult, Value
from sweeper.text.words import counted

_GAPS = {
    "": "empty",
    "n/a": "n/a",
    "no data": "n/a",
    "nan": "nan",
    "-nan": "nan",
    "inf": "invalid",
    "-inf": "invalid",
}
_GROUPED_ONCE = re.compile(r"[1-9]\d{0,2}([.,]\d{3})|[1-9]\d{0,3}(,\d{4})")
_MANGLED_NUMBER = re.compile(r"[-+\d., ]+|#.*")  # A spreadsheet writes errors as #NUM! or ####.
_SUBJECT = attrgetter("device", "kernel", "metric", "unit", "grid", "block")
_INDIVISIBLE = ("B", "inst", "cycle", "sector", "request", "thread", "warp", "block", "")


def find_decimal_mark(runs: list[PrintedRun]) -> str | None:
    def results() -> Iterator[KernelResult]:
        return chain.from_iterable(run.results() for run in runs)

    mark = mark_shown_by(_cells(results()))
    if mark == ".":
        return mark
    # A comma that looks like a decimal mark may yet group a whole count's digits by four.
    return mark_shown_by(_whole_counts(results())) or mark


def _cells(results: Iterable[KernelResult]) -> Iterator[str]:
    for result in results:
        yield from map(_without_remarks, result.cells)
        for bounds in result.ranges:
            yield from bounds


def _whole_counts(results: Iterable[KernelResult]) -> Iterator[str]:
    """Give counts that can have no fraction, such as sums of bytes, as proof of the locale.

    Their one group of digits is repeated, so that its separator cannot pass for a decimal mark.
    """
    for result in results:
        for (name, unit, _), cell in zip(result.labels, result.cells):
            is_whole = unit == Unit("s", per=10**9) or unit in map(Unit, _INDIVISIBLE)
            if is_whole and result.invocations is None and name.endswith((".sum", ".min", ".max")):
                match = _GROUPED_ONCE.fullmatch(cell)
                if match:
                    yield cell + (match[1] or match[2])


def _without_remarks(cell: str) -> str:
    """Drop the warning sign of '(!) nan', and the instances behind a total, as in '96 (48; 48)'."""
    return cell.replace("(!)", "").partition(" (")[0].strip()


def read_values(run: PrintedRun, numbers: Numbers) -> None:
    """Convert a run's cells into the values, gaps and rule results of its reading."""
    reader = _ValueReader(run.reading, numbers, _unique_names(run.results()))
    launches: Counter[tuple[str, str]] = Counter()
    means: Spool[Value] = Spool()
    for result in run.results():
        if result.invocations is None:
            launches[result.device, result.kernel] += 1
            run.reading.values.extend(reader.values(result, launches[result.device, result.kernel]))
        else:
            means.extend(reader.values(result, None))
        about = (result.device, result.kernel, launches.get((result.device, result.kernel)))
        if rules := result.rules or run.later_rules.pop(about, []):
            shape = shape_of(result, numbers.read)
            run.reading.rules.extend(RuleResult._make((*about, *shape, *rule)) for rule in rules)
    # Each process has a summary of its own.
    run.reading.values.extend(map(mean_of, grouped(means, _SUBJECT)))
    if reader.repeats:
        run.reading.remarks.append(
            f"Left out {counted(reader.repeats, 'row')} that only repeated a launch's value."
        )


class _ValueReader:
    def __init__(self, reading: Reading, numbers: Numbers, names: dict[Label, str]) -> None:
        self._reading = reading
        self._numbers = numbers
        self._names = names
        self._summary_gaps: KernelCounts[tuple[str, str], tuple[str, str]] = KernelCounts()
        self._launch_gaps: set[Gap] = set()
        self.repeats = 0

    def values(self, result: KernelResult, launch: int | None) -> list[Value]:
        device, kernel, invocations = result.device, result.kernel, result.invocations
        read_number, names = self._numbers.read, self._names
        grid, block = shape_of(result, read_number)
        values: dict[str, Value] = {}
        copies: dict[str, set[Value]] = {}
        self._launch_gaps.clear()
        low = high = None
        for at, (label, cell) in enumerate(zip(result.labels, result.cells)):
            name, unit, _ = label
            if names:
                name = names.get(label, name)
            amount: Number | str | None = read_number(cell, unit)
            if amount is None:
                amount = self._read_unusual_cell(
                    result, Gap(device, kernel, launch, name, ""), cell, unit
                )
                if amount is None:
                    continue
            if result.ranges:
                low, high = (
                    amount
                    if bound == cell and isinstance(amount, (int, float))
                    else read_number(bound, unit)
                    for bound in result.ranges[at]
                )
            value = Value(
                device, kernel, launch, name, amount, unit.base, low, high, invocations, grid, block
            )
            if name in values:
                self._add_repeat(values, copies.setdefault(name, {values[name]}), value)
            else:
                values[name] = value
        return list(values.values())

    def _read_unusual_cell(
        self, result: KernelResult, gap: Gap, cell: str, unit: Unit
    ) -> Number | str | None:
        """Read a cell that is no plain number. Record a gap or a damaged number, and give None."""
        plain = _without_remarks(cell)
        if why := _GAPS.get(plain.lower()):
            self._add_gap(gap._replace(why=why))
            return None
        number = self._numbers.read(plain, unit)
        if number is None and _MANGLED_NUMBER.fullmatch(plain):
            problem = UnreadableRow(f"starts a result with no readable value for {gap.metric}")
            note_unread(self._reading, result.line_number, problem, cell)
            return None
        return cell if number is None else number

    def _add_gap(self, gap: Gap) -> None:
        """Record a gap once.

        Sections repeat a launch's gaps, and a kernel's summaries repeat each other's.
        """
        if gap.launch is None:
            is_new = self._summary_gaps.add((gap.device, gap.kernel), (gap.metric, gap.why)) == 1
        else:
            is_new = gap not in self._launch_gaps
            self._launch_gaps.add(gap)
        if is_new:
            self._reading.gaps.append(gap)

    def _add_repeat(self, values: dict[str, Value], copies: set[Value], value: Value) -> None:
        """Drop a metric that another section has given, or if it differs keep it as `NAME #2`."""
        if value in copies:
            self.repeats += 1
        else:
            copies.add(value)
            name = f"{value.metric} #{len(copies)}"
            values[name] = value._replace(metric=name)


def _unique_names(results: Iterable[KernelResult]) -> dict[Label, str]:
    """New names for display labels that stand for two metrics in one launch."""
    meanings: dict[str, set[tuple[str, str]]] = defaultdict(set)
    all_labels: set[Label] = set()
    for labels, _ in groupby(result.labels for result in results):
        all_labels.update(labels)
        first: dict[str, Label] = {}
        for label in labels:
            other = first.setdefault(label.name, label)
            if other != label and "__" not in label.name:
                meanings[label.name].update((it.unit.base, it.section) for it in (label, other))
    return {
        label: _qualified(label, meanings[label.name])
        for label in all_labels
        if len(meanings.get(label.name, ())) > 1
    }


def _qualified(label: Label, meanings: set[tuple[str, str]]) -> str:
    units, sections = (set(part) for part in zip(*meanings))
    if len(units) == len(meanings):
        qualifiers = [label.unit.base]
    elif len(sections) == len(meanings):
        qualifiers = [label.section]
    else:
        qualifiers = [label.section, label.unit.base]
    qualifier = ", ".join(filter(None, qualifiers))
    return f"{label.name} ({qualifier})" if qualifier else label.name
