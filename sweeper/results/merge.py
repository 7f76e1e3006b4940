"""Many sweeps as one dataset. A merged directory keeps a copy of each, so it stands alone."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import Iterable, Sequence

from sweeper import durable
from sweeper.errors import InputError
from sweeper.journal.history import State
from sweeper.journal.journal import JOURNAL
from sweeper.results.cells import csv_line
from sweeper.results.dataset import (
    DATASET,
    STAMP,
    VERDICTS,
    Row,
    Tables,
    VerdictRow,
    current_tables,
    write_tables,
)
from sweeper.results.destination import drafting
from sweeper.results.discovery import MERGED, sweep_directories
from sweeper.results.imported import WARNINGS
from sweeper.results.sweep import Sweep
from sweeper.results.variation import Census

# The journal comes first, so that the copy of a running sweep has every log that it names.
_COPIED = (JOURNAL, "attempts", DATASET, VERDICTS, STAMP, WARNINGS, "report.html")


def open_sweeps(paths: Iterable[Path]) -> list[Sweep]:
    """Each sweep in or below these directories once, the oldest first."""
    by_id: dict[str, Sweep] = {}
    for path in paths:
        for sweep in map(Sweep, _directories_in(path)):
            other = by_id.get(sweep.history.sweep_id)
            by_id[sweep.history.sweep_id] = _further(other, sweep) if other else sweep
    return sorted(by_id.values(), key=lambda each: (each.history.created_at, each.history.sweep_id))


def unfinished(sweeps: Iterable[Sweep]) -> list[str]:
    return [
        f"The sweep in {sweep.directory} has not finished, so this has only its results so far."
        for sweep in sweeps
        if not sweep.history.stop or sweep.history.stop.state is not State.FINISHED
    ]


def merge(sweeps: Sequence[Sweep], directory: Path) -> Tables:
    """Join the sweeps' own tables end to end. Only those that are out of date are made anew."""
    with drafting(directory) as draft:
        copies, parts = [_copy(sweep, draft / MERGED) for sweep in sweeps], []
        for copy in copies:
            opened = Sweep(copy)
            parts.append(current_tables(opened) or write_tables(copy, [opened]))
        for name, columns in ((DATASET, Row._fields), (VERDICTS, VerdictRow._fields)):
            _join(draft / name, columns, [copy / name for copy in copies])
        for path in draft.rglob("*") if durable.invoking_user() else ():
            durable.hand_over(path)
    return Tables(
        sum(part.values for part in parts),
        Census.of_all(part.census for part in parts),
        [loss for part in parts for loss in part.losses],
    )


def _directories_in(path: Path) -> list[Path]:
    found = list(sweep_directories(path))
    if found:
        return found
    if path.is_file():
        raise InputError(f"{path} is a file.", "Name a sweep directory, or `sweeper import` a log.")
    raise InputError(
        f"{path} holds no sweep." if path.exists() else f"{path} does not exist.",
        "Name a directory that `sweeper run`, `sweeper import` or `sweeper merge` made.",
    )


def _further(one: Sweep, other: Sweep) -> Sweep:
    """Of two copies of a sweep, the one that has all of the other's results."""
    first, second = (_whole_records(sweep) for sweep in (one, other))
    if first == second:
        return min(one, other, key=lambda sweep: len(sweep.lost_attempts))
    if first.startswith(second) or second.startswith(first):
        return one if len(first) > len(second) else other
    raise InputError(
        f"{one.directory} and {other.directory} are copies of one sweep that went on differently, "
        "so their attempts share numbers.",
        "Leave one of them out.",
    )


def _whole_records(sweep: Sweep) -> bytes:
    return (sweep.directory / JOURNAL).read_bytes().rpartition(b"\n")[0]


def _copy(sweep: Sweep, folder: Path) -> Path:
    """The originals stay, so thousands of small files are not synced one by one."""
    copy = folder / re.sub(r"\W", "_", sweep.history.sweep_id)
    copy.mkdir(parents=True)
    for name in _COPIED:
        path = sweep.directory / name
        if path.is_dir():
            shutil.copytree(path, copy / name, copy_function=shutil.copyfile)
        elif path.is_file():
            shutil.copyfile(path, copy / name)
    return copy


def _join(path: Path, columns: Sequence[str], tables: Iterable[Path]) -> None:
    with durable.replacing(path, binary=True) as joined:
        joined.write(csv_line(columns).encode())
        for table in tables:
            with table.open("rb") as file:
                file.readline()
                shutil.copyfileobj(file, joined)
