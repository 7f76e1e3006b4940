"""Values as the text of a CSV cell."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Dict, Iterable, Union

from sweeper.profilers.readings import Number

Cell = Union[int, float, str, None]

_MOST_REMEMBERED = 10_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# Many spreadsheets also split at a semicolon or a tab, and a formula could start after one.
_NEEDS_QUOTES = re.compile('[",;\t\r\n]')


def text_cell(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def text_in(cell: str) -> str:
    """The text that `text_cell` was given."""
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_STARTS) else cell


def value_in(cell: str) -> Number | str:
    """The value that `value_cell` was given. A word that looks like a number becomes one."""
    if not _NUMBER.fullmatch(cell):
        return text_in(cell)
    return float(cell) if "." in cell else int(cell)


def value_cell(value: Number | str | None) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return text_cell(value)
    digits = repr(value)
    return format(Decimal(digits), "f") if "e" in digits else digits


def csv_cell(value: Number | str | None) -> str:
    """A cell as it stands in the file, quotes included."""
    cell = value_cell(value)
    if isinstance(value, str) and _NEEDS_QUOTES.search(cell):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def csv_line(values: Iterable[Number | str | None]) -> str:
    return ",".join(map(csv_cell, values)) + "\n"


class RepeatedCells(Dict["str | int | None", str]):
    """`csv_cell` for the names and counts that fill most of a table, seldom worked out twice."""

    def __missing__(self, value: str | int | None) -> str:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[value] = cell = csv_cell(value)
        return cell
