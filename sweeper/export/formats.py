"""The formats of `sweeper export`, and the writer of each."""

from __future__ import annotations

from enum import Enum
from pathlib import Path
from typing import Sequence

from sweeper.errors import InputError
from sweeper.export.document import write_json
from sweeper.export.junit import write_junit
from sweeper.export.parquet import write_parquet
from sweeper.export.timeline import write_timeline
from sweeper.export.wide import write_wide
from sweeper.results.dataset import warnings_about
from sweeper.results.discovery import unfinished_warnings
from sweeper.results.sweep import Sweep

_MOST_LISTED = 20


class ExportFormat(str, Enum):
    WIDE = "wide"
    JSON = "json"
    PARQUET = "parquet"
    JUNIT = "junit"
    TIMELINE = "timeline"
    NATIVE = "native"


def write_export(form: ExportFormat, sweeps: Sequence[Sweep], path: Path) -> Sequence[str]:
    """Write the file, and give the warnings. A native report needs a board, and is a job."""
    if form is ExportFormat.TIMELINE:
        return write_timeline(only_sweep(sweeps, form), path)
    writers = {
        ExportFormat.WIDE: write_wide,
        ExportFormat.JSON: write_json,
        ExportFormat.PARQUET: write_parquet,
        ExportFormat.JUNIT: write_junit,
    }
    writers[form](sweeps, path)
    return unfinished_warnings(sweeps) + warnings_about(sweeps)


def only_sweep(sweeps: Sequence[Sweep], form: ExportFormat) -> Sweep:
    if len(sweeps) > 1:
        heading = "Name one, such as:" if len(sweeps) > _MOST_LISTED else "Name one of them:"
        raise InputError(
            f"The {form.value} format holds one sweep, and this directory has {len(sweeps)}.",
            "\n".join([heading, *(f"  {sweep.directory}" for sweep in sweeps[:_MOST_LISTED])]),
        )
    return sweeps[0]
