"""The order of a sweep: the steps that risk least come first, so that a limit costs least."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from enum import Enum
from typing import Iterable

from sweeper.data.hazards import family
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.planning.combinations import Search, searches
from sweeper.planning.costs import Costs
from sweeper.planning.evidence import (
    Evidence,
    convicts,
    counts,
    freezes_in,
    how_it_failed,
    worst_of,
)
from sweeper.planning.families import Families
from sweeper.planning.lanes import Lane
from sweeper.planning.makeup import Makeup
from sweeper.planning.strategies import (
    SUSPECTED,
    LanePolicy,
    instrumented_groups,
    sort_into_lanes,
    ties_by_metric,
)
from sweeper.planning.suspicion import Suspicion


class Risk(Enum):
    """What a step may cost in resets."""

    LOW = "nothing speaks against its metrics"
    HIGH = "it is known or likely to hang"
    SPARE = "it would only repeat a freeze like one that has been confirmed"


class Planner:
    """Gives the next step from the attempts that have ended, whoever asked for them."""

    def __init__(self, plan: Plan, attempts: Iterable[Attempt] = ()) -> None:
        self._plan = plan
        self._evidence = Evidence(plan)
        makeup = Makeup(plan.chip)
        self._costs = Costs(makeup)
        self._hazards = set(plan.hazards)
        self._families = Families(self._hazards)
        self._ties = ties = ties_by_metric(plan)
        lanes: dict[LanePolicy, Lane] = {}
        self._home_of: dict[str, Lane] = {}
        for policy, metrics in sort_into_lanes(plan, ties, makeup).items():
            lanes[policy] = Lane(policy, metrics, ties, self._costs, plan.largest_batch)
            self._home_of.update(dict.fromkeys(metrics, lanes[policy]))
        self._lanes, self._suspected = list(lanes.values()), lanes[SUSPECTED]
        self._suspicion = Suspicion(makeup, plan.metrics, instrumented_groups(plan, ties, makeup))
        self._set_aside: dict[str, None] = {}  # They have left their own lanes for `_suspected`.
        self._unanswered: dict[str, None] = {}  # They went wrong alone, and have not passed.
        # Further tries for them, by their worst failure.
        self._retries: dict[Outcome | None, OrderedDict[str, Step]] = defaultdict(OrderedDict)
        self._retries_of_slow_ones: OrderedDict[str, Step] = OrderedDict()  # Timed out; no hazards.
        self._spare_retries: OrderedDict[str, Step] = OrderedDict()
        self._likely_freezers: OrderedDict[str, Step] = OrderedDict()  # Taken out of their lanes.
        self._searches: deque[Search] | None = None  # Worked out when collection is over.
        for attempt in attempts:
            self.observe(attempt)

    def observe(self, attempt: Attempt) -> None:
        if self._outdates_searches(attempt):
            self._searches = None
        strays = sum(self._evidence.noise.strays.values())
        self._evidence.add(attempt)
        if not counts(attempt):
            return
        if attempt.purpose.is_control or attempt.purpose is Purpose.COLLECT:
            self._costs.add(attempt)
        if collection := attempt.collection:
            self._observe_collection(collection)
        if sum(self._evidence.noise.strays.values()) > strays:  # It may now excuse others.
            self._searches = None
            for metric in list(self._unanswered):
                self._schedule_retry(metric)

    def next_step(self) -> Step | None:
        first_try = next((lane.next_step() for lane in self._lanes if lane), None)
        is_harmless = first_try and self._hazards.isdisjoint(first_try.metrics)
        return (
            _first(self._retries[Outcome.ERROR])
            or (first_try if is_harmless else None)
            or _first(self._retries_of_slow_ones)
            or first_try
            or _first(self._retries[Outcome.TIMEOUT])
            or self._search_step()
            or _first(self._retries[Outcome.FREEZE])
            or _first(self._likely_freezers)
            or _first(self._spare_retries)
        )

    def riders(self, control_metric: str) -> tuple[str, ...]:
        """What the first control can collect for the plan at no cost and no risk."""
        is_free = self._costs.makeup.needs_no_counter
        return tuple(
            metric
            for metric, lane in self._home_of.items()
            if metric == control_metric or (lane.policy.batches and is_free(metric))
            if lane.is_waiting(metric) and metric not in self._ties
        )

    def risk_of(self, step: Step) -> Risk:
        if step == _first(self._spare_retries):
            return Risk.SPARE
        is_risky = step.purpose is Purpose.COMBINATION or any(map(self._may_hang, step.metrics))
        return Risk.HIGH if is_risky else Risk.LOW

    def remaining(self) -> int:
        """How many metrics lack a final verdict."""
        alone = sum(map(len, (*self._retry_queues, self._likely_freezers)))
        return sum(map(len, self._lanes)) + alone

    @property
    def _retry_queues(self) -> list[OrderedDict[str, Step]]:
        return [*self._retries.values(), self._retries_of_slow_ones, self._spare_retries]

    def _may_hang(self, metric: str) -> bool:
        is_hazard = metric in self._hazards or metric in self._likely_freezers
        return is_hazard or freezes_in(self._evidence.against(metric)) > 0

    def _observe_collection(self, attempt: Attempt) -> None:
        held: dict[Lane, list[str]] = defaultdict(list)
        for metric in attempt.metrics:
            if metric in self._home_of:
                lane = self._suspected if metric in self._set_aside else self._home_of[metric]
                held[lane].append(metric)
                self._families.note(metric, self._evidence.by_metric[metric])
                self._note_result(metric)
                self._schedule_retry(metric)
        for lane, metrics in held.items():
            if attempt.failed:  # Counters that have not been seen to work are the likelier cause.
                metrics.sort(key=self._suspicion.is_cleared)
            settled = [metric for metric in metrics if self._evidence.by_metric[metric].settled]
            lane.observe(attempt, metrics, settled)
            for metric in settled:
                self._likely_freezers.pop(metric, None)
        if convicts(attempt) and attempt.outcome is Outcome.FREEZE:
            self._put_off_family(attempt)
        if self._plan.chip:
            self._sort_suspects()

    def _note_result(self, metric: str) -> None:
        known = self._evidence.by_metric[metric]
        if known.passes:
            self._suspicion.note_pass(metric)
        elif self._evidence.against(metric):
            self._suspicion.note_failure(metric)

    def _sort_suspects(self) -> None:
        """Set aside what is made like a culprit, and send back what has been cleared since."""
        suspects = self._suspicion.suspects(lambda metric: self._home_of[metric].is_waiting(metric))
        aside = self._suspected
        for metric in [each for each in self._set_aside if each not in suspects]:
            if aside.is_waiting(metric):
                aside.hand_over(metric, self._home_of[metric])
                del self._set_aside[metric]
        later = self._lanes[self._lanes.index(aside) :]
        for metric, why in suspects.items():
            home = self._home_of[metric]
            if home.is_waiting(metric) and home not in later and metric not in self._ties:
                home.hand_over(metric, aside, why)
                self._set_aside[metric] = None

    def _put_off_family(self, freeze: Attempt) -> None:
        """A freezer's relatives wait for the other metrics, and for its own confirmation."""
        (culprit,) = freeze.metrics
        stem, why = family(culprit), f"related to {culprit}, which froze"
        for lane in self._lanes:
            for relative in lane.put_off(stem):
                if self._families.is_likely_to_freeze(relative):
                    lane.give_up(relative)
                    step = Step(Purpose.COLLECT, (relative,), freeze.number, why)
                    self._likely_freezers[relative] = step
        for metric in self._families.freezers_of(stem):
            self._schedule_retry(metric)

    def _schedule_retry(self, metric: str) -> None:
        known, retries = self._evidence.by_metric[metric], self._plan.retries
        if not known.failures and not known.blanks:
            return
        against, noise = self._evidence.against(metric), self._evidence.noise
        if known.answered:
            self._unanswered.pop(metric, None)
        else:
            self._unanswered[metric] = None
        last = known.tries[-1]
        counted = [*against, *noise.unexplained(known.blanks)]
        # Another kind of failure does not confirm a freeze, so it must not use up that try.
        is_unconfirmed = self._plan.weighs_noise and freezes_in(counted) == 1 < len(counted)
        most = retries + (is_unconfirmed or noise.casts_doubt_on(last))
        is_due = bool(retries) and not known.answered and len(counted) <= most
        due_in = self._queue_for(metric, worst_of(against or known.failures)) if is_due else None
        for queue in self._retry_queues:
            if queue is not due_in:
                queue.pop(metric, None)
        if due_in is None:
            return
        what = f"{how_it_failed(last.outcome)} alone" if last.failed else "launched no kernel"
        why = f"retry {len(counted)} of {most}: it {what}"
        if last not in counted:
            why = f"another try: it {what}, as the workload does at random"
        step = Step(Purpose.COLLECT, (metric,), last.number, why)
        has_just_run = metric in due_in and due_in[metric].parent != last.number
        due_in[metric] = step
        if has_just_run:
            due_in.move_to_end(metric)

    def _queue_for(self, metric: str, worst: Attempt | None) -> OrderedDict[str, Step]:
        outcome = worst.outcome if worst else Outcome.ERROR
        if outcome is Outcome.FREEZE and self._families.has_a_confirmed_sibling(metric):
            return self._spare_retries
        if outcome is Outcome.TIMEOUT and metric not in self._hazards:
            return self._retries_of_slow_ones
        return self._retries[outcome]

    def _search_step(self) -> Step | None:
        if self._searches is None:
            self._searches = deque(searches(self._plan, self._evidence))
        while self._searches:
            if step := self._searches[0].next_step():
                return step
            self._searches.popleft()
        return None

    def _outdates_searches(self, attempt: Attempt) -> bool:
        """Whether to work out the searches anew. Doing so every time would be quadratic."""
        if not counts(attempt):
            return False
        if attempt.purpose is Purpose.COMBINATION:
            current = self._searches[0].batch.number if self._searches else None
            return attempt.step.parent != current or convicts(attempt)
        if attempt.purpose is Purpose.COLLECT:
            last_queues = (self._retries[Outcome.FREEZE], self._spare_retries)
            is_alone = len(attempt.metrics) == 1
            return not is_alone or not any(attempt.metrics[0] in each for each in last_queues)
        return False


def _first(queue: OrderedDict[str, Step]) -> Step | None:
    return next(iter(queue.values()), None)
