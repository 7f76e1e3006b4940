"""ncu's results as printed, whichever page and form they came from."""

from __future__ import annotations

from collections import defaultdict
from typing import Iterator, NamedTuple

from sweeper.data.catalogs import Listed
from sweeper.large_tables.spool import Spool
from sweeper.profilers.ncu.rules import PrintedRule
from sweeper.profilers.output.skipped_lines import SkippedLines
from sweeper.profilers.output.units import Unit, ncu_unit
from sweeper.profilers.readings import Reading


class Label(NamedTuple):
    name: str  # A metric's name, or on the details page its display label.
    unit: Unit
    section: str = ""


class KernelResult(NamedTuple):
    """One launch, or the summary of a kernel's launches with one grid and block size."""

    line_number: int
    device: str
    kernel: str
    invocations: int | None  # Only a summary has these, and minimums and maximums.
    grid: str
    block: str
    labels: list[Label]
    cells: list[str]
    ranges: list[tuple[str, str]]
    rules: list[PrintedRule]


class Labels:
    """Each label of a log once, so that a row can be stored with just its number."""

    def __init__(self) -> None:
        self.by_number: list[Label] = []
        self._numbers: dict[Label, int] = {}

    def number_of(self, label: Label) -> int:
        number = self._numbers.setdefault(label, len(self.by_number))
        if number == len(self.by_number):
            self.by_number.append(label)
        return number


class PrintedRun:
    """One run's results as text. They wait here, because a later cell may first show the locale."""

    def __init__(self, labels: Labels) -> None:
        self.reading = Reading("ncu")
        self.labels = labels
        self.has_results = False
        self.report = ""  # The file that it wrote in place of printing.
        self.skipped_lines = SkippedLines()
        # Those on a page of their own, by device, kernel and launch.
        self.later_rules: dict[tuple[str, str, int | None], list[PrintedRule]] = defaultdict(list)
        self._stored: Spool[tuple[list[int], KernelResult]] = Spool()
        self._latest: KernelResult | None = None

    def add(self, result: KernelResult) -> None:
        """Add a result, whose lists may grow until the next is added or the run is closed."""
        self._store_latest()
        self._latest = result
        self.has_results = True

    def close(self) -> None:
        self._store_latest()
        self._stored.flush()

    def results(self) -> Iterator[KernelResult]:
        for numbers, result in self._stored:
            yield result._replace(labels=[self.labels.by_number[number] for number in numbers])

    def _store_latest(self) -> None:
        if result := self._latest:
            numbers = list(map(self.labels.number_of, result.labels))
            weight = 1 + len(numbers) + len(result.rules)
            self._stored.append((numbers, result._replace(labels=[])), weight=weight)
            self._latest = None

    def list_metric(self, name: str, unit: str, description: str) -> None:
        self.reading.catalog.append(Listed(name, "metric", ncu_unit(unit).base, description))
