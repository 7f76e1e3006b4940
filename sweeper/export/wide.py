"""One row for each kernel, or launch, and one column for each metric."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence, Tuple

from sweeper import durable
from sweeper.large_tables.order import grouped
from sweeper.large_tables.spool import Spool
from sweeper.results.cells import Cell, csv_line
from sweeper.results.dataset import Row, rows
from sweeper.results.experiments import Experiment, variants
from sweeper.results.parameters import Parameters
from sweeper.results.sweep import Sweep, experiments_in

Place = Tuple[Cell, ...]

_PLACE = Row._fields[: Row._fields.index("metric")]
_ABOUT = ("repeat", "attempts", "flags")


class _Entry(NamedTuple):
    """A row of the dataset, with a column's number for its metric and unit."""

    place: Place
    series: int  # Only the rows of one series are repeats of each other.
    column: int
    value: Cell
    flags: str
    sweep: str
    attempt: int


@dataclass
class _Line:
    values: dict[int, Cell] = field(default_factory=dict)  # By column.
    attempts: dict[str, list[int]] = field(default_factory=dict)  # By sweep.
    flags: list[tuple[int, str]] = field(default_factory=list)


class Wide:
    """An outer join. A metric that was measured again goes on a further row, never over a value."""

    def __init__(self, sweeps: Sequence[Sweep]) -> None:
        columns: dict[tuple[str, str], int] = {}  # By metric and unit.
        series: dict[tuple[Experiment, int], int] = {}  # By experiment and a campaign's repeat.
        self._entries: Spool[_Entry] = Spool()
        for sweep in sweeps:
            for attempt, of_attempt in groupby(rows(sweep), attrgetter("attempt")):
                experiment = sweep.experiment(sweep.history.by_number[attempt])
                number = series.setdefault((experiment, sweep.repeat), len(series))
                for row in of_attempt:
                    column = columns.setdefault((row.metric, row.unit), len(columns))
                    measured = (column, row.value, row.flags, row.sweep, attempt)
                    self._entries.append(_Entry(row[: len(_PLACE)], number, *measured))
        self._series, self._parameters = list(series), Parameters(sweeps)
        self._variants = variants(experiments_in(sweeps))
        self._has_variants = any(self._variants.values())
        last = ["variant"] if self._has_variants else []
        self._names = _column_names(list(columns), last)
        own = [*_PLACE, *self._names, *_ABOUT]
        self.header = [*own, *self._parameters.names([*own, *last]), *last]

    def __iter__(self) -> Iterator[list[Cell]]:
        columns = range(len(self._names))
        for entries in map(list, grouped(self._entries, attrgetter("place", "series"))):
            experiment, repeat = self._series[entries[0].series]
            setting = list(self._parameters.of(experiment.setting))
            if self._has_variants:
                setting.append(self._variants[experiment])
            for count, line in enumerate(_lines_of(entries), 1):
                attempts = " ".join(
                    f"{sweep}:{','.join(map(str, numbers))}"
                    for sweep, numbers in line.attempts.items()
                )
                flags = " ".join(f"{self._names[column]}:{names}" for column, names in line.flags)
                values = map(line.values.get, columns)
                yield [*entries[0].place, *values, repeat or count, attempts, flags, *setting]


def _lines_of(entries: list[_Entry]) -> list[_Line]:
    """Lay the entries out in rows. One attempt's stay together, so that they can be divided."""
    lines: list[_Line] = []
    next_free: dict[int, int] = {}  # By column, the line after the last that has a value in it.
    for together in _measured_together(entries):
        repeat = max(next_free.get(entry.column, 0) for entry in together)
        if repeat == len(lines):
            lines.append(_Line())
        line = lines[repeat]
        for entry in together:
            next_free[entry.column] = repeat + 1
            line.values[entry.column] = entry.value
            if entry.flags:
                line.flags.append((entry.column, entry.flags))
        line.attempts.setdefault(together[0].sweep, []).append(together[0].attempt)
    return lines


def _measured_together(entries: list[_Entry]) -> Iterator[list[_Entry]]:
    """Each attempt's entries, split where a column comes again."""
    for _, of_attempt in groupby(entries, attrgetter("sweep", "attempt")):
        by_column: dict[int, _Entry] = {}
        for entry in of_attempt:
            if entry.column in by_column:
                yield list(by_column.values())
                by_column = {}
            by_column[entry.column] = entry
        yield list(by_column.values())


def write_wide(sweeps: Sequence[Sweep], path: Path) -> None:
    table = Wide(sweeps)
    with durable.replacing(path) as file:
        file.write(csv_line(table.header))
        file.writelines(map(csv_line, table))


def _column_names(columns: list[tuple[str, str]], taken: list[str]) -> list[str]:
    """Name each column by its metric, and add the unit where two would share a name."""
    uses = Counter([*_PLACE, *_ABOUT, *taken, *(metric for metric, _ in columns)])
    return [f"{name} [{unit}]" if uses[name] > 1 else name for name, unit in columns]
