"""All sources of one column, and the cell that they give for any metric."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain
from typing import Iterable, Sequence

from sweeper.data.catalogs import Listed
from sweeper.matrix.cells import Cell, worst_claims_first
from sweeper.matrix.sources import Basis, Claim, Column, Source, by_column
from sweeper.matrix.workarounds import avoidances
from sweeper.model.setup import Tool
from sweeper.profilers.readings import Value
from sweeper.profilers.registry import PROFILERS, equivalents_of
from sweeper.results.flags import value_flag


class Stack:
    def __init__(self, column: Column, sources: Sequence[Source]) -> None:
        self.column, self.sources = column, sources
        self._claims: dict[str, list[Claim]] = defaultdict(list)
        self._listers: dict[frozenset[str], list[Source]] = defaultdict(list)
        for source in sources:
            for metric, result in source.results.items():
                self._claims[metric].append(Claim(source, result))
            if source.catalog:
                self._listers[source.catalog].append(source)
        self.metrics: set[str] = set(self._claims).union(*self._listers)
        self._is_catalog_imported = all(source.imported for source in sources if source.catalog)
        kind = PROFILERS.get(column.profiler)  # A file may come from a release that has more.
        self._profilers = {
            catalog: kind(Tool(column.profiler), [Listed(name) for name in catalog])
            for catalog in self._listers
            if kind
        }
        self._shared_listers: dict[tuple[frozenset[str], ...], tuple[Source, ...]] = {}

    @property
    def is_measured(self) -> bool:
        return any(source.evidence is Basis.MEASURED for source in self.sources)

    def cell(self, metric: str) -> Cell:
        every = self._claims.get(metric, [])
        claims = worst_claims_first([each for each in every if not each.result.superseded])
        earlier = [each for each in every if each.result.superseded]
        listed_by = self._listed_by(metric)
        return Cell(
            claims,
            listed_by,
            unlisted=bool(self._listers) and not listed_by,
            is_catalog_imported=self._is_catalog_imported,
            warnings=self._warnings(metric) if listed_by and not claims else (),
            earlier=tuple(sorted(earlier, key=lambda each: each.source.period, reverse=True)),
            avoidances=tuple(avoidances(every)),
        )

    def _listed_by(self, metric: str) -> tuple[Source, ...]:
        """Cells share these tuples, because thousands of sweeps can list thousands of names."""
        catalogs = tuple(catalog for catalog in self._listers if self._offers(catalog, metric))
        if catalogs not in self._shared_listers:
            listers = chain.from_iterable(self._listers[catalog] for catalog in catalogs)
            self._shared_listers[catalogs] = tuple(listers)
        return self._shared_listers[catalogs]

    def _offers(self, catalog: frozenset[str], metric: str) -> bool:
        """A profiler offers more than it lists: ncu has suffixes, and takes nvprof's names."""
        profiler = self._profilers.get(catalog)
        return metric in catalog or bool(profiler and profiler.offered_name(metric))

    def _warnings(self, metric: str) -> tuple[str, ...]:
        zero = Value("", "", None, metric, 0, "", None, None, None)
        translated = self.column.profiler in equivalents_of(metric)
        flags = (value_flag(self.column.board, zero), "translated" if translated else "")
        return tuple(filter(None, flags))


def stacks_of(sources: Iterable[Source]) -> dict[Column, Stack]:
    return {column: Stack(column, stacked) for column, stacked in by_column(sources).items()}
