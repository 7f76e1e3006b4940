"""What reading the rows of all nvprof's tables has in common."""

from __future__ import annotations

import re
import string

from sweeper.profilers.nvprof.layouts import NvprofTable, is_heading
from sweeper.profilers.output.cells import has_open_quote, is_padding
from sweeper.profilers.output.lines import LineEnd, UnreadableRow, note_unread
from sweeper.profilers.output.numbers import Numbers, read_count
from sweeper.profilers.output.skipped_lines import SkippedLines, line_range
from sweeper.profilers.output.units import LEVEL, NVPROF_UNITS
from sweeper.profilers.readings import Number, Reading
from sweeper.text.words import counted

UNIT_CHARS = string.ascii_letters + "%/\u00b5"
_LEVEL = re.compile(r"(?:Idle|Low|Mid|High|Max) \((\d{1,2})\)")


class OtherRow(Exception):
    """A sound row of a kind that sweeper has no use for. The text completes '3 rows of ...'."""


class RowReader:
    """Reads one table's rows, with their units, and notices a last row that was cut short."""

    closers = ")]"  # A name that ends in one of these is whole.

    def __init__(self, table: NvprofTable, reading: Reading, numbers: Numbers) -> None:
        self.table = table
        self.header = table.header
        self.reading = reading
        self.numbers = numbers
        self.units = [""] * len(table.header.names)
        self.width = self.header.width(*table.kind.value)
        self._has_rows = False
        self._skipped_lines = SkippedLines()
        self._ends_in_bare_name = bool(table.column_ends) and self.header.names[-1] == "Name"

    def read(self) -> None:
        notes = len(self.reading.unread)
        others: dict[str, tuple[int, int, int]] = {}  # How many, the first line and the last.
        for number, text, ending in self.table.lines:
            try:
                self._read_line(number, text, ending)
            except UnreadableRow as why:
                note_unread(self.reading, number, why, text)
            except OtherRow as what:
                count, first, _ = others.get(str(what), (0, number, number))
                others[str(what)] = (count + 1, first, number)
        self.reading.unread.extend(self._skipped_lines.notes())
        if self.table.lines and not self._has_rows and len(self.reading.unread) == notes:
            number, text, _ = self.table.lines[0]
            note_unread(self.reading, number, "starts a table in an unknown layout", text)
        self.reading.remarks.extend(
            f"Left out {counted(count, 'row')} of {kind}, in {line_range(first, last)}."
            for kind, (count, first, last) in others.items()
        )

    def _read_line(self, number: int, text: str, ending: LineEnd) -> None:
        cells = self.table.split(text)
        if not cells:
            delimiter = self.header.delimiter
            if ending is LineEnd.MISSING and delimiter and delimiter in text.rstrip(delimiter):
                raise UnreadableRow("is cut short")
            if is_heading(text):
                self._skipped_lines.row_follows(number)
            elif not is_padding(text):
                self._skipped_lines.add_below_header(number, text)
            return
        self._has_rows = True
        self._skipped_lines.row_follows(number)
        if all(cell in NVPROF_UNITS for cell in cells):
            self.units[: len(cells)] = cells
            return
        if len(cells) < self.width:
            raise UnreadableRow("is cut short")
        if ending is not LineEnd.WHOLE and self._ends_early(text, cells, ending):
            self.take_cut(cells)
            return
        self.take(cells)
        if ending is LineEnd.MISSING and self._ends_in_bare_name and text[-1] not in self.closers:
            raise UnreadableRow("is kept, but has no newline, so its name may be cut short")

    def _ends_early(self, text: str, cells: list[str], ending: LineEnd) -> bool:
        if self.table.column_ends:
            if self._ends_in_bare_name:
                return text.count("(") > text.count(")") or text.count("[") > text.count("]")
            before_last, width = self.table.column_ends[-2:]
            if "  " in text and len(text) < width:
                return True
            if len(text) == width and text[before_last - 1] != " " and text[before_last] == " ":
                return False  # No long cell has pushed the columns to the right.
        elif has_open_quote(text):
            return True
        is_closed = text.endswith('"') and len(cells) >= len(self.header.names)
        return not is_closed and self.is_cut(cells, ending)

    def take(self, cells: list[str]) -> None:
        raise NotImplementedError

    def take_cut(self, cells: list[str]) -> None:
        """Take what is sound of a row that may be cut short, and then raise UnreadableRow."""
        raise UnreadableRow("may be cut short")

    def is_cut(self, cells: list[str], ending: LineEnd) -> bool:
        """Whether a last row that has all its cells may have lost the end of the last one."""
        return False

    def quantity(self, cell: str, column_unit: str = "") -> tuple[Number, str] | None:
        """Read '81.5%', '4.2GB/s', 'Low (1)' or a bare number, as an amount and its base unit."""
        digits = cell.rstrip(UNIT_CHARS)
        unit = NVPROF_UNITS.get(cell[len(digits) :] or column_unit)
        if unit and (number := self.numbers.read(digits.rstrip(), unit)) is not None:
            return number, unit.base
        level = _LEVEL.fullmatch(cell)
        return (int(level[1]), LEVEL.base) if level else None

    def seconds(self, cells: list[str], key: str) -> float:
        at = self.header.index[key]
        quantity = self.quantity(cells[at], self.units[at])
        if quantity is None or quantity[1] != "s":
            raise UnreadableRow(f"has no time with a unit under {self.header.names[at]}")
        return float(quantity[0])

    def count(self, cells: list[str], key: str) -> int:
        count = read_count(cells[self.header.index[key]])
        if count is None:
            raise UnreadableRow(f"has no count of {key}")
        return count
