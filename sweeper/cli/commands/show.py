"""`sweeper show`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Optional, Sequence

import typer

from sweeper.analysis.answer import answer_of
from sweeper.analysis.trends import Trends
from sweeper.cli.arguments import AS_JSON, kernel_pattern, named_or_latest
from sweeper.cli.views import terminal
from sweeper.cli.views.answer import show_answer, show_brief_answer
from sweeper.cli.views.answer_json import answer_document
from sweeper.cli.views.kernels import show_kernel_details
from sweeper.cli.views.summary import show_caveats, show_subject
from sweeper.cli.views.trends import show_trends
from sweeper.errors import InputError
from sweeper.large_tables.spool import Spool
from sweeper.results.dataset import Row, current_tables, rows, saved_rows
from sweeper.results.discovery import open_sweep, open_sweeps
from sweeper.results.repeats import group_repeats
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted

_MOST_SWEEPS = 6


def show(
    directory: Optional[Path] = typer.Argument(
        None,
        metavar="[DIR]",
        help="A sweep, a campaign, an import or a merge. Default: the latest under logs/.",
    ),
    kernel: Optional[str] = typer.Option(
        None,
        metavar="REGEX",
        help="Give all the advice, formulas and metrics of the kernels that match. Exit 2 if none.",
    ),
    as_json: bool = AS_JSON,
) -> None:
    """Show the top kernels, what limits each and what to try, and where time and bytes went.

    For a campaign, show the medians and a brief answer for up to six sweeps.

    Example: `sweeper show logs/overnight --kernel sgemm`
    """
    wanted = kernel_pattern(kernel)
    path = named_or_latest(directory)
    sweeps = open_sweeps([path])
    if as_json:
        _show_json(path, sweeps, wanted)
    elif wanted:
        _show_details(path, _without_repeats(sweeps), wanted)
    elif len(sweeps) == 1:
        _show_one(sweeps[0])
    else:
        _show_several(path, sweeps)


def _show_one(sweep: Sweep) -> None:
    answer = answer_of(sweep)
    show_subject(sweep)
    show_caveats(sweep)
    show_answer(sweep, answer)
    if not (answer.kernels or answer.times or answer.counts or sweep.figures.values):
        terminal.show("It holds no times and no values.")


def _show_json(path: Path, sweeps: Sequence[Sweep], wanted: re.Pattern[str] | None) -> None:
    documents = []
    for sweep in map(_reopened, sweeps):
        documents.append(answer_document(sweep, answer_of(sweep, wanted), bool(wanted)))
    if [sweep.directory.path for sweep in sweeps] == [path]:
        terminal.show_json(documents[0])
        return
    kernels = [kernel for document in documents for kernel in document["kernels"]]
    terminal.show_json({"directory": str(path), "kernels": kernels, "sweeps": documents})


def _show_details(path: Path, sweeps: Sequence[Sweep], wanted: re.Pattern[str]) -> None:
    has_matches = False
    for sweep in map(_reopened, sweeps):
        answer = answer_of(sweep, wanted)
        if answer.kernels:
            if has_matches:
                terminal.show()
            has_matches = True
            show_subject(sweep)
            show_kernel_details(sweep, answer)
    if not has_matches:
        raise InputError(
            f"No kernel in {path} matches '{wanted.pattern}'.",
            "A part of its name will do. Without --kernel, the top ones are listed.",
        )


def _show_several(path: Path, sweeps: Sequence[Sweep]) -> None:
    terminal.show(f"{path} holds {counted(len(sweeps), 'sweep')}", "bold")
    reached = [sweep for sweep in sweeps if sweep.history.setup]
    if any(sweep.repeat for sweep in reached):
        show_trends(Trends(reached, Spool(group_repeats(reached, _rows_of))))
    chosen = _without_repeats(sweeps)[:_MOST_SWEEPS]
    for sweep in map(_reopened, chosen):
        terminal.show()
        show_subject(sweep)
        show_brief_answer(sweep, answer_of(sweep))
    hint = "Name a sweep for its whole answer."
    if left_out := len(sweeps) - len(chosen):
        hint = f"{left_out:,} more, repeats included, are left out. {hint}"
    terminal.show(f"\n{hint}")


def _without_repeats(sweeps: Sequence[Sweep]) -> list[Sweep]:
    """Keep one of each experiment's repeats: the last that has finished, or else the first."""
    chosen: dict[object, Sweep] = {}
    for sweep in sweeps:
        is_repeat = sweep.repeat and sweep.history.setup
        key = (sweep.history.board_name, sweep.experiment()) if is_repeat else sweep
        if key not in chosen or sweep.history.is_finished:
            chosen[key] = sweep
    return list(chosen.values())


def _rows_of(sweep: Sweep) -> Iterable[Row]:
    """Read the saved rows, or the logs if the tables are out of date. `show` writes nothing."""
    return saved_rows(sweep) if current_tables(sweep) else rows(_reopened(sweep))


def _reopened(sweep: Sweep) -> Sweep:
    """Open a sweep again, so that what it caches is freed before the next sweep is read."""
    return open_sweep(sweep.directory.path, sweep.history)
