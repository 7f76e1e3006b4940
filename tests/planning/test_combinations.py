import itertools

import pytest

from sweeper.model.attempt import Outcome, Purpose
from sweeper.model.plan import Plan
from sweeper.model.verdict import Verdict
from sweeper.planning.combinations import combinations
from sweeper.planning.verdicts import findings
from tests.planning.model import ModelBoard, ended, resets, sweep

METRICS = tuple("abcdefghij")
PLAN = Plan(METRICS, "batch")


def trials(history):
    return [attempt for attempt in history if attempt.purpose is Purpose.COMBINATION]


@pytest.mark.parametrize("outcome", [Outcome.ERROR, Outcome.TIMEOUT, Outcome.FREEZE])
def test_any_pair_among_ten_is_found_within_the_default_budget(outcome):
    for pair in itertools.combinations(METRICS, 2):
        history = sweep(PLAN, ModelBoard(combinations={pair: outcome}))
        (found,) = combinations(PLAN, history)
        assert (found.metrics, found.outcome, found.minimal) == (pair, outcome, True)


def test_the_metrics_of_a_combination_stay_ok_and_name_it():
    found = findings(PLAN, sweep(PLAN, ModelBoard(combinations={("b", "i"): Outcome.FREEZE})))
    assert {finding.verdict for finding in found.values()} == {Verdict.OK}
    reasons = {metric: finding.reason for metric, finding in found.items() if finding.reason}
    assert reasons == dict.fromkeys("bi", "the combination b + i froze")


def test_a_failure_by_chance_costs_one_trial_and_is_not_reproduced():
    history = sweep(PLAN, ModelBoard(), [ended(1, METRICS, Outcome.FREEZE)])
    assert [trial.metrics for trial in trials(history)] == [METRICS]
    reason = findings(PLAN, history)["a"].reason
    assert reason == "its batch froze in attempt 1, which was not reproduced"


def test_without_a_budget_the_reason_says_that_nothing_was_tried():
    plan = Plan(METRICS, "batch", combination_budget=0)
    history = sweep(plan, ModelBoard(combinations={("a", "j"): Outcome.ERROR}))
    assert not trials(history)
    assert findings(plan, history)["a"].reason.endswith("not reproduced (it was not run again)")


def test_a_search_that_runs_out_says_so_and_spends_at_most_half_on_resets():
    plan = Plan(METRICS, "batch", combination_budget=2)
    history = sweep(plan, ModelBoard(combinations={("a", "j"): Outcome.FREEZE}))
    assert len(trials(history)) == resets(trials(history)) == 1
    assert findings(plan, history)["a"].reason == (
        "the combination a + b + c + d + e + f + g + h + 2 others froze (fewer may be enough)"
    )


def test_a_batch_that_a_culprit_explains_needs_no_search():
    history = sweep(PLAN, ModelBoard({"e": Outcome.FREEZE}))
    assert combinations(PLAN, history) == trials(history) == []


def test_a_batch_that_an_unknown_metric_explains_needs_no_search():
    history = [
        ended(1, "a b c", Outcome.ERROR),
        ended(2, "a", Outcome.ERROR, unknown=("a",)),
        ended(3, "b c"),
    ]
    assert combinations(Plan(tuple("abc")), history) == []


def test_an_error_does_not_explain_a_freeze():
    board = ModelBoard({"j": Outcome.ERROR}, {("a", "b"): Outcome.FREEZE})
    history = sweep(PLAN, board, [ended(1, METRICS, Outcome.FREEZE)])
    assert [found.metrics for found in combinations(PLAN, history)] == [("a", "b")]


def test_a_culprit_that_crashes_after_giving_its_values_is_still_convicted():
    batch = ended(1, METRICS, Outcome.ERROR, delivered=METRICS)
    history = sweep(PLAN, ModelBoard({"g": Outcome.ERROR}), [batch])
    found = findings(PLAN, history)
    assert [metric for metric in METRICS if found[metric].reason] == ["g"]
    assert found["g"].verdict is Verdict.ERROR
    assert found["g"].reason.endswith("it gave values first, which are kept")
    assert combinations(PLAN, history) == []
