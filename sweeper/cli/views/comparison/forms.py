"""An outline as lines for a terminal, as Markdown and as a page."""

from __future__ import annotations

from typing import Iterator

from rich.text import Text

from sweeper.analysis.comparison.changes import Change, Significance
from sweeper.cli.views.comparison.outline import BRIEF, HEADINGS, ChangeRow, Outline, Section
from sweeper.cli.views.matrix import line
from sweeper.pages.pages import render
from sweeper.text.markdown import escaped, table_row

_STYLES = {
    Significance.CHANGED: "bold",
    Significance.NOISE_UNKNOWN: "",
    Significance.WITHIN_NOISE: "dim",
    Significance.SAME: "dim",
}
_WIDEST_METRIC = 72  # A longer name pushes only its own row to the right.


def as_lines(outline: Outline) -> Iterator[Text]:
    for section in outline.sections:
        yield from _section_lines(section)
    yield from (line(f"warning: {caution}", "yellow") for caution in outline.cautions)
    yield from map(line, outline.conclusion)
    for rule in outline.rules:
        yield line("")
        tone = "green" if rule.is_clear else "yellow"
        yield line(rule.heading, "bold red" if rule.has_failed else tone)
        yield from (line(f"  {text}") for text in rule.lines)


def _section_lines(section: Section) -> Iterator[Text]:
    if section.title:
        yield line(f"== {section.title} ==", "bold")
    yield line(f"OLD  {section.old}")
    yield line(f"NEW  {section.new}")
    yield from (line(f"warning: {caution}", "yellow") for caution in section.cautions)
    rows = [row.cells for block in section.blocks for row in block.rows]
    widths = [max(map(len, column)) for column in zip(HEADINGS, *rows)]
    if rows:
        yield line("")
        yield line(_padded(HEADINGS, widths), "dim")
    for block in section.blocks:
        yield line(block.title, "bold cyan")
        yield from (line(f"  {note}", "yellow") for note in block.notes)
        for row in block.rows:
            yield line(_padded(row.cells, widths), _STYLES[row.change.finding])
        if block.left_out:
            yield line(f"  {block.left_out}", "dim")
    if section.notes:
        yield line("")
        yield from map(line, section.notes)
    yield line("")


def _padded(cells: tuple[str, ...], widths: list[int]) -> str:
    metric, *numbers, remark = cells
    padded = (cell.rjust(width) for cell, width in zip(numbers, widths[1:]))
    return "  ".join(("", metric.ljust(min(widths[0], _WIDEST_METRIC)), *padded, remark)).rstrip()


def as_markdown(outline: Outline) -> str:
    """Write Markdown for a pull request, with the rules and the conclusion first."""
    paragraphs = []
    for rule in outline.rules:
        paragraphs += [f"**{escaped(rule.heading)}**", _bullets(rule.lines)]
    paragraphs += [" ".join(outline.conclusion), *map(_warning, outline.cautions)]
    for section in outline.sections:
        paragraphs.append(f"## {escaped(section.title)}" if section.title else "")
        paragraphs.append(_bullets([f"OLD: {section.old}", f"NEW: {section.new}"]))
        paragraphs += map(_warning, section.cautions)
        for block in section.blocks:
            paragraphs += [f"### {escaped(block.title)}", escaped(" ".join(block.notes))]
            paragraphs += [_table(block.rows), escaped(block.left_out)]
        paragraphs.append(_bullets(section.notes))
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _bullets(texts: list[str]) -> str:
    return "\n".join(f"- {escaped(text)}" for text in texts)


def _warning(text: str) -> str:
    return f"> **Warning:** {escaped(text)}"


def _table(rows: list[ChangeRow]) -> str:
    head = [table_row(HEADINGS), table_row(("---", *["--:"] * 4, "---"))]
    return "\n".join(head + [table_row(row.cells) for row in rows]) if rows else ""


def as_html(outline: Outline, title: str) -> str:
    return render(
        "cli/views/comparison/page.html",
        outline=outline,
        title=title,
        headings=HEADINGS,
        rows_at_first=BRIEF.rows,
        bar=_bar,
    )


def _bar(change: Change) -> float:
    """Give a bar's length, from -1 to 1. A doubling is as long as a halving."""
    if not change.difference:
        return 0.0
    return max(-1, min(1, change.difference / max(abs(change.old), abs(change.new))))
