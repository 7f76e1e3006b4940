"""CSV as a profiler writes it, and as a spreadsheet saves it again."""

from __future__ import annotations

import csv
import re
from typing import Callable, Container, Iterable

from sweeper.profilers.output.lines import MAX_LINE_CHARS, UnreadableRow

# One cell of ncu's can list a value for every instruction of a kernel.
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))

_DELIMITERS = ",;\t|"


def column_key(name: str) -> str:
    """Spell a column's name in one way, so that 'Correlation_ID' is ' correlation id'."""
    return " ".join(name.lower().replace("_", " ").split())


class Header:
    """A table's columns, found by name because they move between versions."""

    def __init__(self, names: Iterable[str], delimiter: str = "") -> None:
        self.names = [name.strip() for name in names]
        while self.names and not self.names[-1]:
            self.names.pop()
        self.delimiter = delimiter
        self.index: dict[str, int] = {}
        for at, name in enumerate(self.names):
            self.index.setdefault(column_key(name), at)

    def has(self, *keys: str) -> bool:
        return all(key in self.index for key in keys)

    def cell(self, cells: list[str], key: str) -> str:
        """A row's cell, or '' if the table or the row has no such column."""
        at = self.index.get(key)
        return cells[at] if at is not None and at < len(cells) else ""

    def width(self, *keys: str) -> int:
        """How many cells a row needs to reach all these columns."""
        return 1 + max(self.index.get(key, 0) for key in keys)

    def others(self, known: Container[str]) -> list[int]:
        """Where the named columns stand that are not among the known ones."""
        keys = map(column_key, self.names)
        return [at for at, key in enumerate(keys) if key and key not in known]

    def split(self, line: str) -> list[str]:
        """Split a row into cells. Give no cells for padding, or for a line of the workload's."""
        cells = split_cells(line, self.delimiter)
        if 2 * len(cells) <= len(self.names) and not line.startswith('"'):
            return []
        if any(cells[len(self.names) :]):
            raise UnreadableRow("has more cells than the header")
        return cells if any(cells) else []


def split_cells(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    try:
        cells = next(csv.reader((line,), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise UnreadableRow("is not CSV") from error
    return list(map(str.strip, cells))


def is_padding(line: str) -> bool:
    """Whether it is a row of empty cells."""
    return not line.strip(f' "{_DELIMITERS}')


def has_open_quote(line: str) -> bool:
    return line.count('"') % 2 == 1


def find_header(line: str, is_known: Callable[[Header], object]) -> Header | None:
    """Read a line as the header of a known table, with whichever delimiter makes it one."""
    for delimiter in _DELIMITERS:
        if delimiter in line:
            try:
                header = Header(split_cells(line, delimiter), delimiter)
            except UnreadableRow:
                continue
            if is_known(header):
                return header
    return None


def without_padding(message: str, line: str) -> str:
    """Undo the quotes and empty cells that a spreadsheet adds to a line that holds a message."""
    message = message.rstrip(_DELIMITERS + " ")
    if not line.startswith('"'):
        return message
    end = len(message)
    while message.endswith((',""', ';""', '\t""'), 0, end):
        end -= len(',""')
    if message.endswith('"', 0, end):
        end -= 1
    return re.sub(r'"[,;\t]"', ",", message[:end]).replace('""', '"')
