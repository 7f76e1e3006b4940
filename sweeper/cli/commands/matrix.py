"""`sweeper matrix`."""

from __future__ import annotations

import os
import time
from enum import Enum
from pathlib import Path
from typing import List, Optional

import typer
from rich.text import Text

from sweeper.cli.output import OUTPUT_FILE, deliver, format_of
from sweeper.cli.views.matrix import table
from sweeper.cli.views.terminal import stdout, warn
from sweeper.errors import InputError
from sweeper.journal.directory import LOGS
from sweeper.matrix.exchange import SCHEMA_FILE
from sweeper.matrix.files import FORMS
from sweeper.matrix.grid import Matrix
from sweeper.matrix.inputs import read_sources
from sweeper.matrix.known import known_sources
from sweeper.matrix.latest import latest, misdated
from sweeper.matrix.sources import Source
from sweeper.results.discovery import sweep_directories
from sweeper.text.lines import one_line
from sweeper.text.words import some_of


class MatrixFormat(str, Enum):
    TABLE = "table"
    MD = "md"
    CSV = "csv"
    JSON = "json"
    HTML = "html"


def matrix(
    paths: Optional[List[Path]] = typer.Argument(
        None,
        metavar="DIR...",
        help="Sweep directories, folders of them, or matrix JSON files. Default: logs/.",
    ),
    form: Optional[MatrixFormat] = typer.Option(
        None,
        "--format",
        "-f",
        metavar="FORMAT",
        case_sensitive=False,
        help="table, md, csv, json or html. Default: by the suffix of -o, or table.",
    ),
    output: Optional[Path] = OUTPUT_FILE,
    known: bool = typer.Option(
        False, "--known", help="Add the shipped catalogs and the reported freezes."
    ),
    newest: bool = typer.Option(
        False, "--latest", help="Keep each cell's newest evidence, and mark an earlier freeze."
    ),
    board: Optional[List[str]] = typer.Option(
        None, metavar="NAME", help="Only these boards, such as tx2,nano or 'Orin Nano' or orin."
    ),
    metrics: Optional[List[str]] = typer.Option(
        None, metavar="LIST", help="Only these metrics: globs, or parts of names."
    ),
    differences: bool = typer.Option(
        False, "--differences", help="Only metrics on which columns or sweeps disagree."
    ),
    every_row: bool = typer.Option(
        False, "--all", help="In the table, also show metrics that no sweep has tried."
    ),
    schema: bool = typer.Option(False, "--schema", help="Give the JSON form's schema, and exit."),
) -> None:
    """Show which metrics work on which board and release.

    Example: `sweeper matrix logs/ other-lab.json --known -o matrix.html`
    """
    if schema:
        deliver(SCHEMA_FILE.read_text(encoding="utf-8"), output)
        return
    form = form or format_of(output, MatrixFormat.TABLE)
    patterns = [each for listed in metrics or () for each in listed.replace(",", " ").split()]
    boards = [each.strip() for listed in board or () for each in listed.split(",") if each.strip()]
    paths = paths or []
    if form is MatrixFormat.JSON:
        _refuse_losses(bool(patterns or differences), boards, paths, output)
        paths = _without_first_output(paths, output)
    sources = _read(paths, known)
    found = Matrix.of(_latest(sources) if newest else sources)
    if boards:
        found = found.with_boards(boards)
        if not patterns:
            found = found.without_absent_metrics()
    found = found.narrowed(patterns, differences)
    if not found.rows:
        warn("No metric matches." if patterns or differences else "There are no results to show.")
    if form is MatrixFormat.TABLE:
        is_catalog_wanted = known and not (paths and _is_for_a_terminal(output))
        _show_table(found, every_row or bool(patterns) or differences or is_catalog_wanted, output)
    else:
        deliver(FORMS[form.value](found), output)


def _refuse_losses(
    chooses_rows: bool, boards: list[str], paths: list[Path], output: Path | None
) -> None:
    if chooses_rows:
        raise InputError(
            "The JSON form holds whole sweeps, so that no freeze is lost in an exchange.",
            "Drop --metrics and --differences, or choose --format csv.",
        )
    if boards and any(_is_output(path, output) for path in paths):
        raise InputError(
            f"With --board, {output} would lose the results of its other boards.",
            "Drop --board, or give another -o.",
        )


def _without_first_output(paths: list[Path], output: Path | None) -> list[Path]:
    """Let the command that keeps a file current also make it, the first time."""
    others = [path for path in paths if not _is_output(path, output)]
    if output and others and others != paths and not output.exists():
        warn(f"{output} does not exist yet, so it starts from the other inputs.")
        return others
    return paths


def _is_output(path: Path, output: Path | None) -> bool:
    return output is not None and os.path.realpath(path) == os.path.realpath(output)


def _read(paths: list[Path], known: bool) -> list[Source]:
    if not paths and not known:
        if not any(sweep_directories(LOGS)):
            raise InputError(
                f"No sweep is named, and there is none under {LOGS}/.",
                "Name one, or see what is known without a board: `sweeper matrix --known`.",
            )
        paths = [LOGS]
    sources = read_sources(paths, warn, leave_out_damaged=True)
    return [*sources, *known_sources()] if known else sources


def _latest(sources: list[Source]) -> list[Source]:
    if doubtful := [_dated(source) for source in misdated(sources, time.time())]:
        warn(
            f"--latest goes by dates, and cannot believe those of {some_of(doubtful, 3)}.\n"
            "Write dates as 2025-03-01, and give new sweeps the table as --history."
        )
    return latest(sources)


def _dated(source: Source) -> str:
    return one_line(f"{source.id} ({source.date or 'no date'})")


def _is_for_a_terminal(output: Path | None) -> bool:
    return stdout().is_terminal and not output


def _show_table(found: Matrix, every_row: bool, output: Path | None) -> None:
    if _is_for_a_terminal(output):
        console = stdout()
        console.print(Text("\n").join(table(found, every_row, console.width)), soft_wrap=True)
    else:
        deliver("".join(line.plain + "\n" for line in table(found, every_row, None)), output)
