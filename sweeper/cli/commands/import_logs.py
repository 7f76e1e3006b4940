"""`sweeper import`."""

from __future__ import annotations

import re
import shutil
from pathlib import Path
from typing import List, Optional

import typer

from sweeper.analysis.answer import answer_of
from sweeper.cli.views.answer import show_answer
from sweeper.cli.views.terminal import show, tell, warn
from sweeper.data.boards import MODELS, normal_l4t
from sweeper.errors import InputError
from sweeper.profilers.registry import ONLY_IMPORTED, PROFILERS
from sweeper.report.page import write_report
from sweeper.results.discovery import mark_as_latest
from sweeper.results.importer import ImportSettings, import_logs
from sweeper.text.words import any_of, counted

_WARNINGS_FOR_A_FILE = 20
_FILES_HELP = f"Logs or binary reports of {any_of([*PROFILERS, *ONLY_IMPORTED])}."
_FIRST_L4T = 19
_DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "dot": ".", "comma": ","}


def import_(
    files: List[Path] = typer.Argument(..., metavar="FILE...", help=_FILES_HELP),
    out: Path = typer.Option(..., "--out", "-o", metavar="DIR", help="The new sweep directory."),
    board: str = typer.Option(
        "",
        metavar="NAME",
        help="The board that they come from, such as nano or agx-orin. Default: the logs' GPU.",
    ),
    l4t: str = typer.Option("", metavar="VERSION", help="Its L4T release, such as 32.7.1."),
    name: str = typer.Option(
        "", metavar="TEXT", help="What results call the workload. Default: each log's command."
    ),
    decimal_mark: Optional[str] = typer.Option(
        None, metavar=".|,", help="The sign that starts the decimals, where a log leaves doubt."
    ),
    profiler: str = typer.Option(
        "",
        metavar="PATH",
        help="The profiler that reads binary reports. An nsys must be no older than their writer.",
    ),
) -> None:
    """Turn logs that you already have into a sweep directory.

    Each file is kept untouched under attempts/, and each run in it becomes an attempt. Of an nsys
    report, only the trace is kept. One call can mix profilers, and equal files count once.

    nvprof's summary omits an overflowed metric without naming it, so that one gets no verdict.

    From nsys, prefer `nsys export --type sqlite` to `nsys stats`, which shortens names, rounds
    sizes and leaves out graphs that were traced whole.

    tegrastats stamps whole seconds, so the energy of a ten-second log can be 10% off. A jump in
    its time starts a new run. Its CPU, memory and temperature figures are left out.

    Example: `sweeper import metrics.csv events.txt --out logs/old --board nano --l4t 32.7.1`
    """
    settings = ImportSettings(
        board.strip(), _release(l4t), name, _decimal_mark(decimal_mark), _path_of_profiler(profiler)
    )
    imported = import_logs(files, out, settings)
    directory = imported.sweep.directory
    write_report(imported.sweep)
    mark_as_latest(directory.path)
    for source in imported.sources:
        if source.profilers:
            found = ", ".join(counted(n, noun) for noun, n in source.found.items() if n)
            nothing = "" if source.has_results else ", no results"
            show(f"{source.path}: {' and '.join(source.profilers)}, {found}{nothing}")
        for warning in source.warnings[:_WARNINGS_FOR_A_FILE]:
            warn(f"{source.path}: {warning}")
        if len(source.warnings) > _WARNINGS_FOR_A_FILE:
            more = counted(len(source.warnings) - _WARNINGS_FOR_A_FILE, "more warning")
            warn(f"{source.path}: and {more}; see {directory.import_warnings}.")
    for warning in imported.warnings:
        warn(f"{warning} If these logs are of different workloads, import each with its --name.")
    has_times = any(each.found["timing"] or each.found["trace row"] for each in imported.sources)
    holds = f"{counted(imported.values, 'value')} in its dataset"
    if has_times and not imported.values:
        holds = "times and no metrics"
    show(f"Made {out}, with {holds}. See {directory.report}.")
    if has_times:
        tell("Timings and traces are in the report, and in `sweeper export` as json and timeline.")
    _advise_on_board(settings.board, imported.sweep.setup.identity.board)
    show_answer(imported.sweep, answer_of(imported.sweep))


def _release(text: str) -> str:
    release = normal_l4t(text)
    if text and (not release or int(release.partition(".")[0]) < _FIRST_L4T):
        raise InputError(
            f"--l4t {text} is no L4T release.",
            "Give one such as 32.7.1, as in /etc/nv_tegra_release, and not JetPack's number.",
        )
    return release


def _decimal_mark(text: Optional[str]) -> Optional[str]:
    if text is not None and text not in _DECIMAL_MARKS:
        raise InputError(f"'{text}' is not a decimal mark.", "Give --decimal-mark . or ,")
    return _DECIMAL_MARKS.get(text or "")


def _path_of_profiler(text: str) -> str:
    found = shutil.which(text) if text else ""
    if found is None:
        raise InputError(f"--profiler {text} is no program.", "Give a profiler's path.")
    return found


def _advise_on_board(given: str, recorded: str) -> None:
    plain = re.sub(r"nvidia|jetson|[\W_]", "", given.lower())
    usual = next((each.name for each in MODELS if each.name.replace("-", "") == plain), given)
    if not given:
        tell(f"The board is recorded as '{recorded}'. To name it, import with --board and --l4t.")
    elif usual != given:
        tell(f"Sweeps call this board '{usual}'. To share their column, give --board {usual}.")
