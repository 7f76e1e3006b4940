"""The dataset as columns of one type each, for Parquet and pandas."""

from __future__ import annotations

import importlib
from typing import Any, Sequence

from sweeper.errors import InputError
from sweeper.profilers.readings import Number
from sweeper.results.cells import Cell
from sweeper.results.dataset import Row
from sweeper.results.parameters import Parameters

_MEASURED = ("value", "min", "max")
_COUNTS = ("launch", "invocations", "attempt")
_TEXT_COLUMNS = {name: f"{name}_text" for name in _MEASURED}


class TypedColumns:
    """A float cannot hold a word, or every integer. Such a cell is also in a "_text" column."""

    def __init__(self, parameters: Parameters, fields: Sequence[str] = Row._fields) -> None:
        added = parameters.types([*fields, *_TEXT_COLUMNS.values()])
        self._given = [*fields, *added]
        self.types: dict[str, type] = {
            **dict.fromkeys(fields, str),
            **dict.fromkeys(_MEASURED, float),
            **{name: int for name in _COUNTS if name in fields},
            **dict.fromkeys(_TEXT_COLUMNS.values(), str),
            **added,
        }
        self._from_the_user = ["board", "workload", *(name for name in added if added[name] is str)]

    def of(self, table: Sequence[Sequence[Cell]]) -> dict[str, Sequence[Any]]:
        """Turn rows, which end with their parameters' cells, into columns."""
        columns: dict[str, Sequence[Any]] = dict.fromkeys(self.types, ())
        columns.update(zip(self._given, zip(*table)))
        for name, text_column in _TEXT_COLUMNS.items():
            cells = columns[name]
            floats = [_as_float(cell) for cell in cells]
            columns[name] = floats
            columns[text_column] = [None if a == b else str(a) for a, b in zip(cells, floats)]
        # An argument that is not UTF-8 leaves surrogates, which Arrow refuses.
        for name in self._from_the_user:
            texts = filter(None, {*columns[name]})
            valid = {text: text.encode(errors="backslashreplace").decode() for text in texts}
            columns[name] = [valid.get(text, text) for text in columns[name]]
        return columns


def optional_library(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs {module.partition('.')[0]}, which cannot be imported: {error}.",
            f"Install it: pip install 'jetson-sweeper[{extra}]'",
        ) from error


def _as_float(cell: Number | str | None) -> float | None:
    return None if cell is None or isinstance(cell, str) else float(cell)
