"""Read the paths that a user names: sweep directories, folders of them, and matrix files."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, Iterable, Iterator, TypeVar

from sweeper.errors import InputError
from sweeper.journal.directory import SweepDirectory
from sweeper.matrix.exchange import read_matrix_file
from sweeper.matrix.sources import Source, distinct
from sweeper.matrix.sweeps import from_logs
from sweeper.results.discovery import open_sweep, sweep_directories
from sweeper.results.sweep import Sweep
from sweeper.text.words import counted

Warn = Callable[[str], None]
T = TypeVar("T")


def ignore(warning: str) -> None:
    """Drop a warning, for callers that have nobody to warn."""


def read_sources(
    paths: Iterable[Path], warn: Warn = ignore, leave_out_damaged: bool = False
) -> list[Source]:
    """Read the sources at these paths. They are fit to be shared."""

    def as_source(sweep: Sweep) -> Source:
        if lines := sweep.history.damaged_lines:
            warn(f"{sweep.directory.journal} has {counted(len(lines), 'damaged line')}.")
        if lost := sweep.lost_attempts:
            attempts = counted(len(lost), "attempt")
            warn(f"{sweep.directory} lacks the logs of {attempts}, whose values do not count.")
        return from_logs(sweep)

    def read_sweep(directory: Path) -> list[Source]:
        return sources_of_sweep(directory, as_source)

    on_damage = warn if leave_out_damaged else None
    return distinct(
        source
        for path in paths
        for _, source in found_in(path, read_sweep, read_matrix_file, on_damage)
    )


def found_in(
    path: Path,
    read_sweep: Callable[[Path], Iterable[T]],
    read_file: Callable[[Path], Iterable[T]],
    on_damage: Warn | None = None,
) -> Iterator[tuple[Path, T]]:
    """Give what each sweep or matrix file at a path holds, with its directory or file.

    With `on_damage`, a damaged sweep inside a folder does not cost the folder's other sweeps.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist.", "Name a sweep directory or a matrix file.")
    if path == SweepDirectory(path.parent).journal:
        path = path.parent
    if not path.is_dir():
        yield from ((path, each) for each in read_file(path))
        return
    is_empty = True
    for directory in sweep_directories(path):
        try:
            found = read_sweep(directory)
        except InputError as error:
            if directory == path or not on_damage:
                raise
            on_damage(f"{error.cause} It is left out.")
        else:
            is_empty = False
            yield from ((directory, each) for each in found)
    if is_empty:
        raise InputError(
            f"There is no sweep in {path}.",
            "Name a sweep directory, a folder of them, or matrix files. "
            "`sweeper import` makes a sweep from profiler logs.",
        )


def sources_of_sweep(directory: Path, as_source: Callable[[Sweep], Source]) -> list[Source]:
    try:
        parts = open_sweep(directory).by_profiler()
        # A sweep that never reached its board has no profiler, and knows nothing.
        return [as_source(part) for part in parts if part.setup.tool.name]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # Whole lines of JSON can still hold nonsense, and no old sweep may stop a new one.
        raise InputError(
            f"The sweep in {directory} cannot be read ({error!r}).",
            "Restore its journal from a copy, or leave it out.",
        ) from error
