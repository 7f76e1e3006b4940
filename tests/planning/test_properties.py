"""Seeded boards, plans and histories: the verdicts are right, and the sweep ends."""

import cProfile
import pstats
import random
from dataclasses import replace

import pytest

from sweeper.data.catalogs import shipped_catalog
from sweeper.data.hazards import family, hazards_among
from sweeper.model.attempt import Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.model.verdict import Verdict
from sweeper.planning.combinations import combinations
from sweeper.planning.planner import Planner
from sweeper.planning.verdicts import findings
from tests.benchmarks.planner import many_metrics, plan_every_step
from tests.benchmarks.planner_names import TX2_METRICS
from tests.planning.model import ModelBoard, collections, ended, sweep

FAILURES = (Outcome.ERROR, Outcome.TIMEOUT, Outcome.FREEZE)
SEEDS = range(80)
ORIN_METRICS = [
    *(each.name for each in shipped_catalog("orin").entries if "ldgsts_cache" in each.name),
    *("sm__throughput", "lts__t_bytes.sum", "launch__grid_size", "flop_count_dp", "ipc", "unknown"),
]


def some(rng, metrics, *shares):
    share = rng.choice(shares)
    return tuple(metric for metric in metrics if rng.random() < share)


def random_plan(rng):
    chip = rng.choice(["", "tx2", "orin"])
    metrics = tuple(rng.sample(ORIN_METRICS if chip == "orin" else TX2_METRICS, rng.randint(1, 30)))
    tied = some(rng, rng.sample(metrics, len(metrics)), 0, 0.4)
    size = rng.randint(2, 4)
    return Plan(
        metrics,
        strategy=rng.choice(["auto", "isolate", "batch", "batch"]),
        retries=rng.randint(0, 2),
        ties=tuple(tied[start : start + size] for start in range(0, len(tied), size)),
        hazards=rng.choice([(), hazards_among(metrics)]),
        proven=some(rng, metrics, 0, 0.5, 1),
        combination_budget=rng.choice([0, 3, 12, 100]),
        largest_batch=rng.choice([1, 5, 64, 64]),
        chip=chip,
        first=some(rng, metrics, 0, 0, 0.3),
    )


def random_board(rng, metrics):
    culprits = {metric: rng.choice(FAILURES) for metric in some(rng, metrics, 0, 0.05, 0.3, 1)}
    others = [metric for metric in metrics if metric not in culprits]
    groups = (rng.sample(others, size) for size in (2, 2, 3) if size <= len(others))
    return ModelBoard(
        culprits,
        combinations={tuple(g): rng.choice(FAILURES) for g in groups if rng.random() < 0.4},
        silent=frozenset(some(rng, others, 0, 0.1)),
        lacking=frozenset(some(rng, others, 0, 0.1)),
        names_culprits=rng.random() < 0.5,
        delivers_early=rng.random() < 0.5,
        startup_s=rng.choice([0.0, 2.0, 20.0]),
    )


def truth(board, metric):
    if metric in board.culprits:
        return Verdict(board.culprits[metric].value)
    if metric in board.lacking:
        return Verdict.UNAVAILABLE
    return Verdict.NO_VALUE if metric in board.silent else Verdict.OK


def interrupted(attempt):
    return replace(attempt, outcome=Outcome.INTERRUPTED, delivered=())


def assert_right(plan, board, history):
    found = findings(plan, history)
    assert {m: f.verdict for m, f in found.items()} == {m: truth(board, m) for m in plan.metrics}
    for combination in combinations(plan, history):
        assert len(combination.attempts) <= 1 + plan.combination_budget
        held = set(combination.metrics)
        if combination.reproduced:
            assert any(held.issuperset(real) for real in board.combinations)
        if combination.minimal:
            assert not any(held > set(real) for real in board.combinations)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_planner_rebuilt_at_every_step_agrees_and_ends_with_the_truth(seed):
    rng = random.Random(seed)
    plan = random_plan(rng)
    board = random_board(rng, plan.metrics)
    planner, history = Planner(plan), []
    while True:
        rebuilt, step = Planner(plan, history), planner.next_step()
        assert rebuilt.next_step() == step == planner.next_step()
        assert rebuilt.remaining() == planner.remaining()
        assert bool(planner.remaining()) == bool(step) or step.purpose is Purpose.COMBINATION
        if step is None:
            break
        attempt = board.run(len(history) + 1, step)
        history.append(interrupted(attempt) if rng.random() < 0.15 else attempt)
        planner.observe(history[-1])
        assert len(history) < 1000
    assert_right(plan, board, history)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_sweep_wastes_nothing_and_keeps_its_order(seed):
    rng = random.Random(f"order {seed}")
    plan = random_plan(rng)
    board = random_board(rng, plan.metrics)
    history = sweep(plan, board)
    assert_right(plan, board, history)

    delivered = [metric for attempt in collections(history) for metric in attempt.delivered]
    assert len(delivered) == len(set(delivered))
    found = findings(plan, history)
    assert all(found[culprit].failures == 1 + plan.retries for culprit in board.culprits)

    frozen = [each for each in found.values() if each.verdict is Verdict.FREEZE]
    confirmations = sorted(number for each in frozen for number in each.attempts[1:])
    # Only the relatives of a freezer wait for a confirmation.
    families = {family(each.metric) for each in frozen}
    for late in history[min(confirmations, default=len(history)) :]:
        assert families.issuperset(map(family, late.metrics))

    for attempt in collections(history):
        held = set(attempt.metrics)
        if len(held) > 1 and not any(held.issubset(tie) for tie in plan.ties):
            assert len(held) <= plan.largest_batch * (8 if plan.chip == "orin" else 1)
            assert plan.strategy != "isolate"
            assert plan.strategy == "batch" or held.issubset(plan.proven)


@pytest.mark.parametrize("seed", SEEDS)
def test_outcomes_amended_afterwards_and_a_growing_plan_still_end_with_the_truth(seed):
    rng = random.Random(f"amended {seed}")
    whole = random_plan(rng)
    board = random_board(rng, whole.metrics)
    history = []
    for count in (*sorted(rng.randint(0, len(whole.metrics)) for _ in range(3)), None):
        history = history[: rng.randint(0, len(history))]
        history = [interrupted(each) if rng.random() < 0.2 else each for each in history]
        history = sweep(replace(whole, metrics=whole.metrics[:count]), board, history)
    assert_right(whole, board, history)


@pytest.mark.parametrize("seed", SEEDS)
def test_it_takes_over_from_attempts_that_it_never_asked_for(seed):
    rng = random.Random(f"foreign {seed}")
    plan = random_plan(rng)
    board = random_board(rng, plan.metrics)
    names = (*plan.metrics, "not_in_the_plan")
    batches = (rng.sample(names, rng.randint(1, len(names))) for _ in range(rng.randint(1, 12)))
    history = [board.run(n, Step(Purpose.COLLECT, tuple(batch))) for n, batch in enumerate(batches)]
    assert_right(plan, board, sweep(plan, board, history))


class FickleBoard:
    """Any attempt can end in any way."""

    def __init__(self, rng):
        self.rng, self.failure_rate = rng, rng.choice([0.1, 0.5, 0.9])

    def run(self, number, step):
        rng, metrics = self.rng, step.metrics
        outcome = rng.choice(FAILURES) if rng.random() < self.failure_rate else Outcome.OK
        return ended(
            number,
            metrics,
            outcome,
            step.purpose,
            step.parent,
            delivered=some(rng, metrics, 0, 0.5, 1),
            accused=some(rng, metrics, 0, 0, 0.3),
            unknown=some(rng, metrics, 0, 0, 0, 0.2),
            limit_s=rng.choice([60.0, 120.0]),
            duration_s=rng.choice([0.0, 1.0, 500.0]),
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_fickle_board_leaves_nothing_pending_and_only_a_failure_alone_convicts(seed):
    rng = random.Random(f"fickle {seed}")
    plan = random_plan(rng)
    history = sweep(plan, FickleBoard(rng))
    planner = Planner(plan)
    for count, attempt in enumerate(history):
        assert planner.next_step() == Planner(plan, history[:count]).next_step()
        planner.observe(attempt)
    for metric, finding in findings(plan, history).items():
        failures = {a.outcome.value for a in history if a.metrics == (metric,) and a.failed}
        assert finding.verdict is not Verdict.PENDING
        if finding.verdict in (Verdict.ERROR, Verdict.TIMEOUT, Verdict.FREEZE):
            assert finding.verdict.value in failures
        if finding.verdict is Verdict.FLAKY:
            assert failures
        if finding.verdict in (Verdict.OK, Verdict.FLAKY):
            assert any(metric in attempt.delivered for attempt in collections(history))


@pytest.mark.parametrize("chosen", ["batch", "isolate"])
def test_ten_times_the_metrics_take_about_ten_times_the_calls(chosen):
    def calls(count):
        metrics = many_metrics(count)
        plan = Plan(metrics, chosen, ties=tuple(zip(metrics[7::50], metrics[8::50])))
        pairs = dict.fromkeys(zip(metrics[30::100], metrics[31::100]), Outcome.ERROR)
        history = sweep(plan, ModelBoard(dict.fromkeys(metrics[::100], Outcome.FREEZE), pairs))
        with cProfile.Profile() as profile:
            plan_every_step(plan, history)
            findings(plan, history)
        return pstats.Stats(profile).total_calls

    assert calls(4000) < 12 * calls(400)
