"""Let boards of one kind work through one metric list together.

A metric belongs to the sweep whose journal has it in its plan, and is free while none does. To take
or hand back metrics is one record in one journal, so no kill can double or drop any.
"""

from __future__ import annotations

import hashlib
import json
import math
import threading
from dataclasses import replace
from pathlib import Path
from typing import Iterator, Sequence

from sweeper.campaign.directory import LISTS, CampaignSweep, read_document, write_document
from sweeper.journal.history import History
from sweeper.journal.records import FewerMetrics, MoreMetrics
from sweeper.model.attempt import Purpose, Step
from sweeper.model.plan import Plan
from sweeper.pace import Pace
from sweeper.planning.evidence import Evidence, hung
from sweeper.planning.makeup import Makeup
from sweeper.planning.planner import Planner
from sweeper.planning.schedule import MakeSource, planner
from sweeper.planning.strategies import sort_into_lanes, ties_by_metric

_SMALLEST_BATCH = 8  # Below this, start-ups cost more than an even finish saves.


class SharedList:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.free = set(plan.metrics)
        self.ties = ties_by_metric(plan)
        self._lanes = sort_into_lanes(plan, self.ties, Makeup(plan.chip))

    def portion(self, boards: int) -> list[str]:
        """The safest free metrics. Portions shrink, so that the boards end at about one time."""
        hazards = set(self.plan.hazards)
        for policy, metrics in self._lanes.items():
            if free := [metric for metric in metrics if metric in self.free]:
                size = math.ceil(len(free) / (2 * boards))
                if policy.batches:
                    size = max(size, _SMALLEST_BATCH)
                elif not hazards.isdisjoint(free):
                    size = 1  # A board that is being reset should keep nothing waiting.
                first = free[: min(size, self.plan.largest_batch)]
                return list(dict.fromkeys(m for each in first for m in self.ties.get(each, [each])))
        return []


class SharedLists:
    """All of a lab's shared lists. Each board's thread calls this for its own parts only."""

    def __init__(self, directory: Path, parts: Sequence[CampaignSweep]) -> None:
        self._directory = directory
        self._parts = [part for part in parts if part.task.shares]
        self._at_work = set(self._parts)
        self._changed = threading.Condition()
        self._lists: dict[str, SharedList] = {}
        for part in self._parts:
            if name := part.history.plan.share_of:
                if name not in self._lists:
                    self._lists[name] = SharedList(read_list(directory, name))
                self._lists[name].free -= set(part.history.plan.metrics)
        for part in self._parts:  # Any board may have died since the last run.
            self._hand_back(part, is_lost=False)

    def source_for(self, part: CampaignSweep) -> MakeSource:
        if part.task.shares:
            return lambda _: _SharingPlanner(self, part)
        return planner

    def has_more_for(self, part: CampaignSweep) -> bool:
        shared = self._lists.get(part.history.plan.share_of)
        return bool(shared and shared.free)

    def take(self, part: CampaignSweep) -> bool:
        with self._changed:
            name = part.history.plan.share_of
            peers = [
                each
                for each in self._at_work
                if each.task.name == part.task.name
                if each.history.plan.share_of in ("", name)
            ]
            return self._assign(part, self._lists[name].portion(max(len(peers), 1)))

    def join(self, part: CampaignSweep) -> None:
        """Swap the plan that a sweep made for itself for an empty share of its kind's list."""
        with self._changed:
            name = _list_name(part)
            if name not in self._lists:
                path = _list_path(self._directory, name)
                if not path.exists():
                    write_document(path, part.history.plan)
                self._lists[name] = SharedList(read_list(self._directory, name))
            share = replace(self._lists[name].plan, metrics=(), share_of=name)
            plans = [each.history.plan for each in self._sharers(name)]
            if any(plan.unavailable or plan.skipped for plan in plans):
                share = replace(share, unavailable={}, skipped={})
            part.journal.append(share)

    def leave(self, part: CampaignSweep, is_lost: bool) -> int:
        """End a part's turn, and give the number of metrics that others may now take over."""
        with self._changed:
            try:
                return self._hand_back(part, is_lost)
            finally:
                self._at_work.discard(part)
                self._changed.notify_all()

    def rejoin(self, parts: Sequence[CampaignSweep]) -> None:
        with self._changed:
            self._at_work.update(part for part in parts if part.task.shares)

    def wait_for_leftovers(self, parts: Sequence[CampaignSweep], pace: Pace) -> list[CampaignSweep]:
        """Wait until some of these sweeps can take over metrics. Give none if none ever will."""
        with self._changed:
            while not (able := [part for part in parts if self.has_more_for(part)]):
                names = {part.history.plan.share_of for part in parts} - {""}
                plans = (each.history.plan for each in self._at_work)
                if not any(plan.share_of in names and plan.metrics for plan in plans):
                    return []
                self._changed.wait(0.5)
                pace.check()
            self._at_work.update(able)
            return able

    def close(self) -> None:
        """Put what is still free into some plan, so that the tables show it as pending."""
        for part in self._parts:
            if part.history.is_planned and not part.history.plan.share_of:
                self.join(part)
        for name, shared in self._lists.items():
            if sharers := list(self._sharers(name)):
                holder = next((part for part in sharers if part.error is not None), sharers[0])
                self._assign(holder, [m for m in shared.plan.metrics if m in shared.free])

    def _sharers(self, name: str) -> Iterator[CampaignSweep]:
        return (part for part in self._parts if part.history.plan.share_of == name)

    def _assign(self, part: CampaignSweep, metrics: list[str]) -> bool:
        if metrics:
            part.journal.append(MoreMetrics(tuple(metrics)))
            self._lists[part.history.plan.share_of].free -= set(metrics)
        return bool(metrics)

    def _hand_back(self, part: CampaignSweep, is_lost: bool) -> int:
        plan = part.history.plan
        if not plan.share_of:
            return 0
        shared, kept = self._lists[plan.share_of], _metrics_to_keep(part.history, is_lost)
        metrics = [each for each in plan.metrics if kept.isdisjoint(shared.ties.get(each, [each]))]
        if metrics:
            part.journal.append(FewerMetrics(tuple(metrics)))
            shared.free.update(metrics)
        return len(metrics)


class _SharingPlanner(Planner):
    """Takes more from the list whenever it has nothing to do, or only what may hang again."""

    def __init__(self, sharing: SharedLists, part: CampaignSweep) -> None:
        super().__init__(part.history.plan)
        self._sharing, self._part = sharing, part

    def next_step(self) -> Step | None:
        if not self._part.history.plan.share_of:
            self._sharing.join(self._part)
            self._replan()
        if self._can_wait(super().next_step()) and self._sharing.take(self._part):
            self._replan()
        return super().next_step()

    def riders(self, control_metric: str) -> tuple[str, ...]:
        return ()  # Every board has its controls, and only one of them is to collect each metric.

    def _replan(self) -> None:
        super().__init__(self._part.history.plan, self._part.history.attempts)

    def _can_wait(self, step: Step | None) -> bool:
        if not step or step.purpose is Purpose.COMBINATION:
            return True
        earlier = self._part.history.by_number.get(step.parent or 0)
        return bool(earlier and hung(earlier) and len(earlier.metrics) == 1)


def suspects(history: History) -> list[str]:
    """The metrics that may have brought down a board which has not been seen to work since."""
    attempts = [history.open_attempt, *history.doubts]
    for event in (history.recovery.wedge, history.recovery.unchecked_reset):
        if event:
            attempts.append(history.by_number[event.attempt])
    blamable = (each for each in attempts if each and not each.purpose.is_control)
    return list(dict.fromkeys(metric for each in blamable for metric in each.metrics))


def read_list(directory: Path, name: str) -> Plan:
    return read_document(_list_path(directory, name), Plan)


def _metrics_to_keep(history: History, is_lost: bool) -> set[str]:
    """Give the metrics that a sweep does not hand back.

    It keeps those that are settled or suspect and, unless its board is lost, the failed batches
    that it has begun to split.
    """
    evidence = Evidence(history.plan, history.attempts).by_metric.items()
    begun = {metric for metric, known in evidence if known.failed_batch and not is_lost}
    return {metric for metric, known in evidence if known.settled} | begun | {*suspects(history)}


def _list_name(part: CampaignSweep) -> str:
    """Give a name that two sweeps share if their results could have come from one board."""
    setup, config = part.history.setup, part.task.config
    assert setup
    identity = setup.identity
    measured = [part.task.name, setup.workload_digest, setup.scope.for_digest(), config.env]
    asked = [config.metrics, config.exclude, config.together, config.strategy, config.retest]
    facts = [identity.board, identity.l4t, str(setup.tool), measured, asked, config.retries]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:12]


def _list_path(directory: Path, name: str) -> Path:
    return directory / LISTS / f"{name}.json"
