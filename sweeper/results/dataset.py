"""A sweep's four tables: dataset.csv, shapes.csv, verdicts.csv and attempts.csv."""

from __future__ import annotations

import csv
import hashlib
import json
import zlib
from dataclasses import asdict, dataclass
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import IO, Iterable, Iterator, NamedTuple, Sequence

from sweeper import durable
from sweeper.journal.directory import SweepDirectory
from sweeper.model.attempt import Attempt
from sweeper.profilers.readings import Number, Value
from sweeper.results.cells import Cell, RepeatedCells, csv_cell, csv_line, text_in, value_in
from sweeper.results.flags import attempt_flags, value_flag
from sweeper.results.mixed_shapes import mixed_flag
from sweeper.results.sweep import Sweep
from sweeper.results.variation import Census
from sweeper.text.words import counted
from sweeper.version import __version__

_MEASURED = Value._fields.index("grid")  # The fields before it are columns of the dataset.
_LONGEST_CELL = 2**30  # A template kernel's name can pass the csv module's own limit.


class Row(NamedTuple):
    board: str
    l4t: str
    profiler: str
    workload: str
    device: str
    kernel: str
    launch: int | None
    metric: str
    value: Number | str
    unit: str
    min: Number | None
    max: Number | None
    invocations: int | None
    attempt: int
    flags: str  # Names from `flags.MEANINGS`, joined by ";".
    sweep: str  # The sweep's id, which with `attempt` finds the raw log after a merge.


def _number_in(cell: str) -> Number | str | None:
    return value_in(cell) if cell else None


_NUMBERS = dict.fromkeys(("launch", "min", "max", "invocations", "attempt"), _number_in)
_READERS = [{**_NUMBERS, "value": value_in}.get(name, text_in) for name in Row._fields]


class ShapeRow(NamedTuple):
    """A mean over the launches of a kernel that had one grid and block size."""

    kernel: str
    grid: str
    block: str
    metric: str
    value: Number | str
    unit: str
    invocations: int | None
    min: Number | None
    max: Number | None
    board: str
    l4t: str
    profiler: str
    workload: str
    device: str
    attempt: int
    flags: str
    sweep: str


_SHAPE_CELLS = attrgetter(*ShapeRow._fields[: ShapeRow._fields.index("board")])


class VerdictRow(NamedTuple):
    metric: str
    verdict: str
    tries: int
    failures: int
    reason: str
    board: str
    l4t: str
    profiler: str
    workload: str
    sweep: str


class AttemptRow(NamedTuple):
    """An attempt, and the board's conditions just before it. One that is not known is None."""

    attempt: int
    purpose: str
    metrics: str  # Joined by ";".
    outcome: str  # Empty while it runs.
    duration_s: float | None
    temperature_c: float | None
    power_mode: int | None
    power_mode_name: str | None
    gpu_hz: int | None
    gpu_min_hz: int | None
    gpu_max_hz: int | None
    cpu_min_khz: int | None
    cpu_max_khz: int | None
    free_memory_bytes: int | None
    over_current_events: int | None  # Since the boot.
    uptime_s: float | None
    exit_code: int | None
    reason: str
    board: str
    l4t: str
    profiler: str
    workload: str
    sweep: str


_ATTEMPT_FIELDS = AttemptRow._fields
_CONDITIONS = _ATTEMPT_FIELDS[
    _ATTEMPT_FIELDS.index("temperature_c") : _ATTEMPT_FIELDS.index("exit_code")
]


@dataclass(frozen=True)
class Tables:
    """What the written tables hold, and what they lack."""

    values: int
    census: Census
    losses: list[str]  # Sentences on values that are missing, or in doubt.

    @property
    def warnings(self) -> list[str]:
        return [*dict.fromkeys(self.losses), *self.census.warnings()]


def rows(sweep: Sweep) -> Iterator[Row]:
    board, sweep_id = sweep.setup.identity.board, sweep.history.sweep_id
    for attempt, shared in _with_flags(sweep):
        origin, mixed = sweep.origin(attempt), sweep.mixed_kernels(attempt)
        usual = (attempt.number, ";".join(shared), sweep_id)
        for _, value, flag in sweep.collected(attempt):
            row = Row._make(origin + value[:_MEASURED] + usual)
            own = (flag, value_flag(board, value), mixed_flag(value, mixed))
            if any(own):
                row = row._replace(flags=_flags_cell(*shared, *own))
            yield row


def saved_rows(sweep: Sweep) -> Iterator[Row]:
    """Read the rows back from a dataset.csv that is up to date, which spares parsing the logs."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    with sweep.directory.dataset.open(encoding="utf-8", newline="") as file:
        for cells in islice(csv.reader(file), 1, None):
            row = Row._make(read(cell) for read, cell in zip(_READERS, cells))
            if row.attempt in sweep.history.by_number:  # A running sweep may have got further.
                yield row


def shape_rows(sweep: Sweep) -> Iterator[ShapeRow]:
    board, sweep_id = sweep.setup.identity.board, sweep.history.sweep_id
    for attempt, shared in _with_flags(sweep):
        if not sweep.tells_shapes(attempt):
            continue
        origin = sweep.origin(attempt)
        for _, mean, flag in sweep.by_shape(attempt):
            if mean.grid:
                flags = _flags_cell(*shared, flag, value_flag(board, mean))
                source = (mean.device, attempt.number, flags, sweep_id)
                yield ShapeRow._make(_SHAPE_CELLS(mean) + origin + source)


def verdict_rows(sweep: Sweep) -> Iterator[VerdictRow]:
    for part in sweep.by_profiler():
        origin, sweep_id = part.origin(), sweep.history.sweep_id
        for each in part.findings.values():
            verdict = (each.metric, each.verdict.value, each.tries, each.failures, each.reason)
            yield VerdictRow(*verdict, *origin, sweep_id)


def attempt_rows(sweep: Sweep) -> Iterator[AttemptRow]:
    for each in sweep.history.attempts:
        outcome = each.outcome.value if each.outcome else ""
        # The journal has 0 for a time that nobody measured, as of an imported run.
        duration_s = round(each.duration_s, 4) or None
        what = (each.number, each.purpose.value, ";".join(each.metrics), outcome, duration_s)
        conditions = map(each.conditions.get, _CONDITIONS)
        source = (*sweep.origin(each), sweep.history.sweep_id)
        yield AttemptRow._make((*what, *conditions, each.exit_code, each.reason, *source))


def warnings_about(sweeps: Sequence[Sweep]) -> list[str]:
    """Warn of missing logs, and of workloads that vary between runs."""
    return _describe_tables(sweeps, 0).warnings


def write_tables(path: Path, sweeps: Iterable[Sweep]) -> Tables:
    """Write the tables for one sweep or for many."""
    directory, sweeps = SweepDirectory(path), list(sweeps)
    with durable.replacing(directory.dataset) as file:
        file.write(csv_line(Row._fields))
        tables = _describe_tables(sweeps, sum(_write_rows(file, rows(sweep)) for sweep in sweeps))
    _write_table(directory.shapes, ShapeRow._fields, map(shape_rows, sweeps))
    _write_table(directory.verdicts, VerdictRow._fields, map(verdict_rows, sweeps))
    _write_table(directory.attempts_table, AttemptRow._fields, map(attempt_rows, sweeps))
    stamp = [_fingerprint(directory, sweeps), tables.values, tables.census.to_json(), tables.losses]
    durable.write(directory.tables_stamp, json.dumps(stamp))
    return tables


def current_tables(sweep: Sweep) -> Tables | None:
    """Give the sweep's own tables, unless they are missing, edited or behind its journal."""
    try:
        fingerprint, values, census, losses = json.loads(sweep.directory.tables_stamp.read_bytes())
        if fingerprint == _fingerprint(sweep.directory, [sweep]):
            return Tables(values, Census.from_json(census), losses)
    except (OSError, ValueError, TypeError):
        pass
    return None


def shared_flags(sweep: Sweep) -> dict[int, tuple[str, ...]]:
    """By attempt, the flags that all of its values have."""
    simulated = ("simulated",) if sweep.setup.identity.simulated else ()
    return {number: simulated + own for number, own in attempt_flags(sweep.history).items()}


def _with_flags(sweep: Sweep) -> Iterator[tuple[Attempt, tuple[str, ...]]]:
    flags = shared_flags(sweep)
    return ((each, flags[each.number]) for each in sweep.history.attempts)


def _flags_cell(*flags: str) -> str:
    return ";".join(filter(None, flags))


def _describe_tables(sweeps: Sequence[Sweep], values: int) -> Tables:
    losses = [
        f"Sweep {sweep.history.sweep_id} lacks the values of {counted(len(lost), 'attempt')}, "
        f"starting with number {min(lost)}: the log is missing from attempts/."
        for sweep in sweeps
        if (lost := sweep.lost_attempts)
    ]
    losses += [note for sweep in sweeps for note in sweep.figures.notes]
    return Tables(values, Census.of_all([sweep.census for sweep in sweeps]), losses)


def _write_table(
    path: Path, columns: Sequence[str], rows_by_sweep: Iterable[Iterable[Sequence[Cell]]]
) -> None:
    with durable.replacing(path) as file:
        file.write(csv_line(columns))
        for of_sweep in rows_by_sweep:
            file.writelines(map(csv_line, of_sweep))


def _write_rows(file: IO[str], dataset: Iterable[Row]) -> int:
    """Write the rows and count them. `csv_line` gives the same text in three times as long."""
    cell, count = RepeatedCells(), 0
    for row in dataset:
        board, l4t, profiler, workload, device, kernel, launch, metric = row[:8]
        value, unit, low, high, invocations, attempt, flags, sweep = row[8:]
        file.write(
            f"{cell[board]},{cell[l4t]},{cell[profiler]},{cell[workload]},{cell[device]},"
            f"{cell[kernel]},{'' if launch is None else launch},{cell[metric]},"
            f"{csv_cell(value)},{cell[unit]},{csv_cell(low)},{csv_cell(high)},"
            f"{cell[invocations]},{cell[attempt]},{cell[flags]},{cell[sweep]}\n"
        )
        count += 1
    return count


def _fingerprint(directory: SweepDirectory, sweeps: Sequence[Sweep]) -> str:
    parts: list[object] = [__version__]
    tables = (directory.dataset, directory.shapes, directory.verdicts, directory.attempts_table)
    parts += map(_checksum, tables)
    for sweep in sweeps:
        parts += [sweep.history.sweep_id, sweep.experiment(), asdict(sweep.history.plan)]
        parts += [(each.number, each.outcome, each.reason) for each in sweep.history.attempts]
        parts.append(len(sweep.history.trusted_attempts))
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**16):
            checksum = zlib.crc32(block, checksum)
    return checksum
