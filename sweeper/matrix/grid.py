"""The matrix itself: one row a metric, one column a board, release and profiler."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import Iterable, Mapping, NamedTuple, Sequence

from sweeper.matrix.boards import columns_of_boards, identity_of
from sweeper.matrix.rows import MatrixRow, folded
from sweeper.matrix.sources import Column, Source, distinct
from sweeper.matrix.stacks import Stack, stacks_of
from sweeper.profilers.registry import PROFILERS, equivalents_of


class Matrix(NamedTuple):
    sources: list[Source]
    columns: list[Column]  # The measured ones first.
    rows: list[MatrixRow]

    @classmethod
    def of(cls, sources: Iterable[Source]) -> Matrix:
        ordered = distinct(sources)
        stacks = sorted(stacks_of(ordered).values(), key=lambda stack: not stack.is_measured)
        unable = {stack: _profilers_unable_on(stack) for stack in stacks}
        metrics = sorted(set().union(*(stack.metrics for stack in stacks)))
        rows = [_row(metric, unable) for metric in metrics]
        return cls(ordered, [stack.column for stack in stacks], folded(rows))

    def narrowed(self, patterns: Sequence[str], differences_only: bool) -> Matrix:
        """Keep the names that match any pattern: a glob, or else a part of the name."""
        rows = self.rows
        if patterns:
            globs = [_glob(pattern) for pattern in patterns]
            rows = folded(part for row in rows for part in _matching(row, globs))
        if differences_only:
            rows = [row for row in rows if row.differs]
        return self._replace(rows=rows)

    def with_boards(self, names: Sequence[str]) -> Matrix:
        """Keep the columns of these boards, which may be named as people type them."""
        chosen = columns_of_boards(names, self.sources)
        numbers = [number for number, column in enumerate(self.columns) if column in chosen]
        rows = [
            MatrixRow(part.metric, tuple(part.cells[number] for number in numbers))
            for row in self.rows
            for part in row.unfolded
        ]
        sources = [source for source in self.sources if source.column in chosen]
        return Matrix(sources, [self.columns[number] for number in numbers], folded(rows))

    def without_absent_metrics(self) -> Matrix:
        """Drop the rows that no column has tried or offers."""
        rows = [
            row for row in self.rows if row.has_verdict or any(cell.exists for cell in row.cells)
        ]
        return self._replace(rows=rows)


def _row(metric: str, unable: Mapping[Stack, set[str]]) -> MatrixRow:
    """Make a row, in which a column learns from the others that a name is another profiler's."""
    cells = {stack: stack.cell(metric) for stack in unable}
    translators = set(equivalents_of(metric))
    owners = {PROFILERS[translator].replaces for translator in translators}
    owners |= {stack.column.profiler for stack, cell in cells.items() if cell.exists} - translators
    for stack, cell in cells.items():
        is_foreign = owners and stack.column.profiler not in owners | translators
        if is_foreign and not cell.claims and (cell.unlisted or owners <= unable[stack]):
            cells[stack] = cell._replace(unlisted=False, only_in=" and ".join(sorted(owners)))
    return MatrixRow(metric, tuple(cells.values()))


def _profilers_unable_on(stack: Stack) -> set[str]:
    """Name the profilers that cannot read this board's GPU, such as ncu on a Nano."""
    identity = identity_of(stack.sources[-1])
    if not identity.soc:
        return set()
    of_gpus = (kind for kind in PROFILERS.values() if kind.uses_gpu)
    return {kind.name for kind in of_gpus if not kind.preference_on(identity)}


def _glob(pattern: str) -> str:
    return pattern.lower() if set(pattern) & set("*?[") else f"*{pattern.lower()}*"


def _matching(row: MatrixRow, globs: Sequence[str]) -> list[MatrixRow]:
    """Give the parts of a row that match. A sub-metric's name also finds its base name."""
    parts = row.unfolded
    found = [each for each in parts if any(fnmatchcase(each.metric.lower(), g) for g in globs)]
    base = parts[0]
    if "__" not in base.metric or "." in base.metric or (found and found[0] is base):
        return found
    stems = [glob.partition(".")[0] for glob in globs if "." in glob]
    is_asked = any(stem.strip("*") and fnmatchcase(base.metric.lower(), stem) for stem in stems)
    if is_asked and not found:
        return list(parts)
    if is_asked and base.has_verdict:
        return [base, *found]
    return found
