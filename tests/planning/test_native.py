from sweeper.journal.journal import Journal
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.planning.native import NativeRun, survivors
from sweeper.results.sweep import Sweep
from tests.sweeps import add_attempt, make_sweep, metric_log


def survivors_in(journal):
    return survivors(journal.history, Sweep(journal.directory.path, journal.history).findings)


def test_a_metric_whose_log_has_lost_its_values_does_not_survive(tmp_path):
    with Journal(make_sweep(tmp_path, {"a": "ok", "b": "ok"})) as journal:
        journal.directory.attempt(1).log.write_text("")
        assert survivors_in(journal)[0] == ["b"]


def test_only_metrics_that_always_passed_survive(tmp_path):
    outcomes = {"a": "ok", "b": "freeze", "c": ["timeout", "ok"], "d": "pending", "e": "ok"}
    with Journal(make_sweep(tmp_path, outcomes)) as journal:
        metrics, left_out = survivors_in(journal)
    assert metrics == ["a", "e"]
    verdicts = {metric: reason.partition(":")[0] for metric, reason in left_out.items()}
    assert verdicts == {"b": "freeze", "c": "flaky", "d": "pending"}


def test_a_failing_combination_is_broken_up(tmp_path):
    with Journal(make_sweep(tmp_path, dict.fromkeys("abcd", "ok"))) as journal:
        batch = add_attempt(journal, "abc", "freeze")
        assert survivors_in(journal)[0] == ["d"]
        add_attempt(journal, "ab", "freeze", purpose="combination", parent=batch)
        add_attempt(journal, "ac", "ok", metric_log({}), purpose="combination", parent=batch)
        assert survivors_in(journal) == (["a", "c", "d"], {"b": "the combination a + b froze"})


def test_it_runs_once_whatever_earlier_exports_did():
    run, step = NativeRun(["a"], after=5), Step(Purpose.NATIVE, ("a",))
    run.observe(Attempt(5, step, outcome=Outcome.OK))
    run.observe(Attempt(6, step, outcome=Outcome.INTERRUPTED))
    assert run.next_step().metrics == ("a",)
    run.observe(Attempt(7, step, outcome=Outcome.FREEZE))
    assert run.next_step() is None
