"""The matrix itself: one row a metric, one column a board, release and profiler."""

from __future__ import annotations

from collections import defaultdict
from fnmatch import fnmatchcase
from typing import Iterable, NamedTuple, Sequence

from sweeper.data.catalogs import Listed
from sweeper.matrix.cells import Cell, Claim, worst_claims_first
from sweeper.matrix.sources import Column, Source, distinct
from sweeper.model.setup import Tool
from sweeper.profilers.readings import Value
from sweeper.profilers.registry import PROFILERS, equivalents_of
from sweeper.results.flags import doubt


class MatrixRow(NamedTuple):
    metric: str
    cells: tuple[Cell, ...]

    @property
    def has_verdict(self) -> bool:
        return any(cell.claims for cell in self.cells)

    @property
    def differs(self) -> bool:
        """Whether two sources disagree. Untested agrees with everything."""
        verdicts = {verdict for cell in self.cells for verdict in cell.verdicts}
        exists = any(cell.exists for cell in self.cells)
        return len(verdicts) > 1 or (exists and any(cell.lacking for cell in self.cells))


class Matrix(NamedTuple):
    sources: list[Source]
    columns: list[Column]
    rows: list[MatrixRow]

    @classmethod
    def of(cls, sources: Iterable[Source]) -> Matrix:
        ordered = distinct(sources)
        stacks = stacks_of(ordered)
        by_profiler: dict[str, set[str]] = defaultdict(set)
        for column, stack in stacks.items():
            by_profiler[column.profiler] |= stack.metrics

        def cell(stack: Stack, metric: str) -> Cell:
            # That ncu's catalog lacks a perf event is no news.
            found = stack.cell(metric)
            is_foreign = metric not in by_profiler[stack.column.profiler]
            return found._replace(unlisted=False) if is_foreign and found.unlisted else found

        rows = [
            MatrixRow(metric, tuple(cell(stack, metric) for stack in stacks.values()))
            for metric in sorted(set().union(*by_profiler.values()))
        ]
        return cls(ordered, list(stacks), rows)

    def narrowed(self, patterns: Sequence[str], differences_only: bool) -> Matrix:
        """Keep the rows that match any pattern: a glob, or else a part of the name."""
        globs = [
            each.lower() if set(each) & set("*?[") else f"*{each.lower()}*" for each in patterns
        ]
        rows = [
            row
            for row in self.rows
            if (not globs or any(fnmatchcase(row.metric.lower(), glob) for glob in globs))
            and (not differences_only or row.differs)
        ]
        return self._replace(rows=rows)


class Stack:
    """The sources of one column."""

    def __init__(self, column: Column, sources: Sequence[Source]) -> None:
        self.column, self.sources = column, sources
        self.metrics: set[str] = set()
        self._claims: dict[str, list[Claim]] = defaultdict(list)
        self._listers: dict[frozenset[str], list[Source]] = defaultdict(list)
        for source in sources:
            self.metrics.update(source.catalog, source.results)
            for metric, result in source.results.items():
                self._claims[metric].append(Claim(source, result))
            if source.catalog:
                self._listers[source.catalog].append(source)
        kind = PROFILERS.get(column.profiler)  # A file may come from a release that has more.
        self._profilers = {
            catalog: kind(Tool(column.profiler), [Listed(name) for name in catalog])
            for catalog in self._listers
            if kind
        }

    def cell(self, metric: str) -> Cell:
        claims = worst_claims_first(self._claims.get(metric, []))
        listed_by = tuple(
            source
            for catalog, sources in self._listers.items()
            if self._offers(catalog, metric)
            for source in sources
        )
        unlisted = bool(self._listers) and not listed_by
        warnings = self._warnings(metric) if listed_by and not claims else ()
        return Cell(claims, listed_by, unlisted, warnings)

    def _offers(self, catalog: frozenset[str], metric: str) -> bool:
        """A profiler offers more than it lists: ncu has suffixes, and takes nvprof's names."""
        profiler = self._profilers.get(catalog)
        return metric in catalog or bool(profiler and profiler.offered_name(metric))

    def _warnings(self, metric: str) -> tuple[str, ...]:
        zero = Value("", "", None, metric, 0, "", None, None, None)
        translated = self.column.profiler in equivalents_of(metric)
        flags = (doubt(self.column.board, zero), "translated" if translated else "")
        return tuple(filter(None, flags))


def stacks_of(sources: Iterable[Source]) -> dict[Column, Stack]:
    by_column: dict[Column, list[Source]] = defaultdict(list)
    for source in distinct(sources):
        by_column[source.column].append(source)
    return {column: Stack(column, stacked) for column, stacked in by_column.items()}
