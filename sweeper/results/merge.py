"""Many sweeps as one dataset. A merged directory keeps a copy of each, so it stands alone."""

from __future__ import annotations

import csv
import filecmp
import re
import shutil
from operator import attrgetter
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence

from sweeper import durable
from sweeper.journal.directory import SweepDirectory
from sweeper.results.cells import Cell, csv_line
from sweeper.results.dataset import (
    AttemptRow,
    Row,
    ShapeRow,
    Tables,
    VerdictRow,
    current_tables,
    write_tables,
)
from sweeper.results.destination import drafting
from sweeper.results.discovery import open_sweep
from sweeper.results.parameters import Parameters
from sweeper.results.sweep import Sweep
from sweeper.results.variation import Census


def merge_sweeps(sweeps: Sequence[Sweep], path: Path) -> Tables:
    with drafting(path) as draft:
        merged = SweepDirectory(draft)
        tables = join_tables(merged, [open_sweep(_copy(sweep, merged)) for sweep in sweeps])
        if durable.invoking_user():
            for each in draft.rglob("*"):
                durable.hand_over(each)
    return tables


def join_tables(target: SweepDirectory, sweeps: Sequence[Sweep]) -> Tables:
    """Join the sweeps' own tables end to end, with a campaign's parameters as further columns.

    Only tables that are out of date are made anew.
    """
    parts = [current_tables(each) or write_tables(each.directory.path, [each]) for each in sweeps]
    _join(target, sweeps, attrgetter("dataset"), Row._fields)
    _join(target, sweeps, attrgetter("shapes"), ShapeRow._fields)
    _join(target, sweeps, attrgetter("verdicts"), VerdictRow._fields)
    _join(target, sweeps, attrgetter("attempts_table"), AttemptRow._fields)
    return Tables(
        sum(part.values for part in parts),
        Census.of_all([part.census for part in parts]),
        [loss for part in parts for loss in part.losses],
    )


def joined_in(target: SweepDirectory, sweeps: Iterable[Sweep]) -> list[Sweep]:
    """The sweeps that a merged directory's tables hold, in their order, if all are among these."""
    if target.journal.exists() or not target.has_tables:
        return []
    with target.verdicts.open(encoding="utf-8", errors="replace", newline="") as file:
        joined = dict.fromkeys(row.get("sweep") or "" for row in csv.DictReader(file))
    by_id = {sweep.history.sweep_id: sweep for sweep in sweeps}
    return [] if joined.keys() - by_id.keys() else [by_id[sweep_id] for sweep_id in joined]


def copies_with_outdated_reports(sweeps: Iterable[Sweep], path: Path) -> Iterator[Sweep]:
    """Give the copies whose values the merge changed, as it may for an earlier release's."""
    for sweep in sweeps:
        original, copy = sweep.directory, SweepDirectory(_path_of_copy(sweep, SweepDirectory(path)))
        has_both = copy.report.is_file() and original.dataset.is_file()
        if has_both and not filecmp.cmp(original.dataset, copy.dataset, shallow=False):
            yield open_sweep(copy.path)


def _path_of_copy(sweep: Sweep, merged: SweepDirectory) -> Path:
    return merged.merged_sweeps / re.sub(r"\W", "_", sweep.history.sweep_id)


def _copy(sweep: Sweep, merged: SweepDirectory) -> Path:
    """Copy a sweep into the merged directory, with no sync of each file: the original stays."""
    original, copy = sweep.directory, _path_of_copy(sweep, merged)
    copy.mkdir(parents=True)
    # The journal comes first, so that the copy of a running sweep has every log that it names.
    for path in (*original.results, original.tables_stamp, original.import_warnings):
        if path.is_dir():
            shutil.copytree(path, copy / path.name, copy_function=shutil.copyfile)
        elif path.is_file():
            shutil.copyfile(path, copy / path.name)
    return copy


def _join(
    target: SweepDirectory,
    sweeps: Sequence[Sweep],
    table_in: Callable[[SweepDirectory], Path],
    columns: Sequence[str],
) -> None:
    parameters = Parameters(sweeps)
    with durable.replacing(table_in(target), binary=True) as joined:
        joined.write(csv_line([*columns, *parameters.columns(columns)]).encode())
        for sweep in sweeps:
            with table_in(sweep.directory).open("rb") as file:
                file.readline()
                if parameters:
                    joined.writelines(_with_cells(file, parameters.cells(sweep)))
                else:
                    shutil.copyfileobj(file, joined)


def _with_cells(lines: Iterable[bytes], cells: Iterable[Cell]) -> Iterator[bytes]:
    """Add the cells to each row. A line's end within quotes is part of a cell."""
    ending = ("," + csv_line(cells)).encode(errors="backslashreplace")
    quotes = 0
    for line in lines:
        quotes += line.count(b'"')
        yield line if quotes % 2 else line[:-1] + ending
