"""Reduce sources to each cell's newest evidence, and to the hangs that came before it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Callable, Hashable, Iterable, Iterator, Sequence

from sweeper.matrix.sources import (
    NOT_RUN,
    RAN_TO_ITS_END,
    Claim,
    Result,
    Source,
    by_column,
    distinct,
)
from sweeper.matrix.workarounds import avoidances


def latest(sources: Iterable[Source]) -> list[Source]:
    """Drop the results that are out of date, or mark them as superseded if they still matter.

    The outcome is fit to be stored and reduced again with newer sweeps: repeating a sweep replaces
    what it said before, so only another workload that hangs makes it grow.
    """
    return distinct(kept for stack in by_column(sources).values() for kept in _of_column(stack))


def _of_column(sources: Sequence[Source]) -> Iterator[Source]:
    claims: dict[str, list[Claim]] = defaultdict(list)
    for source in sources:
        for metric, result in source.results.items():
            claims[metric].append(Claim(source, result._replace(superseded=False)))
    kept: dict[int, dict[str, Result]] = defaultdict(dict)
    periods = {id(source): source.period for source in sources}
    for metric, found in claims.items():
        found.sort(key=lambda claim: _order(claim, periods[id(claim.source)]))
        for source, result in _of_cell(found):
            kept[id(source)][metric] = result
    listers = [source for source in sources if source.catalog]
    newest_lister = max(listers, key=lambda source: periods[id(source)], default=None)
    for source in sources:
        if source is newest_lister:
            yield replace(source, results=kept[id(source)])
        elif kept[id(source)]:
            yield replace(source, results=kept[id(source)], catalog=frozenset())


def _order(claim: Claim, period: tuple[float, float]) -> tuple[float, bool, tuple[bool, int]]:
    """Sort the oldest first. As for the planner, a pass that may be the later one counts so."""
    survived = claim.result.status in RAN_TO_ITS_END
    earliest, latest = period
    return latest if survived else earliest, survived, claim.result.severity


def _of_cell(claims: list[Claim]) -> Iterator[Claim]:
    """Give the claims to keep, from all claims about one metric, the oldest first."""
    answers = [claim for claim in claims if claim.result.status not in NOT_RUN]
    standing = _newest_of_each(answers, lambda claim: claim.source.set_up)
    # A pass under a workaround leaves the failure that it avoids as current as it was.
    pairs = [each for each in avoidances(standing) if each.passed]
    newest = (answers or claims)[-1]
    newest = next((each.failure for each in reversed(pairs) if each.passed is newest), newest)
    current = {id(newest), *(id(each.passed) for each in pairs if each.failure is newest)}

    notable = [claim for claim in claims if claim.result.hung or claim.result.workaround]
    earlier = _newest_of_each(notable, _kind_of_hang)
    # Without the pass that followed a freeze, the planner would take the freeze to stand.
    set_ups = {claim.source.set_up for claim in earlier}
    earlier += [claim for claim in standing if claim.source.set_up in set_ups]
    earlier += [
        each.passed for each in pairs if each.passed and each.failure.source.set_up in set_ups
    ]
    superseded = set(map(id, earlier))

    for claim in claims:
        if id(claim) in current:
            yield claim
        elif id(claim) in superseded:
            yield Claim(claim.source, claim.result._replace(superseded=True))


def _kind_of_hang(claim: Claim) -> Hashable:
    """Tell workloads apart by their labels, because each rebuild has another digest."""
    source, result = claim
    how = result.reset_the_board, result.status, result.workaround
    return source.evidence, source.workload, source.scope_digest, frozenset(source.launches), how


def _newest_of_each(claims: list[Claim], key: Callable[[Claim], Hashable]) -> list[Claim]:
    newest = {key(claim): id(claim) for claim in claims}
    chosen = set(newest.values())
    return [claim for claim in claims if id(claim) in chosen]
