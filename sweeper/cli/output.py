"""A command's `--format` and `--output`."""

from __future__ import annotations

import io
import sys
from enum import Enum
from pathlib import Path
from typing import TypeVar

import typer

from sweeper import durable
from sweeper.cli.views.terminal import tell
from sweeper.errors import InputError

Format = TypeVar("Format", bound=Enum)
OUTPUT_FILE = typer.Option(
    None, "--output", "--out", "-o", metavar="FILE", help="Write here, not to stdout."
)


def format_of(output: Path | None, default: Format) -> Format:
    """Give the format that the file's suffix names, or else the default."""
    suffix = output.suffix.lower().lstrip(".") if output else ""
    suffix = {"htm": "html", "markdown": "md"}.get(suffix, suffix)
    return next((form for form in type(default) if form.value == suffix), default)


def is_stdout(output: Path) -> bool:
    return str(output) in ("-", "/dev/stdout")


def deliver(text: str, output: Path | None) -> None:
    """Write the text to the file that -o names, or to stdout."""
    if output is None or is_stdout(output):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # As in a file, whatever the locale.
        sys.stdout.write(text)
        return
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is not a regular file.", "Give -o the name of a file to write.")
    try:
        durable.make_directory(output.parent)
        durable.write(output, text)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.", "Give another -o.") from error
    tell(f"Wrote {output}.")
