"""`sweeper export`."""

from __future__ import annotations

import shutil
import sys
import tempfile
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Iterator, Sequence

import typer

from sweeper import durable
from sweeper.cli.views.terminal import tell, warn
from sweeper.errors import InputError
from sweeper.journal.directory import SweepDirectory

if TYPE_CHECKING:
    from sweeper.results.sweep import Sweep


class Format(str, Enum):
    WIDE = "wide"
    JSON = "json"
    PARQUET = "parquet"
    JUNIT = "junit"
    TIMELINE = "timeline"
    NATIVE = "native"


def export(
    directory: Path = typer.Argument(..., metavar="DIR", help="A sweep, or a merged directory."),
    form: Format = typer.Option(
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

    Example: `sweeper export logs/overnight --format wide -o kernels.csv`
    """
    from sweeper.results.discovery import open_sweeps

    sweeps = open_sweeps([directory])
    _check_output(output, directory, sweeps)
    if form is Format.NATIVE:
        sweep = _only(sweeps, form)
        from sweeper.cli.native import export_native

        export_native(sweep.directory.path, output)
        return
    with _file_for(output) as path:
        warnings = _write(form, sweeps, path)
    for warning in warnings:
        warn(warning)
    if output.is_file():
        tell(f"Wrote {output}.")


def _write(form: Format, sweeps: Sequence[Sweep], path: Path) -> Sequence[str]:
    """Write the file, and give the warnings."""
    from sweeper.export.document import write_json
    from sweeper.export.junit import write_junit
    from sweeper.export.parquet import write_parquet
    from sweeper.export.timeline import write_timeline
    from sweeper.export.wide import write_wide
    from sweeper.results.dataset import warnings_about
    from sweeper.results.discovery import unfinished

    if form is Format.TIMELINE:
        return write_timeline(_only(sweeps, form), path)
    writers = {
        Format.WIDE: write_wide,
        Format.JSON: write_json,
        Format.PARQUET: write_parquet,
        Format.JUNIT: write_junit,
    }
    writers[form](sweeps, path)
    return unfinished(sweeps) + warnings_about(sweeps)


def _only(sweeps: Sequence[Sweep], form: Format) -> Sweep:
    if len(sweeps) > 1:
        raise InputError(
            f"The {form.value} format holds one sweep, and this directory has {len(sweeps)}.",
            "\n".join(["Name one of them:", *(f"  {sweep.directory}" for sweep in sweeps)]),
        )
    return sweeps[0]


def _check_output(output: Path, directory: Path, sweeps: Sequence[Sweep]) -> None:
    from sweeper.results.destination import is_part_of_results

    if output.is_dir():
        raise InputError(f"{output} is a directory.", "Give -o the name of a file.")
    if is_part_of_results(
        output, [SweepDirectory(directory), *(sweep.directory for sweep in sweeps)]
    ):
        raise InputError(f"{output} is one of the sweep's own files.", "Give -o another name.")


@contextmanager
def _file_for(output: Path) -> Iterator[Path]:
    """Writers replace a file, which must not befall a link, a pipe or a device."""
    is_stdout = str(output) in ("-", "/dev/stdout")
    if not is_stdout and (output.is_file() or not output.exists()):
        durable.make_directory(output.resolve().parent)
        yield output.resolve()
        return
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "export")
        yield path
        target = sys.stdout.fileno() if is_stdout else output
        with path.open("rb") as written, open(target, "wb", closefd=not is_stdout) as stream:
            shutil.copyfileobj(written, stream)
