"""Reduce sources to each cell's newest evidence, and to the failures that came before it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import Hashable, Iterable, Iterator, Sequence

from sweeper.matrix.sources import (
    DAY_S,
    NOT_RUN,
    RAN_TO_ITS_END,
    Claim,
    Result,
    Source,
    by_column,
    distinct,
)
from sweeper.matrix.workarounds import avoidances

# One label can stand for a few workloads that take turns, or for a new build every night.
_MOST_SET_UPS = 10
_BEFORE_ANY_SWEEP = 1_704_067_200  # 2024. A board with no clock battery boots into an earlier year.


def latest(sources: Iterable[Source]) -> list[Source]:
    """Drop the results that are out of date, or mark them as superseded if they still matter.

    The outcome is fit to be stored and reduced again with newer sweeps: repeating a sweep replaces
    what it said before, so only another workload that fails makes it grow.
    """
    return distinct(kept for stack in by_column(sources).values() for kept in _of_column(stack))


def misdated(sources: Iterable[Source], now: float) -> Iterator[Source]:
    """Give the sources whose dates cannot be true, where that decides what is the newest."""
    for stack in by_column(sources).values():
        rivals = [each for each in stack if each.has_current_results]
        wrong = [each for each in rivals if _is_misdated(each, now)]
        if len(wrong) < len(rivals):
            yield from wrong


def _is_misdated(source: Source, now: float) -> bool:
    earliest, _ = source.period
    if source.planned_at:
        return not _BEFORE_ANY_SWEEP < earliest < now + DAY_S
    return bool(source.date) and not 0 < earliest < now + DAY_S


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
    standing = _newest_of_each_set_up(answers)
    pairs = [(each.failure, each.passed) for each in avoidances(standing) if each.passed]

    # A pass under a workaround leaves the failure that it avoids as current as it was.
    under_workarounds = {id(passed) for _, passed in pairs}
    evidence = [claim for claim in standing if id(claim) not in under_workarounds]
    salvaged = [claim for claim in claims if claim.result.workaround]
    newest = (evidence or salvaged or claims)[-1]
    current = {id(newest), *(id(passed) for failure, passed in pairs if failure is newest)}

    failures = _last_failures(claims)
    set_ups = {claim.source.set_up for claim in failures}
    # Without the pass that followed a freeze, the planner would take the freeze to stand.
    survivals = [claim for claim in answers if claim.result.status in RAN_TO_ITS_END]
    sequels = [*standing, *_newest_of_each_set_up(survivals)]
    superseded = set(map(id, failures))
    superseded.update(id(claim) for claim in sequels if claim.source.set_up in set_ups)
    superseded.update(id(passed) for failure, passed in pairs if failure.source.set_up in set_ups)

    for claim in claims:
        if id(claim) in current:
            yield claim
        elif id(claim) in superseded:
            yield Claim(claim.source, claim.result._replace(superseded=True))


def _last_failures(claims: list[Claim]) -> list[Claim]:
    """Give each set-up's last failure of each kind, for a workload's newest set-ups."""
    by_kind: dict[Hashable, list[Claim]] = defaultdict(list)
    for claim in claims:
        result = claim.result
        if (
            result.status.is_failure
            or result.hung
            or result.workaround
            or result.failed_workarounds
            or result.salvaged_in_vain
        ):
            by_kind[_kind_of_failure(claim)].append(claim)
    return [
        claim
        for alike in by_kind.values()
        for claim in _newest_of_each_set_up(alike)[-_MOST_SET_UPS:]
    ]


def _kind_of_failure(claim: Claim) -> Hashable:
    source, result = claim
    workarounds = result.workaround, result.failed_workarounds, result.salvaged_in_vain
    how = result.reset_the_board, result.hung, result.status, workarounds
    return source.evidence, source.workload, source.scope_digest, frozenset(source.launches), how


def _newest_of_each_set_up(claims: list[Claim]) -> list[Claim]:
    newest = {claim.source.set_up: id(claim) for claim in claims}
    chosen = set(newest.values())
    return [claim for claim in claims if id(claim) in chosen]
