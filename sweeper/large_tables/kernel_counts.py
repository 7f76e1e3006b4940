"""A count for each kernel and metric, in four bytes where a dictionary would take a hundred."""

from __future__ import annotations

from array import array
from typing import Generic, Hashable, Iterable, TypeVar

_LARGEST = 2**32 - 1

Kernel = TypeVar("Kernel", bound=Hashable)
Metric = TypeVar("Metric", bound=Hashable)


class KernelCounts(Generic[Kernel, Metric]):
    def __init__(self) -> None:
        self._places: dict[Kernel, int] = {}
        self._columns: dict[Metric, array[int]] = {}

    @property
    def metrics(self) -> Iterable[Metric]:
        return self._columns.keys()

    def add(self, kernel: Kernel, metric: Metric, more: int = 1, at_least: int = 0) -> int:
        """Add `more` to a count, raise it to `at_least`, and return it."""
        place = self._places.setdefault(kernel, len(self._places))
        column = self._columns.get(metric)
        if column is None:
            column = self._columns[metric] = array("I")
        if place >= len(column):
            column.frombytes(bytes(column.itemsize * (place + 1 - len(column))))
        column[place] = min(max(column[place] + more, at_least), _LARGEST)
        return column[place]

    def of(self, metric: Metric) -> dict[Kernel, int]:
        """By kernel, the metric's counts that are not 0."""
        counts = zip(self._places, self._columns[metric])
        return {kernel: count for kernel, count in counts if count}
