"""The order of a sweep: collect, look into what is left unexplained, then confirm the freezes."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from typing import Iterable

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.planning.combinations import Search, searches
from sweeper.planning.costs import Costs
from sweeper.planning.evidence import Evidence, convicts, counts, how_it_failed
from sweeper.planning.lanes import Lane
from sweeper.planning.strategies import sort_into_lanes, ties_by_metric


class Planner:
    """A fold over ended attempts. It goes by what each one held, never by what it had asked for."""

    def __init__(self, plan: Plan, attempts: Iterable[Attempt] = ()) -> None:
        self._plan = plan
        self._evidence = Evidence()
        self._costs = Costs()
        self._lanes: list[Lane] = []
        self._lane_of: dict[str, Lane] = {}
        ties = ties_by_metric(plan)
        for standing, metrics in sort_into_lanes(plan, ties).items():
            self._lanes.append(Lane(standing, metrics, ties, self._costs, plan.largest_batch))
            self._lane_of.update(dict.fromkeys(metrics, self._lanes[-1]))
        # Further tries for metrics that failed alone, by their worst failure.
        self._retries: dict[Outcome | None, OrderedDict[str, Step]] = defaultdict(OrderedDict)
        self._searches: deque[Search] | None = None  # Worked out when collection is over.
        for attempt in attempts:
            self.observe(attempt)

    def observe(self, attempt: Attempt) -> None:
        if not counts(attempt):
            return
        if self._outdates_searches(attempt):
            self._searches = None
        self._evidence.add(attempt)
        if attempt.purpose.is_control or attempt.purpose is Purpose.COLLECT:
            self._costs.add(attempt)
        if attempt.purpose is Purpose.COLLECT:
            self._observe_collection(attempt)

    def next_step(self) -> Step | None:
        return (
            self._retry_after(Outcome.ERROR)
            or next((lane.next_step() for lane in self._lanes if lane), None)
            or self._retry_after(Outcome.TIMEOUT)
            or self._search_step()
            or self._retry_after(Outcome.FREEZE)
        )

    def remaining(self) -> tuple[int, int]:
        """How many metrics lack a final verdict, and roughly how many attempts are to come."""
        retries = sum(map(len, self._retries.values()))
        metrics = sum(map(len, self._lanes)) + retries
        if metrics:
            return metrics, sum(lane.attempts_to_go() for lane in self._lanes) + retries
        return 0, len(self._searches or ()) if self._search_step() else 0

    def _observe_collection(self, attempt: Attempt) -> None:
        held: dict[Lane, list[str]] = defaultdict(list)
        for metric in attempt.metrics:
            if metric in self._lane_of:
                held[self._lane_of[metric]].append(metric)
                self._schedule_retry(metric)
        for lane, metrics in held.items():
            settled = [metric for metric in metrics if self._evidence.by_metric[metric].settled]
            lane.observe(attempt, metrics, settled)

    def _schedule_retry(self, metric: str) -> None:
        known = self._evidence.by_metric[metric]
        if not known.failures:
            return
        for queue in self._retries.values():
            queue.pop(metric, None)
        if known.answered or len(known.failures) > self._plan.retries:
            return
        last = known.failures[-1]
        retry = f"retry {len(known.failures)} of {self._plan.retries}"
        why = f"{retry}: it {how_it_failed(last.outcome)} alone"
        worst = known.worst_failure or last
        self._retries[worst.outcome][metric] = Step(Purpose.COLLECT, (metric,), last.number, why)

    def _retry_after(self, failure: Outcome) -> Step | None:
        return next(iter(self._retries[failure].values()), None)

    def _search_step(self) -> Step | None:
        if self._searches is None:
            self._searches = deque(searches(self._plan, self._evidence))
        while self._searches:
            if step := self._searches[0].next_step():
                return step
            self._searches.popleft()
        return None

    def _outdates_searches(self, attempt: Attempt) -> bool:
        """Working them out after every trial and confirmation would take quadratic time."""
        if attempt.purpose is Purpose.COMBINATION:
            current = self._searches[0].batch.number if self._searches else None
            return attempt.step.parent != current or convicts(attempt)
        if attempt.purpose is Purpose.COLLECT:
            unconfirmed = self._retries[Outcome.FREEZE]
            return len(attempt.metrics) != 1 or attempt.metrics[0] not in unconfirmed
        return False
