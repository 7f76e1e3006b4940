"""`sweeper diff`."""

from __future__ import annotations

import json
from enum import Enum
from pathlib import Path
from typing import Optional

import typer
from rich.text import Text

from sweeper.cli.output import OUTPUT_FILE, deliver, format_of, is_stdout
from sweeper.cli.views.diff import diff_document, diff_lines, verdict
from sweeper.cli.views.diff_markdown import diff_markdown
from sweeper.cli.views.terminal import stdout, tell, warn
from sweeper.errors import InputError
from sweeper.matrix.diff import compare
from sweeper.matrix.inputs import read_sources

_SIDE = "A sweep directory, a folder of them, or a matrix JSON file."


class DiffFormat(str, Enum):
    TABLE = "table"
    MD = "md"
    JSON = "json"


def diff(
    old: Path = typer.Argument(..., metavar="OLD", help=_SIDE),
    new: Path = typer.Argument(..., metavar="NEW", help=_SIDE),
    strict: bool = typer.Option(
        False, "--strict", help="Also fail when NEW did not retest an ok metric or a whole column."
    ),
    form: Optional[DiffFormat] = typer.Option(
        None,
        "--format",
        "-f",
        metavar="FORMAT",
        case_sensitive=False,
        help="table, md for a pull request, or json. Default: by the suffix of -o, or table.",
    ),
    output: Optional[Path] = OUTPUT_FILE,
    as_json: bool = typer.Option(False, "--json", help="The same as --format json."),
) -> None:
    """Show what broke, was fixed, added or removed, and exit 1 if an ok metric fails or is gone.

    Example: `sweeper diff logs/before-upgrade logs/after-upgrade`
    """
    if as_json and form and form is not DiffFormat.JSON:
        raise InputError(f"--json and --format {form.value} ask for two forms.", "Drop one.")
    form = DiffFormat.JSON if as_json else form or format_of(output, DiffFormat.TABLE)
    # A sweep that was left out could hide a regression, so damage is an error here.
    found = compare(read_sources([old], warn), read_sources([new], warn))
    for side, columns in (("OLD", found.only_old), ("NEW", found.only_new)):
        for column in columns:
            warn(f"Only {side} has {column}, so it is not compared.")
    if form is DiffFormat.JSON:
        deliver(json.dumps(diff_document(found), indent=2) + "\n", output)
    elif form is DiffFormat.MD:
        deliver(diff_markdown(found, strict), output)
    elif output:
        deliver("".join(line.plain + "\n" for line in diff_lines(found, strict)), output)
    else:
        stdout().print(Text("\n").join(diff_lines(found, strict)), soft_wrap=True)
    if output and not is_stdout(output):
        tell(verdict(found, strict))
    if found.fails(strict):
        raise typer.Exit(1)
