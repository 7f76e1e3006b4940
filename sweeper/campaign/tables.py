"""What a lab's sweeps add up to."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from sweeper import durable
from sweeper.campaign.directory import LabDirectory, Part
from sweeper.campaign.worker import state_after
from sweeper.matrix.files import write_matrix_files
from sweeper.report.page import write_report
from sweeper.results.cells import csv_line
from sweeper.results.dataset import Tables, write_tables
from sweeper.results.sweep import Sweep

INDEX = "sweeps.csv"
_INDEX_COLUMNS = ("name", "board", "l4t", "profiler", "workload", "sweep", "state", "directory")


class Results(NamedTuple):
    sweeps: dict[Part, Sweep]  # Those that reached their board.
    tables: Tables
    matrix: Path


def write_results(directory: LabDirectory) -> Results | None:
    """Each sweep's own tables and report, and the lab's. None if no attempt has run."""
    if not any(part.history.by_number for part in directory.parts):
        return None
    reached = [part for part in directory.parts if part.history.setup]
    sweeps = {part: Sweep(part.journal.directory.path, part.history) for part in reached}
    tables = write_tables(directory.path, sweeps.values())
    _write_index(directory)
    matrix = write_matrix_files([each.directory.path for each in sweeps.values()], directory.path)[
        0
    ]
    for sweep in sweeps.values():
        write_tables(sweep.directory.path, [sweep])
        write_report(sweep)
    return Results(sweeps, tables, matrix)


def _write_index(directory: LabDirectory) -> None:
    """The tables know a board by its kind. This joins their `sweep` column to its name."""
    lines = [csv_line(_INDEX_COLUMNS)]
    for part in directory.parts:
        folder, history = part.journal.directory.path, part.history
        origin = Sweep(folder, history).origin() if history.setup else ("", "", "", "")
        state, where = state_after(part.ending).value, str(folder.relative_to(directory.path))
        lines.append(csv_line((part.member.name, *origin, history.sweep_id, state, where)))
    durable.write(directory.path / INDEX, "".join(lines))
