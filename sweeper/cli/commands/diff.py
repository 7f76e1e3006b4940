"""`sweeper diff`."""

from __future__ import annotations

from pathlib import Path

import typer

from sweeper.cli.views.diff import diff_document, show_diff
from sweeper.cli.views.terminal import show_json, warn
from sweeper.matrix.diff import compare
from sweeper.matrix.inputs import read_sources

_SIDE = "A sweep directory, a folder of them, or a matrix JSON file."


def diff(
    old: Path = typer.Argument(..., metavar="OLD", help=_SIDE),
    new: Path = typer.Argument(..., metavar="NEW", help=_SIDE),
    strict: bool = typer.Option(
        False, "--strict", help="Also fail when NEW did not retest an ok metric or a whole column."
    ),
    as_json: bool = typer.Option(False, "--json", help="Give the changes as JSON."),
) -> None:
    """Show what broke, was fixed, added or removed, and exit 1 if an ok metric fails or is gone.

    Example: `sweeper diff logs/before-upgrade logs/after-upgrade`
    """
    # A sweep that was left out could hide a regression, so damage is an error here.
    found = compare(read_sources([old], warn), read_sources([new], warn))
    for side, columns in (("OLD", found.only_old), ("NEW", found.only_new)):
        for column in columns:
            warn(f"Only {side} has {column}, so it is not compared.")
    if as_json:
        show_json(diff_document(found))
    else:
        show_diff(found)
    if found.regressions or (strict and (found.unconfirmed or found.only_old)):
        raise typer.Exit(1)
