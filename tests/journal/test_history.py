from sweeper.config.options import Config
from sweeper.journal.history import History
from sweeper.journal.records import (
    End,
    JobBegun,
    MoreMetrics,
    Reset,
    ResetBy,
    Resumed,
    Start,
    State,
    Stop,
    Void,
    Wedge,
)
from sweeper.model.attempt import Attempt, Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.model.verdict import Verdict
from sweeper.planning.planner import Planner
from sweeper.planning.verdicts import findings

PLAN = Plan(("a", "b"), retries=0)


def folded(*records):
    history = History()
    for record in records:
        history.apply(record)
    return history


def start(number, metric, purpose="collect", **fields):
    return Start(number, Purpose(purpose), (metric,), time=5.0, **fields)


def end(number, outcome, **fields):
    return End(number, Outcome(outcome), **fields)


def reset(number, outcome="freeze", **fields):
    return Reset(number, ResetBy.KEEPER, "TEGRA_WATCHDOG", Outcome(outcome), "reset", **fields)


def verdicts(history):
    return [finding.verdict for finding in findings(history.plan, history.attempts).values()]


def test_a_start_and_an_end_make_one_attempt():
    started = start(1, "a", why="alone", limit_s=60.0)
    assert folded(started).open_attempt.number == 1
    history = folded(started, end(1, "ok", delivered=("a",)))
    step = Step(Purpose.COLLECT, ("a",), why="alone")
    assert history.attempts == [
        Attempt(1, step, limit_s=60.0, started_at=5.0, outcome=Outcome.OK, delivered=("a",))
    ]
    assert history.open_attempt is None


def test_a_reset_ends_the_open_attempt_and_costs_its_downtime():
    history = folded(PLAN, start(1, "a"), reset(1, downtime_s=120.0))
    assert verdicts(history) == [Verdict.FREEZE, Verdict.PENDING]
    assert history.last_attempt.duration_s == history.spent_s == 120.0
    assert [each.by for each in history.resets] == ["keeper"]


def test_a_reset_that_is_not_the_metrics_fault_has_it_run_again():
    history = folded(PLAN, start(1, "a"), reset(1, "interrupted"))
    assert Planner(history.plan, history.attempts).next_step().metrics == ("a",)
    assert len(history.resets) == 1


def test_a_reset_during_a_control_is_charged_to_the_metric_that_wedged_the_gpu():
    wedge = Wedge(1, "one", "the control hung")
    records = PLAN, start(1, "a"), end(1, "timeout"), wedge, start(2, "ipc", "control")
    before, after = folded(*records), folded(*records, reset(1))
    assert (before.recovery.wedge.attempt, after.recovery.wedge) == (1, None)
    assert [each.outcome for each in after.attempts] == [Outcome.FREEZE, Outcome.INTERRUPTED]
    assert verdicts(after) == [Verdict.FREEZE, Verdict.PENDING]
    assert after.revision > before.revision


def test_voided_attempts_blame_nothing_and_deliver_nothing():
    records = PLAN, start(1, "a"), end(1, "error"), start(2, "b"), end(2, "ok", delivered=["b"])
    voided = folded(*records, Void((1, 2), "no permission"))
    assert verdicts(voided) == [Verdict.PENDING, Verdict.PENDING]
    assert {(each.reason, each.delivered) for each in voided.attempts} == {("no permission", ())}
    assert voided.revision > folded(*records).revision


def test_the_budget_starts_anew_after_a_stop_but_not_after_a_crash():
    records = start(1, "a"), end(1, "ok", duration_s=30.0)
    stop, resume = Stop(State.STOPPED), Resumed(Config())
    assert folded(*records, resume).spent_s == 30.0
    assert folded(*records, stop).stop.state is State.STOPPED
    resumed = folded(*records, stop, resume)
    assert (resumed.spent_s, resumed.stop) == (0.0, None)


def test_a_job_lasts_until_the_sweep_finishes():
    job = JobBegun({"kind": "native"})
    assert folded(job, Stop(State.INTERRUPTED)).job == {"kind": "native"}
    assert folded(job, Stop(State.FINISHED)).job == {}


def test_more_metrics_join_the_plan():
    grown = folded(PLAN, MoreMetrics(("c",)))
    assert grown.plan.metrics == ("a", "b", "c")
    assert grown.revision > folded(PLAN).revision
