"""One row for each kernel, or launch, and one column for each metric."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import chain, groupby
from pathlib import Path
from typing import Iterator, Sequence, Tuple, Union

from sweeper import durable
from sweeper.results.cells import csv_line
from sweeper.results.dataset import Row, rows
from sweeper.results.sweep import Sweep

Cell = Union[int, float, str, None]
Place = Tuple[Cell, ...]

_PLACE = Row._fields[: Row._fields.index("metric")]
_ABOUT = ("repeat", "attempts", "flags")


@dataclass
class _Line:
    values: dict[int, Cell] = field(default_factory=dict)  # By column.
    attempts: dict[str, list[int]] = field(default_factory=dict)  # By sweep.
    flags: list[tuple[int, str]] = field(default_factory=list)


class Wide:
    """An outer join. A metric that was measured again goes on a further row, never over a value."""

    def __init__(self, sweeps: Sequence[Sweep]) -> None:
        self._columns: dict[tuple[str, str], int] = {}  # By metric and unit.
        self._lines: dict[Place, list[_Line]] = defaultdict(list)
        self._last_repeat: dict[tuple[Place, int], int] = {}
        dataset = chain.from_iterable(map(rows, sweeps))
        for _, of_attempt in groupby(dataset, key=lambda row: (row.sweep, row.attempt)):
            self._add_attempt(of_attempt)
        self._names = _column_names(list(self._columns))
        self.header = [*_PLACE, *self._names, *_ABOUT]

    def __iter__(self) -> Iterator[list[Cell]]:
        columns = range(len(self._names))
        for place, lines in self._lines.items():
            for repeat, line in enumerate(lines, 1):
                attempts = " ".join(
                    f"{sweep}:{','.join(map(str, numbers))}"
                    for sweep, numbers in line.attempts.items()
                )
                flags = " ".join(f"{self._names[column]}:{names}" for column, names in line.flags)
                yield [*place, *map(line.values.get, columns), repeat, attempts, flags]

    def _add_attempt(self, dataset: Iterator[Row]) -> None:
        together: dict[Place, dict[int, Row]] = defaultdict(dict)
        for row in dataset:
            place = row[: len(_PLACE)]
            column = self._columns.setdefault((row.metric, row.unit), len(self._columns))
            if column in together[place]:
                self._add(place, together.pop(place))
            together[place][column] = row
        for place, by_column in together.items():
            self._add(place, by_column)

    def _add(self, place: Place, by_column: dict[int, Row]) -> None:
        """What one attempt measured stays on one row, so a ratio's sides belong together."""
        lines = self._lines[place]
        taken = (column for column in by_column if lines and self._holds(place, column))
        repeat = max((self._last_repeat.get((place, each), 0) + 1 for each in taken), default=0)
        if repeat == len(lines):
            lines.append(_Line())
        line = lines[repeat]
        for column, row in by_column.items():
            line.values[column] = row.value
            if row.flags:
                line.flags.append((column, row.flags))
            if repeat:
                self._last_repeat[place, column] = repeat
        line.attempts.setdefault(row.sweep, []).append(row.attempt)

    def _holds(self, place: Place, column: int) -> bool:
        return column in self._lines[place][0].values or (place, column) in self._last_repeat


def write_wide(sweeps: Sequence[Sweep], path: Path) -> None:
    table = Wide(sweeps)
    with durable.replacing(path) as file:
        file.write(csv_line(table.header))
        file.writelines(map(csv_line, table))


def _column_names(columns: list[tuple[str, str]]) -> list[str]:
    """A metric's own name, with its unit only where two columns would share one."""
    uses = Counter([*_PLACE, *_ABOUT, *(metric for metric, _ in columns)])
    return [f"{name} [{unit}]" if uses[name] > 1 else name for name, unit in columns]
