"""Aligned rows and wrapped sentences, which fit 80 columns in a pipe as on a terminal."""

from __future__ import annotations

import sys
import textwrap
from typing import Sequence

from rich.text import Text

from sweeper.cli.views.terminal import plain, show, stdout

_NARROWEST, _USUAL, _WIDEST = 60, 80, 120
GAP = 2


def page_width() -> int:
    if not sys.stdout.isatty():
        return _USUAL
    return max(_NARROWEST, min(stdout().width, _WIDEST))


def aligned(rows: Sequence[Sequence[str | Text]], sides: str) -> list[Text]:
    """Align rows by `sides`, which has a `<` or `>` for each column. Empty columns take no room."""
    texts = [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(*texts)]
    lines = []
    for row in texts:
        line = Text()
        for cell, width, side in zip(row, widths, sides):
            if width:
                space = " " * (width - cell.cell_len)
                line.append(" " * GAP + (space if side == ">" else ""))
                line.append(cell).append(space if side == "<" else "")
        line.rstrip()
        lines.append(line)
    return lines


def show_lines(*lines: Text) -> None:
    console = stdout()
    for line in lines:
        console.print(line, soft_wrap=True)


def show_wrapped(text: str, style: str = "", indent: int = 2, label: str = "") -> None:
    """Print sentences after a label. A metric's name is never broken."""
    first = " " * indent + label
    lines = textwrap.wrap(
        text,
        page_width(),
        initial_indent=first,
        subsequent_indent=" " * len(first),
        break_long_words=False,
        break_on_hyphens=False,
    )
    if lines:
        show("\n".join(lines), style)


def show_heading(text: str) -> None:
    show()
    show_wrapped(text, "bold", indent=0)
