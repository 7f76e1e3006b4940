"""Look for workarounds for the metrics that hung, and collect their values with those."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Iterable

from sweeper.data.hazards import family
from sweeper.journal.history import History
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.verdict import Finding, Verdict, worst_first
from sweeper.model.workaround import APPLICATION_REPLAY, Workaround
from sweeper.planning.evidence import counts, how_it_failed, hung
from sweeper.planning.schedule import has_steps_left, planner
from sweeper.planning.trials import Answer, KernelSearch, Trials, Untried
from sweeper.planning.workarounds import (
    filters_of,
    findings_with_workarounds,
    refusal_of,
    why_no_replay,
)
from sweeper.profilers.registry import PROFILERS
from sweeper.text.words import some_of

# Every hang costs a reset, so each kind of search has a point at which it gives up.
_MOST_GUILTY = 4  # Guilty kernels of one metric. Those that have passed by then are collected.
_MOST_GUILTY_IN_A_ROW = 3  # Guilty kernels of one metric, while no kernel has passed.
_MOST_DEAD_ENDS = 2  # A dead end is a metric whose search hung the board and found no workaround.
_MOST_HANGS_OF_WORKAROUNDS = 2  # After these, a metric tries no more of the other metrics'.
_HANGS_UNTIL_STALE = 2  # After these, and no value, a known workaround no longer comes first.


@dataclass
class Salvaged:
    """How salvage stands. Each metric that needs it is recovered, in vain or waiting."""

    recovered: dict[str, Workaround] = field(default_factory=dict)
    in_vain: dict[str, str] = field(default_factory=dict)  # With the reason for each.
    waiting: list[str] = field(default_factory=list)
    unsearched: list[str] = field(default_factory=list)  # Of those in vain, to save resets.
    next_step: Step | None = None


def needs_salvage(finding: Finding) -> bool:
    """Whether a hang, in this sweep or an earlier one, has left the metric without values."""
    return finding.verdict in (Verdict.FREEZE, Verdict.TIMEOUT, Verdict.SKIPPED)


def salvage_of(history: History) -> Salvaged:
    if not history.setup or history.imported:
        return Salvaged()
    salvage = Salvage(history)
    for attempt in history.attempts:
        salvage.observe(attempt)
    return salvage.result()


def dead_ends_of(history: History) -> set[str]:
    """The metrics that hung in salvage and gained nothing, which no later sweep should repeat."""
    tries = (each for each in history.trusted_attempts if each.purpose is Purpose.SALVAGE)
    have_hung = {each.metrics[0] for each in tries if hung(each)}
    return have_hung.intersection(salvage_of(history).in_vain) if have_hung else set()


def is_due(history: History) -> bool:
    """Whether the user wants salvage, and it has something to try."""
    return history.config.salvage and not history.job and bool(salvage_of(history).next_step)


def is_all_that_is_left(history: History) -> bool:
    """Whether the sweep would be finished without salvage."""
    if history.job or history.is_in_doubt or not history.is_under_way:
        return False
    if any(each.purpose is not Purpose.SALVAGE for each in history.doubts):
        return False
    if has_steps_left(history, planner):
        return False
    # A sweep on a shared list may yet be given more metrics.
    return history.is_salvaging or (not history.plan.share_of and is_due(history))


class Salvage:
    """Takes the metrics in turn. Each tries what is known to work, and only then searches.

    All of it is retraced for each step. A method that needs an attempt raises `Untried` with it,
    so one that returns has found no workaround, and gives the reason.
    """

    def __init__(self, history: History) -> None:
        assert history.setup
        self._history = history
        self._profiler = PROFILERS[history.setup.tool.name]
        self._filters = filters_of(history)
        found = findings_with_workarounds(history, history.trusted_attempts).values()
        wanted = worst_first(filter(needs_salvage, found))
        self._trials = {each.metric: self._trials_for(each) for each in wanted}
        minimised = {each.metric: each.workaround for each in wanted if not each.is_salvaged}
        self._known = dict(history.salvage.known)
        self._known.update({metric: each for metric, each in minimised.items() if each})
        self._minimised = set(minimised.values())
        self._why_no_replay = why_no_replay(history) if wanted else ""
        self._tried: list[tuple[Workaround, Attempt]] = []  # On any metric, the earliest first.
        self._recovered: dict[str, Workaround] = {}

    def observe(self, attempt: Attempt) -> None:
        metric = attempt.metrics[0] if attempt.metrics else ""
        if attempt.collection:
            for delivered in attempt.delivered:  # A batch may give values before it freezes.
                self._trials.pop(delivered, None)
        if metric not in self._trials or not counts(attempt):
            return
        self._trials[metric].observe(attempt)
        if workaround := attempt.step.workaround:
            self._tried.append((workaround, attempt))
            if attempt.is_salvaged:
                self._recovered[metric] = workaround

    def next_step(self) -> Step | None:
        return self.result().next_step

    def result(self) -> Salvaged:
        found = Salvaged({m: self._recovered[m] for m in self._trials if m in self._recovered})
        wanted = [metric for metric in self._trials if metric not in self._recovered]
        try:
            self._retrace(wanted, found)
        except Untried as untried:
            found.next_step = untried.step
        found.waiting = [metric for metric in wanted if metric not in found.in_vain]
        return found

    def _trials_for(self, finding: Finding) -> Trials:
        parent = finding.attempts[-1] if finding.attempts else None
        model = Step(Purpose.SALVAGE, (finding.metric,), parent)
        return Trials(model, finding.worst or Outcome.FREEZE, self._filters)

    def _retrace(self, wanted: list[str], found: Salvaged) -> None:
        """Note why each metric cannot be recovered, up to the first step that is still untried."""
        in_vain = found.in_vain
        if not self._profiler.uses_gpu:
            reason = f"{self._profiler.name} has no replay and no kernels, so nothing can be tried"
            in_vain.update(dict.fromkeys(wanted, reason))
            return
        dead_ends = [each for each in self._history.salvage.in_vain if each in wanted]
        left = list(wanted)
        while left:
            # The siblings of a dead end are likely to be one too, so they come last.
            families = set(map(family, dead_ends))
            metric = min(left, key=lambda each: family(each) in families)
            left.remove(metric)
            if metric in self._known and not self._is_stale(self._known[metric]):
                self._collect(metric, self._known[metric])
            if metric in dead_ends:
                in_vain[metric] = "an earlier sweep found no way; `run --retest` searches again"
                continue
            self._try_what_worked_for_others(metric)
            if len(dead_ends) >= _MOST_DEAD_ENDS:
                in_vain[metric] = f"not searched, as nothing worked for {some_of(dead_ends, 2)}"
                found.unsearched.append(metric)
                continue
            in_vain[metric] = self._search(metric, dead_ends)
            if any(map(hung, self._trials[metric].attempts)):
                dead_ends.append(metric)

    def _is_stale(self, workaround: Workaround) -> bool:
        """Whether it works for nothing in this sweep, and hangs metrics for which it once did."""
        tries = [attempt for tried, attempt in self._tried if tried == workaround]
        if workaround in self._minimised or any(each.is_salvaged for each in tries):
            return False
        of_its_own = (each for each in tries if self._known.get(each.metrics[0]) == workaround)
        return sum(map(hung, of_its_own)) >= _HANGS_UNTIL_STALE

    def _try_what_worked_for_others(self, metric: str) -> None:
        hangs = sum(hung(each) for _, each in self._tried if each.metrics == (metric,))
        if hangs < _MOST_HANGS_OF_WORKAROUNDS:
            for workaround in self._promising():
                self._collect(metric, workaround)

    def _promising(self) -> list[Workaround]:
        """Give the workarounds that worked at least as often as they hung, the latest first."""
        score = Counter(self._known.values())
        latest = dict.fromkeys(score, 0)
        for workaround, attempt in self._tried:
            if attempt.is_salvaged:
                score[workaround] += 1
                latest[workaround] = attempt.number
            elif hung(attempt):
                score[workaround] -= 1
        ranked = sorted(latest, key=latest.__getitem__, reverse=True)
        return [each for each in ranked if score[each] >= 0 and not self._is_stale(each)]

    def _search(self, metric: str, dead_ends: list[str]) -> str:
        """Try application replay and the kernels. Replay comes last once it has hung any metric."""
        replay = self._filters.scope_of(APPLICATION_REPLAY)
        if any(each.answer(replay) is Answer.FAILS for each in self._trials.values()):
            of_kernels = self._search_kernels(metric, dead_ends)
            of_replay = self._collect(metric, APPLICATION_REPLAY)
        else:
            of_replay = self._collect(metric, APPLICATION_REPLAY)
            of_kernels = self._search_kernels(metric, dead_ends)
        return f"{of_replay}; {of_kernels}"

    def _search_kernels(self, metric: str, dead_ends: list[str]) -> str:
        names = self._filters.names
        if len(names) < 2:
            return "there is no other kernel to collect"
        search = KernelSearch(self._trials[metric])
        guilty: list[str] = []
        order = self._least_suspected_first(dead_ends)
        most_in_a_row = 1 if dead_ends else _MOST_GUILTY_IN_A_ROW
        try:
            for rounds in range(1, _MOST_GUILTY + 1):
                if not (failing := search.next_guilty(order, guilty)):
                    break
                guilty += failing
                if not search.passed(guilty):
                    if rounds == most_in_a_row:
                        break
                    order.reverse()  # Neighbours tend to be alike, so try the other end.
        except Untried as untried:
            scope = replace(self._filters.scope, **untried.step.scope)
            if refusal := refusal_of(self._history, scope):
                return refusal
            raise
        return self._collect_the_innocent(metric, search, guilty)

    def _collect_the_innocent(self, metric: str, search: KernelSearch, guilty: list[str]) -> str:
        passed = search.passed(guilty)
        if not guilty:
            return "no kernel hung by itself"
        if not passed:
            return f"it hung in {some_of(guilty, 3)}, and no kernel that was tried gave values"
        # A kernel that gave no clear answer may only have met a stray failure of the workload.
        if unclear := search.unclear(guilty):
            self._collect(metric, self._filters.keeping([*passed, *unclear]))
        return self._collect(metric, self._filters.keeping(passed))

    def _least_suspected_first(self, dead_ends: Iterable[str]) -> list[str]:
        trials = [self._trials[metric] for metric in dead_ends if metric in self._trials]

        def has_hung(name: str) -> bool:
            return any(each.answer(self._filters.only([name])) is Answer.FAILS for each in trials)

        return sorted(self._filters.names, key=has_hung)

    def _collect(self, metric: str, workaround: Workaround) -> str:
        """Ask for an attempt that collects with the workaround, or say why it cannot work."""
        if workaround.is_replay and self._why_no_replay:
            return self._why_no_replay
        if not workaround.is_replay:  # It may come from a sweep with other kernels.
            kept = [name for name in self._filters.names if name not in workaround.without]
            if not 0 < len(kept) < len(self._filters.names):
                return "this sweep has other kernels"
            workaround = self._filters.keeping(kept)
        scope, trials = self._filters.scope_of(workaround), self._trials[metric]
        misses = [each for each in trials.under(scope) if each.failed or not each.delivered]
        if any(map(hung, misses)) or len(misses) > self._history.plan.retries:
            last = misses[-1]
            what = how_it_failed(last.outcome) if last.failed else "gave no value"
            return f"it {what} {workaround.how}, in attempt {last.number}"
        if refusal := refusal_of(self._history, scope):
            return refusal
        raise Untried(replace(trials.step(scope, workaround.how), workaround=workaround))
