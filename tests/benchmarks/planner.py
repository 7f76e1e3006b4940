"""Modelled board time and resets of the real planner, beside its baselines.

Run it with `python -m tests.benchmarks.planner`. It prints Markdown, and exits 1 if a target is
missed. An attempt costs a start-up of 20 s, and 2 s a metric on the TX2 or 1 s a pass on ncu's
chips. One that freezes costs 120 s more and delivers nothing. There are no retries, and controls
are counted apart.

It needs SWEEPER_TEST_NCU, as .ci/tools.sh sets it, because NVIDIA's own scheduler counts the
passes. A chip's whole catalog is swept, and on the TX2 the 120 metrics of its freeze report. The
planner knows that report's six freezers as hazards, and never sees which the random ones are. The
limit that it is held against knows the culprits: each fails once alone, and all else shares one
process.

The planner's prior and its price for a reset were tuned on this model, and `--first-seed` gives
other draws. Real freezes may depend on chance, and real instrumented metrics are slower than
others. The model has neither.
"""

from __future__ import annotations

import argparse
import math
import operator
import random
import sys
import time
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from statistics import mean
from typing import NamedTuple

from sweeper.data.catalogs import shipped_catalog
from sweeper.data.hazards import REPORTED_FREEZES, hazards_among
from sweeper.model.attempt import Outcome, Purpose, Step
from sweeper.model.plan import Plan
from sweeper.model.verdict import Verdict
from sweeper.planning.planner import Planner
from sweeper.planning.verdicts import findings
from tests.benchmarks.planner_names import TX2_METRICS
from tests.benchmarks.scheduler import GPUS, Scheduler, library_for
from tests.planning.model import CONTROL, ModelBoard, collections, resets, sweep


@dataclass(frozen=True)
class Case:
    name: str
    chip: str = "tx2"
    random_freezers: int = 0
    reported_freezers: bool = False
    most_share: float = math.inf  # Of the time of one process a metric.
    most_time_s: float = math.inf
    most_resets: float = math.inf
    most_attempts: float = math.inf
    repeat: bool = False  # Sweep with `auto`, knowing what a first sweep found.
    has_table: bool = True

    @property
    def metrics(self):
        if self.chip == "tx2":
            return TX2_METRICS
        return tuple(entry.name for entry in shipped_catalog(self.chip).entries)

    def board(self, seed):
        drawn = random.Random(seed).sample(self.metrics, self.random_freezers)
        freezers = REPORTED_FREEZES if self.reported_freezers else drawn
        board = ModelBoard(dict.fromkeys(freezers, Outcome.FREEZE))
        if self.chip == "tx2":
            return board
        return replace(board, metric_s=1.0, size=partial(scheduled_passes, self.chip))

    def is_met(self, cost, base):
        most_time_s = min(self.most_time_s, self.most_share * base.time_s)
        return all(map(operator.le, cost, Cost(most_time_s, self.most_resets, self.most_attempts)))

    @property
    def target(self):
        limits = {
            "{:.2f}": self.most_share,
            "{:,.0f} s": self.most_time_s,
            "{:g} resets": self.most_resets,
            "{:g} processes": self.most_attempts,
        }
        return ", ".join(form.format(most) for form, most in limits.items() if most < math.inf)


class Cost(NamedTuple):
    time_s: float
    resets: float
    attempts: float


TX2_CASES = (
    Case("TX2, its six freezers", reported_freezers=True, most_share=0.45, most_resets=6),
    Case("TX2, 1 random freezer", random_freezers=1, most_share=0.50, most_resets=2.5),
    Case("TX2, 3 random", random_freezers=3, most_share=0.70, most_resets=7),
    Case("TX2, 12 random", random_freezers=12, most_share=1.15, most_resets=22),
    Case("TX2, `auto` again", reported_freezers=True, most_share=0.15, most_resets=0, repeat=True),
)
NCU_CASES = (
    Case("Orin, nothing fails", "orin", most_time_s=2100, most_attempts=80),
    Case("Orin, 1 random freezer", "orin", 1, most_time_s=2800, most_resets=3.5),
    Case("Orin, 3 random", "orin", 3),
    Case("Orin, as a chip with no table", "orin", has_table=False),
    Case("Xavier, nothing fails", "xavier"),
    Case("Thor, nothing fails", "thor"),
)
_scheduler = lru_cache(maxsize=None)(Scheduler)


def scheduled_passes(chip, metrics):
    return 1 if metrics == CONTROL else _scheduler(chip).passes(metrics)


def many_metrics(count):
    """The TX2's names, then made-up ones in families of 20 that are no hazards."""
    made_up = (f"unit{index // 20}__count_{index}" for index in range(count - len(TX2_METRICS)))
    return (*TX2_METRICS, *made_up)


def batch_plan(metrics, chip=""):
    return Plan(metrics, "batch", 0, hazards=hazards_among(metrics), chip=chip)


def planned(case, board):
    plan = batch_plan(case.metrics, case.chip if case.has_table else "")
    history = sweep(plan, board)
    verdicts = {metric: found.verdict for metric, found in findings(plan, history).items()}
    assert verdicts == {m: Verdict.FREEZE if m in board.culprits else Verdict.OK for m in verdicts}
    if case.repeat:
        passed = tuple(metric for metric, verdict in verdicts.items() if verdict is Verdict.OK)
        history = sweep(replace(plan, strategy="auto", metrics=passed, proven=passed), board)
    assert len(collections(history)) == len(history) - 1, "only the control is left out"
    return collections(history)


def isolated(case, board):
    return [run(board, (metric,)) for metric in case.metrics]


def oracle(case, board):
    """With no culprit, one plain process. Otherwise each culprit also fails once alone."""
    good = tuple(metric for metric in case.metrics if metric not in board.culprits)
    culprits = () if case.repeat else board.culprits
    return [run(board, good), *(run(board, (culprit,)) for culprit in culprits)]


def run(board, metrics):
    return board.run(0, Step(Purpose.COLLECT, metrics))


def measure(method, case, seeds):
    costs = []
    depends_on_the_draw = case.random_freezers and method not in (isolated, oracle)
    for seed in seeds if depends_on_the_draw else seeds[:1]:
        attempts = method(case, case.board(seed))
        costs.append((sum(a.duration_s for a in attempts), resets(attempts), len(attempts)))
    return Cost(*map(mean, zip(*costs)))


def print_table(cases, seeds):
    """Print each method's time and resets. Tell whether the targets are met."""
    print("| Case | Planner | Its processes | Its share | One process a metric | Oracle | Target |")
    print("|---|---|---|---|---|---|---|")
    all_met = True
    for case in cases:
        ours, base, best = (measure(method, case, seeds) for method in (planned, isolated, oracle))
        cells = [f"{cost.time_s:,.0f} s, {cost.resets:.3g}" for cost in (ours, base, best)]
        cells[1:1] = f"{ours.attempts:.0f}", f"{ours.time_s / base.time_s:.3f}"
        met = case.is_met(ours, base)
        target = case.target and f"{case.target}: {'met' if met else 'MISSED'}"
        all_met &= met
        print(f"| {' | '.join([case.name, *cells, target])} |", flush=True)
    print()
    return all_met


def print_scaling():
    print("### The planner's own processor time (1 metric in 100 freezes, 1 retry; best of 3)\n")
    print("| Strategy | Metrics | Attempts | Planning | Rebuilding | Verdicts |")
    print("|---|---|---|---|---|---|")
    for strategy in "batch", "isolate":
        for count in 3000, 30000:
            plan = replace(batch_plan(many_metrics(count)), strategy=strategy, retries=1)
            freezers = random.Random(0).sample(plan.metrics, count // 100)
            history = sweep(plan, ModelBoard(dict.fromkeys(freezers, Outcome.FREEZE)))
            times = (f"{best_time_s(job, plan, history):.3f} s" for job in JOBS)
            print(f"| `{strategy}` | {count:,} | {len(history):,} | {' | '.join(times)} |")


def plan_every_step(plan, history):
    planner = Planner(plan)
    for attempt in history:
        planner.next_step()
        planner.observe(attempt)
        planner.remaining()


JOBS = plan_every_step, Planner, findings


def best_time_s(job, plan, history):
    times_s = []
    for _ in range(3):
        started = time.process_time()
        job(plan, history)
        times_s.append(time.process_time() - started)
    return min(times_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    if options.draws < 1:
        parser.error("--draws must be 1 or more")
    seeds = range(options.first_seed, options.first_seed + options.draws)
    if not all(map(library_for, GPUS)):
        parser.error("SWEEPER_TEST_NCU must name ncu 2023.2 and 2025.3, as .ci/tools.sh does")
    print(f"Modelled board time, then resets; {len(seeds)} draws.\n")
    met = print_table((*NCU_CASES, *TX2_CASES), seeds)
    print_scaling()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
