"""ncu's results as printed, whichever page and form they came from."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from sweeper.data.catalogs import Listed
from sweeper.profilers.output.units import Unit, ncu_unit
from sweeper.profilers.readings import Reading


class Label(NamedTuple):
    name: str  # A metric's name, or on the details page its display label.
    unit: Unit
    section: str = ""


@dataclass
class KernelResult:
    """One launch, or the summary of a kernel's launches with one grid and block size."""

    line_number: int
    device: str
    kernel: str
    invocations: int | None = None  # Only a summary has these, and minimums and maximums.
    labels: list[Label] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    ranges: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Run:
    """Cells wait here as text, because a later one may be the first to show the locale."""

    reading: Reading = field(default_factory=lambda: Reading("ncu"))
    results: list[KernelResult] = field(default_factory=list)

    def list_metric(self, name: str, unit: str, description: str) -> None:
        self.reading.catalog.append(Listed(name, "metric", ncu_unit(unit).base, description))
