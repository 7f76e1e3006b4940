import pytest

from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.plan import Plan
from sweeper.model.verdict import Finding, Verdict
from sweeper.planning.verdicts import findings
from tests.planning.model import ended

PASS = {}
EMPTY = {"delivered": ()}
ERROR = {"outcome": Outcome.ERROR, "reason": "signal 11"}
TIMEOUT = {"outcome": Outcome.TIMEOUT, "limit_s": 60.0}
FREEZE = {"outcome": Outcome.FREEZE}
BATCH = {"metrics": "a b"}


def judged(*tries):
    history = [ended(n, **{"metrics": "a", **facts}) for n, facts in enumerate(tries, start=1)]
    return findings(Plan(("a", "b")), history)["a"]


@pytest.mark.parametrize(
    ("tries", "said"),
    [
        ([], "pending: no result yet"),
        ([{"outcome": None}], "pending: no result yet"),
        ([{"outcome": Outcome.INTERRUPTED}], "pending: no result yet"),
        ([{"purpose": Purpose.CONTROL}], "pending: no result yet"),
        ([{**FREEZE, "purpose": Purpose.NARROW}], "pending: no result yet"),
        ([{**BATCH, **EMPTY}], "pending: not yet run alone"),
        ([{**BATCH, **FREEZE}], "pending: its batch froze in attempt 1; not yet run alone"),
        (
            [{**BATCH, **ERROR, "accused": ("a",)}],
            "pending: its batch failed in attempt 1; not yet run alone",
        ),
        ([PASS], "ok: "),
        ([{**BATCH, **ERROR, "delivered": ("a",)}], "ok: "),
        ([{**BATCH, **FREEZE}, PASS], "ok: "),
        (
            [TIMEOUT, {"limit_s": 240.0}],
            "ok: it timed out at 60 s, and not with a longer limit",
        ),
        ([EMPTY], "no_value: it ran and gave no value"),
        ([{**EMPTY, "reason": "it overflowed"}], "no_value: it overflowed"),
        ([{**ERROR, "unknown": ("a",), "reason": "no such event"}], "unavailable: no such event"),
        (
            [{**BATCH, **ERROR, "unknown": ("a",)}],
            "unavailable: the profiler says that this board lacks it",
        ),
        ([ERROR], "error: signal 11"),
        ([ERROR, ERROR], "error: signal 11 (2 of 2)"),
        (
            [{**ERROR, "delivered": ("a",)}],
            "error: signal 11; it gave values first, which are kept",
        ),
        (
            [ERROR, EMPTY],
            "error: signal 11 (1 of 2); another try ran to its end and gave no value",
        ),
        ([TIMEOUT, ERROR], "timeout: it ran past its limit (1 of 2)"),
        ([FREEZE], "freeze: the board was reset (seen once)"),
        ([FREEZE, TIMEOUT], "freeze: the board was reset (seen once)"),
        ([{**BATCH, **FREEZE}, FREEZE], "freeze: the board was reset (seen once)"),
        ([FREEZE, FREEZE], "freeze: the board was reset (2 of 2)"),
        ([ERROR, PASS], "flaky: passed 1 of 2 tries; error: signal 11"),
        (
            [TIMEOUT, {"limit_s": 60.0}],
            "flaky: passed 1 of 2 tries; timeout: it ran past its limit",
        ),
        (
            [ERROR, FREEZE, {"limit_s": 240.0}],
            "flaky: passed 1 of 3 tries; freeze: the board was reset (seen once)",
        ),
    ],
)
def test_verdict_and_reason(tries, said):
    finding = judged(*tries)
    assert f"{finding.verdict.value}: {finding.reason}" == said


def test_tries_and_failures_leave_out_batches_and_interruptions():
    finding = judged({**BATCH, **ERROR}, TIMEOUT, {"outcome": Outcome.INTERRUPTED}, ERROR, PASS)
    assert (finding.tries, finding.failures) == (3, 2)
    assert (finding.attempts, finding.worst) == ((2, 4, 5), Outcome.TIMEOUT)


def test_metrics_that_were_left_out_follow_the_planned_ones():
    plan = Plan(("b", "a"), unavailable={"u": "not listed"}, skipped={"s": "froze before"})
    found = findings(plan, [ended(1, "a stranger")])
    assert list(found) == ["b", "a", "u", "s"]
    assert found["u"] == Finding("u", Verdict.UNAVAILABLE, reason="not listed")
    assert found["s"] == Finding("s", Verdict.SKIPPED, reason="froze before")


def test_a_tie_whose_values_come_from_several_runs_says_so():
    plan = Plan(tuple("abcd"), ties=(("a", "b"), ("c", "d")))
    found = findings(plan, [ended(1, "a b", delivered=("a",)), ended(2, "b"), ended(3, "c d")])
    split = "the tie a + b was split: its values are from several runs"
    assert [finding.reason for finding in found.values()] == [split, split, "", ""]
