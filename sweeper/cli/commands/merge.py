"""`sweeper merge`."""

from __future__ import annotations

from pathlib import Path
from typing import List

import typer

from sweeper.cli.views.terminal import show, warn
from sweeper.text.words import counted


def merge(
    directories: List[Path] = typer.Argument(
        ..., metavar="DIR...", help="Sweep directories, merged ones, or folders of them."
    ),
    out: Path = typer.Option(..., "--out", "-o", metavar="DIR", help="The new directory."),
) -> None:
    """Join sweeps into one dataset, in which every value keeps its attempt and board.

    Example: `sweeper merge logs/nano logs/tx2 --out both`
    """
    from sweeper.results import merge as merging
    from sweeper.results.dataset import DATASET

    sweeps = merging.open_sweeps(directories)
    tables = merging.merge(sweeps, out)
    for warning in merging.unfinished(sweeps) + tables.warnings:
        warn(warning)
    values = counted(tables.values, "value")
    show(f"Merged {values} of {counted(len(sweeps), 'sweep')} into {out / DATASET}.")
