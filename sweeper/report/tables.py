"""The data of the tables that table.js sorts, searches and pages.

A cell is None, a text, or a list that begins with a text and the value to sort by. A column's
`kind` says how its cells are drawn.
"""

from __future__ import annotations

from typing import Any, Container, Dict, Iterable, Sequence

from sweeper.analysis.display import amount
from sweeper.analysis.measures import Kernel
from sweeper.analysis.memory import Figure, Traffic
from sweeper.analysis.names import short_names
from sweeper.model.attempt import Attempt
from sweeper.profilers.readings import Number
from sweeper.results.sweep import Sweep
from sweeper.text.words import clipped

MAX_ROWS = 10_000
_NAME_CHARS = 4000
_LABEL_CHARS = 54
_TEXT_CHARS = 400

Table = Dict[str, Any]


class Names:
    """A kernel's name can be thousands of characters long, so the page holds each once."""

    def __init__(self) -> None:
        self._indexes: dict[str, int] = {}

    def index(self, name: str) -> int:
        return self._indexes.setdefault(name, len(self._indexes))

    @property
    def texts(self) -> list[str]:
        return [clipped(name, _NAME_CHARS) for name in self._indexes]

    @property
    def labels(self) -> list[str]:
        return list(short_names(self._indexes, _LABEL_CHARS).values())

    def cells(self, kernels: Sequence[Kernel], mixed: Container[Kernel]) -> list[list[Any]]:
        """Make each kernel's cell: the index of its name, then its shape and what else varies."""
        varying = varying_fields(kernels)
        cells = []
        for kernel in kernels:
            shape = "several shapes, averaged" if kernel in mixed else kernel.shape
            place = ", ".join(filter(None, [shape, *(getattr(kernel, each) for each in varying)]))
            cells.append([self.index(kernel.name or "whole process"), clipped(place, _TEXT_CHARS)])
        return cells


def varying_fields(kernels: Sequence[Kernel]) -> list[str]:
    """Say which of "workload" and "device" differ among the kernels, and so must be shown."""
    return [
        field
        for field in ("workload", "device")
        if len({getattr(kernel, field) for kernel in kernels} - {""}) > 1
    ]


def column(label: str, kind: str = "number", **details: str) -> dict[str, str]:
    return {"label": label, "kind": kind, **details}


def number_cell(value: Number | str, unit: str = "") -> list[Any]:
    if isinstance(value, str):
        return [clipped(value, _TEXT_CHARS), None]
    return [amount(value, unit), value]


def table(columns: Iterable[dict[str, str]], rows: list[list[Any]], total: int) -> Table:
    return {"columns": list(columns), "rows": rows, "left_out": total - len(rows)}


def metric_table(sweep: Sweep) -> Table:
    columns = (
        column("Metric", "code"),
        column("Verdict", "verdict"),
        column("Tries"),
        column("Reason", "text"),
        column("Description", "text"),
    )
    findings = list(sweep.findings.values())
    rows: list[list[Any]] = [
        [
            each.metric,
            each.verdict.value,
            number_cell(each.tries),
            clipped(each.reason, _TEXT_CHARS),
            clipped(sweep.descriptions.get(each.metric, ""), _TEXT_CHARS),
        ]
        for each in findings[:MAX_ROWS]
    ]
    return table(columns, rows, len(findings))


def attempt_table(sweep: Sweep) -> Table:
    """A cell of metrics ends with its index in `batches`, whose lists are indexes in `metrics`."""
    columns = (
        column("Attempt"),
        column("Purpose", "code"),
        column("Outcome", "verdict"),
        column("Took"),
        column("°C"),
        column("Metrics", "text"),
        column("Notes", "text"),
    )
    attempts = sweep.history.attempts
    batches: dict[tuple[str, ...], int] = {}
    rows = [
        _attempt_row(each, batches.setdefault(each.metrics, len(batches)))
        for each in attempts[:MAX_ROWS]
    ]
    metrics = Names()
    indexes = [list(map(metrics.index, batch)) for batch in batches]
    return {**table(columns, rows, len(attempts)), "batches": indexes, "metrics": metrics.texts}


def traffic_table(traffic: Traffic, names: Names) -> Table:
    """A cell also holds its standing, and the index of its formula and notes in `methods`."""
    methods: dict[tuple[str, str], int] = {}

    def cell(figure: Figure) -> list[Any]:
        method = (figure.formula, " ".join(figure.doubts + figure.notes))
        index = methods.setdefault(method, len(methods))
        return [figure.text, figure.value, figure.standing.value, index]

    kernels = list(traffic.by_kernel)
    rows: list[list[Any]] = [[[names.index("All kernels"), ""], *map(cell, traffic.total.values())]]
    for kernel, name in zip(kernels, names.cells(kernels, traffic.mixed)):
        rows.append([name, *map(cell, traffic.by_kernel[kernel].values())])
    columns = [
        column(figure.quantity.label, "figure", key=key) for key, figure in traffic.total.items()
    ]
    whole = table([column("Kernel", "name"), *columns], rows, traffic.kernels + 1)
    return {**whole, "methods": list(methods)}


def _attempt_row(attempt: Attempt, batch: int) -> list[Any]:
    celsius = attempt.conditions.get("temperature_c")
    count = f"{len(attempt.metrics)}: " if len(attempt.metrics) > 1 else ""
    metrics = clipped(count + ", ".join(attempt.metrics), _TEXT_CHARS // 2)
    return [
        number_cell(attempt.number),
        attempt.purpose.value,
        attempt.outcome.value if attempt.outcome else "open",
        number_cell(attempt.duration_s, "s") if attempt.duration_s else None,
        None if celsius is None else number_cell(celsius),
        [metrics, len(attempt.metrics) or None, batch],
        clipped("; ".join(filter(None, (attempt.step.why, attempt.reason))), _TEXT_CHARS),
    ]
