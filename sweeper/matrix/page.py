"""The matrix as one self-contained HTML page. The browser draws it from the data given here."""

from __future__ import annotations

import json
from typing import Any, Iterator, Sequence

from sweeper.matrix import labels
from sweeper.matrix.cells import MEANINGS, Cell
from sweeper.matrix.grid import Matrix
from sweeper.matrix.rows import MatrixRow
from sweeper.matrix.sources import Claim, Column, Source
from sweeper.model.setup import Tool
from sweeper.pages.pages import render
from sweeper.planning.search import CACHES, TOPICS, topical_presets
from sweeper.profilers.registry import PROFILERS
from sweeper.results import flags
from sweeper.text.lines import one_line

_MOST_LISTERS = 5  # In a campaign, each of thousands of sweeps has the catalog.


def as_html(matrix: Matrix) -> str:
    shown = {cell.status for row in matrix.rows for cell in row.cells}
    return render(
        "matrix/templates/matrix.html",
        matrix=matrix,
        headings=[list(map(one_line, column.heading)) for column in matrix.columns],
        labels=labels,
        has_workarounds=any(cell.workaround for row in matrix.rows for cell in row.cells),
        statuses={status: meaning for status, meaning in MEANINGS.items() if status in shown},
        data=_data(matrix),
    )


def _data(matrix: Matrix) -> dict[str, Any]:
    cells = _Cells(matrix.sources)
    rows = [[row.names, *cells.kinds_in(row)] for row in matrix.rows]
    return {
        "columns": [_column(each, matrix.sources) for each in matrix.columns],
        "sources": [_source(each) for each in matrix.sources],
        "cells": cells.kinds,
        "rows": rows,
        "formulas": _formulas(),
        "presets": {name: topical_presets(kind(Tool(name))) for name, kind in PROFILERS.items()},
        "caches": CACHES,
        "topics": TOPICS,
        "statuses": MEANINGS,
        "flags": flags.MEANINGS,
    }


def _column(column: Column, sources: Sequence[Source]) -> dict[str, Any]:
    catalogs = [
        number for number, each in enumerate(sources) if each.catalog and each.column == column
    ]
    return {
        "id": "/".join(column),
        "name": str(column),
        "simulated": column.simulated,
        "catalogs": catalogs[:_MOST_LISTERS],
    }


def _source(source: Source) -> dict[str, Any]:
    return {
        "title": labels.title(source),
        "column": str(source.column),
        "evidence": source.evidence,
        "facts": labels.facts(source),
        "citation": source.citation,
    }


def _formulas() -> list[dict[str, Any]]:
    """Give every equivalent, since people also search for names that are not in the matrix."""
    return [
        {
            "metric": metric,
            "of": kind.replaces,
            "profiler": kind.name,
            "text": formula.text,
            "operands": formula.operands,
            "caveat": formula.caveat,
        }
        for kind in PROFILERS.values()
        for metric, formula in kind.equivalents().items()
    ]


class _Cells:
    """Most cells are alike, so each kind is sent once and the rows refer to it by number."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._source_numbers = {id(source): number for number, source in enumerate(sources)}
        self._kinds: dict[str, int] = {}

    @property
    def kinds(self) -> list[Any]:
        return [json.loads(kind) for kind in self._kinds]

    def kinds_in(self, row: MatrixRow) -> Iterator[int]:
        for column, cell in enumerate(row.cells):
            data = self._cell(cell, [part.cells[column] for part in row.unfolded])
            yield self._kinds.setdefault(json.dumps(data), len(self._kinds))

    def _cell(self, cell: Cell, unfolded: Sequence[Cell]) -> dict[str, Any]:
        parts = cell.parts or [("", cell)]
        worst_first = sorted(parts, key=lambda part: part[1].status != cell.status)
        return {
            "status": cell.status,
            "evidence": cell.evidence,
            "remark": labels.remark(cell),
            "cautions": labels.cautions(cell),
            "flags": sorted({flag for each in unfolded for flag in each.flags}),
            "verdicts": sorted({verdict for each in unfolded for verdict in each.verdicts}),
            "exists": any(each.exists for each in unfolded),
            "lacking": any(each.lacking for each in unfolded),
            "unlisted": cell.unlisted and not cell.claims,
            "whyAbsent": "" if cell.claims else cell.reason,
            "listedBy": [self._source_numbers[id(each)] for each in cell.listed_by[:_MOST_LISTERS]],
            "otherListers": max(len(cell.listed_by) - _MOST_LISTERS, 0),
            "tried": [self._tried(name, part) for name, part in worst_first],
        }

    def _tried(self, sub_metric: str, cell: Cell) -> dict[str, Any]:
        return {
            "subMetric": sub_metric,
            "workaround": cell.workaround,
            "claims": [self._claim(claim) for claim in cell.claims],
            "earlier": [self._claim(claim) for claim in cell.earlier],
        }

    def _claim(self, claim: Claim) -> dict[str, Any]:
        source, result = claim
        return {
            "source": self._source_numbers[id(source)],
            "status": result.status,
            "froze": result.froze,
            "reason": result.reason,
            "tries": result.tries,
            "failures": result.failures,
            "attempts": result.attempts,
            "value": result.flagged_value,
        }
