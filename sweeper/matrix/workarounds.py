"""Which workarounds a cell's claims show: those that a sweep found, and those that two imply."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Iterator, NamedTuple, Sequence

from sweeper.matrix.sources import Basis, Claim, Source
from sweeper.model.verdict import Verdict
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround

_APPLICATION = "application"
# A flaky metric also passes by itself, so its pass under another scope shows nothing.
_ALWAYS_FAILED = (Verdict.FREEZE, Verdict.TIMEOUT, Verdict.ERROR)


class Avoidance(NamedTuple):
    """A failure, and the workaround that avoids it."""

    failure: Claim
    workaround: Workaround
    passed: Claim | None = None  # The other sweep that shows it, if it took two.


def avoidances(claims: Sequence[Claim]) -> list[Avoidance]:
    """Find the workarounds among the claims about one metric in one column."""
    found = [Avoidance(each, each.result.workaround) for each in claims if each.result.workaround]
    found += _from_two_sweeps(claims)
    if not found:
        return []
    refuted_at = _refutations(claims)

    def stands(each: Avoidance) -> bool:
        shown_at, _ = (each.passed or each.failure).source.period
        key = each.failure.source.workload_digest, each.workaround
        return refuted_at.get(key, -math.inf) < shown_at

    found = list(filter(stands, found))
    return found + list(filter(stands, _for_narrower_sweeps(found, claims)))


def _refutations(claims: Sequence[Claim]) -> dict[tuple[str, Workaround], float]:
    """Tell when each workload last failed under a workaround. A whole sweep's failure lasts."""
    times: dict[tuple[str, Workaround], float] = {}
    for source, result in claims:
        for workaround in result.failed_workarounds:
            key = source.workload_digest, workaround
            times[key] = max(times.get(key, -math.inf), source.period[1])
        if result.status.is_failure and source.replay_mode == _APPLICATION:
            times[source.workload_digest, APPLICATION_REPLAY] = math.inf
    return times


def _for_narrower_sweeps(found: list[Avoidance], claims: Sequence[Claim]) -> Iterator[Avoidance]:
    """Apply what a sweep found to a failure in some of its launches, as in a bundle's replay."""
    launches = {each.workload_digest: each.launches for each, _ in claims if each.launches}
    known: dict[str, set[tuple[str, Workaround]]] = defaultdict(set)
    for each in found:
        if not each.passed and (wider := each.failure.source).program_digest:
            known[wider.program_digest].add((wider.workload_digest, each.workaround))
    for claim in claims:
        source = claim.source
        if not claim.result.hung or not source.launches:
            continue
        for workload, workaround in sorted(known[source.program_digest], key=str):
            all_of = launches.get(workload, {})
            is_part = all(count <= all_of.get(name, 0) for name, count in source.launches.items())
            applies = workaround.is_replay or source.launches.keys() & set(workaround.without)
            if workload != source.workload_digest and is_part and applies:
                yield Avoidance(claim, workaround)


def _from_two_sweeps(claims: Sequence[Claim]) -> Iterator[Avoidance]:
    current = [each for each in claims if not each.result.superseded and _is_a_run(each.source)]
    # A campaign has thousands of sweeps, so one failure stands for all with the same set-up,
    # and it is paired only with the passes that share a digest with it.
    failures = {
        each.source.set_up: each for each in current if each.result.status in _ALWAYS_FAILED
    }
    if not failures:
        return
    passes: dict[str, list[Claim]] = defaultdict(list)
    for claim in current:
        if claim.result.status is Verdict.OK:
            for digest in filter(None, {claim.source.workload_digest, claim.source.program_digest}):
                passes[digest].append(claim)
    failed_set_ups = {each.source.set_up for each in claims if each.result.status.is_failure}
    for failure in failures.values():
        source = failure.source
        alike = [*passes[source.workload_digest], *passes[source.program_digest]]
        for passed in {id(each): each for each in alike}.values():
            workaround = _difference(source, passed.source)
            if workaround and passed.source.set_up not in failed_set_ups:
                yield Avoidance(failure, workaround, passed)


def _is_a_run(source: Source) -> bool:
    """Whether sweeper ran it. A report or an imported log does not prove its workload."""
    return source.evidence is Basis.MEASURED and not source.imported


def _difference(failed: Source, passed: Source) -> Workaround | None:
    """Give the workaround that is all that two sweeps differ in, if there is one."""
    # Older matrix files have no program digest, which leaves only the workload's to go by.
    if failed.program_digest and failed.program_digest != passed.program_digest:
        return None
    if failed.workload_digest == passed.workload_digest:
        is_replay = passed.replay_mode == _APPLICATION and failed.replay_mode != _APPLICATION
        return APPLICATION_REPLAY if is_replay else None
    if failed.replay_mode != passed.replay_mode:
        return None
    return _kernels_left_out(failed, passed)


def _kernels_left_out(failed: Source, passed: Source) -> Workaround | None:
    if not passed.launches or not passed.launches.keys() < failed.launches.keys():
        return None
    # With fewer launches of a kernel that it kept, it may have missed the one that fails.
    if any(count < failed.launches[name] for name, count in passed.launches.items()):
        return None
    return Workaround(tuple(sorted(failed.launches.keys() - passed.launches.keys())))
