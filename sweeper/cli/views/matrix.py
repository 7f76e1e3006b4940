"""The matrix as lines for a terminal."""

from __future__ import annotations

import textwrap
from collections import Counter
from typing import Iterator, Optional, Sequence

from rich.text import Text

from sweeper.cli.views.terminal import VERDICT_STYLES, plain
from sweeper.matrix import labels
from sweeper.matrix.cells import OFFERED, UNTESTED
from sweeper.matrix.grid import Matrix
from sweeper.text.lines import one_line
from sweeper.text.words import counted

STATUS_STYLES = {
    **{verdict.value: style for verdict, style in VERDICT_STYLES.items()},
    OFFERED: "cyan",
    UNTESTED: "dim",
}
_GAP = 2
_NARROWEST_NAME = 24


def line(text: str, style: str = "") -> Text:
    return plain(one_line(text), style)


def table(matrix: Matrix, every_row: bool, width: Optional[int]) -> Iterator[Text]:
    """Draw the matrix. Metrics that no sweep has tried are left out, unless `every_row` is set."""
    tried = [row for row in matrix.rows if row.has_verdict]
    untried = [row for row in matrix.rows if not row.has_verdict]
    shown = matrix._replace(rows=tried + untried if every_row or not tried else tried)
    if not shown.rows:
        return
    headings = [parts for parts in zip(*(each.heading for each in shown.columns)) if any(parts)]
    names = ["metric", *[""] * (len(headings) - 1)]
    head = [[line(text, "bold") for text in (name, *parts)] for name, parts in zip(names, headings)]
    body = [
        [line(row.metric), *(line(labels.label(c), STATUS_STYLES[c.status]) for c in row.cells)]
        for row in shown.rows
    ]
    widths = [max(text.cell_len for text in column) for column in zip(*head, *body)]
    for band in _bands(widths, width):
        room = width - sum(widths[each] + _GAP for each in band) if width else widths[0]
        band_widths = [min(widths[0], max(room, _NARROWEST_NAME)), *(widths[each] for each in band)]
        lines = [[texts[each] for each in (0, *band)] for texts in (*head, *body)]
        lines.insert(len(head), [line("-" * each, "dim") for each in band_widths])
        for texts in filter(any, lines):  # A band's line of JetPack names can be empty.
            yield from _aligned(texts, band_widths)
        yield Text()
    for text in _footer(shown, len(matrix.rows) - len(shown.rows)):
        yield from _wrapped(text, width)


def _wrapped(text: Text, width: Optional[int]) -> list[Text]:
    if not width or text.cell_len <= width:
        return [text]
    parts = textwrap.wrap(text.plain, width, subsequent_indent="    ", break_on_hyphens=False)
    return [Text(part, text.style) for part in parts]


def _bands(widths: Sequence[int], width: Optional[int]) -> list[list[int]]:
    """Split the columns' numbers into as many tables as it takes to fit the terminal."""
    bands: list[list[int]] = [[]]
    for number in range(1, len(widths)):
        cells = sum(widths[each] + _GAP for each in (*bands[-1], number))
        if width and bands[-1] and min(widths[0], _NARROWEST_NAME) + cells > width:
            bands.append([])
        bands[-1].append(number)
    return bands


def _aligned(texts: Sequence[Text], widths: Sequence[int]) -> Iterator[Text]:
    """Align a row's cells. A name that leaves no room for them gets a line to itself."""
    name, *cells = texts
    if name.cell_len > widths[0]:
        yield name
        name = Text()
    aligned = Text()
    for text, width in zip((name, *cells), widths):
        aligned.append_text(text).append(" " * (width - text.cell_len + _GAP))
    aligned.rstrip()
    yield aligned


def _footer(matrix: Matrix, left_out: int) -> Iterator[Text]:
    for column, cells in zip(matrix.columns, zip(*(row.cells for row in matrix.rows))):
        counts = Counter(cell.status for cell in cells)
        tally = ", ".join(f"{counts[each]:,} {each}" for each in STATUS_STYLES if counts[each])
        yield line(f"{column}: {tally}")
        for note in labels.notes(matrix, column):
            yield line(f"  * {note}")
    yield Text()
    yield line(labels.HOW_KNOWN, "dim")
    if left_out:
        yield line(f"--all adds {counted(left_out, 'metric')} that no sweep has tried.", "dim")
    if any(column.simulated for column in matrix.columns):
        yield line(labels.SIMULATED, "yellow")
