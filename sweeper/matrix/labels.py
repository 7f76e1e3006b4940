"""The words that every form of the matrix uses for a cell and for a source."""

from __future__ import annotations

from typing import Iterator

from sweeper.matrix.cells import Cell
from sweeper.matrix.grid import Matrix
from sweeper.matrix.rows import base_name
from sweeper.matrix.sources import NOT_RUN, Basis, Column, Source
from sweeper.model.verdict import Verdict
from sweeper.results import flags

HOW_KNOWN = "Verdicts are measured unless marked. Offered or translated alone means not swept."
SIMULATED = "Simulated columns say nothing about a real board."
REMARKS = {
    "not listed": "This board's catalog lacks the name.",
    "translated": flags.MEANINGS["translated"],
    "froze earlier": "The verdict is the newest one, and an older sweep or a report has a freeze.",
    "sub-metrics differ": "The verdict is the worst among the name's sub-metrics.",
}
_LONGEST_WORKAROUND = 40  # C++ kernels have long names, and a column should fit a terminal.

_DOUBTS = {
    "over_100_percent": "a rate above 100%",
    "known_false_zero": "known to read a false 0 on this board",
}


def remark(cell: Cell) -> str:
    """Give the few words that follow a status in a table."""
    if not cell.claims:
        return _remark_without_a_verdict(cell)
    words = []
    if cell.status == Verdict.FLAKY and cell.claims[0].result.froze:
        words.append(f"froze {cell.share}".strip())
    elif cell.share:
        words.append(cell.share)
    if cell.evidence == Basis.REPORTED:
        words.append("reported")
    if "translated" in cell.flags:
        words.append("translated")
    if _sub_metrics_differ(cell):
        words.append("sub-metrics differ")
    if len(cell.workaround) > _LONGEST_WORKAROUND:
        words.append(cell.workaround[: _LONGEST_WORKAROUND - 3] + "...")
    elif cell.workaround:
        words.append(cell.workaround)
    if cell.earlier_freezes or any(part.earlier_freezes for _, part in cell.parts):
        words.append("froze earlier")
    return ", ".join(words)


def _remark_without_a_verdict(cell: Cell) -> str:
    if cell.only_in:
        return f"{cell.only_in} only"
    if cell.unlisted:
        return "not listed"
    return "translated" if "translated" in cell.flags else ""


def label(cell: Cell) -> str:
    """Word a cell of a text table. Without a verdict, its remark says enough."""
    extra = remark(cell)
    text = extra or cell.status
    if extra and cell.claims:
        text = f"{cell.status} ({extra})"
    return f"{text} *" if cautions(cell) else text


def cautions(cell: Cell) -> list[str]:
    """Say why the status should not be taken at its word."""
    if cell.parts:
        return _cautions_of_parts(cell)
    values = [claim.result.flagged_value for claim in cell.claims if claim.result.flagged_value]
    read = f" (it read {values[0]})" if values else ""
    doubts = [_DOUBTS[flag] + read for flag in cell.flags if flag in _DOUBTS]
    cut_short = [cell.workaround] if len(cell.workaround) > _LONGEST_WORKAROUND else []
    return cut_short + cell.caveats + doubts


def _cautions_of_parts(cell: Cell) -> list[str]:
    """Name each sub-metric's verdict, unless all of them simply passed or wait their turn."""
    must_name = _sub_metrics_differ(cell) or cell.status not in (Verdict.OK, *NOT_RUN)
    names_by_text: dict[str, list[str]] = {}
    for name, part in cell.parts:
        details = cautions(part)
        if part.workaround and part.workaround not in details:
            details.insert(0, part.workaround)
        if details or must_name:
            suffix = name[len(base_name(name)) :] or "the base name"
            names_by_text.setdefault(", ".join([part.status, *details]), []).append(suffix)
    return [f"{', '.join(names)}: {text}" for text, names in names_by_text.items()]


def _sub_metrics_differ(cell: Cell) -> bool:
    return len({part.status for _, part in cell.parts}) > 1


def remarks_used(matrix: Matrix) -> list[str]:
    """Explain the remarks that the matrix's cells have, for a key."""
    cells = [cell for row in matrix.rows for cell in row.cells]
    used = " ".join({remark(cell) for cell in cells})
    key = [f"{word}: {meaning}" for word, meaning in REMARKS.items() if word in used]
    for profiler in sorted({cell.only_in for cell in cells} - {""}):
        key.append(f"{profiler} only: It is unavailable, as the name is another profiler's.")
    return key


def notes(matrix: Matrix, column: Column) -> Iterator[str]:
    """Say what the stars in a column stand for."""
    number = matrix.columns.index(column)
    for row in matrix.rows:
        if found := cautions(row.cells[number]):
            yield f"{row.metric}: {'; '.join(found)}"


def title(source: Source) -> str:
    if source.evidence is Basis.MEASURED:
        kind = "Imported logs" if source.imported else "Sweep"
        return f"{kind} {source.id}" + (f", {source.date}" if source.date else "")
    return "Catalog" if source.evidence is Basis.LISTED else "Third party's report"


def facts(source: Source) -> dict[str, str]:
    """List what a source was made with, under the names that people know."""
    every = {
        "workload": source.workload,
        "replay mode": source.replay_mode,
        source.column.profiler: source.profiler_version,
        "CUDA": source.cuda,
        "Linux": source.kernel,
        "SoC": source.soc,
        "module": source.module,
        "from": source.citation,
    }
    return {name: value for name, value in every.items() if value}
