"""Arguments that several commands share: an optional `DIR`, `--kernel` and `--json`."""

from __future__ import annotations

import re
from pathlib import Path

import typer

from sweeper.campaign.directory import campaign_around
from sweeper.errors import InputError
from sweeper.results.discovery import latest_sweep

AS_JSON = typer.Option(False, "--json", help="Print JSON, for scripts.")


def named_or_latest(directory: Path | None) -> Path:
    """Give the named directory, or else the latest sweep, or the campaign that holds it."""
    if directory:
        return directory
    sweep = latest_sweep()
    return campaign_around(sweep) or sweep


def kernel_pattern(typed: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(typed) if typed else None
    except re.error as error:
        cause = f"--kernel '{typed}' is no regular expression: {error}."
        raise InputError(cause, "A part of the kernel's name will do.") from error
