"""The matrix as one self-contained HTML page. The browser draws it from the data given here."""

from __future__ import annotations

import json
from typing import Any

from sweeper.matrix import labels
from sweeper.matrix.cells import MEANINGS, Cell
from sweeper.matrix.grid import Matrix
from sweeper.matrix.sources import Source
from sweeper.pages.pages import render
from sweeper.planning.search import CACHES, TOPICS
from sweeper.profilers.registry import PROFILERS
from sweeper.results import flags
from sweeper.text.lines import one_line


def as_html(matrix: Matrix) -> str:
    shown = {cell.status for row in matrix.rows for cell in row.cells}
    return render(
        "matrix/templates/matrix.html",
        matrix=matrix,
        headings=[list(map(one_line, column.heading)) for column in matrix.columns],
        labels=labels,
        statuses={status: meaning for status, meaning in MEANINGS.items() if status in shown},
        data=_data(matrix),
    )


def _data(matrix: Matrix) -> dict[str, Any]:
    numbers = {id(source): number for number, source in enumerate(matrix.sources)}
    # Most cells are alike, so each kind is sent once and the rows refer to it.
    kinds: dict[str, int] = {}

    def kind_of(cell: Cell) -> int:
        return kinds.setdefault(json.dumps(_cell(cell, numbers)), len(kinds))

    rows = [[row.metric, *map(kind_of, row.cells)] for row in matrix.rows]
    return {
        "columns": [
            {"id": "/".join(each), "name": str(each), "simulated": each.simulated}
            for each in matrix.columns
        ],
        "sources": [_source(each) for each in matrix.sources],
        "cells": [json.loads(kind) for kind in kinds],
        "rows": rows,
        "formulas": _formulas(),
        "caches": CACHES,
        "topics": TOPICS,
        "statuses": MEANINGS,
        "flags": flags.MEANINGS,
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


def _cell(cell: Cell, numbers: dict[int, int]) -> dict[str, Any]:
    return {
        "status": cell.status,
        "evidence": cell.evidence,
        "remark": labels.remark(cell),
        "cautions": labels.cautions(cell),
        "flags": cell.flags,
        "verdicts": sorted(cell.verdicts),
        "exists": cell.exists,
        "lacking": cell.lacking,
        "unlisted": cell.unlisted,
        "listedBy": [numbers[id(source)] for source in cell.listed_by],
        "claims": [
            {
                "source": numbers[id(source)],
                **result._asdict(),
                "workaround": str(result.workaround or ""),
            }
            for source, result in cell.claims
        ],
    }
