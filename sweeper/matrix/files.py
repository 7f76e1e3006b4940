"""Write a matrix in every form that is a file."""

from __future__ import annotations

from pathlib import Path
from typing import Callable, Iterable

from sweeper import durable
from sweeper.matrix.exchange import TooLargeToWrite, as_json
from sweeper.matrix.grid import Matrix
from sweeper.matrix.inputs import read_sources
from sweeper.matrix.latest import latest
from sweeper.matrix.page import as_html
from sweeper.matrix.tables import as_csv, as_markdown

FORMS: dict[str, Callable[[Matrix], str]] = {
    "html": as_html,
    "md": as_markdown,
    "csv": as_csv,
    "json": lambda matrix: as_json(matrix.sources),
}


def write_matrix_files(sweeps: Iterable[Path], folder: Path) -> list[Path]:
    """Write matrix.html, .md, .csv and .json for these sweep directories, and give their paths."""
    matrix = Matrix.of(read_sources(sweeps))
    durable.make_directory(folder)
    paths = {suffix: folder / f"matrix.{suffix}" for suffix in FORMS}
    for suffix, path in paths.items():
        try:
            text = FORMS[suffix](matrix)
        except TooLargeToWrite:  # A campaign has to end with a file that opens.
            text = as_json(latest(matrix.sources))
        durable.write(path, text)
    return list(paths.values())
