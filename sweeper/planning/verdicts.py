"""What the attempts so far say about each metric."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Iterable, Iterator, Sequence

from sweeper.model.attempt import Attempt, Outcome
from sweeper.model.plan import Plan
from sweeper.model.verdict import Finding, Verdict
from sweeper.planning.combinations import Combination, searches
from sweeper.planning.evidence import Evidence, MetricEvidence, how_it_failed, worst_of
from sweeper.planning.strategies import ties_by_metric
from sweeper.text.words import counted

_NAMES_IN_A_REASON = 8
_ERRORS_OVER_A_FREEZE = 3
_UNEXPLAINED = {
    Outcome.ERROR: "the profiler or the workload failed",
    Outcome.TIMEOUT: "it ran past its limit",
    Outcome.FREEZE: "the board was reset",
}


def findings(plan: Plan, attempts: Iterable[Attempt]) -> dict[str, Finding]:
    """A finding for every metric: the planned ones in order, the unavailable, the skipped."""
    evidence = Evidence(plan, attempts)
    found = {metric: _finding(metric, evidence) for metric in plan.metrics}
    for metrics, remark in _remarks(plan, evidence):
        for metric in metrics:
            found[metric] = replace(found[metric], reason=_join(found[metric].reason, remark))
    for verdict, reasons in (
        (Verdict.UNAVAILABLE, plan.unavailable),
        (Verdict.SKIPPED, plan.skipped),
    ):
        for metric, reason in reasons.items():
            found.setdefault(metric, Finding(metric, verdict, reason=reason))
    return found


def _remarks(plan: Plan, evidence: Evidence) -> Iterator[tuple[Iterable[str], str]]:
    """What holds for several metrics at once, and changes no verdict."""
    for search in searches(plan, evidence):
        combination = search.result()
        yield combination.metrics, _describe_combination(combination)
    for metric, tie in ties_by_metric(plan).items():
        if metric == tie[0]:
            sources = {m: by.number for m in tie if (by := evidence.by_metric[m].delivery)}
            if len(set(sources.values())) > 1:
                yield sources, f"the tie {_names(tie)} was split: its values are from several runs"


def _finding(metric: str, evidence: Evidence) -> Finding:
    known, against = evidence.by_metric[metric], evidence.against(metric)
    stray_reset = _stray_reset(against) if evidence.noise.kinds else None
    worst = worst_of([each for each in against if each is not stray_reset])
    if any(attempt.imported for attempt in known.tries):
        verdict, reason = _judge_imported(metric, known)
    elif worst:
        verdict, reason = _judge_failed(known, against, worst)
    elif known.answered or evidence.noise.unexplained(known.blanks) or not known.settled:
        verdict, reason = _judge(known)
    else:
        last = (known.failures or known.blanks)[-1]
        verdict = Verdict.PENDING
        reason = f"{last.reason or _UNEXPLAINED[Outcome.ERROR]}; but {evidence.noise.in_words()}"
    if stray_reset:
        reason = _join(reason, f"the board was reset once, in attempt {stray_reset.number}")
    if known.delivery:
        reason = _join(reason, known.delivery.shortfalls.get(metric, ""))
    numbers = tuple(attempt.number for attempt in known.tries)
    worst_outcome = worst.outcome if worst else None
    return Finding(metric, verdict, len(numbers), len(against), reason, numbers, worst_outcome)


def _stray_reset(against: list[Attempt]) -> Attempt | None:
    """A single freeze among many errors. More tries make a stray reset likelier."""
    freezes = [each for each in against if each.outcome is Outcome.FREEZE]
    errors = sum(each.outcome is Outcome.ERROR for each in against)
    return freezes[0] if len(freezes) == 1 and errors >= _ERRORS_OVER_A_FREEZE else None


def _judge(known: MetricEvidence) -> tuple[Verdict, str]:
    """The verdict on a metric that no failure counts against."""
    if known.delivery:
        return Verdict.OK, ""
    if known.denial:
        # A batch's reason may be about another of its metrics.
        said = known.denial.reason if len(known.denial.metrics) == 1 else ""
        return Verdict.UNAVAILABLE, said or "the profiler says that this board lacks it"
    if silent := known.empty or next(reversed(known.blanks), None):
        return Verdict.NO_VALUE, silent.reason or "it ran and gave no value"
    if batch := known.failed_batch:
        what = f"its batch {how_it_failed(batch.outcome)} in attempt {batch.number}"
        return Verdict.PENDING, f"{what}; not yet run alone"
    return Verdict.PENDING, "not yet run alone" if known.survivals else "no result yet"


def _judge_imported(metric: str, known: MetricEvidence) -> tuple[Verdict, str]:
    """The verdict on a metric that imported runs name. No log says what else was asked for."""
    runs = [attempt.imported for attempt in known.tries if attempt.imported]
    gaps: Counter[str] = Counter()
    for run in runs:
        gaps.update(run.gaps.get(metric, {}))
    missing = f"no value in {counted(sum(gaps.values()), 'place')}: {', '.join(gaps)}"
    if known.delivery:
        return Verdict.OK, missing if gaps else ""
    for run in runs:
        if metric in run.denials:
            return Verdict.UNAVAILABLE, run.denials[metric]
    failures = [f"the run failed: {attempt.reason}" for attempt in known.tries if attempt.failed]
    return Verdict.NO_VALUE, _join(missing, *failures[:1])


def _judge_failed(
    known: MetricEvidence, against: list[Attempt], worst: Attempt
) -> tuple[Verdict, str]:
    outcome = worst.outcome or Outcome.ERROR
    if _only_needed_longer(known, against):
        verdict, reason = _judge(known)
        limit_s = round(max(failure.limit_s for failure in against), 1)
        return verdict, _join(
            reason, f"it timed out at {limit_s:,g} s, and not with a longer limit"
        )
    reason = worst.reason or _UNEXPLAINED[outcome]
    times = sum(failure.outcome is outcome for failure in against)
    if outcome is Outcome.FREEZE and times == 1:
        reason += " (seen once)"
    elif len(known.tries) > 1 and not known.passes:
        reason += f" ({times} of {len(known.tries)})"
    if known.passes:
        passed = f"passed {len(known.passes)} of {len(known.tries)} tries"
        return Verdict.FLAKY, f"{passed}; {outcome.value}: {reason}"
    if known.delivery:
        reason = _join(reason, "it gave values first, which are kept")
    elif known.denial and outcome is not Outcome.FREEZE:
        return _judge(known)
    elif known.empty or known.blanks:
        reason = _join(reason, "another try ran to its end and gave no value")
    return Verdict(outcome.value), reason


def _only_needed_longer(known: MetricEvidence, against: list[Attempt]) -> bool:
    """Whether it only ever timed out, and only under shorter limits than it finished in alone."""
    finished = known.passes or ([known.empty] if known.empty else [])
    if not finished or any(len(attempt.metrics) > 1 for attempt in finished):
        return False
    enough_s = min(attempt.limit_s for attempt in finished)
    return all(f.outcome is Outcome.TIMEOUT and f.limit_s < enough_s for f in against)


def _describe_combination(combination: Combination) -> str:
    metrics, failed = combination.metrics, how_it_failed(combination.outcome)
    batch, *trials = combination.attempts
    if not combination.reproduced:
        caveat = "" if trials else " (it was not run again)"
        return f"its batch {failed} in attempt {batch}, which was not reproduced{caveat}"
    caveat = "" if combination.minimal else " (fewer may be enough)"
    return f"the combination {_names(metrics)} {failed}{caveat}"


def _names(metrics: Sequence[str]) -> str:
    others = len(metrics) - _NAMES_IN_A_REASON
    rest = [counted(others, "other")] if others > 0 else []
    return " + ".join([*metrics[:_NAMES_IN_A_REASON], *rest])


def _join(*reasons: str) -> str:
    return "; ".join(filter(None, reasons))
