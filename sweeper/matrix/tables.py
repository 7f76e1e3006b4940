"""The matrix as CSV and as Markdown."""

from __future__ import annotations

import csv
import io

from sweeper.matrix import labels
from sweeper.matrix.cells import MEANINGS, OFFERED, Cell, workloads_of
from sweeper.matrix.grid import Matrix
from sweeper.matrix.rows import base_name
from sweeper.matrix.sources import Column
from sweeper.results.cells import text_cell
from sweeper.text.lines import one_line
from sweeper.text.markdown import section, table_row

_CSV_HEADER = (
    *("board", "l4t", "jetpack", "profiler", "metric", "status", "evidence"),
    *("sweeps", "workloads", "caveat", "flags", "reason"),
)


def as_csv(matrix: Matrix) -> str:
    """Give a line for each name in each column. Sub-metrics keep lines of their own."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_CSV_HEADER)
    for index, column in enumerate(matrix.columns):
        for row in matrix.rows:
            tried = [name for name, _ in row.cells[index].parts]
            for part in row.unfolded:
                fields = _csv_fields(column, part.metric, part.cells[index], tried)
                writer.writerow(text_cell(one_line(each)) for each in fields)
    return text.getvalue()


def _csv_fields(column: Column, metric: str, cell: Cell, tried: list[str]) -> tuple[str, ...]:
    """`tried` are the names with a verdict among those that share this one's base name."""
    answers = cell.answers
    flags = ["simulated", *cell.flags] if column.simulated else cell.flags
    caveats = filter(None, [cell.workaround, *cell.caveats])
    reason = cell.reason
    if tried and cell.status == OFFERED and metric == base_name(metric):
        reason = f"it was swept as {', '.join(tried)}"
    return (
        *(column.board, column.l4t, column.jetpack, column.profiler, metric),
        *(cell.status, cell.evidence, str(len(answers)), str(workloads_of(answers))),
        *("; ".join(caveats), ";".join(flags), reason),
    )


def as_markdown(matrix: Matrix) -> str:
    lines = [
        table_row(["Metric", *map(str, matrix.columns)]),
        table_row(["---"] * (len(matrix.columns) + 1)),
        *(table_row([row.metric, *map(labels.label, row.cells)]) for row in matrix.rows),
    ]
    if any(column.simulated for column in matrix.columns):
        lines += ["", f"**{labels.SIMULATED}**"]
    notes = (f"{each}: {note}" for each in matrix.columns for note in labels.notes(matrix, each))
    lines += section("Notes on cells marked *", notes)
    shown = {cell.status for row in matrix.rows for cell in row.cells}
    key = [f"{status}: {meaning}" for status, meaning in MEANINGS.items() if status in shown]
    lines += section("Key", [*key, *labels.remarks_used(matrix), labels.HOW_KNOWN])
    lines += section(
        "Sources",
        (
            f"{labels.title(source)}, on {source.column} ({source.evidence.value})"
            + "".join(f"; {name} {value}" for name, value in labels.facts(source).items())
            for source in matrix.sources
        ),
    )
    return "\n".join(lines) + "\n"
