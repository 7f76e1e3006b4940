"""Lines that gave no result, so that none is left out without a word."""

from __future__ import annotations

import re
from typing import Iterator

from sweeper.large_tables.spool import Spool
from sweeper.profilers.output.lines import excerpt

# Each completes both 'Line 7 ...' and 'Lines 7 to 9 ...'.
NO_HEADER = "could not be read without a table's header"
NO_ROW = "could not be read as part of the table"

_CHARS_LOOKED_AT = 2000
_FIGURE = r"-?\d[\d.,]*(?:e[-+]\d+)?(?:%|[mun]?s|[KMGT]?B(?:/s)?)?"
_FIGURE_CELL = re.compile(rf'(?<![^\s,;|"]){_FIGURE}(?![^\s,;|"])')
_QUOTED_CELLS = re.compile(r'"[,;\t|]["\d]')
_LAST_COLUMN = re.compile(rf"\S\s\s+(?:{_FIGURE}|(?:\(!\) )?(?:n/a|nan)|\w+ \(\d+\))$")
_COLUMN_GAP = re.compile(r"\S\s\s+")
_PLAIN_CELL = re.compile(r"[,;\t|](?=\S)")


class SkippedLines:
    """Collects lines that gave no result, with one note for neighbours that share a reason.

    A line that is not sure to be a row may be the workload's output. It gets a note only if a row
    follows it.
    """

    def __init__(self) -> None:
        self._notes: Spool[str] = Spool()
        self._first = self._last = self._last_row = 0
        self._text = self._why = ""
        self._is_sure = False

    def add(self, number: int, text: str, why: str, *, is_sure: bool = True) -> None:
        if why != self._why or number > self._last + 1:
            self.close()
        self.extend(number, text, why, is_sure=is_sure)

    def extend(self, number: int, text: str, why: str, *, is_sure: bool = True) -> None:
        """Add a line to the open passage, even across blank lines."""
        if why != self._why:
            self.close()
            self._first, self._text, self._why = number, text, why
        self._last = number
        if is_sure:
            self._is_sure = True

    def add_if_row(self, number: int, text: str) -> bool:
        """Add a line outside every table if it looks like a row or follows one.

        Say whether it did.
        """
        is_row = (self._why == NO_HEADER and number == self._last + 1) or _looks_like_a_row(text)
        if is_row:
            self.add(number, text, NO_HEADER)
        return is_row

    def add_below_header(self, number: int, text: str) -> None:
        """Add a line that stands below a header and is no row.

        A table has no mark for its end, but what a script prints next seldom touches it.
        """
        self.add(number, text, NO_ROW, is_sure=_looks_like_a_row(text))
        touches_table = self._first <= self._last_row + 1 or not self._last_row
        if touches_table and may_be_a_row(text):
            self._is_sure = True

    def row_follows(self, number: int) -> None:
        """Learn that this line is a row, which shows that those just before it lay in a table."""
        self._last_row = number
        if self._why:
            if number <= self._last + 2:  # A listing has a blank line after each row.
                self._is_sure = True
            self.close()

    def notes(self) -> Iterator[str]:
        self.close()
        return iter(self._notes)

    def close(self) -> None:
        if self._is_sure:
            lines = line_range(self._first, self._last).capitalize()
            self._notes.append(f"{lines} {self._why}: {excerpt(self._text)!r}.")
        self._why, self._is_sure = "", False


def line_range(first: int, last: int) -> str:
    return f"line {first}" if first == last else f"lines {first} to {last}"


def may_be_a_row(text: str) -> bool:
    """Whether a line where rows are due may be one: it has a figure, and is no sentence."""
    line = text[:_CHARS_LOOKED_AT].strip()
    figures = len(_FIGURE_CELL.findall(line))
    has_cells = _COLUMN_GAP.search(line) or _PLAIN_CELL.search(line)
    return bool(figures and (has_cells or 2 * figures > len(line.split())))


def _looks_like_a_row(text: str) -> bool:
    """Whether a line that the workload may as well have printed has a row's columns."""
    line = text[:_CHARS_LOOKED_AT].rstrip()
    figures = len(_FIGURE_CELL.findall(line))
    if len(_QUOTED_CELLS.findall(line)) >= 3 or len(_PLAIN_CELL.findall(line)) >= 6:
        return figures > 0
    if figures >= 3 and len(_COLUMN_GAP.findall(line)) >= 3:
        return True
    return line.startswith("  ") and ":" not in line and _LAST_COLUMN.search(line) is not None
