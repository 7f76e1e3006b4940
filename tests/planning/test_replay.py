from itertools import cycle

import pytest

from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.planning.replay import ReplayRounds, ReplayTries


@pytest.mark.parametrize(
    ("reported", "seen", "hits", "tries"),
    [
        ("freeze", "freeze", 3, 3),
        ("freeze", "timeout", 3, 3),
        ("freeze", "interrupted freeze", 3, 3),
        ("freeze", "ok", 0, 5),
        ("freeze", "error", 0, 5),
        ("freeze", "ok freeze", 2, 5),
        ("error", "error", 3, 3),
        ("error", "freeze", 0, 3),
    ],
)
def test_it_stops_when_the_answer_is_clear(reported, seen, hits, tries):
    replay = ReplayTries(Plan(("ipc",)), ["IPC"], Outcome(reported), tries=5)
    outcomes = cycle(seen.split())
    while step := replay.next_step():
        assert step.metrics == ("ipc",)
        replay.observe(Attempt(1, step, outcome=Outcome(next(outcomes))))
    assert (len(replay.hits), len(replay.tries)) == (hits, tries)


def test_a_metric_that_the_board_lacks_is_not_run():
    replay = ReplayTries(Plan(("a",)), ["a", "b"], Outcome.ERROR, tries=5)
    assert (replay.next_step(), replay.missing) == (None, ["b"])


def test_a_refused_metric_reproduces_no_error():
    replay = ReplayTries(Plan(("a",)), ["a"], Outcome.ERROR, tries=5)
    replay.observe(Attempt(1, Step(Purpose.COLLECT, ("a",)), outcome=Outcome.ERROR, unknown=("a",)))
    assert (replay.next_step(), replay.missing, replay.hits) == (None, ["a"], [])


def test_every_failure_is_tried_before_any_is_tried_again_and_errors_go_first():
    outcomes = {"a": Outcome.FREEZE, "b": Outcome.FREEZE, "c": Outcome.ERROR}
    plan, order = Plan(tuple(outcomes)), ""
    rounds = ReplayRounds([ReplayTries(plan, [name], how, 4) for name, how in outcomes.items()])
    while step := rounds.next_step():
        (name,) = step.metrics
        order += name
        rounds.observe(Attempt(1, step, outcome=Outcome.OK if name == "b" else outcomes[name]))
    assert order == "cabcabcabb"
    assert [len(each.hits) for each in rounds.failures] == [3, 0, 3]
