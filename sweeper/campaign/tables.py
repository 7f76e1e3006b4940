"""What a campaign's sweeps add up to."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Iterable, Mapping, NamedTuple, Sequence

from sweeper import durable
from sweeper.analysis.trends import Trends
from sweeper.campaign.directory import CampaignDirectory, CampaignSweep
from sweeper.campaign.remainder import planned_in
from sweeper.journal.directory import SweepDirectory
from sweeper.journal.records import State
from sweeper.matrix.files import write_matrix_files
from sweeper.report.campaign import summarise
from sweeper.report.page import write_report
from sweeper.results.cells import csv_line
from sweeper.results.dataset import write_tables
from sweeper.results.merge import join_tables
from sweeper.results.parameters import Parameters
from sweeper.results.sweep import Sweep
from sweeper.runner.ending import state_after

INDEX = "sweeps.csv"
_INDEX_COLUMNS = ("name", "board", "l4t", "profiler", "workload", "sweep", "state", "directory")


class CampaignTables(NamedTuple):
    """The size, warnings and trends of the tables that were written."""

    values: int
    warnings: list[str]
    trends: Trends


def write_campaign_tables(directory: CampaignDirectory) -> CampaignTables | None:
    """Write the dataset, the summary and the matrix, and last the index. None if nothing ran."""
    sweeps = {part: part.sweep() for part in directory.parts if part.has_begun}
    if not any(sweep.history.by_number for sweep in sweeps.values()):
        return None
    reached = {part: sweep for part, sweep in sweeps.items() if sweep.history.setup}
    for part, sweep in reached.items():
        if not part.is_saved:
            write_tables(part.path, [sweep])
            write_report(sweep)
    not_begun = len(directory.parts) - len(reached)
    tables = _join_and_summarise(directory.path, list(reached.values()), not_begun)
    write_matrix_files([part.path for part in reached], directory.path)
    _write_index(directory, sweeps)
    return tables


def _join_and_summarise(path: Path, sweeps: Sequence[Sweep], not_begun: int) -> CampaignTables:
    tables = join_tables(SweepDirectory(path), sweeps)
    return CampaignTables(tables.values, tables.warnings, summarise(path, sweeps, not_begun))


def renew_campaign_tables(path: Path, sweeps: Iterable[Sweep]) -> CampaignTables:
    """Write the tables anew from these sweeps. The campaign may be running, or killed."""
    reached = {sweep.directory.path: sweep for sweep in sweeps if sweep.history.setup}
    folders = dict.fromkeys([*planned_in(path), *reached])
    in_order = [reached[folder] for folder in folders if folder in reached]
    return _join_and_summarise(path, in_order, len(folders) - len(reached))


def has_final_tables(path: Path) -> bool:
    """Whether the tables were written to their end, and after every sweep had finished."""
    try:
        with (path / INDEX).open(encoding="utf-8", errors="replace", newline="") as file:
            states = {row.get("state") for row in csv.DictReader(file)}
    except (OSError, csv.Error):
        return False
    return states == {State.FINISHED.value} and SweepDirectory(path).has_tables


def _write_index(directory: CampaignDirectory, sweeps: Mapping[CampaignSweep, Sweep]) -> None:
    """Write sweeps.csv, which gives the board's name for each id in the tables' `sweep` column."""
    parameters = Parameters(part.task for part in directory.parts)
    lines = [csv_line([*_INDEX_COLUMNS, *parameters.columns(_INDEX_COLUMNS)])]
    for part in directory.parts:
        sweep = sweeps.get(part)
        origin = sweep.origin() if sweep and sweep.history.setup else ("", "", "", "")
        sweep_id = sweep.history.sweep_id if sweep else ""
        state, where = state_after(part.error).value, str(part.path.relative_to(directory.path))
        cells = (part.member.name, *origin, sweep_id, state, where)
        lines.append(csv_line((*cells, *parameters.cells(part.task))))
    durable.write(directory.path / INDEX, "".join(lines))
