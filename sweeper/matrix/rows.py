"""A metric's cells across the columns. An ncu base name and its sub-metrics fold into one row."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple, Sequence

from sweeper.matrix.cells import Cell

# Other profilers have dots too, as in perf's `l2_rqsts.miss`, but no `unit__counter` before them.
_SUB_METRIC = re.compile(r"(\w+__\w+)\.[\w.]+")


class MatrixRow(NamedTuple):
    metric: str
    cells: tuple[Cell, ...]
    parts: tuple[MatrixRow, ...] = ()  # In a folded row, a row for each of its names.

    @property
    def unfolded(self) -> tuple[MatrixRow, ...]:
        return self.parts or (self,)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.metric, *(part.metric for part in self.parts)]))

    @property
    def has_verdict(self) -> bool:
        return any(cell.claims for cell in self.cells)

    @property
    def differs(self) -> bool:
        """Whether two sources or two sub-metrics disagree. Untested agrees with everything."""
        cells = [cell for row in self.unfolded for cell in row.cells]
        verdicts = {verdict for cell in cells for verdict in cell.verdicts}
        exists = any(cell.exists for cell in cells)
        return len(verdicts) > 1 or (exists and any(cell.lacking for cell in cells))


def base_name(metric: str) -> str:
    """`gpu__time_duration.sum` has the base `gpu__time_duration`. Other names are their own."""
    match = _SUB_METRIC.fullmatch(metric)
    return match[1] if match else metric


def folded(rows: Iterable[MatrixRow]) -> list[MatrixRow]:
    """Join the rows that share a base name. A name that is alone keeps its own row."""
    by_base: dict[str, list[MatrixRow]] = {}
    for row in rows:
        by_base.setdefault(base_name(row.metric), []).append(row)
    return [_folded_row(base, parts) for base, parts in by_base.items()]


def _folded_row(base: str, parts: Sequence[MatrixRow]) -> MatrixRow:
    if len(parts) == 1:
        return parts[0]
    names = [part.metric for part in parts]
    columns = zip(*(part.cells for part in parts))
    return MatrixRow(base, tuple(_folded_cell(names, cells) for cells in columns), tuple(parts))


def _folded_cell(names: Sequence[str], cells: Sequence[Cell]) -> Cell:
    """Give the worst of the cells, with all those that have a verdict as its parts."""
    tried = [(name, cell) for name, cell in zip(names, cells) if cell.claims]
    if not tried:
        return max(cells, key=lambda cell: (cell.exists, cell.lacking))
    worst = max((cell for _, cell in tried), key=_badness)
    if [name for name, _ in tried] == [base_name(names[0])]:
        return worst
    return worst._replace(parts=tuple(tried))


def _badness(cell: Cell) -> tuple[object, ...]:
    return cell.claims[0].result.severity, not cell.workaround, bool(cell.earlier_freezes)
