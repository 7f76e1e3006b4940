"""`sweeper export`."""

from __future__ import annotations

import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Sequence

import typer

from sweeper import durable
from sweeper.campaign.remainder import not_begun, remainder_warnings
from sweeper.cli.output import is_stdout
from sweeper.cli.sweeps import follow_resumed
from sweeper.cli.views.terminal import tell, warn
from sweeper.errors import InputError
from sweeper.export.formats import ExportFormat, only_sweep, write_export
from sweeper.journal.directory import SweepDirectory
from sweeper.results.destination import is_part_of_results
from sweeper.results.discovery import open_sweeps
from sweeper.results.sweep import Sweep
from sweeper.runner.jobs.native import NativeExport


def export(
    directory: Path = typer.Argument(..., metavar="DIR", help="A sweep, a campaign or a merge."),
    form: ExportFormat = typer.Option(
        ...,
        "--format",
        "-f",
        case_sensitive=False,
        metavar="FORMAT",
        help="wide (CSV with a column for each metric), json, parquet, junit, timeline (for "
        "Perfetto) or native (runs the metrics that passed once more, into NVIDIA's own report).",
    ),
    output: Path = typer.Option(
        ..., "--output", "--out", "-o", metavar="FILE", help="The file to write, or - for stdout."
    ),
) -> None:
    """Write the results in another format.

    In `wide`, values that one attempt measured stay on one row. If a metric has two units, each
    column names its own, as in `Memory Throughput [%]`.

    In `junit`, a sweep whose board, profiler or workload was not usable has a further test named
    set-up, which ends in an error.

    Example: `sweeper export logs/overnight --format wide -o kernels.csv`
    """
    sweeps = open_sweeps([directory])
    _check_output(output, directory, sweeps)
    if form is ExportFormat.NATIVE:
        sweep = only_sweep(sweeps, form)
        job = NativeExport.of(sweep, output)
        follow_resumed(sweep.directory.path, {}, job)
        return
    with _file_for(output) as path:
        warnings = write_export(form, sweeps, path)
    for warning in [*remainder_warnings(not_begun([directory], sweeps)), *warnings]:
        warn(warning)
    if output.is_file():
        tell(f"Wrote {output}.")


def _check_output(output: Path, directory: Path, sweeps: Sequence[Sweep]) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a directory.", "Give -o the name of a file.")
    directories = [SweepDirectory(directory), *(sweep.directory for sweep in sweeps)]
    if is_part_of_results(output, directories):
        raise InputError(f"{output} is one of the sweep's own files.", "Give -o another name.")


@contextmanager
def _file_for(output: Path) -> Iterator[Path]:
    """Give a regular file to write, since a writer would replace a link, a pipe or a device."""
    to_stdout = is_stdout(output)
    if not to_stdout and (output.is_file() or not output.exists()):
        durable.make_directory(output.resolve().parent)
        yield output.resolve()
        return
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "export")
        yield path
        target = sys.stdout.fileno() if to_stdout else output
        with path.open("rb") as written, open(target, "wb", closefd=not to_stdout) as stream:
            shutil.copyfileobj(written, stream)
