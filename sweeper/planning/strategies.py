"""Sort a plan's metrics into lanes, by its strategy."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import takewhile
from typing import Mapping, Sequence

from sweeper.data.hazards import is_only_a_guess
from sweeper.model.plan import Plan

Ties = Mapping[str, Sequence[str]]  # By each of their metrics.


@dataclass(frozen=True)
class LanePolicy:
    """How a lane treats its metrics."""

    why: str
    batches: bool = False
    # The belief to start from: as if this many culprits had been found among this many metrics.
    prior_culprits: float = 0.5
    prior_metrics: float = 50.0


_PROVEN = LanePolicy("passed in earlier sweeps", batches=True, prior_culprits=0.01)
_UNPROVEN = {
    "auto": LanePolicy("not yet proven on this kind of board"),
    "batch": LanePolicy("not known to hang", batches=True),
    "isolate": LanePolicy("one metric a process"),
}
_PROVEN_HAZARD = LanePolicy("passed earlier with this workload", batches=True, prior_culprits=0.01)
_GUESSED_HAZARD = LanePolicy("perhaps instrumented", batches=True, prior_culprits=1.0)
_HAZARD = LanePolicy("known or likely to hang")
_SAFEST_FIRST = (_PROVEN, *_UNPROVEN.values(), _PROVEN_HAZARD, _GUESSED_HAZARD, _HAZARD)


def ties_by_metric(plan: Plan) -> Ties:
    planned = set(plan.metrics)
    ties: dict[str, tuple[str, ...]] = {}
    for tie in plan.ties:
        mates = tuple(m for m in dict.fromkeys(tie) if m in planned and m not in ties)
        if len(mates) > 1:
            ties.update(dict.fromkeys(mates, mates))
    return ties


def sort_into_lanes(plan: Plan, ties: Ties) -> dict[LanePolicy, list[str]]:
    """The lanes in the order in which they run. A tie stands where its worst member would."""
    proven = set() if plan.strategy == "isolate" else set(plan.proven)
    danger = {metric: rank for rank, metric in enumerate(plan.hazards, start=1)}
    # One that is ranked above a documented hazard is more than a guess: it has hung before.
    guessed = set(takewhile(is_only_a_guess, plan.hazards))

    def policy(together: Sequence[str]) -> LanePolicy:
        hazards = [metric for metric in together if metric in danger]
        if proven.issuperset(together):
            return _PROVEN_HAZARD if hazards else _PROVEN
        if not hazards:
            return _UNPROVEN[plan.strategy]
        if plan.strategy == "batch" and guessed.issuperset(hazards):
            return _GUESSED_HAZARD
        return _HAZARD

    groups: dict[str, Sequence[str]] = {}  # By their first metric.
    for metric in plan.metrics:
        together = ties.get(metric, (metric,))
        groups.setdefault(together[0], together)
    lanes: dict[LanePolicy, list[str]] = {each: [] for each in _SAFEST_FIRST}
    for together in sorted(groups.values(), key=lambda g: max(danger.get(m, 0) for m in g)):
        lanes[policy(together)].extend(together)
    return {each: metrics for each, metrics in lanes.items() if metrics}
